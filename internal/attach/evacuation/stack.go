package evacuation

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
)

// inOwnStack reports whether the service is a resource of the operation's own stack, nested ones included, and so may be
// about to be changed or deleted by it. CloudFormation is asked because it does not tag services with their stack
// (aws-cloudformation/cloudformation-coverage-roadmap#2062).
func (e *Evacuation) inOwnStack(ctx context.Context, s *service.Service) (bool, error) {
	resources, err := e.Neighbours(ctx)
	return slices.ContainsFunc(resources, func(r resource.Neighbour) bool {
		return aws.ToString(r.PhysicalResourceId) == aws.ToString(s.ServiceArn)
	}), err
}

package evacuation

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/service"
)

// inOwnStack reports whether the service is a resource of the operation's own stack, and so may be about to be changed
// or deleted by it. CloudFormation is asked because it does not tag services with their stack
// (aws-cloudformation/cloudformation-coverage-roadmap#2062).
func (e *Evacuation) inOwnStack(ctx context.Context, s *service.Service) (bool, error) {
	if e.stackServices != nil || e.Owner.StackID == "" {
		return e.stackServices[aws.ToString(s.ServiceArn)], nil
	}
	arns := map[string]bool{}
	in := &cloudformation.ListStackResourcesInput{StackName: &e.Owner.StackID}
	for pages := cloudformation.NewListStackResourcesPaginator(e.API.CloudFormation(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if awsapi.Means(err, fault.InvalidRequest) {
			break // CloudFormation does not know the stack.
		}
		if err != nil {
			return false, err
		}
		for _, resource := range page.StackResourceSummaries {
			arns[aws.ToString(resource.PhysicalResourceId)] = true
		}
	}
	e.stackServices = arns
	return arns[aws.ToString(s.ServiceArn)], nil
}

package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
)

// NextDefinition returns the service's task definition, unless the stack operation is about to give it another: the root
// stack or a nested one has just made one, and none has the service's any more. It returns "" if it cannot tell which.
func NextDefinition(ctx context.Context, session *resource.Session, s *service.Service) (string, error) {
	resources, err := session.Neighbours(ctx)
	find := func(arn string) int {
		return slices.IndexFunc(resources, func(r resource.Neighbour) bool { return aws.ToString(r.PhysicalResourceId) == arn })
	}
	next, at := s.Definition(), find(aws.ToString(s.ServiceArn))
	if at < 0 || find(next) >= 0 {
		return next, err
	}
	family := familyOf(next)
	for _, r := range resources {
		if !strings.HasSuffix(aws.ToString(r.ResourceType), "::ECS::TaskDefinition") || !aws.ToTime(r.LastUpdatedTimestamp).After(aws.ToTime(s.LastDeployed())) {
			continue
		}
		// A family that CloudFormation has named is the stack's name, the logical id and a suffix. Nested stacks of one
		// template share their logical ids.
		arn, beside := aws.ToString(r.PhysicalResourceId), r.Owner.StackID == resources[at].Owner.StackID
		stack, _, generated := strings.Cut(family, "-"+r.Owner.LogicalID+"-")
		if familyOf(arn) == family || generated && (beside || strings.HasPrefix(familyOf(arn), stack+"-"+r.Owner.LogicalID+"-")) {
			return arn, err
		}
		if beside {
			next = ""
		}
	}
	return next, err
}

func familyOf(definition string) string {
	family, _, _ := strings.Cut(awsapi.Name(definition), ":")
	return family
}

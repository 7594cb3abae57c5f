package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
)

// Next is what a stack operation is about to make of a service.
type Next struct {
	// Definition is its task definition, or "" for an unknown one.
	Definition string
	// Changes says that its tasks, or the rules for placing them, will not be those that it has now.
	Changes bool
}

// NextOf foresees what it can of an update that CloudFormation gives the service after the session's resource.
func NextOf(ctx context.Context, session *resource.Session, s *service.Service) (Next, error) {
	definition, err := nextDefinition(ctx, session, s)
	if err != nil || definition != s.Definition() {
		return Next{definition, true}, err
	}
	loses, err := losesConstraint(ctx, session, s)
	return Next{definition, loses}, err
}

// losesConstraint reports whether the stack's template no longer has one of the service's placement constraints.
func losesConstraint(ctx context.Context, session *resource.Session, s *service.Service) (bool, error) {
	if len(s.PlacementConstraints) == 0 {
		return false, nil
	}
	resources, err := session.Neighbours(ctx)
	at := slices.IndexFunc(resources, func(r resource.Neighbour) bool {
		return aws.ToString(r.PhysicalResourceId) == aws.ToString(s.ServiceArn) && r.Owner.StackID == session.Owner.StackID
	})
	if err != nil || at < 0 {
		return false, err
	}
	template, err := session.StackTemplate(ctx)
	return slices.ContainsFunc(s.PlacementConstraints, func(c types.PlacementConstraint) bool {
		return c.Type == types.PlacementConstraintTypeMemberOf && template[resources[at].Owner.LogicalID].LacksConstraint(aws.ToString(c.Expression))
	}), err
}

// nextDefinition returns the service's task definition, unless the stack operation is about to give it another: the root
// stack or a nested one has just made one, and none has the service's any more. It returns "" if it cannot tell which.
func nextDefinition(ctx context.Context, session *resource.Session, s *service.Service) (string, error) {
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

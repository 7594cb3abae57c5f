package fleet

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/resource"
)

// DeleteGracePeriod is how long a Delete waits for services that have nowhere to go, in case they are leaving too. One that its
// own stack, or another of the same root, is deleting or changing gets the whole timeout.
func DeleteGracePeriod(session *resource.Session, timeout time.Duration) GracePeriod {
	return func(ctx context.Context, risks []Risk) (time.Duration, error) {
		resources, err := session.Neighbours(ctx)
		leaving := func(name string) bool {
			return slices.ContainsFunc(resources, func(r resource.Neighbour) bool {
				return aws.ToString(r.ResourceType) == "AWS::ECS::Service" && awsapi.Name(aws.ToString(r.PhysicalResourceId)) == name &&
					(r.StackDeleting || strings.HasSuffix(string(r.ResourceStatus), "IN_PROGRESS"))
			})
		}
		if slices.ContainsFunc(risks, func(risk Risk) bool { return slices.ContainsFunc(risk.Services, leaving) }) {
			return timeout, err
		}
		return min(evacuation.Grace, timeout), err
	}
}

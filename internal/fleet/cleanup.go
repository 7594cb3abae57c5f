package fleet

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// completeHook lets a host that the drain has terminated out of the hook of managed draining.
type completeHook struct {
	harmless
	id string
}

func (c completeHook) write(ctx context.Context, gt *Gate, view *View) error {
	_, err := gt.API.AutoScaling().CompleteLifecycleAction(ctx, &autoscaling.CompleteLifecycleActionInput{
		AutoScalingGroupName: &view.Group.Name, InstanceId: &c.id, LifecycleHookName: aws.String(ManagedHook),
		LifecycleActionResult: aws.String("CONTINUE"),
	})
	// It may be waiting for one of the user's hooks, which is left to run.
	return awsapi.Tolerate(err, fault.InvalidRequest)
}

// deregister removes a registration that its instance has left. Without force, ECS refuses if it still counts tasks there.
type deregister struct {
	needsNoEvidence
	host  *Host
	force bool
}

func (c deregister) risks(view *View) []Risk {
	if c.force && view.Group.Instance(c.host.ID) != nil {
		return notSeenIdle(view, []string{c.host.ID}, false)
	}
	return nil
}

func (c deregister) write(ctx context.Context, gt *Gate, _ *View) error {
	_, err := gt.API.ECS().DeregisterContainerInstance(ctx, &ecs.DeregisterContainerInstanceInput{
		Cluster: &c.host.Cluster, ContainerInstance: &c.host.ARN, Force: &c.force,
	})
	return awsapi.Tolerate(err, fault.InvalidRequest)
}

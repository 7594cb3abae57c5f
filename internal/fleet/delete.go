package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/attach/provision"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

// DeleteGroup deletes an empty group. It is never forced, so Auto Scaling refuses if a read has missed an instance.
type DeleteGroup struct{ needsNoEvidence }

func (DeleteGroup) risks(view *View) []Risk {
	if g := view.Group; len(g.Members()) > 0 {
		return []Risk{{Cause: fmt.Sprintf("the group %s still has the host %s", g.Name, *g.Members()[0].InstanceId), Advice: "Drain it first"}}
	}
	return nil
}

func (DeleteGroup) write(ctx context.Context, gt *Gate, view *View) error {
	_, err := gt.API.AutoScaling().DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &view.Group.Name})
	return err
}

// endsHook is part of a change that removes a lifecycle hook. The instances that wait on it are then terminated (Auto
// Scaling API Reference, DeleteLifecycleHook).
type endsHook struct{}

func waiting(g *group.Live) []astypes.Instance {
	if g == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.Instances), func(i astypes.Instance) bool { return !strings.HasSuffix(string(i.LifecycleState), ":Wait") })
}

// observe counts a host that ECS does not know as idle, unlike any other change: its hook is all that keeps it anyway.
func (endsHook) observe(ctx context.Context, gt *Gate, view *View) (step.Result, error) {
	ids := group.IDs(waiting(view.Group))
	if len(ids) == 0 {
		return step.Done, nil
	}
	clusterName, err := gt.clusterOf(ctx, ids)
	if err != nil {
		return step.Done, err
	}
	found, err := Lookup(ctx, gt.API, clusterName, ids)
	if err != nil {
		return step.Done, err
	}
	for _, id := range ids {
		// Without its agent a host's tasks can never be seen to stop.
		view.Idle[id] = found[id] == nil || !found[id].AgentConnected || found[id].reportsNoTasks()
	}
	return step.Done, nil
}

func (endsHook) risks(view *View) []Risk {
	if busy := view.busy(waiting(view.Group)); len(busy) > 0 {
		return []Risk{{Cause: busy[0] + " waits in a lifecycle hook with tasks on it", Advice: "The hook stays until they have stopped"}}
	}
	return nil
}

// untilSafe turns the refusal of a change that time will make safe into a transient error.
func untilSafe(err error) error {
	if Refused(err) {
		return fault.New(fault.Throttling, "%s", err)
	}
	return err
}

type deleteHook struct {
	endsHook
	name string
}

func (c deleteHook) write(ctx context.Context, gt *Gate, view *View) error {
	_, err := gt.API.AutoScaling().DeleteLifecycleHook(ctx, &autoscaling.DeleteLifecycleHookInput{
		AutoScalingGroupName: &view.Group.Name, LifecycleHookName: &c.name,
	})
	return group.Raced(err)
}

// DeleteHook deletes a lifecycle hook once no host waits in one with tasks.
func (gt *Gate) DeleteHook(ctx context.Context, g *group.Live, name string) error {
	return untilSafe(gt.Make(ctx, g, deleteHook{name: name}))
}

// deleteProvider takes the hook of managed draining with it.
type deleteProvider struct {
	endsHook
	name   string
	result *step.Result
}

func (c deleteProvider) write(ctx context.Context, gt *Gate, _ *View) (err error) {
	*c.result, err = provision.Delete(ctx, gt.Run, c.name)
	return err
}

// DeleteProvider is done when a provider that has left its clusters is gone. g is its group, or nil if that is gone.
func (gt *Gate) DeleteProvider(ctx context.Context, g *group.Live, name string) (result step.Result, err error) {
	err = gt.Make(ctx, g, deleteProvider{name: name, result: &result})
	return result, untilSafe(err)
}

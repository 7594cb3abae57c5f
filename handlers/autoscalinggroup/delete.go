package autoscalinggroup

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/fleet/canary"
)

func (h *handler) checkDelete(ctx context.Context) (step.Result, error) {
	g, err := h.find(ctx)
	if err == nil && g != nil {
		err = h.findImportedProvider(ctx, g)
	}
	if err == nil {
		err = h.disownForeignProvider(ctx)
	}
	if err == nil && g != nil {
		h.Memo.RolledBack, err = h.RollingBack(ctx)
	}
	if err != nil || g == nil || g.DeletionProtection != types.DeletionProtectionPreventAllDeletion {
		return step.Done, err
	}
	if h.Record().Stage == resource.Live {
		return step.Done, fault.Invalid("the group %s has DeletionProtection prevent-all-deletion, and no host has been touched: "+
			"update it to none, then delete it", g.Name)
	}
	// A group whose create failed protects nothing, and must not be left behind.
	return step.Done, h.gate.Make(ctx, g, fleet.Configure{Settings: autoscaling.UpdateAutoScalingGroupInput{DeletionProtection: types.DeletionProtectionNone}})
}

// lastDrain is the drain of a Delete. A rollback takes away the room that its update brought, whoever has come to use it.
func (h *handler) lastDrain() *fleet.Drain {
	drain := h.drain(0)
	drain.Waived = h.Memo.RolledBack
	return drain
}

func (h *handler) givesUpTasks() bool {
	return h.Memo.RolledBack || h.Model.Drain.TerminatesOnTimeout()
}

// checkSeparateProvider stops at a provider whose removal has been refused for services that still name it. In a cleanup
// CloudFormation goes on to the group all the same.
func (h *handler) checkSeparateProvider(ctx context.Context, g *group.Live) (step.Result, error) {
	if h.Model.CapacityProvider != nil || h.givesUpTasks() || g.Deleting() {
		return step.Done, nil
	}
	backed, err := provider.Backed(ctx, h.API, g.ARN)
	if err != nil || backed == nil {
		return step.Done, err
	}
	if err := canary.CheckKept(ctx, h.API, h.Model.Cluster, backed.Name, h.Record().Owner); err != nil {
		return step.Done, err
	}
	if refused, err := membership.RemovalRefused(ctx, h.API, h.Model.Cluster, backed.Name); err != nil || !refused {
		return step.Done, err
	}
	cursor, err := step.Cursor[evacuation.Cursor](h.Run)
	if err != nil {
		return step.Done, err
	}
	users, result, err := evacuation.Users(ctx, h.Session, h.Model.Cluster, backed.Name, cursor)
	if users != "" {
		err = fault.Invalid("the group's capacity provider %s could not leave the cluster %s, and is still used by %s. No host has been "+
			"touched: move or delete what is named, and delete again", backed.Name, h.Model.Cluster, users)
	}
	return result, err
}

// checkLastDrain refuses, before the warm pool or any host is touched, to leave services with nowhere to go.
func (h *handler) checkLastDrain(ctx context.Context, g *group.Live) (step.Result, error) {
	if h.givesUpTasks() || g.Deleting() {
		return step.Done, nil
	}
	_, result, err := h.gate.Consider(ctx, g, h.drainOfAll(g), h.gracePeriod())
	return result, err
}

func (h *handler) drainOfAll(g *group.Live) fleet.DrainHosts {
	return fleet.DrainHosts{Hosts: group.IDs(g.Members()), Advice: fleet.MakeRoom}
}

func (h *handler) gracePeriod() fleet.GracePeriod {
	return fleet.DeleteGracePeriod(h.Session, h.own().Evacuation.Timeout())
}

// stopLaunches keeps everything but the drain from changing the group's hosts.
func (h *handler) stopLaunches(ctx context.Context, g *group.Live) error {
	if err := h.gate.Suspend(ctx, g, group.Launch, group.Alarms, group.Rebalance, group.Schedules); err != nil {
		return err
	}
	return h.gate.Resize(ctx, g, 0, g.Max)
}

// drainAll is done when every host, protected or in standby, has been drained and terminated.
func (h *handler) drainAll(ctx context.Context, g *group.Live) (step.Result, error) {
	if g.Deleting() {
		return step.Done, nil
	}
	if len(g.Members()) > 0 || g.Desired > 0 {
		if err := h.stopLaunches(ctx, g); err != nil {
			return step.Done, err
		}
	}
	if result, err := h.lastDrain().Begin(ctx, g, h.drainOfAll(g), h.gracePeriod()); err != nil || result.Waiting() {
		return result, err
	}
	return h.lastDrain().Advance(ctx, g)
}

func (h *handler) deregisterLost(ctx context.Context, g *group.Live) (step.Result, error) {
	// The cluster may have gone.
	return step.Done, awsapi.Tolerate(h.gate.DeregisterLost(ctx, g), fault.NotFound)
}

// deleteTimeout allows for the group's own terminating hooks, which each instance waits out.
func (h *handler) deleteTimeout() time.Duration {
	var longest int32
	for _, hook := range h.Model.LifecycleHookSpecificationList {
		longest = max(longest, aws.ToInt32(hook.HeartbeatTimeout))
	}
	return max(step.DefaultTimeout, h.Model.Drain.Timeout()) + time.Duration(longest)*time.Second
}

func (h *handler) delete(ctx context.Context, g *group.Live) (step.Result, error) {
	if g.Deleting() {
		return step.Wait("Auto Scaling is deleting the group %s", g.Name), nil
	}
	if result, err := h.drainAll(ctx, g); err != nil || result.Waiting() {
		return result, err
	}
	if len(g.Instances) > 0 {
		return step.Wait("%d left; %s is %s", len(g.Instances), *g.Instances[0].InstanceId, g.Instances[0].LifecycleState).
			Advising("Complete or remove the lifecycle hook that holds it, then delete again"), nil
	}
	err := h.gate.Make(ctx, g, fleet.DeleteGroup{})
	if awsapi.Is(err, "ResourceInUse") {
		return step.Wait("%s", awsapi.Explain(err).Message), h.zeroDesired(ctx, g)
	}
	return step.Wait("Auto Scaling is deleting the group %s", g.Name), awsapi.Tolerate(err, fault.NotFound)
}

// zeroDesired gives up launches that are still wanted, which count as instances when they are Spot requests. By now
// launches have been suspended for longer than a read can lag, so no host is unseen.
func (h *handler) zeroDesired(ctx context.Context, g *group.Live) error {
	if g.Desired == 0 || h.ReadsMayLag() {
		return nil
	}
	return h.gate.SetDesired(ctx, g, 0)
}

package autoscalinggroup

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
)

func (h *handler) checkDelete(ctx context.Context) (step.Result, error) {
	g, err := h.find(ctx)
	if err == nil && g != nil {
		err = h.findImportedProvider(ctx, g)
	}
	if err == nil {
		err = h.disownForeignProvider(ctx)
	}
	if err != nil || g == nil || g.DeletionProtection != types.DeletionProtectionPreventAllDeletion {
		return step.Done, err
	}
	if h.Record().Stage == resource.Live {
		return step.Done, fault.Invalid("the group %s has DeletionProtection prevent-all-deletion, and no host has been touched: "+
			"update it to none, then delete it", g.Name)
	}
	// A group whose create failed protects nothing, and must not be left behind.
	_, err = h.API.AutoScaling().UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: &g.Name, DeletionProtection: types.DeletionProtectionNone,
	})
	return step.Done, err
}

// stopLaunches keeps everything but the drain from changing the group's hosts.
func (h *handler) stopLaunches(ctx context.Context, g *group.Live) error {
	if err := h.Memo.Hold.Suspend(ctx, h.Run, g, group.Launch, group.Alarms, group.Rebalance, group.Schedules); err != nil {
		return err
	}
	return h.Memo.Hold.Resize(ctx, h.Run, g, 0, g.Max)
}

// includeWarmPool adds the warm pool's instances to the group's, which leave them out.
func (h *handler) includeWarmPool(ctx context.Context, g *group.Live) error {
	warm, err := h.warmInstances(ctx, g)
	g.Instances = append(g.Instances, warm...)
	slices.SortFunc(g.Instances, func(a, b types.Instance) int { return strings.Compare(*a.InstanceId, *b.InstanceId) })
	return err
}

func (h *handler) warmInstances(ctx context.Context, g *group.Live) ([]types.Instance, error) {
	if g.WarmPoolConfiguration == nil {
		return nil, nil
	}
	var warm []types.Instance
	in := &autoscaling.DescribeWarmPoolInput{AutoScalingGroupName: &g.Name}
	for pages := autoscaling.NewDescribeWarmPoolPaginator(h.API.AutoScaling(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		warm = append(warm, page.Instances...)
	}
	return warm, nil
}

var atRestInWarmPool = []types.LifecycleState{types.LifecycleStateWarmedStopped, types.LifecycleStateWarmedHibernated}

// removeWarmPool deletes the pool, which terminates its instances. Without ECS_WARM_POOLS_CHECK a running one joins the
// cluster and takes tasks, so any that runs or has joined is drained first.
func (h *handler) removeWarmPool(ctx context.Context, g *group.Live) (step.Result, error) {
	if pool := g.WarmPoolConfiguration; pool == nil || pool.Status == types.WarmPoolStatusPendingDelete || g.Deleting() {
		return step.Done, nil
	}
	if err := h.stopLaunches(ctx, g); err != nil {
		return step.Done, err
	}
	if result, err := h.reactivateInherited(ctx, g); err != nil || result.Waiting() {
		return result, err
	}
	warm, err := h.warmInstances(ctx, g)
	if err != nil {
		return step.Done, err
	}
	joined, err := hosts.Lookup(ctx, h.API, h.Model.Cluster, group.IDs(warm))
	if err != nil {
		return step.Done, err
	}
	h.Memo.Drain.Add(h.Now(), group.IDs(slices.DeleteFunc(warm, func(i types.Instance) bool {
		return joined[*i.InstanceId] == nil && slices.Contains(atRestInWarmPool, i.LifecycleState)
	}))...)
	if err := h.includeWarmPool(ctx, g); err != nil {
		return step.Done, err
	}
	drain := h.drain(0)
	drain.Release = true
	if result, err := drain.Advance(ctx, g); err != nil || result.Waiting() {
		return result, err
	}
	_, err = h.API.AutoScaling().DeleteWarmPool(ctx, &autoscaling.DeleteWarmPoolInput{AutoScalingGroupName: &g.Name, ForceDelete: aws.Bool(true)})
	return step.Done, group.Raced(err)
}

// reactivateInherited calls off an earlier operation's drain of the group's own hosts, so that the warm pool's drain is
// about the pool alone.
func (h *handler) reactivateInherited(ctx context.Context, g *group.Live) (step.Result, error) {
	if !slices.ContainsFunc(h.Memo.Drain.IDs(), func(id string) bool { return g.Instance(id) != nil }) {
		return step.Done, nil
	}
	return h.drain(0).Reactivate(ctx, g)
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
	h.Memo.Drain.Add(h.Now(), group.IDs(g.Members())...)
	return h.drain(0).Advance(ctx, g)
}

// deleteTimeout allows for the group's own terminating hooks, which each instance waits out.
func (h *handler) deleteTimeout() time.Duration {
	var longest int32
	for _, hook := range h.Model.LifecycleHookSpecificationList {
		longest = max(longest, aws.ToInt32(hook.HeartbeatTimeout))
	}
	return max(step.DefaultTimeout, h.Model.Drain.Timeout()) + time.Duration(longest)*time.Second
}

// delete deletes the empty group. It is never forced, so Auto Scaling refuses if a read has missed an instance.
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
	_, err := h.API.AutoScaling().DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &g.Name})
	if awsapi.Is(err, "ResourceInUse") {
		return step.Wait("%s", awsapi.Explain(err).Message), h.zeroDesired(ctx, g)
	}
	return step.Wait("Auto Scaling is deleting the group %s", g.Name), awsapi.Tolerate(err, fault.NotFound)
}

// zeroDesired gives up launches that are still wanted, which count as instances when they are Spot requests. By now
// launches have been suspended for longer than a read can lag, so no host is unseen.
func (h *handler) zeroDesired(ctx context.Context, g *group.Live) error {
	if g.Desired == 0 || h.Elapsed() <= awsapi.Settle {
		return nil
	}
	_, err := h.API.AutoScaling().UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: &g.Name, DesiredCapacity: aws.Int32(0),
	})
	return group.Raced(err)
}

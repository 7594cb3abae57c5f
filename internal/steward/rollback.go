package steward

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/fleet"
)

const (
	// shrinkAfter outlasts a read from before the rollback's last write, which would look like someone else's change.
	shrinkAfter = time.Minute
	// shrinkUntil is how long the steward tries. Tasks that need the hosts for longer are not the failed update's.
	shrinkUntil = 24 * time.Hour
)

// pendingShrink returns the size that the resource's last operation could not go back to, or nil.
func (r Resource) pendingShrink() *autoscalinggroup.PendingShrink {
	var memo struct {
		PendingShrink *autoscalinggroup.PendingShrink `json:"owed"`
	}
	if json.Unmarshal(r.Record.Value.Memo, &memo) != nil || !memo.PendingShrink.Of(r.Record.Value.Operation) {
		return nil
	}
	return memo.PendingShrink
}

// shrinkIsDue reports whether there is a rollback for the steward to finish.
func (r Resource) shrinkIsDue(now time.Time) bool {
	pending := r.pendingShrink()
	if pending == nil {
		return false
	}
	age := now.Sub(latest(r.Record.Value.Operation.SeenAt, pending.Since))
	return len(pending.Leaving) > 0 || age >= shrinkAfter && age < shrinkUntil
}

func (g *groupVisit) rollbackSize() int32 { return max(g.own.PendingShrink.Size, g.live.Min) }

// resized reports whether the desired capacity differs from what the rollback and the steward's terminations have left.
func (g *groupVisit) resized() bool {
	pending, members := g.own.PendingShrink, group.IDs(g.live.Members())
	gone := slices.DeleteFunc(slices.Clone(pending.Leaving), func(id string) bool { return slices.Contains(members, id) })
	return g.live.Desired != max(pending.Desired-group.Count(gone), min(pending.Desired, g.rollbackSize()))
}

// finishRollback drains the hosts that a rollback has kept, and then puts back the maximum.
func (g *groupVisit) finishRollback(ctx context.Context) error {
	pending, serving := g.own.PendingShrink, g.live.Serving()
	if !pending.Overruled && g.resized() {
		if !g.propose(ctx, "leave the desired capacity at %d: someone has set it since the rollback", g.live.Desired) {
			return nil
		}
		pending.Overruled = true
		return g.saveRecord(ctx)
	}
	_, maximum := g.own.Hold.Bounds(g.live)
	surplus := group.Count(serving) - g.rollbackSize()
	if pending.Overruled || surplus <= 0 && g.live.Desired <= g.rollbackSize() {
		if g.live.Desired > maximum || !g.propose(ctx, "end the rollback, with a MaxSize of %d", maximum) {
			return nil
		}
		if err := g.putBack(ctx); err != nil {
			return err
		}
		g.own.PendingShrink = nil
		return g.saveRecord(ctx)
	}
	if g.notes().DrainBackoff.Holds(g.now()) || group.Count(serving) < g.live.Desired || slices.ContainsFunc(serving, notInService) {
		return nil
	}
	return g.drainKept(ctx, surplus)
}

func (g *groupVisit) drainKept(ctx context.Context, surplus int32) error {
	// The stack has its services still to roll back, or to clean up.
	stack, err := cfnstack.Find(ctx, g.api, g.Record.Value.Owner.StackID)
	if err != nil || cfnstack.InProgress(stack) {
		return err
	}
	serving, candidates := g.live.Serving(), g.live.Serving()
	if added := g.own.PendingShrink.Added; !added.IsZero() {
		ec2Instances, err := group.EC2Instances(ctx, g.api, group.IDs(serving))
		if err != nil {
			return err
		}
		candidates = slices.DeleteFunc(slices.Clone(serving), func(i astypes.Instance) bool {
			return ec2Instances[*i.InstanceId].Launched.Before(added.Truncate(time.Second))
		})
	}
	ids, err := g.gate.Choose(ctx, serving, candidates, min(surplus, group.Count(candidates)), fleet.Canary{})
	if err != nil || len(ids) == 0 {
		return err
	}
	return g.begin(ctx, finishingRollback, ids, fmt.Sprintf("a rollback has left the group with %d hosts instead of %d", len(serving), g.rollbackSize()))
}

// endRollbackDrain resumes the processes after a drain of kept hosts, however that has ended.
func (g *groupVisit) endRollbackDrain(ctx context.Context) error {
	pending := g.own.PendingShrink
	if !pending.Of(g.Record.Value.Operation) || len(pending.Leaving) == 0 || g.mode == Observe {
		return nil
	}
	if g.live == nil || g.live.Deleting() {
		g.own.PendingShrink = nil
		return g.saveRecord(ctx)
	}
	if err := g.putBack(ctx); err != nil {
		return err
	}
	pending.Overruled, pending.Desired, pending.Leaving = g.resized(), g.live.Desired, nil
	return g.saveRecord(ctx)
}

// putBack ends the hold. A maximum that the desired capacity still needs stays held.
func (g *groupVisit) putBack(ctx context.Context) error {
	if err := g.acquire(ctx, fleet.LeaseName(g.ID)); err != nil {
		return err
	}
	g.gate.Hold = &g.own.Hold
	var held *fleet.Bound
	minimum, maximum := g.own.Hold.Bounds(g.live)
	if g.live.Desired > maximum {
		held, maximum = g.own.Hold.Max, g.live.Max
	}
	err := g.gate.PutBack(ctx, g.live, fleet.Final{Min: min(minimum, maximum), Max: maximum, ZonesChanged: g.own.ZonesChanged})
	if err == nil {
		g.own.Hold.Max = held
	}
	return group.Raced(err)
}

package autoscalinggroup

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/launchtemplate"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

type handler struct {
	resource.Op[Model, Memo]
	name string
	gate *fleet.Gate
	// versions holds the launch template versions that this invocation has read.
	versions map[launchtemplate.Ref]*ec2types.LaunchTemplateVersion
}

func handle(op resource.Op[Model, Memo]) resource.Handler {
	return &handler{
		Op: op, name: op.Model.AutoScalingGroupName, versions: map[launchtemplate.Ref]*ec2types.LaunchTemplateVersion{},
		gate: &fleet.Gate{
			Run: op.Run, Lease: op.Lease, Cluster: op.Model.Cluster, Settings: op.Model.Drain, State: &op.Memo.Drain, Hold: &op.Memo.Hold,
			Undrained: op.Model.CapacityProvider != nil && op.Model.CapacityProvider.ManagedDraining == "DISABLED",
			Declared:  op.Model.SuspendedProcesses,
		},
	}
}

// groupStep is a step that starts from a fresh read of the group.
type groupStep func(context.Context, *group.Live) (step.Result, error)

// find returns the group, or nil if it is gone or the one of that name is not ours.
func (h *handler) find(ctx context.Context) (*group.Live, error) {
	g, err := h.findRecent(ctx)
	if err != nil || g == nil {
		return nil, err
	}
	record := h.Record()
	ours := g.ARN == h.Memo.ARN
	if h.Memo.ARN == "" {
		ours = record.Stage == resource.Live || record.Adopted || g.TagSet()[tags.Mark].Value == record.Mark
	}
	if !ours {
		return nil, nil
	}
	h.Memo.ARN = g.ARN
	return g, nil
}

// findRecent refuses a read from before the end of a drain, which would have hosts that are gone.
func (h *handler) findRecent(ctx context.Context) (*group.Live, error) {
	const attempts = 3
	for range attempts {
		g, err := group.Find(ctx, h.API, h.name)
		if err != nil || g == nil || h.Memo.Drain.Draining() || !h.Memo.Drain.Predates(g, h.Now()) {
			return g, err
		}
	}
	return nil, fault.New(fault.Throttling, "the last terminations do not show in Auto Scaling's reads yet")
}

// on runs a step that needs the group.
func (h *handler) on(do groupStep) step.Func {
	return func(ctx context.Context) (step.Result, error) {
		g, err := h.find(ctx)
		switch {
		case err != nil:
			return step.Done, err
		case g != nil && !g.Deleting():
			return do(ctx, g)
		case h.Now().Sub(h.Record().Created) <= awsapi.Settle || h.ReadsMayLag():
			return step.Wait("the group %s does not show in Auto Scaling's reads", h.name), nil
		}
		return step.Done, fault.Invalid("the group %s has been deleted or replaced outside the stack: give this resource a new "+
			"AutoScalingGroupName or logical id", h.name)
	}
}

// leased is on, with the lease that work on the group's hosts takes.
func (h *handler) leased(do groupStep) step.Func { return h.withLease(h.on(do)) }

// ifPresent is leased for a step that has nothing to do when the group is gone.
func (h *handler) ifPresent(do groupStep) step.Func {
	return h.withLease(func(ctx context.Context) (step.Result, error) {
		g, err := h.find(ctx)
		if err != nil || g == nil {
			return step.Done, err
		}
		return do(ctx, g)
	})
}

func (h *handler) withLease(do step.Func) step.Func {
	return func(ctx context.Context) (step.Result, error) {
		if err := h.gate.Enter(ctx, h.name); err != nil {
			return step.Done, err
		}
		return do(ctx)
	}
}

// drain returns the drain of the hosts in the memo. Its terminations lower the desired capacity no further than keep.
func (h *handler) drain(keep int32) *fleet.Drain {
	return &fleet.Drain{Gate: h.gate, Keep: keep, Prompt: true, Began: h.Record().Operation.Started}
}

func (h *handler) ready(cursor *fleet.ReadyCursor) fleet.Ready {
	return fleet.Ready{Gate: h.gate, Readiness: h.Model.Readiness, Cursor: cursor, Began: h.Record().Operation.Started}
}

// reactivate calls off any drain that this or an earlier operation has left.
func (h *handler) reactivate(ctx context.Context) (step.Result, error) {
	if !h.Memo.Drain.Draining() {
		if left := h.Memo.Drain.Unsettled(h.Now()); left > 0 {
			return step.More("waiting for the last terminations to show in every read").After(left), nil
		}
		h.Memo.Drain.Forget()
		return step.Done, nil
	}
	return h.withLease(func(ctx context.Context) (step.Result, error) {
		g, err := h.find(ctx)
		if err == nil && g != nil {
			var warm []types.Instance
			warm, err = g.Warm(ctx, h.API)
			g = g.With(warm)
		}
		if err != nil {
			return step.Done, err
		}
		return h.drain(0).Reactivate(ctx, g)
	})(ctx)
}

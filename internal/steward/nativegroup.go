package steward

import (
	"context"
	"slices"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/fleet"
)

// manageNativeGroup finishes what a provider's Delete has left to it: see resource.NativeGroup. The native type deletes a
// group by setting its sizes to zero and waiting for the hosts to go (aws/aws-cdk#18179).
func (v *visit) manageNativeGroup(ctx context.Context) error {
	left := new(fleet.LeftHosts)
	if err := v.loadMemo(left); err != nil {
		return err
	}
	model := &autoscalinggroup.Model{Drain: left.Settings, ScaleIn: &autoscalinggroup.ScaleIn{}}
	if left.Settings != nil {
		model.ScaleIn.OnTimeout = left.Settings.OnTimeout
	}
	g, err := v.visitGroup(ctx, model, &left.Drain, left.ARN)
	if err != nil {
		return err
	}
	if begun, err := g.carryOn(ctx); begun || err != nil || v.mode == windingDown {
		return err
	}
	// The record is written just before the protection that it speaks of.
	if v.now().Sub(v.Record.Value.Created) < time.Minute {
		return nil
	}
	switch {
	case g.live == nil || g.live.Deleting() || len(g.live.WithProtection(true)) == 0 || v.adopted():
		return v.forget(ctx)
	case g.live.Max > 0:
		return g.liftProtection(ctx, left)
	case g.live.Suspended(group.Terminate) || v.notes().DrainBackoff.Holds(v.now()):
		return nil
	}
	return g.begin(ctx, emptying, group.IDs(g.live.Members()), "the group's sizes are zero, and its provider has gone")
}

// adopted reports whether the group has become one of our own type, which drains its hosts itself.
func (v *visit) adopted() bool {
	return slices.ContainsFunc(v.all, func(r Resource) bool {
		return r.Type == autoscalinggroup.Type.Name && r.ID == v.ID && (r.Record.Err != nil || r.Record.Value.Owns())
	})
}

func (v *visit) forget(ctx context.Context) error {
	if !v.propose(ctx, "forget the group, which has no host left to drain") {
		return nil
	}
	v.Record.Value.Stage, v.Record.Value.Memo, v.memo = resource.Gone, nil, nil
	v.Record.Expires = v.now().Add(time.Hour)
	return v.saveRecord(ctx)
}

// liftProtection lifts the protection that hosts were given in case their stack deleted the group, once it is clear that it has not.
func (g *groupVisit) liftProtection(ctx context.Context, left *fleet.LeftHosts) error {
	if len(left.Protected) == 0 {
		return nil
	}
	stack, err := cfnstack.Find(ctx, g.api, left.Stack)
	if err != nil || cfnstack.InProgress(stack) {
		return err
	}
	if !g.propose(ctx, "lift the scale-in protection of %v: the group has outlasted its provider", left.Protected) {
		return nil
	}
	if err := g.acquire(ctx, fleet.LeaseName(g.ID)); err != nil {
		return err
	}
	protected := slices.DeleteFunc(g.live.WithProtection(true), func(i astypes.Instance) bool { return !slices.Contains(left.Protected, *i.InstanceId) })
	if err := g.gate.Make(ctx, g.live, fleet.Unprotect{Instances: protected}); fleet.Refused(err) {
		g.env.Log.InfoContext(ctx, awsapi.Explain(err).Message)
		return nil
	} else if err != nil {
		return err
	}
	left.Protected = nil
	return g.saveRecord(ctx)
}

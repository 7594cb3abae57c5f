package steward

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// groupVisit is a visit to a group that has opted in with ScaleIn or has something to be put back, or to a resource.NativeGroup.
//
// The hosts that it drains are kept in the record's memo, where a handler keeps its own. A stack operation that begins
// meanwhile thus inherits them, as it would from one that was cancelled.
type groupVisit struct {
	*visit
	model *autoscalinggroup.Model
	drain *fleet.State
	gate  *fleet.Gate
	// own is the memo of a group of our type.
	own *autoscalinggroup.Memo
	// live is nil when the group is gone.
	live *group.Live
}

func (v *visit) manageGroup(ctx context.Context) error {
	model, err := autoscalinggroup.Type.Decode(v.Record.Value.Model)
	if err != nil {
		return err
	}
	memo := new(autoscalinggroup.Memo)
	if err := v.loadMemo(memo); err != nil {
		return err
	}
	g, err := v.visitGroup(ctx, model, &memo.Drain, memo.ARN)
	if err != nil {
		return err
	}
	g.own = memo
	begun, err := g.carryOn(ctx)
	if err == nil && g.notes().Work == nil {
		err = g.endRollbackDrain(ctx)
	}
	switch {
	case begun || err != nil || v.mode == windingDown:
		return err
	case g.live == nil || g.live.Deleting() || g.live.Suspended(group.Terminate) || g.neighbourBusy():
		return nil
	case g.mayResumeRebalancing(g.agenda.started):
		if err := g.resumeRebalancing(ctx); err != nil {
			return err
		}
	}
	return g.scaleIn(ctx)
}

// scaleIn begins whichever drain is due.
func (g *groupVisit) scaleIn(ctx context.Context) error {
	surplus := group.Count(g.live.Serving()) > g.live.Desired
	if surplus && g.model.ScaleIn != nil && aws.ToBool(g.model.ScaleIn.Force) {
		return g.force(ctx)
	}
	g.notes().SurplusSince = time.Time{}
	if g.shrinkIsDue(g.now()) {
		// A consolidation would look like someone else's change of the desired capacity.
		if err := g.finishRollback(ctx); err != nil || g.own.PendingShrink != nil && !g.own.PendingShrink.Overruled {
			return err
		}
	}
	if surplus || g.model.ScaleIn == nil {
		return nil
	}
	return g.consolidate(ctx)
}

func (v *visit) visitGroup(ctx context.Context, model *autoscalinggroup.Model, drain *fleet.State, arn string) (g *groupVisit, err error) {
	g = &groupVisit{visit: v, model: model, drain: drain}
	// The bounds need no hold: a drain is called off before it would take the group below its minimum.
	g.gate = &fleet.Gate{Run: step.NewRun(v.api, step.State{}), Lease: v.lease, Cluster: model.Cluster, State: drain, Hold: &fleet.Hold{}}
	g.gate.Declared = model.SuspendedProcesses
	g.live, err = v.findGroup(ctx)
	// A group that someone has made again under the same name has not opted in.
	if g.live != nil && arn != "" && g.live.ARN != arn {
		g.live = nil
	}
	return g, err
}

// carryOn takes a drain further, and reports whether an earlier run had begun one.
func (g *groupVisit) carryOn(ctx context.Context) (begun bool, err error) {
	switch work := g.notes().Work; {
	case work != nil && !g.drain.Draining() && g.live != nil && g.live.Desired >= work.Desired:
		// A run died between noting the work and recording its hosts. Counted as finished, it would look as if the group had grown again.
		g.notes().Work = nil
		return true, nil
	case work != nil:
		return true, g.resume(ctx)
	case g.drain.Draining():
		g.notes().Work = &Work{Kind: forcing, CalledOff: "nothing is draining them any more"}
		return true, g.resume(ctx)
	}
	return false, nil
}

// neighbourBusy reports whether a stack may be moving tasks onto the group: another resource of its stack or cluster has
// an operation under way, or the group is one side of a replacement that has not been cleaned up. A record that
// cannot be read counts, unless it is known to be about another stack and cluster.
func (g *groupVisit) neighbourBusy() bool {
	owner := g.Record.Value.Owner
	return slices.ContainsFunc(g.all, func(other Resource) bool {
		record := other.Record.Value
		if other.Record == g.Record {
			return false
		}
		if other.Record.Err != nil {
			// Only the record of something in AWS has no expiry.
			return other.Record.Expires.IsZero() && (other.Record.MayHold(g.model.Cluster) || owner.StackID != "" && other.Record.MayHold(owner.StackID))
		}
		if record.Operation.Ended {
			return other.Type == g.Type && record.Owner.Is(owner) && record.Operation.Action != resource.Delete && record.Owns()
		}
		cluster, _ := record.Model["Cluster"].(string)
		return awsapi.Name(cluster) == g.model.Cluster || owner.StackID != "" && record.Owner.StackID == owner.StackID
	})
}

package steward

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/resource"
)

// groupVisit is a visit to a group that has opted in with ScaleIn.
//
// The hosts that it drains are kept in the record's memo, where a handler keeps its own. A stack operation that begins
// meanwhile thus inherits them, as it would from one that was cancelled.
type groupVisit struct {
	*visit
	model *autoscalinggroup.Model
	drain *hosts.State
	// live is nil when the group is gone.
	live *group.Live
}

func (v *visit) tendGroup(ctx context.Context) error {
	model, err := autoscalinggroup.Type.Decode(v.Record.Value.Model)
	if err != nil {
		return err
	}
	memo := new(autoscalinggroup.Memo)
	if raw := v.Record.Value.Memo; len(raw) > 0 {
		if err := json.Unmarshal(raw, memo); err != nil {
			return fault.New(fault.Internal, "the ledger record is damaged: %v", err)
		}
	}
	v.memo = memo
	g := &groupVisit{visit: v, model: model, drain: &memo.Drain}
	if g.live, err = group.Find(ctx, v.api, v.ID); err != nil {
		return err
	}
	// A group that someone has made again under the same name has not opted in.
	if g.live != nil && memo.ARN != "" && g.live.ARN != memo.ARN {
		g.live = nil
	}
	switch work := v.notes().Work; {
	case work != nil && !g.drain.Draining() && g.live != nil && g.live.Desired >= work.Desired:
		// A run died between noting the work and recording its hosts. Counted as finished, it would look like a rebound.
		v.notes().Work = nil
		return nil
	case work != nil:
		return g.resume(ctx)
	case g.drain.Draining():
		v.notes().Work = &Work{Kind: forcing, CalledOff: "nothing is draining them any more"}
		return g.resume(ctx)
	case g.live == nil || g.live.Deleting() || g.live.Suspended(terminate) || g.neighbourBusy():
		return nil
	case group.Count(g.live.Serving()) > g.live.Desired:
		return g.force(ctx)
	}
	v.notes().SurplusSince = time.Time{}
	return g.consolidate(ctx)
}

// neighbourBusy reports whether a stack may be moving tasks onto the group: another resource of its stack or cluster has
// an operation under way, or the group is one side of a replacement that has not been cleaned up.
func (g *groupVisit) neighbourBusy() bool {
	owner := g.Record.Value.Owner
	return slices.ContainsFunc(g.all, func(other Resource) bool {
		record := other.Record.Value
		if other.Err != nil || other.Record == g.Record {
			return false
		}
		if record.Operation.Ended {
			return other.Type == g.Type && record.Owner.Is(owner) && record.Operation.Action != resource.Delete && record.Owns()
		}
		cluster, _ := record.Model["Cluster"].(string)
		return awsapi.Name(cluster) == g.model.Cluster || owner.StackID != "" && record.Owner.StackID == owner.StackID
	})
}

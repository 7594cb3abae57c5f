package steward

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/fleet"
)

// mayResumeRebalancing reports whether a rollback or a batch has had to leave AZRebalance suspended, and it is the group's
// turn for a look at its zones. The pauses outlast a read from before their last write.
func (r Resource) mayResumeRebalancing(now time.Time) bool {
	if !r.hasTurn(now) || now.Sub(r.Record.Value.Operation.SeenAt) < fleet.QuietTime || now.Sub(r.Notes.Value.Renewals.Ended) < shortestBatchPause {
		return false
	}
	var memo struct {
		Hold fleet.Hold `json:"hold"`
	}
	return json.Unmarshal(r.Record.Value.Memo, &memo) == nil && memo.Hold.KeepsRebalancing()
}

// resumeRebalancing resumes it once that costs no task. Hosts that are still to come or go could leave the zones uneven.
func (g *groupVisit) resumeRebalancing(ctx context.Context) error {
	serving := g.live.Serving()
	if group.Count(serving) < g.live.Desired || slices.ContainsFunc(serving, notInService) {
		return nil
	}
	gate := *g.gate
	gate.Hold = &g.own.Hold
	if crowding, err := gate.Crowding(ctx, g.live); err != nil || len(crowding) > 0 || !g.propose(ctx, "resume %s, which now costs no task", group.Rebalance) {
		return err
	}
	if err := gate.ResumeRebalancing(ctx, g.live); err != nil {
		return group.Raced(err)
	}
	return g.saveRecord(ctx)
}

package steward

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/fleet/packing"
)

const (
	// searchTime is about the longest that the search for a host takes.
	searchTime = 5 * time.Second
	// regrowthWindow is how soon after a consolidation a group that grows is taken to have needed the host.
	regrowthWindow = 2 * time.Hour
)

// consolidate drains the emptiest host that the group can do without, if there is one.
func (g *groupVisit) consolidate(ctx context.Context) error {
	threshold := int(aws.ToInt32(g.model.ScaleIn.ConsolidateBelowPercent))
	if notes := g.notes(); g.live.Desired > notes.Size && g.now().Before(notes.Finished.Add(regrowthWindow)) {
		notes.Finished = time.Time{}
		g.backOffDrains(ctx, "the group grew again soon after a consolidation")
	}
	if threshold == 0 || !g.dueForConsolidation() {
		return nil
	}
	// Candidates take turns, so that those which cannot go do not hide the others for ever.
	host, err := g.gate.RemovableHost(ctx, g.live, threshold, func(candidates []packing.Host) []packing.Host { return rotate(candidates, g.now()) })
	if err != nil || host == nil {
		return err
	}
	return g.begin(ctx, consolidating, []string{host.ID}, fmt.Sprintf("it is %d%% used, and the other hosts have room for its tasks", host.Used()))
}

// dueForConsolidation reports whether the group is at rest above its minimum, and this is its minute.
func (g *groupVisit) dueForConsolidation() bool {
	now, serving := g.now(), g.live.Serving()
	return g.hasTurn(g.agenda.started) && g.agenda.hasTimeFor(searchTime, now) &&
		!g.notes().DrainBackoff.Holds(now) && now.Sub(g.Record.Value.Operation.SeenAt) >= fleet.QuietTime &&
		g.live.Desired > g.live.Min && group.Count(serving) == g.live.Desired && !slices.ContainsFunc(serving, notInService)
}

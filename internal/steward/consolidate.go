package steward

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/group"
)

const (
	// surveyEvery is the number of minutes between looks at a group's hosts, which cost far more than one at the group.
	surveyEvery = 5
	// quietTime must have passed since the last stack operation and the last new host: tasks may be on their way.
	quietTime = 15 * time.Minute
	// reboundWindow is how soon after a consolidation a group that grows is taken to have needed the host.
	reboundWindow = 2 * time.Hour
	// surveyReads is the number of ECS reads after which no further host is considered in this run.
	surveyReads = 150
)

// consolidate drains the emptiest host that the group can spare, if there is one.
func (g *groupVisit) consolidate(ctx context.Context) error {
	threshold := int(aws.ToInt32(g.model.ScaleIn.ConsolidateBelowPercent))
	if notes := g.notes(); g.live.Desired > notes.Size && g.now().Before(notes.Finished.Add(reboundWindow)) {
		notes.Finished = time.Time{}
		g.setBack(ctx, "the group grew again soon after a consolidation")
	}
	if threshold == 0 || !g.dueForSurvey() {
		return nil
	}
	s, err := g.survey(ctx, threshold)
	if err != nil || s == nil {
		return err
	}
	for _, candidate := range s.group.Candidates(threshold) {
		if !candidate.Surveyed || g.api.ECSReads() > surveyReads {
			continue
		}
		if candidate.Tasks, err = s.needs(ctx, candidate); err != nil {
			return err
		}
		if obstacle := s.group.CanSpare(candidate); obstacle != nil {
			g.env.Log.InfoContext(ctx, "keeping an under-used host", "host", candidate.ID, "cause", obstacle.Error())
			continue
		}
		why := fmt.Sprintf("it is %d%% used, and the other hosts have room for its tasks", candidate.Used())
		return g.begin(ctx, consolidating, []string{candidate.ID}, why)
	}
	return nil
}

// dueForSurvey reports whether the group is at rest with a host to spare, and this is its minute.
func (g *groupVisit) dueForSurvey() bool {
	now, serving := g.now(), g.live.Serving()
	turn := now.Unix()/60 + int64(crc32.ChecksumIEEE([]byte(g.ID)))
	return turn%surveyEvery == 0 && !g.notes().Setback.Holds(now) && now.Sub(g.Record.Value.Operation.SeenAt) >= quietTime &&
		g.live.Desired > g.live.Min && group.Count(serving) == g.live.Desired && !slices.ContainsFunc(serving, notInService)
}

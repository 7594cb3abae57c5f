package autoscalinggroup

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/fleet"
)

func TestASurgeIsCutToTheGroupsShareOfTheClustersRoom(t *testing.T) {
	for name, c := range map[string]struct{ registered, serving, size, surge, ceiling int32 }{
		"a small cluster":          {10, 4, 4, 4, 8},
		"half of the quota":        {2500, 2500, 2500, 2500, 5000},
		"the whole cluster":        {4000, 4000, 4000, 1000, 5000},
		"one of twenty pools":      {4000, 200, 200, 50, 250},
		"a tiny pool":              {4990, 2, 2, 1, 3},
		"growth comes first":       {3000, 3000, 4000, 1000, 5000},
		"shrinking makes the room": {5000, 5000, 4000, 1000, 5000},
		"a full cluster":           {5000, 250, 250, 0, 250},
	} {
		pace := room{registered: c.registered, serving: c.serving}.fit(fleet.NewPace(c.size, c.serving, c.serving, 100, 0))
		assert.Equal(t, fleet.Pace{Size: c.size, Surge: c.surge, Ceiling: c.ceiling}, pace, name)
	}
}

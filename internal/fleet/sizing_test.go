package fleet

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSizeThatAnUpdateAimsAt(t *testing.T) {
	size := func(n int32) *int32 { return &n }
	earlier := &Sizing{Before: 4, Target: 6, Excess: 1, Tasks: 30, Moved: true}
	for name, c := range map[string]struct {
		sizes       Sizes
		want        Sizing
		countExcess bool
	}{
		"no size changes":         {Sizes{Desired: 4, Max: 10}, Sizing{Before: 4, Target: 4}, true},
		"a higher MinSize":        {Sizes{Desired: 4, Min: 6, Max: 10}, Sizing{Before: 4, Target: 6}, false},
		"a MaxSize below it":      {Sizes{Desired: 4, Max: 3, Lowered: true}, Sizing{Before: 4, Target: 3}, false},
		"a MaxSize down to it":    {Sizes{Desired: 4, Max: 4, Lowered: true}, Sizing{Before: 4, Target: 4}, false},
		"a lower DesiredCapacity": {Sizes{Desired: 4, Max: 10, Asked: size(2)}, Sizing{Before: 4, Target: 2}, false},
		"managed scaling ignores a lower one": {
			Sizes{Desired: 4, Max: 10, Asked: size(2), Managed: true}, Sizing{Before: 4, Target: 4, Managed: true}, false,
		},
		"and takes a higher one": {
			Sizes{Desired: 4, Max: 10, Asked: size(7), Managed: true}, Sizing{Before: 4, Target: 7, Managed: true}, false,
		},
		"the rollback of a failed update": {
			Sizes{Desired: 12, Max: 20, Asked: size(9), Reverting: true, Rollback: true, Earlier: earlier},
			Sizing{Before: 4, Target: 4, Excess: 1, Tasks: 30, Moved: true},
			false,
		},
		"the rollback of one that succeeded": {
			Sizes{Desired: 6, Max: 10, Asked: size(2), Reverting: true, Rollback: true, Found: size(4)},
			Sizing{Before: 6, Target: 4, Moved: true},
			false,
		},
		"a person going back gets the template's": {
			Sizes{Desired: 6, Max: 10, Asked: size(2), Reverting: true, Found: size(4)}, Sizing{Before: 6, Target: 2, ManualRevert: true}, false,
		},
		"an interrupted roll's surge is not the size": {
			Sizes{Desired: 12, Max: 20, Earlier: earlier, Held: true}, Sizing{Before: 4, Target: 4, Excess: 1, Tasks: 30, Moved: true}, false,
		},
		"an earlier plan that was put back is ignored": {Sizes{Desired: 12, Max: 20, Earlier: earlier}, Sizing{Before: 12, Target: 12}, true},
	} {
		plan, countExcess := c.sizes.Plan()
		assert.Equal(t, c.want, *plan, name)
		assert.Equal(t, c.countExcess, countExcess, name)
	}
}

func TestTheHostsToKeepUnderManagedScaling(t *testing.T) {
	const size = 4
	for name, c := range map[string]struct {
		tasksBefore, tasks int
		busy               int32
		back               bool
		want               int32
	}{
		"forward, all with work":        {20, 20, 7, false, 7},
		"forward, never below the size": {20, 5, 1, false, 4},
		"back, the same tasks spread":   {20, 20, 8, true, 4},
		"back, half as many again":      {20, 30, 8, true, 6},
		"back, no more than have work":  {20, 60, 8, true, 8},
		"back, fewer tasks":             {20, 5, 8, true, 4},
		"back, with no earlier count":   {0, 60, 8, true, 4},
	} {
		assert.Equal(t, c.want, (&Sizing{Tasks: c.tasksBefore}).Needed(size, c.busy, c.tasks, c.back), name)
	}
}

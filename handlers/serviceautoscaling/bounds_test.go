package serviceautoscaling

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim"
)

func (f *fixture) bounds() string {
	live := f.live()
	return fmt.Sprint(*live.MinCapacity, " to ", *live.MaxCapacity)
}

func TestWhichBoundsComeBackWhenTheScheduleChanges(t *testing.T) {
	action := func(name string, hour int, sets string) string {
		return fmt.Sprintf(`{ScheduledActionName: %s, Schedule: "cron(0 %d * * ? *)", ScalableTargetAction: {%s}}`, name, hour, sets)
	}
	schedule := func(actions ...string) map[string]any {
		return model(t, bounds(2, 8), "ScheduledActions: ["+strings.Join(actions, ", ")+"]")
	}
	const zero = "MinCapacity: 0, MaxCapacity: 0"
	sleep, wake, peak := action("sleep", 20, zero), action("wake", 6, "MinCapacity: 2, MaxCapacity: 8"), action("peak", 20, "MinCapacity: 6")
	for name, c := range map[string]struct {
		before, after map[string]any
		want          string
	}{
		"the action in force goes":            {schedule(sleep, wake), schedule(wake), "2 to 8"},
		"it sets other bounds":                {schedule(sleep, wake), schedule(action("sleep", 20, "MinCapacity: 1"), wake), "2 to 8"},
		"nothing is left to wake it":          {schedule(sleep, wake), schedule(sleep), "2 to 8"},
		"a raised minimum goes":               {schedule(peak), schedule(), "2 to 8"},
		"the action in force is renamed":      {schedule(sleep, wake), schedule(action("night", 21, zero), wake), "0 to 0"},
		"an action that is not in force goes": {schedule(sleep, wake, action("peak", 9, "MinCapacity: 6")), schedule(sleep, wake), "0 to 0"},
	} {
		f := newFixture(t, sim.Options{})
		f.must(resource.Create, c.before, nil)
		f.sleep(9 * time.Hour)
		f.must(resource.Update, c.after, c.before)
		assert.Equal(t, c.want, f.bounds(), name)
	}
}

func TestAnUpdateThatDeclaresNothingNewPutsDriftedBoundsBack(t *testing.T) {
	declared := model(t, bounds(1, 4))
	for _, previous := range []map[string]any{declared, model(t, bounds(5, 9))} {
		f := newFixture(t, sim.Options{})
		f.must(resource.Create, declared, nil)
		f.setBoundsByHand(5, 9)
		f.sleep(time.Minute)
		f.must(resource.Update, declared, previous)
		assert.Equal(t, "1 to 4", f.bounds())

		f.setBoundsByHand(5, 9)
		f.sleep(time.Minute)
		f.must(resource.Update, model(t, bounds(1, 4), "OnDelete: RELEASE"), declared)
		assert.Equal(t, "5 to 9", f.bounds(), "this update has another purpose")
	}
}

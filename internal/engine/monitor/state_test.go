package monitor

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

// pause plays one pass that ends in a wait, some time after noon.
func pause(s *State, after time.Duration, reason string, work func(context.Context)) []Event {
	var pass Pass
	work(pass.Watch(context.Background()))
	return pass.Pause(s, update, Wait{Phase: "draining hosts", Reason: reason, Models: noModels}, noon.Add(after))
}

func TestWaitingIsToldWhenItsCauseChanges(t *testing.T) {
	var s State
	for _, c := range []struct {
		second     int
		reason     string
		busy, told bool
	}{
		{5, "2 hosts left; i-0a1 waits for the service web1 to replace 2 tasks", false, false},
		{30, "2 hosts left; i-0a1 waits for the service web1 to replace 2 tasks", false, true},
		{90, "1 host left; i-0b2 waits for the service web1 to replace 1 task", false, false},
		{120, "checking the stopped tasks", true, false},
		{150, "1 host left; i-0b2 waits for the service web2 to replace 1 task", false, true},
		{160, "the task 0123456789abcdef0123456789abcdef has been stopping for 59s", false, false},
		{180, "the task 0123456789abcdef0123456789abcdef has been stopping for 59s", false, true},
		{900, "the task fedcba9876543210fedcba9876543210 has been stopping for 1h5m", false, false},
	} {
		events := pause(&s, time.Duration(c.second)*time.Second, c.reason, func(ctx context.Context) { Paused(ctx, c.busy) })
		assert.Equal(t, c.told, len(events) == 1, "at %d s", c.second)
	}
}

func TestHostsAreCountedOverAWholeOperation(t *testing.T) {
	var s State
	for i, c := range []struct {
		// outdated is -1 where no roll reports it.
		gone, draining, outdated int
		want                     Hosts
	}{
		{0, 3, -1, Hosts{0, 3}},
		{1, 1, -1, Hosts{2, 3}}, // One has gone in a pass that was lost.
		{1, 0, -1, Hosts{3, 3}},
		{0, 1, 4, Hosts{3, 7}}, // A roll begins, with a canary.
		{0, 1, -1, Hosts{3, 7}},
		{1, 0, 4, Hosts{4, 7}}, // A stale read.
		{0, 3, 3, Hosts{4, 7}},
		{1, 1, -1, Hosts{5, 7}},
		{1, 0, 0, Hosts{7, 7}},
		{0, 2, -1, Hosts{7, 9}},
	} {
		pause(&s, 0, "", func(ctx context.Context) {
			Drained(ctx, "blue", false, make([]string, c.gone)...)
			if Draining(ctx, c.draining, 0); c.outdated >= 0 {
				Outdated(ctx, c.outdated)
			}
		})
		assert.Equal(t, c.want, s.Hosts, "pass %d", i)
	}
}

func TestADrainIsBlockedSinceATaskLastLeft(t *testing.T) {
	var s State
	blocked := func(tasks int) func(context.Context) {
		return func(ctx context.Context) { Draining(ctx, 1, tasks); Blocked(ctx) }
	}
	pause(&s, 0, "", blocked(5))
	pause(&s, time.Minute, "", blocked(4))
	pause(&s, 2*time.Minute, "", func(ctx context.Context) { Paused(ctx, true) })
	assert.Equal(t, 1, s.Draining)
	pause(&s, 3*time.Minute, "", blocked(4))
	assert.Equal(t, noon.Add(time.Minute), s.Blocked)
	pause(&s, 4*time.Minute, "", func(ctx context.Context) { Draining(ctx, 1, 4) })
	assert.Zero(t, s.Blocked)
}

func TestWhatCountsAsStuck(t *testing.T) {
	at := func(minute int) time.Time { return noon.Add(time.Duration(minute) * time.Minute) }
	draining := State{Draining: 1}
	for name, c := range map[string]struct {
		State
		deadline, seen, now int
		want                Alarm
	}{
		"slow":                      {draining, 240, 214, 215, ""},
		"the last tenth":            {draining, 240, 215, 216, NearDeadline},
		"six minutes left":          {draining, 45, 39, 39, ""},
		"five minutes left":         {draining, 45, 40, 40, NearDeadline},
		"half of a short one":       {draining, 6, 3, 3, ""},
		"two thirds of a short one": {draining, 6, 4, 4, NearDeadline},
		"a deadline that will move": {State{Draining: 1, Lenient: true}, 45, 44, 44, ""},
		"no drain":                  {State{}, 45, 44, 44, ""},
		"blocked for a while":       {State{Draining: 1, Blocked: at(1)}, 45, 15, 15, ""},
		"blocked for long":          {State{Draining: 1, Blocked: at(1)}, 45, 16, 16, DrainBlocked},
		"quiet":                     {draining, 240, 5, 14, ""},
		"silent":                    {State{}, 240, 5, 15, NotInvoked},
		"pausing":                   {State{Due: at(60)}, 240, 5, 69, ""},
		"silent after a pause":      {State{Due: at(60)}, 240, 5, 70, NotInvoked},
	} {
		assert.Equal(t, c.want, c.Stuck(noon, at(c.deadline), at(c.seen), at(c.now)), name)
	}
}

func TestMaskLeavesNoTextValueButTheResourcesNames(t *testing.T) {
	model := map[string]any{
		"AutoScalingGroupName": "blue-hosts", "Cluster": "arn:aws:ecs:us-east-1:123456789012:cluster/shop", "MinSize": 1000,
		"Tags": []any{map[string]any{"Key": "a", "Value": "hunter2"}, map[string]any{"Value": "hunter2-and-more"}, map[string]any{"Value": "shop"}},
	}
	for message, want := range map[string]string{
		"blue-hosts has 1000 hosts in shop":                                          "blue-hosts has 1000 hosts in shop",
		"a launch failed: 'hunter2-and-more', 'hunter2' and 'of-stack'":              "a launch failed: '***', '***' and '***'",
		"gave up: Auto Scaling CreateOrUpdateTags: ValidationError: 'HUNT...'\nmore": "gave up: Auto Scaling CreateOrUpdateTags: ValidationError",
	} {
		assert.Equal(t, want, Mask(message, "blue-hosts", model, map[string]string{"team": "of-stack"}))
	}
}

package vtime_test

import (
	"context"
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/sim/vtime"
)

var _ clock.Clock = (*vtime.Loop)(nil)

func newLoop(t *testing.T) *vtime.Loop {
	t.Helper()
	loop := vtime.New(time.Unix(0, 0))
	t.Cleanup(loop.Close)
	return loop
}

func TestEventsRunInOrderOfTimeThenOfCreation(t *testing.T) {
	loop := newLoop(t)
	var log []string
	note := func(what string) func() {
		return func() { log = append(log, fmt.Sprint(what, " ", loop.Elapsed())) }
	}
	loop.After(2*time.Second, note("b"))
	loop.After(2*time.Second, note("c"))
	loop.After(time.Second, note("stopped")).Stop()
	loop.After(time.Hour, note("too late"))
	loop.Go(func() {
		for range 2 {
			assert.NoError(t, loop.Sleep(t.Context(), 1500*time.Millisecond))
			note("process")()
		}
	})

	require.NoError(t, loop.Sleep(t.Context(), time.Minute))

	assert.Equal(t, []string{"process 1.5s", "b 2s", "c 2s", "process 3s"}, log)
	assert.Equal(t, time.Unix(60, 0), loop.Now())
}

func TestWaitEndsAtTheEventOrTheLimit(t *testing.T) {
	loop := newLoop(t)
	ready, woke := false, time.Duration(0)
	loop.After(time.Minute, func() { ready = true })
	loop.Go(func() {
		assert.False(t, loop.Wait(func() bool { return ready }, time.Second))
		assert.True(t, loop.Wait(func() bool { return ready }, math.MaxInt64))
		woke = loop.Elapsed()
	})

	assert.True(t, loop.Wait(func() bool { return woke > 0 }, time.Hour))
	assert.Equal(t, time.Minute, woke)
	assert.Equal(t, time.Minute, loop.Elapsed())
}

func TestADeadlineEndsASleepInVirtualTime(t *testing.T) {
	loop := newLoop(t)
	outer, cancelOuter := loop.WithDeadline(t.Context(), loop.Now().Add(time.Minute))
	defer cancelOuter()
	inner, cancelInner := loop.WithDeadline(outer, loop.Now().Add(time.Hour))
	defer cancelInner()

	deadline, _ := inner.Deadline()
	assert.Equal(t, time.Unix(60, 0), deadline)
	require.ErrorIs(t, loop.Sleep(inner, 24*time.Hour), context.DeadlineExceeded)
	assert.Equal(t, time.Minute, loop.Elapsed())

	past, cancelPast := loop.WithDeadline(t.Context(), loop.Now())
	defer cancelPast()
	assert.ErrorIs(t, past.Err(), context.DeadlineExceeded)
}

func TestCancellingWakesASleepingProcess(t *testing.T) {
	loop := newLoop(t)
	ctx, cancel := loop.WithDeadline(t.Context(), loop.Now().Add(time.Hour))
	var err error
	loop.Go(func() { err = loop.Sleep(ctx, time.Hour) })
	loop.After(time.Second, cancel)

	require.True(t, loop.Wait(func() bool { return err != nil }, time.Minute))
	assert.ErrorIs(t, err, context.Canceled)
}

func TestCloseEndsAProcessThatRecoversFromPanics(t *testing.T) {
	loop := newLoop(t)
	unwound := false
	loop.Go(func() {
		defer func() { unwound = true }()
		for {
			func() {
				defer func() { _ = recover() }()
				loop.Wait(nil, time.Second)
			}()
		}
	})
	loop.Wait(nil, time.Minute)
	loop.Go(func() { t.Error("a process started after Close") })

	loop.Close()
	loop.Wait(nil, time.Minute)

	assert.True(t, unwound)
}

func TestMisuseAndPanicsReachWhoeverRunsTheLoop(t *testing.T) {
	for name, start := range map[string]func(*vtime.Loop){
		"a timer that sleeps": func(l *vtime.Loop) { l.After(0, func() { l.Wait(nil, time.Second) }) },
		"a process's panic":   func(l *vtime.Loop) { l.Go(func() { panic("broken") }) },
	} {
		loop := newLoop(t)
		start(loop)
		assert.Panics(t, func() { loop.Wait(nil, time.Second) }, name)
	}
}

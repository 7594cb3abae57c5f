package cloud

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// FaultKind is a way in which a call goes wrong.
type FaultKind int

// The kinds of fault. The zero value lets a call through.
const (
	NoFault FaultKind = iota
	// FailBefore answers with Fault.Err, or else the service's internal error. The call has no effect.
	FailBefore
	// LoseReply lets the call take effect, then answers with Fault.Err, or else breaks the connection.
	LoseReply
	// KillBefore kills the caller's invocation. The call has no effect.
	KillBefore
	// KillAfter lets the call take effect, then kills the caller's invocation.
	KillAfter
	// Throttle answers as an empty rate-limit bucket does.
	Throttle
	// StaleRead makes a call lag by Fault.Delay, or else by Gateway.MaxLag. See Call.Lag and Call.WriteLag.
	StaleRead
	// PauseBefore freezes the caller for Fault.Delay before it sends the request.
	PauseBefore
	// PauseAfter freezes the caller for Fault.Delay after the call has taken effect.
	PauseAfter
	// LandLate breaks the connection at once, and lets the call take effect after Fault.Delay.
	LandLate
)

func (k FaultKind) String() string {
	return [...]string{
		"none", "fail-before", "lose-reply", "kill-before", "kill-after", "throttle", "stale-read",
		"pause-before", "pause-after", "land-late",
	}[k]
}

// Fault is what a hook does to one call.
type Fault struct {
	Kind  FaultKind
	Delay time.Duration
	Err   error
}

// Hook sees each call of an SDK client before it is sent, every retry included. It must not sleep.
type Hook func(*Call) Fault

// Intercept adds a hook until remove is called. Every hook sees every call, and the first fault applies.
func (g *Gateway) Intercept(hook Hook) (remove func()) {
	g.hooks = append(g.hooks, &hook)
	return func() {
		g.hooks = slices.DeleteFunc(slices.Clone(g.hooks), func(h *Hook) bool { return h == &hook })
	}
}

func (g *Gateway) faultFor(c *Call) (first Fault) {
	for _, hook := range g.hooks {
		if fault := (*hook)(c); first.Kind == NoFault {
			first = fault
		}
	}
	return first
}

var errConnectionLost = errors.New("simulated fault: connection reset by peer")

// sleeper passes time for the caller.
type sleeper func(context.Context, time.Duration) error

// exchange takes a call from an SDK client through faults, latency and rate limits. An error that is no AWS error
// stands for a failure of the connection.
func (g *Gateway) exchange(ctx context.Context, op *operation, c *Call, sleep sleeper) (any, error) {
	c.Fault = g.faultFor(c)
	oneWay := g.Latency(c.Service, c.Operation) / 2
	if err := g.travel(ctx, c, sleep, oneWay, PauseBefore, KillBefore); err != nil {
		return nil, err
	}
	if c.Fault.Kind == LandLate {
		g.Loop.After(c.Fault.Delay, func() { _, _ = g.arrive(op, c) }) // Nobody is left to hear the answer.
		return nil, errConnectionLost
	}
	out, err := g.arrive(op, c)
	if err := g.travel(ctx, c, sleep, oneWay, PauseAfter, KillAfter); err != nil {
		return nil, err
	}
	if c.Fault.Kind == LoseReply {
		return nil, cmp.Or(c.Fault.Err, errConnectionLost)
	}
	return out, err
}

// travel is one leg of the round trip, with the two faults that apply to that leg.
func (g *Gateway) travel(ctx context.Context, c *Call, sleep sleeper, d time.Duration, pause, kill FaultKind) error {
	switch c.Fault.Kind { //nolint:exhaustive // The other faults apply at the service.
	case kill:
		if c.Invocation != nil {
			c.Invocation.Kill()
		}
		return ErrKilled
	case pause:
		if err := sleep(context.WithoutCancel(ctx), c.Fault.Delay); err != nil {
			return err
		}
	}
	err := sleep(ctx, d)
	if c.Invocation.Killed() {
		return ErrKilled
	}
	return err
}

func (g *Gateway) arrive(op *operation, c *Call) (any, error) {
	c.At = g.Loop.Now()
	switch {
	case c.Fault.Kind == FailBefore:
		return g.record(c, nil, cmp.Or(c.Fault.Err, internalError(c.Service)))
	case c.Fault.Kind == Throttle || !g.takeToken(BucketOf(c.Service, c.Operation)):
		return g.record(c, nil, throttled(c.Service))
	case c.Publishes():
		return g.execute(op, c)
	}
	if lag := g.lagFor(c.Fault); c.Write {
		c.WriteLag = lag
	} else {
		c.lag = lag
	}
	return g.execute(op, c)
}

func (g *Gateway) lagFor(fault Fault) time.Duration {
	chance, share := g.chance.Float64(), g.chance.Float64()
	switch {
	case fault.Kind == StaleRead && fault.Delay > 0:
		return fault.Delay
	case fault.Kind == StaleRead:
		return g.MaxLag
	case chance < g.StaleRate:
		return time.Duration(share * float64(g.MaxLag))
	}
	return 0
}

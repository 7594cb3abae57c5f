package awsapi

import (
	"cmp"
	"context"
	"time"
)

// roundsPerSecond is how often WriteMany sends a round of writes: about once in each round trip.
const roundsPerSecond = 5

// Many is a run of writes that do not depend on each other.
type Many struct {
	// Count is how many there are, and PerSecond the most that may be sent in a second.
	Count, PerSecond int
	// Write makes one of them with the clients that it is given. It runs beside others, and must change nothing that they use.
	Write func(ctx context.Context, api *Clients, i int) error
	// Enough, when set, is asked between two rounds whether to leave the rest.
	Enough func() bool
}

// WriteMany makes the writes in order, several at a time, and returns how many it has made before the first that failed or
// was left. Each round passes the fence.
func (c *Clients) WriteMany(ctx context.Context, m Many) (made int, err error) {
	if m.Count == 1 {
		if err := m.Write(ctx, c, 0); err != nil {
			return 0, err
		}
		return 1, nil
	}
	lanes := make([]*Clients, min(m.Count, max(m.PerSecond/roundsPerSecond, 1)))
	for i := range lanes {
		lanes[i] = c.lane()
	}
	for next := c.Clock.Now(); made < m.Count && (made == 0 || m.Enough == nil || !m.Enough()); {
		if err := c.Clock.Sleep(ctx, next.Sub(c.Clock.Now())); err != nil {
			return made, err
		}
		next = c.Clock.Now().Add(time.Second / roundsPerSecond)
		done, err := c.writeRound(ctx, lanes[:min(len(lanes), m.Count-made)], func(api *Clients, i int) error { return m.Write(ctx, api, made+i) })
		if made += done; err != nil {
			return made, err
		}
	}
	return made, nil
}

// lane returns clients that share nothing that changes with these.
func (c *Clients) lane() *Clients {
	env := c.Env
	env.Config.APIOptions = env.Config.APIOptions[:len(env.Config.APIOptions)-1] // The last is c's own instrument.
	return New(env)
}

func (c *Clients) writeRound(ctx context.Context, lanes []*Clients, write func(*Clients, int) error) (done int, err error) {
	// The first lane's last write tells what this round draws on. The first round is counted only afterwards.
	for b := range Buckets {
		if err := c.Expect(ctx, b, lanes[0].calls[b]*len(lanes)); err != nil {
			return 0, err
		}
	}
	if c.Fence != nil {
		limit, err := c.Fence(ctx)
		if err != nil {
			return 0, Explain(err)
		}
		for _, lane := range lanes {
			lane.Fence = func(context.Context) (time.Time, error) { return limit, nil }
		}
	}
	errs := make([]error, len(lanes))
	c.Clock.Together(len(lanes), func(i int) {
		lanes[i].calls = Calls{}
		errs[i] = write(lanes[i], i)
	})
	for i, lane := range lanes {
		for b := range Buckets {
			c.spend(b, lane.calls[b])
		}
		if lane.unsureUntil.After(c.unsureUntil) {
			c.unsureUntil = lane.unsureUntil
		}
		if err = cmp.Or(err, errs[i]); err == nil {
			done++
		}
	}
	return done, err
}

package fleet

import (
	"context"
	"math"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

// leastTimeToReady is the least time that a host gets to become ready while others have.
const leastTimeToReady = 5 * time.Minute

// neverReady returns those of the unready hosts that are worth replacing: the operation launched them, and they have had twice
// the time that a ready one took. With no ready one to compare them with, the launch template is at fault, except that a
// roll which launches one host at a time gives it a second try.
func (r Ready) neverReady(ctx context.Context, found readiness, want int32) ([]string, error) {
	if len(found.bad) == 0 || len(found.good) == 0 && !r.Expired() {
		return nil, nil
	}
	machines, err := group.EC2Instances(ctx, r.API, slices.Concat(found.good, found.bad))
	if err != nil {
		return nil, err
	}
	age := func(id string) time.Duration {
		if launched := machines[id].Launched; !launched.Before(r.Began.Truncate(time.Second)) {
			return r.Now().Sub(launched)
		}
		return 0
	}
	for _, id := range found.good {
		if r.Cursor.Took == 0 {
			r.Cursor.Took = age(id)
		}
	}
	neverReady := slices.DeleteFunc(slices.Clone(found.bad), func(id string) bool {
		return age(id) == 0 || !r.Expired() && age(id) < max(leastTimeToReady, 2*r.Cursor.Took)
	})
	secondTry := r.Upgrade && r.Expired() && len(found.bad) == 1 && r.Cursor.Replaced == 0
	if r.Cursor.Took == 0 && !secondTry || r.Cursor.Replaced+group.Count(neverReady) > max(3, want/10) || r.Expired() && r.Deadline.Equal(r.Limit) {
		return nil, nil
	}
	return neverReady, nil
}

// replace drains hosts like any other, since one that is not ready may have tasks all the same. Auto Scaling launches
// others in their place, which get the whole timeout.
func (r Ready) replace(ctx context.Context, g *group.Live, neverReady []string) (step.Result, error) {
	drain := &Drain{Gate: r.Gate, Keep: math.MaxInt32, Began: r.Began}
	if len(neverReady) > 0 {
		result, err := drain.Begin(ctx, g, DrainHosts{Hosts: neverReady, Launch: Launch{Size: g.Desired}, Advice: MakeRoom}, nil)
		if err != nil || result.Waiting() {
			return result, err
		}
		r.API.Log.WarnContext(ctx, "replacing hosts that have not become ready", "instances", neverReady)
		r.Cursor.Replaced, r.Cursor.Replacing = r.Cursor.Replaced+group.Count(neverReady), true
	}
	if result, err := drain.Advance(ctx, g); err != nil || result.Waiting() {
		return result.Prefixed("replacing what has not become ready: ").Advising(Advice), err
	}
	r.Cursor.Replacing = false
	r.Restart(r.Readiness.Timeout())
	return step.Wait("replacing what has not become ready"), nil
}

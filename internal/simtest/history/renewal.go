package history

import (
	"context"
	"fmt"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/steward"
)

// renewalDelay is the longest that the steward takes to begin a renewal after a stack operation.
const renewalDelay = 27 * time.Minute

// Parameter is the SSM parameter of the image of a design that renews. It starts with the design's image.
func (n design) Parameter() string { return "/" + n.Team + "/" + n.Image }

func (w *world) publishImage(t *team, n design) {
	if n.Renews && !t.published[n.Parameter()] {
		w.Compute.SetImageParameter(n.Parameter(), n.Image)
	}
}

// renewals are the verbs that give the steward hosts to replace. Each holds the history up until it has begun to, so that
// the next steps meet a batch.
func renewals() []verb {
	renewal := func(name string, weight int, cause func(*world, *team, *dice)) verb {
		return verb{name, weight, func(w *world, t *team, d dice) {
			w.Loop.Wait(func() bool { return w.breach != nil || !t.busy() }, time.Hour)
			if !w.stable(t) || !t.deployed.Renews || len(w.hostsOf(t)) == 0 {
				return
			}
			group := t.deployed.Group()
			cause(w, t, &d)
			w.renewing = true
			for end := w.Loop.Now().Add(renewalDelay); w.breach == nil && w.Loop.Now().Before(end) && !strings.Contains(w.unfinished(group), "renewing"); {
				w.pass(time.Minute)
			}
		}}
	}
	return []verb{renewal("age", 2, (*world).age), renewal("publish", 2, (*world).publish), renewal("recommend", 1, (*world).recommend)}
}

func (w *world) age(t *team, d *dice) {
	hosts := w.hostsOf(t)
	for _, h := range hosts[:min(len(hosts), roll(d, 1, 2, 4))] {
		w.Compute.Backdate(24*time.Hour, h.InstanceID)
	}
}

// publish moves the image. Auto Scaling launches a bad one too, which no handler can prevent.
func (w *world) publish(t *team, d *dice) {
	good := fmt.Sprint("ami-published-", w.Loop.Now().Unix())
	image := roll(d, good, good, imageCrashes, imageNeverJoins, imageNoLaunch)
	if t.published == nil {
		t.published = map[string]bool{}
	}
	t.published[t.deployed.Parameter()] = true
	w.Compute.SetImageParameter(t.deployed.Parameter(), image)
	if image != good {
		t.untried = true
		w.noteLostRoom(t, forever)
	}
}

// recommend sends the event alone, as if Auto Scaling launched nothing for a protected host.
func (w *world) recommend(t *team, d *dice) {
	event := fmt.Appendf(nil, `{"detail-type": "EC2 Instance Rebalance Recommendation", "detail": {"instance-id": %q}}`, roll(d, w.hostsOf(t)...).InstanceID)
	w.runner.InvokeSteward(func(ctx context.Context, env awsapi.Env) error { return steward.Handle(ctx, env, steward.On, event) })
}

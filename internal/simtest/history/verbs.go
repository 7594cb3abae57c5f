package history

import (
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim/compute"
)

// The images that do not work, and an instance type of which AWS has none.
const (
	imageNeverJoins = "ami-deaf"
	imageNoLaunch   = "ami-absent"
	imageCrashes    = "ami-crashing"
	typeExhausted   = "m5.4xlarge"
)

// verb is a kind of step. weight is its share of the steps of a random history.
type verb struct {
	name   string
	weight int
	do     func(w *world, t *team, d dice)
}

func verbs() []verb {
	return slices.Concat(stackVerbs(), changes(), handEdits(), mishaps(), renewals(), faultVerbs())
}

func stackVerbs() []verb {
	return []verb{
		{"create", 3, func(w *world, t *team, d dice) { w.queue(t, func() { w.create(t, newDesign(t.name, d)) }) }},
		{"adopt", 1, func(w *world, t *team, _ dice) { w.queue(t, func() { w.adopt(t) }) }},
		{"delete", 2, func(w *world, t *team, _ dice) { w.queue(t, func() { w.remove(t) }) }},
		{"cancel", 8, func(w *world, t *team, d dice) {
			w.queue(t, func() { t.cancelAfter = time.Second * time.Duration(1+int(d)%roll(&d, 10, 60, 180, 400)) })
		}},
		{"doom", 3, func(w *world, t *team, _ dice) { w.queue(t, func() { t.doomed = true }) }},
		{"abandon", 2, func(w *world, t *team, d dice) { w.queue(t, func() { w.abandon(t, d) }) }},
	}
}

// changes are the verbs that update a stack.
func changes() []verb {
	change := func(name string, weight int, edit func(*design, *dice)) verb {
		return verb{name, weight, func(w *world, t *team, d dice) {
			w.queue(t, func() { w.update(t, func(n *design) { edit(n, &d) }) })
		}}
	}
	return []verb{
		change("roll", 6, func(n *design, d *dice) {
			good := fmt.Sprint("ami-", n.Revision)
			n.Image = roll(d, good, good, good, good, imageNeverJoins, imageNoLaunch, imageCrashes, imageCrashes)
			n.ImageTag += roll(d, 0, 0, 1)
			roll(d, keep, keep, resize)(n, d)
		}),
		change("retype", 7, retype),
		change("resize", 6, resize),
		change("replace", 4, func(n *design, d *dice) {
			n.Generation = roll(d, n.Generation%2+1, n.Revision+2)
			roll(d, keep, keep, keep, retype, resize)(n, d)
		}),
		change("replace-badly", 1, func(n *design, _ *dice) { n.Generation, n.Image = n.Revision+2, imageCrashes }),
		change("rename", 2, func(n *design, _ *dice) { n.Alias = 1 - n.Alias }),
		change("relocate", 1, func(n *design, d *dice) {
			if n.Service == "none" && n.Layout != guest {
				n.Cluster, n.Generation = roll(d, shop, lab), n.Revision+2
			}
		}),
		change("rezone", 1, func(n *design, d *dice) {
			n.Subnets = roll(d, "[subnet-1]", "[subnet-2,subnet-3]", "[subnet-1,subnet-2]")
		}),
		change("suspend", 2, func(n *design, d *dice) {
			n.Suspends = roll(d, "", "AZRebalance", "AZRebalance", "ScheduledActions,AZRebalance", "InstanceRefresh")
		}),
		change("weigh", 4, func(n *design, d *dice) { n.Weight, n.Base = roll(d, 0, 1, 2, 3), roll(d, 0, 0, 1) }),
		change("load", 3, func(n *design, d *dice) { n.Tasks = n.Scale * roll(d, 0, 1, 3, 6, 9) }),
		change("manage", 1, func(n *design, d *dice) {
			n.Managed, n.Target = roll(d, true, false), roll(d, 100, 70)
			n.Protected = n.Protected || n.Managed
		}),
		change("adjust", 2, func(n *design, d *dice) {
			n.Label, n.Portion, n.Ceiling, n.Policy = roll(d, 0, 1), roll(d, 1, 2), n.Scale*roll(d, 20, 30), roll(d, 0, 1)
		}),
	}
}

func keep(*design, *dice) {}

// retype chooses among types that have less memory, more of everything, another family, or no capacity.
func retype(n *design, d *dice) {
	n.Type = roll(d, "c5.large", "t3.small", "m5.xlarge", "m6i.large", "m5.large", typeExhausted)
}

// resize only ever grows AWS's own type of group, which would shrink without draining.
func resize(n *design, d *dice) {
	sizes := []int{n.scaled(roll(d, 0, 1, 2, 3)), n.scaled(roll(d, 0, 1, 2, 4)), n.scaled(roll(d, 1, 2, 3, 6))}
	if slices.Sort(sizes); n.Layout == native {
		n.Min = max(n.Min, sizes[1])
		n.Desired, n.Max = n.Min, max(n.Max, n.Min)
		return
	}
	n.Min, n.Desired, n.Max = sizes[0], sizes[1], sizes[2]
}

// mishaps are what AWS does to a team.
func mishaps() []verb {
	return []verb{
		{"interrupt", 3, func(w *world, t *team, d dice) {
			if hosts := w.hostsOf(t); len(hosts) > 0 {
				_ = w.Compute.InterruptSpot(roll(&d, hosts...).InstanceID) // It may have had its notice already.
				w.noteLostHosts(t, 5*time.Minute)
			}
		}},
		{"dud", 2, func(w *world, _ *team, _ dice) { w.Compute.SpoilNextHosts(1) }},
		{"cut-agent", 2, (*world).cutAgent},
		{"slow-stops", 2, func(w *world, t *team, d dice) {
			w.Compute.SetFamily(t.name, compute.Family{StopTime: roll(&d, 2*time.Minute, 6*time.Minute)})
			w.obstruct(t, forever)
		}},
		{"busy-cluster", 1, func(w *world, _ *team, d dice) {
			length := roll(&d, time.Minute, 7*time.Minute)
			w.Compute.KeepBusy(shop, length)
			w.obstruct(nil, length)
		}},
		{"stick-protection", 1, func(w *world, t *team, _ dice) {
			for _, n := range t.designs() {
				w.Compute.StickProtection(n.Group())
			}
		}},
	}
}

// cutAgent keeps a host's agent from ECS for a while. Meanwhile none of its tasks can be seen to stop.
func (w *world) cutAgent(t *team, d dice) {
	hosts := w.hostsOf(t)
	if len(hosts) == 0 {
		return
	}
	host := roll(&d, hosts...)
	id := host.InstanceID
	if w.Compute.SetAgentConnected(id, false) == nil {
		w.marks.cutOff = append(w.marks.cutOff, host)
		w.noteLostRoom(t, 10*time.Minute)()
		w.Loop.After(roll(&d, 2*time.Minute, 9*time.Minute), func() { _ = w.Compute.SetAgentConnected(id, true) }) // It may be gone.
	}
}

// hostsOf returns the instances in service in a team's groups.
func (w *world) hostsOf(t *team) []compute.Host {
	return slices.DeleteFunc(w.Compute.Hosts(""), func(h compute.Host) bool { return teamOf(h.Group) != t.name || h.Lifecycle != "InService" })
}

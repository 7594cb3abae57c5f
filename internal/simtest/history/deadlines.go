package history

import (
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// allows reports whether a template that may be in force for a group says so. What a cleanup has leaked keeps the
// drain settings of its stack, which no step changes.
func (w *world) allows(group string, says func(*design) bool) bool {
	t := w.team(teamOf(group))
	return t != nil && t.last != nil && says(t.last)
}

// drain is a call that set a host of a group to DRAINING.
type drain struct {
	group string
	at    time.Time
}

func (w *world) noteDrain(arns []string) {
	for _, h := range w.Compute.Hosts("") {
		if slices.Contains(arns, h.ARN) {
			w.drains = append(w.drains, drain{h.Group, w.Loop.Now()})
		}
	}
}

// overdue reports whether a group's template lets busy hosts go at a deadline, and one may have passed. Faults can hold up
// a drain's first call for some of its time, so half of it has to have passed since.
func (w *world) overdue(group string) bool {
	return w.allows(group, func(n *design) bool {
		timeout := time.Duration(n.DrainMinutes) * time.Minute
		return n.OnTimeout == "TERMINATE" && slices.ContainsFunc(w.drains, func(d drain) bool {
			age := w.Loop.Now().Sub(d.at)
			return d.group == group && age >= timeout/2 && age <= 2*timeout+faultPeriodLength
		})
	})
}

// judgeTermination looks at the call itself, because managed draining may yet save the tasks.
func (w *world) judgeTermination(c *cloud.Call, ids []string) {
	w.marks.terminated = append(w.marks.terminated, ids...)
	for _, h := range w.Compute.Hosts("") {
		if slices.Contains(ids, h.InstanceID) && h.Tasks > 0 && !w.overdue(h.Group) {
			w.broken(DrainedFirst, "%s terminated %s of %s, which has %d", c.Principal.Name, h.InstanceID, h.Group, h.Tasks)
		}
	}
}

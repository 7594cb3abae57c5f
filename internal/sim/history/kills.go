package history

import (
	"slices"
	"strings"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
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
			return d.group == group && age >= timeout/2 && age <= 2*timeout+stormLength
		})
	})
}

// outOfZone reports whether rebalancing has taken a host from a group of our type because we changed its zones.
func (w *world) outOfZone(kill compute.Kill) bool {
	if kill.By != group.Rebalance || !w.allows(kill.Group, func(n *design) bool { return n.hasOurGroup() }) {
		return false
	}
	g := w.describeGroup(kill.Group)
	return g != nil && slices.ContainsFunc(g.Instances, func(i astypes.Instance) bool {
		return *i.InstanceId == kill.InstanceID && !slices.Contains(g.AvailabilityZones, *i.AvailabilityZone)
	})
}

// judgeTermination looks at the call itself, because managed draining may yet save the tasks.
func (w *world) judgeTermination(c *cloud.Call, ids []string) {
	w.marks.terminated = append(w.marks.terminated, ids...)
	for _, h := range w.Compute.Hosts("") {
		if slices.Contains(ids, h.InstanceID) && h.Tasks > 0 && !w.overdue(h.Group) {
			w.broken(NoTaskKilled, "%s terminated %s of %s, which has %d", c.Principal.Name, h.InstanceID, h.Group, h.Tasks)
		}
	}
}

func (w *world) judgeStop(in *ecs.StopTaskInput) {
	for _, task := range w.Compute.Tasks(awsapi.Name(*in.Cluster), "") {
		if task.ARN == *in.Task && (task.Service != "" || !w.allows(task.Group, func(n *design) bool { return n.Standalone == "STOP" })) {
			w.broken(NoTaskKilled, "the task %s in %s was stopped", task.ARN, task.Group)
		}
	}
}

// judgeKill judges each task that loses its host, at the moment when it does.
func (w *world) judgeKill(kill compute.Kill) {
	w.logf("killed: %+v", kill)
	// Auto Scaling gives a daemon no notice when it takes an idle host, and a drain's wait for daemons is bounded.
	cutOff := slices.ContainsFunc(w.marks.cutOff, func(h compute.Host) bool { return h.InstanceID == kill.InstanceID })
	harmless := kill.Daemon && (cutOff || strings.HasPrefix(kill.Cause, "its group"))
	if (kill.Product || w.outOfZone(kill)) && !harmless && !w.overdue(kill.Group) {
		w.broken(NoTaskKilled, "the task %s lost %s because %s, by the doing of %s", kill.Task, kill.InstanceID, kill.Cause, kill.By)
	}
}

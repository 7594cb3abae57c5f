package history

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

// Rule is something that must be true of every history.
type Rule string

// The rules that hold at every moment.
const (
	NoTaskKilled      Rule = "no host with an unstopped task goes by our doing, unless its template allows it"
	NothingForeign    Rule = "nothing foreign changes"
	NoAssociationLost Rule = "no association is lost"
	Conduct           Rule = "the handlers keep to their contract and their permissions"
)

// observe sees every call that reaches a service.
func (w *world) observe(c *cloud.Call, _ any, err error) {
	if !c.Write || c.Service == "dynamodb" || w.breach != nil {
		return
	}
	w.logWrite(c, err)
	if err != nil {
		return
	}
	if in, ok := c.Input.(*ecs.UpdateContainerInstancesStateInput); ok && in.Status == "DRAINING" {
		w.noteDrain(in.ContainerInstances)
	}
	if c.Principal.Product {
		w.judgeWrite(c)
	}
	if put, ok := c.Input.(*ecs.PutClusterCapacityProvidersInput); ok {
		w.judgePut(awsapi.Name(*put.Cluster), c.Principal)
	}
}

func (w *world) judgeWrite(c *cloud.Call) {
	w.lastWrite = w.Loop.Now()
	// The steward may begin a drain at any time, and an update rightly calls that off.
	w.stirred = w.stirred || c.Principal.Name == "steward"
	if w.repeating && !w.stirred && c.Principal.Name == directCaller {
		w.broken(RepeatWritesNothing, "it called %s", c.Action())
	}
	switch in := c.Input.(type) {
	case *ecs.PutClusterCapacityProvidersInput:
		return
	case *autoscaling.TerminateInstanceInAutoScalingGroupInput:
		w.judgeTermination(c, in.InstanceIds)
	case *ecs.StopTaskInput:
		w.judgeStop(in)
	}
	input := inputOf(c)
	names := func(name string) bool { return strings.Contains(input, name) }
	// A service may be moved onto the foreign provider, as part of the cluster's default strategy.
	if move, ok := c.Input.(*ecs.UpdateServiceInput); ok {
		input = *move.Service
	}
	if names(foreign) || names(spare) || names(`"`+handTag) || slices.ContainsFunc(w.foreignHosts, names) {
		w.broken(NothingForeign, "%s called %s with %s", c.Principal.Name, c.Action(), input)
	}
}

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

// place is a provider's place in a cluster. The zero value is outside it.
type place struct {
	attached, inDefault bool
	share               compute.Share
}

func (w *world) placesIn(cluster string) map[string]place {
	places, defaults := map[string]place{}, w.Compute.DefaultStrategy(cluster)
	for _, name := range w.Compute.Providers(cluster) {
		share, inDefault := defaults[name]
		places[name] = place{true, inDefault, share}
	}
	return places
}

// judgePut lets a put of ours change only the places of teams that are at work.
func (w *world) judgePut(cluster string, by cloud.Principal) {
	before, after := w.places[cluster], w.placesIn(cluster)
	w.places[cluster] = after
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if by.Product && before[name] != after[name] && !w.mayChange(name) {
			w.broken(NoAssociationLost, "%s changed %s in %s from %+v to %+v", by.Name, name, cluster, before[name], after[name])
		}
	}
	w.checkPlaces()
}

func (w *world) mayChange(provider string) bool {
	if provider == fargate {
		// ECS has no conditional put. A person's change is lost when our read is older than it, and ECS may serve such a
		// read for StaleCluster; our put follows its read within two calls.
		return w.Loop.Now().Sub(w.marks.listEdited) <= w.Compute.Latencies().StaleCluster+2*awsapi.CallTimeout
	}
	return slices.ContainsFunc(w.teams, func(t *team) bool {
		mine := teamOf(provider) == t.name || provider == spare && t.last != nil && t.last.Layout == guest
		return mine && (w.status(t).Busy() || w.tearingDown)
	})
}

// checkPlaces finds a stack at rest whose provider does not have the place that its template declares.
func (w *world) checkPlaces() {
	for _, t := range w.teams {
		if n := t.deployed; w.stable(t) {
			if live := w.placesIn(n.Cluster)[n.Provider()]; live != n.place() {
				w.broken(NoAssociationLost, "%s is %s and declares %+v for %s, which has %+v", t.name, w.status(t), n.place(), n.Provider(), live)
			}
		}
	}
}

func (w *world) checkConduct() {
	for _, problem := range slices.Concat(w.runner.Violations(), w.Gateway.Refusals()) {
		// Lambda runs a function three times for one event (Lambda Developer Guide, "How Lambda handles errors and retries
		// with asynchronous invocation"). When all three die, nobody is left to answer.
		if !strings.Contains(problem, "no answer within the ServiceTimeout") || w.runner.Stats().Killed < 3 {
			w.broken(Conduct, "%s", problem)
		}
	}
}

package faults

import (
	"cmp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/sim/scenario"
)

// These weigh a case against a plain one, a read or a ledger call through the registry's door, when not all can run.
const (
	writeWeight  = 8
	cancelWeight = 3
	customWeight = 0.25
	// tapeShare is the cost of a call that is played from a tape, against one that a handler makes.
	tapeShare = 0.2
)

// mainScenarios has one scenario for each of the product's main promises, apart from those that take thousands of calls.
var mainScenarios = strings.Fields(`
	second-stack-adds-and-removes-its-provider provider-attached-by-hand-is-left-alone attached-provider-is-not-taken-over
	association-waits-for-a-service-deleted-with-it idle-service-of-another-stack-blocks-detaching
	association-waits-for-a-busy-cluster one-of-two-stacks-wins-the-same-provider
	launch-type-service-gets-a-strategy-and-goes-back service-takes-a-later-cluster-default placement-reads-back-as-declared
	circuit-breaker-fails-a-changed-strategy codedeploy-service-gets-a-strategy strategy-waits-for-another-deployment
	rollback-supersedes-our-stuck-deployment
	group-scales-out-and-back-in-with-own-provider whole-stack-deletes-unattended-with-own-provider
	drain-blocked-by-no-room-fails-and-keeps-the-host lower-max-size-drains-the-surplus hosts-that-cannot-launch-fail-the-create
	three-hour-drain-resumes-and-completes tag-change-keeps-the-size-that-scaling-chose
	image-roll-moves-each-task-once-with-own-provider image-that-never-joins-drains-nothing
	renamed-group-takes-every-service-with-own-provider renamed-group-is-rolled-back-with-own-provider
	renamed-provider-takes-over-its-group-with-native-group provider-settings-change-in-place-with-separate-resources
	provider-delete-drains-busy-hosts-before-freeing-them provider-create-repairs-existing-instances roll-cancelled-while-hosts-drain
	new-maximum-keeps-policies-and-alarms recreated-service-gets-its-scaling-back target-tracking-policy-is-renamed
	forced-scale-in-terminates-at-the-deadline host-with-only-daemons-is-released
	live-capacity-is-adopted-with-own-provider released-capacity-goes-back-to-native-types-with-own-provider`)

// class is a set of places that count as repeats of each other: one handler, and one chain of functions down to the call.
type class struct {
	door            Door
	kind            Kind
	handler, origin string
	// scenario is empty for the class that spans all scenarios.
	scenario string
}

// sample keeps, for each kind of fault, one place of each class that spans the scenarios, set-ups and teardowns
// included. To those it adds, from the operations under test in each scenario, every cancel, every write to AWS and one
// place of each other class. When that makes more than limit, the main scenarios come first and the rest is drawn, in
// favour of writes and of cheap runs. A draw is a hash of the case, so it differs only from fault to fault and from seed
// to seed. distinct is how many cases there are without the limit.
func sample(jobs []job, limit int) (kept []job, distinct int) {
	keep, local := winners(jobs)
	var wanted []ticket
	for i, j := range jobs {
		p := j.place()
		if !keep[i] && (local[i] || j.Kind == Cancel || p.phase == scenario.Operations && p.writesToAWS()) {
			wanted = append(wanted, ticket{i, j.rank()})
		}
	}
	distinct = len(keep) + len(wanted)
	slices.SortStableFunc(wanted, func(a, b ticket) int { return cmp.Compare(a.number, b.number) })
	for _, t := range wanted {
		if limit == 0 || len(keep) < limit {
			keep[t.index] = true
		}
	}
	for i, j := range jobs {
		if keep[i] {
			kept = append(kept, j)
		}
	}
	return kept, distinct
}

// winners returns the indexes of one job of each class: over all scenarios, and in each scenario's operations.
func winners(jobs []job) (overall, local map[int]bool) {
	all, each := lottery{}, lottery{}
	for i, j := range jobs {
		p, luck := j.place(), draw("pick", j.Case)
		k := class{door: j.Door, kind: j.Kind, handler: p.handler, origin: p.origin}
		if j.Door == Registry || p.call == nil || p.atCustomDoor() {
			all.enter(k, ticket{i, luck * j.cost()})
		}
		if k.scenario = j.Scenario.Name; p.phase == scenario.Operations {
			each.enter(k, ticket{i, luck})
		}
	}
	return all.winners(), each.winners()
}

// rank is lower for a case that should run sooner.
func (j job) rank() float64 {
	luck := draw("afford", j.Case)
	if j.Door == Registry && slices.Contains(mainScenarios, j.Scenario.Name) {
		return -luck
	}
	return luck * j.cost() / j.weight()
}

func (j job) weight() float64 {
	weight := 1.0
	if p := j.place(); p.wrote || p.writesToAWS() {
		weight *= writeWeight
	}
	if j.Kind.cancels() {
		return weight * cancelWeight
	}
	if j.Door == Custom {
		weight *= customWeight
	}
	return weight
}

// cost estimates a run's time, in calls. A cancel's rollback is taken to be as long as the whole scenario.
func (j job) cost() float64 {
	p, s := j.place(), j.baseline.survey
	end := s.callsBeforeTearDown
	if p.phase == scenario.TearDown {
		end = len(s.calls)
	}
	if j.Kind.cancels() {
		return float64(len(s.calls))
	}
	return tapeShare*float64(p.callsBefore) + float64(end-p.callsBefore)
}

type ticket struct {
	index  int
	number float64
}

// lottery holds the lowest ticket of each class.
type lottery map[class]ticket

func (l lottery) enter(k class, t ticket) {
	if best, ok := l[k]; !ok || t.number < best.number {
		l[k] = t
	}
}

func (l lottery) winners() map[int]bool {
	winners := make(map[int]bool, len(l))
	for _, t := range l {
		winners[t.index] = true
	}
	return winners
}

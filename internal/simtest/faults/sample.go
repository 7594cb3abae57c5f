package faults

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/simtest/scenario"
)

// playbackCost is the cost of a call that is played from a recording, against one that a handler makes.
const playbackCost = 0.2

// mainScenarios has one scenario for each of the product's main promises. The others are variations and edge cases.
var mainScenarios = strings.Fields(`
	second-stack-adds-and-removes-its-provider provider-attached-by-hand-is-left-alone twenty-stacks-attach-at-once
	attached-provider-is-not-taken-over association-waits-for-a-service-deleted-with-it
	idle-service-of-another-stack-blocks-detaching association-waits-for-a-busy-cluster one-of-two-stacks-wins-the-same-provider

	launch-type-service-gets-a-strategy-and-goes-back service-takes-a-later-cluster-default placement-reads-back-as-declared
	circuit-breaker-fails-a-changed-strategy codedeploy-service-gets-a-strategy strategy-waits-for-another-deployment
	rollback-supersedes-our-stuck-deployment

	group-scales-out-and-back-in-with-own-provider whole-stack-deletes-unattended-with-own-provider
	three-hour-drain-resumes-and-completes drain-blocked-by-no-room-fails-and-keeps-the-host lower-max-size-drains-the-surplus
	hosts-that-cannot-launch-fail-the-create tag-change-keeps-the-size-that-scaling-chose

	image-roll-moves-each-task-once-with-own-provider image-that-never-joins-drains-nothing
	crashing-image-costs-only-the-canary crashing-replacement-costs-only-the-canary dud-host-is-replaced-and-the-roll-goes-on
	shrink-below-demand-is-refused added-zone-is-filled-through-a-drain
	renamed-group-takes-every-service-with-own-provider renamed-group-is-rolled-back-with-own-provider
	renamed-provider-takes-over-its-group-with-native-group provider-settings-change-in-place-with-separate-resources
	provider-delete-drains-busy-hosts-before-freeing-them provider-create-repairs-existing-instances roll-cancelled-while-hosts-drain

	new-maximum-keeps-policies-and-alarms recreated-service-gets-its-scaling-back target-tracking-policy-is-renamed
	forced-scale-in-terminates-at-the-deadline half-empty-hosts-are-consolidated host-with-only-daemons-is-unprotected

	live-capacity-is-adopted-with-own-provider released-capacity-goes-back-to-native-types-with-own-provider`)

// site is a place in the code under one kind of fault: a handler, and a chain of functions down to the call.
type site struct {
	entry           Entry
	kind            Kind
	handler, origin string
}

// poll is a set of places in one scenario that repeat each other.
type poll struct {
	site
	round round
}

// ranked is a case with a rank. Where not every case can run, the lowest ranks do.
type ranked struct {
	Case
	rank float64
}

// lowestRanked keeps one case for each key.
type lowestRanked[K comparable] map[K]ranked

func (l lowestRanked[K]) add(key K, t ranked) {
	if best, ok := l[key]; !ok || t.rank < best.rank {
		l[key] = t
	}
}

// offer is the faulty runs that one clean run suggests.
type offer struct {
	// distinct holds, from the operations under test, every cancel, every write to AWS and one place of each poll.
	distinct []ranked
	// sites has a place for each site in the whole run, its set-up and teardown included.
	sites lowestRanked[site]
	// all counts the cases with repeats.
	all int
}

// newOffer leaves out the repeats, unless every is set. Which of a poll's places stays differs from fault to fault and
// from seed to seed.
func newOffer(jobs []job, every bool) offer {
	o, polls := offer{sites: lowestRanked[site]{}, all: len(jobs)}, lowestRanked[poll]{}
	for _, j := range jobs {
		p, luck := j.place(), draw("pick", j.Case)
		s := site{j.Entry, j.Kind, p.handler, p.origin}
		if j.Entry == Registry || p.call == nil || p.inCustomEntry() {
			o.sites.add(s, ranked{j.Case, luck * j.cost()})
		}
		// Publishing comes after an invocation's work, and is the same in every scenario: one place for each site will do.
		if p.phase == scenario.Operations && !p.publishes() {
			polls.add(poll{s, p.round}, ranked{j.Case, luck})
		}
	}
	for _, j := range jobs {
		p := j.place()
		won := polls[poll{site{j.Entry, j.Kind, p.handler, p.origin}, p.round}].At == j.At
		if every || won || j.Kind == Cancel || p.phase == scenario.Operations && p.changedAWS() {
			o.distinct = append(o.distinct, ranked{j.Case, draw("afford", j.Case) * j.cost()})
		}
	}
	return o
}

// sample returns the cases to run, by their text, and how many there would be with no limit. It always keeps a place
// for each site and all that is essential. Up to the limit, if there is one, it draws from the rest in favour of short runs.
func sample(offers []offer, limit int) (kept map[string]Case, distinct int) {
	sites, kept := lowestRanked[site]{}, map[string]Case{}
	for _, o := range offers {
		for s, t := range o.sites {
			sites.add(s, t)
		}
	}
	for _, t := range sites {
		kept[t.String()] = t.Case
	}
	var rest []ranked
	for _, o := range offers {
		for _, t := range o.distinct {
			if _, has := kept[t.String()]; has || limit == 0 || t.essential() {
				kept[t.String()] = t.Case
			} else {
				rest = append(rest, t)
			}
		}
	}
	distinct = len(kept) + len(rest)
	slices.SortStableFunc(rest, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	for _, t := range rest[:min(len(rest), max(limit-len(kept), 0))] {
		kept[t.String()] = t.Case
	}
	return kept, distinct
}

// essential reports whether a case runs whatever the limit. Behind either entry point the handlers make the same calls, but a
// cancel reaches them in another way.
func (c Case) essential() bool {
	return (c.Entry == Registry || c.Kind == Cancel) && slices.Contains(mainScenarios, c.Scenario.Name)
}

// cost estimates a run's time, in calls. A cancel's rollback is taken to be as long as the whole scenario.
func (j job) cost() float64 {
	p, s := j.place(), j.baseline.callLog
	if j.Kind.cancels() {
		return float64(len(s.calls))
	}
	end := s.callsBeforeTearDown
	if p.phase == scenario.TearDown {
		end = len(s.calls)
	}
	return playbackCost*float64(p.callsBefore) + float64(end-p.callsBefore)
}

// draw gives a case a number in [0, 1) that looks random and never changes.
func draw(purpose string, c Case) float64 {
	sum := sha256.Sum256([]byte(purpose + c.String()))
	return float64(binary.BigEndian.Uint32(sum[:])) / (1 << 32)
}

package scenario

import (
	"flag"
	"fmt"
	"sort"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

var (
	seeds    = flag.Uint64("seeds", 1, "how many seeds each scenario runs under, through each door")
	timeline = flag.Bool("timeline", false, "log the stacks' events of every run, not only the end of those that fail")
)

type runKey struct {
	name   string
	custom bool
	seed   uint64
}

// reports lets the test of permissions use the runs that the others have made.
var reports sync.Map

// reportOf makes a run once. Only the first seed through the registry pays for the wire formats, which are the same
// behind either door. The short form, which the race detector runs, leaves them to the long one.
func reportOf(s Scenario, custom bool, seed uint64) Report {
	once, _ := reports.LoadOrStore(runKey{s.Name, custom, seed}, sync.OnceValue(func() Report {
		account := sim.Options{Seed: seed, SkipWire: seed > 1 || custom || testing.Short()}
		return Run(s, Options{Account: account, Runner: stack.Options{Custom: custom}})
	}))
	return once.(func() Report)()
}

func TestRegistry(t *testing.T) { underSeeds(t, false) }
func TestCustom(t *testing.T)   { underSeeds(t, true) }

func underSeeds(t *testing.T, custom bool) {
	eachScenario(t, custom, func(t *testing.T, s Scenario) {
		for seed := uint64(1); seed <= *seeds && !t.Failed(); seed++ {
			judge(t, fmt.Sprint("seed ", seed), reportOf(s, custom, seed))
		}
	})
}

// Where AWS's behaviour is assumed, or sources disagree, the outcome must be the same the other way.
func TestWithEveryQuirk(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every scenario twice more")
	}
	quirks := harmlessQuirks()
	for door, custom := range map[string]bool{"registry": false, "custom": true} {
		t.Run(door, func(t *testing.T) {
			eachScenario(t, custom, func(t *testing.T, s Scenario) {
				if s.Traits.Has(NativeOnly) {
					t.Skip("calls none of our handlers")
				}
				options := Options{Account: sim.Options{SkipWire: true}, Runner: stack.Options{Custom: custom}, Quirks: quirks}
				judge(t, "with quirks", Run(s, options))
			})
		})
	}
}

// harmlessQuirks leaves out two. If a drain ignores task protection, the scenarios that it should block have nothing
// to show. If tasks of a launch type keep a provider in its cluster, an association cannot go before they have.
func harmlessQuirks() []string {
	account := sim.New(sim.Options{})
	defer account.Close()
	stack.New(account.Gateway, stack.Options{})
	var names []string
	for _, q := range account.Gateway.Quirks() {
		if q.Name != compute.QuirkDrainIgnoresProtection && q.Name != compute.QuirkHostsBlockRemoval {
			names = append(names, q.Name)
		}
	}
	return names
}

func eachScenario(t *testing.T, custom bool, test func(*testing.T, Scenario)) {
	const oneIn = 20 // The short form's share of the scenarios.
	for i, s := range All() {
		if s.Fits(custom) && (!testing.Short() || i%oneIn == 0) {
			t.Run(s.Name, func(t *testing.T) {
				t.Parallel()
				test(t, s)
			})
		}
	}
}

func judge(t *testing.T, run string, report Report) {
	t.Helper()
	if *timeline {
		t.Logf("%s:\n%s", run, timelineOf(report.Events))
	}
	if len(report.Failures) > 0 {
		t.Errorf("%s: %s\n%s", run, strings.Join(report.Failures, "\n"), lastEvents(report))
	}
}

func lastEvents(report Report) string {
	const shown = 15
	end := sort.Search(len(report.Events), func(i int) bool { return report.Events[i].At.After(report.FailedAt) })
	return "The events before the first failure (-timeline shows all):\n" + timelineOf(report.Events[max(0, end-shown):end])
}

func timelineOf(events []stack.Event) string {
	var text strings.Builder
	for _, e := range events {
		fmt.Fprintf(&text, "%s %s\n", e.Stack, e)
	}
	return text.String()
}

func TestNamesAreUniqueAndNeedNoQuotes(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range All() {
		assert.Regexp(t, `^[a-z0-9]+(-[a-z0-9]+)*$`, s.Name)
		assert.False(t, seen[s.Name], s.Name)
		seen[s.Name] = true
	}
}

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
	"cfn-ecs-capacity/internal/sim/stack"
)

var (
	seeds    = flag.Uint64("seeds", 3, "how many seeds each scenario runs under, through each door")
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
// behind either door.
func reportOf(s Scenario, custom bool, seed uint64) Report {
	once, _ := reports.LoadOrStore(runKey{s.Name, custom, seed}, sync.OnceValue(func() Report {
		return Run(s, Options{Account: sim.Options{Seed: seed, SkipWire: seed > 1 || custom}, Runner: stack.Options{Custom: custom}})
	}))
	return once.(func() Report)()
}

func TestRegistry(t *testing.T) { runAll(t, false) }
func TestCustom(t *testing.T)   { runAll(t, true) }

func runAll(t *testing.T, custom bool) {
	for _, s := range All() {
		if !s.Fits(custom) {
			continue
		}
		t.Run(s.Name, func(t *testing.T) {
			t.Parallel()
			for seed := uint64(1); seed <= *seeds && !t.Failed(); seed++ {
				report := reportOf(s, custom, seed)
				if *timeline {
					t.Logf("seed %d:\n%s", seed, report.Timeline())
				}
				if len(report.Failures) > 0 {
					t.Errorf("seed %d: %s\n%s", seed, strings.Join(report.Failures, "\n"), lastEvents(report))
				}
			}
		})
	}
}

func lastEvents(report Report) string {
	const shown = 15
	end := sort.Search(len(report.Events), func(i int) bool { return report.Events[i].At.After(report.FailedAt) })
	report.Events = report.Events[max(0, end-shown):end]
	return fmt.Sprintf("The events before the first failure (-timeline shows all):\n%s", report.Timeline())
}

func TestNamesAreUniqueAndNeedNoQuotes(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range All() {
		assert.Regexp(t, `^[a-z0-9]+(-[a-z0-9]+)*$`, s.Name)
		assert.False(t, seen[s.Name], s.Name)
		seen[s.Name] = true
	}
}

package scenario

import (
	"flag"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of TestRegistry and TestCustom")
	seeds     = flag.Uint64("seeds", 1, "how many seeds each scenario runs under, through each entry point")
)

type runKey struct {
	name   string
	custom bool
	seed   uint64
}

// reports lets the test of permissions use the runs that the others have made.
var reports sync.Map

// reportOf makes a run once. Only the first seed through the registry pays for the wire formats, which are the same
// behind either entry point. The short form leaves them to the long one. Runs through the
// registry are held to the installation's roles.
func reportOf(s Scenario, custom bool, seed uint64) Report {
	once, _ := reports.LoadOrStore(runKey{s.Name, custom, seed}, sync.OnceValue(func() Report {
		account := sim.Options{Seed: seed, SkipWire: seed > 1 || custom || testing.Short()}
		options := Options{Account: account, Runner: stack.Options{Custom: custom}}
		if !custom {
			options.OnPhase = underTheRoles
		}
		return Run(s, options)
	}))
	return once.(func() Report)()
}

func TestRegistry(t *testing.T) { underSeeds(t, false) }
func TestCustom(t *testing.T)   { underSeeds(t, true) }

func underSeeds(t *testing.T, custom bool) {
	eachScenario(t, custom, func(t *testing.T, s Scenario) {
		for seed := *firstSeed; seed < *firstSeed+*seeds && !t.Failed(); seed++ {
			judge(t, s.Name, reportOf(s, custom, seed))
		}
	})
}

// Where AWS's behaviour is assumed, or sources disagree, the outcome must be the same the other way.
func TestWithEveryQuirk(t *testing.T) {
	if testing.Short() {
		t.Skip("runs every scenario twice more")
	}
	quirks := harmlessQuirks()
	for entry, custom := range map[string]bool{"registry": false, "custom": true} {
		t.Run(entry, func(t *testing.T) {
			eachScenario(t, custom, func(t *testing.T, s Scenario) {
				if s.Traits.Has(NativeOnly) {
					t.Skip("calls none of our handlers")
				}
				options := Options{Account: sim.Options{SkipWire: true}, Runner: stack.Options{Custom: custom}, Quirks: quirks}
				judge(t, s.Name, Run(s, options))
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

// oneOfEachType is always in the short form.
var oneOfEachType = []string{
	"lower-max-size-drains-the-surplus", "provider-settings-change-in-place-with-separate-resources",
	"provider-attached-by-hand-is-left-alone", "launch-type-service-gets-a-strategy-and-goes-back", "target-tracking-policy-is-renamed",
}

func eachScenario(t *testing.T, custom bool, test func(*testing.T, Scenario)) {
	const oneIn = 20 // The short form's share of the scenarios.
	for i, s := range All() {
		if s.Fits(custom) && (!testing.Short() || i%oneIn == 0 || slices.Contains(oneOfEachType, s.Name)) {
			t.Run(s.Name, func(t *testing.T) {
				t.Parallel()
				test(t, s)
			})
		}
	}
}

func TestTheShortFormHasEveryType(t *testing.T) {
	var types []string
	for _, name := range oneOfEachType {
		s, err := Find(name)
		require.NoError(t, err)
		for principal := range reportOf(s, false, 1).Used {
			typeName, _, _ := strings.Cut(principal, "/")
			types = append(types, typeName)
		}
	}
	assert.Subset(t, types, schema.Names())
}

func TestNamesAreUniqueAndNeedNoQuotes(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range All() {
		assert.Regexp(t, `^[a-z0-9]+(-[a-z0-9]+)*$`, s.Name)
		assert.False(t, seen[s.Name], s.Name)
		seen[s.Name] = true
	}
}

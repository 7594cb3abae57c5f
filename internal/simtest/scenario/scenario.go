// Package scenario holds what people do with ECS capacity, and the right outcome of each. A scenario runs templates
// through the stack runner and asserts on the simulated account and on the messages. Scenarios are values rather than
// test functions, so that one body serves both entry points and the fault sweep.
//
// A body has three parts: the set-up, then World.Begin and the operations under test, then the assertions. Run adds
// the checks that hold for every scenario, deletes what is left, and checks that the account is as it was.
package scenario

import (
	"fmt"
	"slices"

	"cfn-ecs-capacity/internal/sim/verdict"
)

// T is the part of testing.T that testify needs.
type T interface {
	Errorf(format string, args ...any)
	FailNow()
}

// Scenario is one story with its right outcome.
type Scenario struct {
	// Name is unique, and needs no quotes in a shell.
	Name   string
	Traits Trait
	Allow  Allowance
	// Body must be deterministic, and must hold when an operation takes a few minutes longer.
	Body func(t T, w *World)
}

// Trait is a set of facts about how a scenario can be run.
type Trait int

const (
	// Long marks an operation of more than an hour, which no Custom:: resource can have.
	Long Trait = 1 << iota
	// RegistryOnly marks what CloudFormation does for registry types alone, such as import and stack tags.
	RegistryOnly
	// CustomOnly marks what only the Custom:: entry point does.
	CustomOnly
	// NativeOnly marks a twin that shows how AWS's own types fail. It calls none of our handlers.
	NativeOnly
	// Steward runs the steward every minute.
	Steward
	// NoLedger starts the account without the ledger's table.
	NoLedger
)

// Has reports whether any of the traits is in the set.
func (t Trait) Has(traits Trait) bool { return t&traits != 0 }

// Allowance lifts standing checks for a scenario whose story breaks them.
type Allowance struct {
	// Harm lists the kinds of harm that the story itself causes. What a template waives needs no entry.
	Harm []verdict.Kind
	// Drift lists the resources that may have drifted at the end, as "stack/LogicalID".
	Drift []string
}

// harming is the allowance of a story that causes these kinds of harm.
func harming(kinds ...verdict.Kind) Allowance { return Allowance{Harm: kinds} }

// Fits reports whether the scenario can run through the Custom:: entry point, or else through the registry's.
func (s Scenario) Fits(custom bool) bool {
	if custom {
		return !s.Traits.Has(Long | RegistryOnly | NativeOnly)
	}
	return !s.Traits.Has(CustomOnly)
}

// All returns every scenario.
func All() []Scenario {
	return slices.Concat(
		sharingScenarios(),
		reversalScenarios(),
		strategyScenarios(),
		bakingScenarios(),
		wayBackScenarios(),
		codeDeployScenarios(),
		hostScenarios(),
		drainScenarios(),
		blockerScenarios(),
		rollScenarios(),
		fitScenarios(),
		imageScenarios(),
		canaryScenarios(),
		trialScenarios(),
		aftereffectScenarios(),
		replacementScenarios(),
		providerScenarios(),
		providerHostScenarios(),
		stayingGroupScenarios(),
		leftBehindScenarios(),
		migrationScenarios(),
		adoptionScenarios(),
		propertyScenarios(),
		nativePropertyScenarios(),
		processScenarios(),
		launchScenarios(),
		tagScenarios(),
		rollOptionScenarios(),
		evacuationScenarios(),
		departureScenarios(),
		refusalScenarios(),
		identityScenarios(),
		serviceRuleScenarios(),
		scalingScenarios(),
		scalingBoundScenarios(),
		scaleInScenarios(),
		abandonedScenarios(),
		consolidationScenarios(),
		renewalScenarios(),
	)
}

// Find returns the scenario with this name.
func Find(name string) (Scenario, error) {
	for _, s := range All() {
		if s.Name == name {
			return s, nil
		}
	}
	return Scenario{}, fmt.Errorf("there is no scenario named %q", name)
}

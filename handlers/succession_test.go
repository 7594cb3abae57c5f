package handlers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
)

// replace does what a stack does for a change of a create-only property.
func (a *account) replace(old, next model) {
	a.Helper()
	a.create("app", next).succeeds()
	a.remove("app", old).succeeds()
}

func TestAnEntryIsNotHandedBackToALaterNamesakeOfThePredecessor(t *testing.T) {
	a := newAccount(t)
	a.create("platform", provider()).succeeds()
	green := weighted(1).with("CapacityProvider: green")
	a.create("app", weighted(1)).succeeds()
	a.replace(weighted(1), green)

	a.replace(green, weighted(5))
	assert.Equal(t, map[string]compute.Share{"blue": {Weight: 5}}, a.Compute.DefaultStrategy("shop"))
}

func TestAProviderRenamedBackIsNotTakenForItsOldSelf(t *testing.T) {
	a := newAccount(t)
	renamed := provider().with("Name: lime")
	a.create("app", provider()).succeeds()
	a.replace(provider(), renamed)

	a.replace(renamed, provider())
	a.read(provider()).succeeds()
}

func TestARenameWaitsForECSToFreeTheGroup(t *testing.T) {
	a := newAccount(t, compute.QuirkGroupFreedLate)
	renamed := provider().with("Name: lime")
	a.create("app", provider()).succeeds()
	a.create("app", renamed).untilSays("has not yet freed the group green").succeeds()
}

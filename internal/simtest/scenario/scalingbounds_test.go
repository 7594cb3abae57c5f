package scenario

import "testing"

// This is no scenario, since the fault sweep expects a rollback to put everything back.
func TestARollbackDoesNotReturnToAZeroThatMayHaveEnded(t *testing.T) {
	stories{"the service stays awake": rollbackOfRemovedAction("MinCapacity: 0, MaxCapacity: 0", 1)}.play(t, Scenario{})
}

package handlers_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/simtest/stored"
)

func TestALargeDrainThatBeganInFormat1GoesOnInFormat2(t *testing.T) {
	a := newAccount(t)
	op := a.restore(recordingOf(1, "group-roll"))
	record := func() (found stored.Item) {
		for _, item := range a.Dynamo.Items(ledger.Table) {
			if item := stored.ItemOf(item); item.Partition == resource.Partition(group().kind) {
				found = item
			}
		}
		return found
	}
	// Hosts that have left the group, and that the drain has yet to forget.
	var gone strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&gone, `"i-0%016x":{"f":1},`, i)
	}
	large := record()
	require.Contains(t, string(large.Data), `"hosts":{`)
	large.Data = []byte(strings.Replace(string(large.Data), `"hosts":{`, `"hosts":{`+gone.String(), 1))
	require.NoError(t, large.Put(a.Gateway))

	op.until(func() bool { return record().Format == "2" }).succeeds()
	a.pass(5 * time.Minute) // The last old host may still be terminating.
	assert.Equal(t, []string{"ami-2", "ami-2"}, a.images("red"))
	assert.Zero(t, a.Compute.Stats().TasksKilled)
	assert.EqualValues(t, "1", record().Format, "the release can read it again")
}

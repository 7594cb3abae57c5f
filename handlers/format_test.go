package handlers_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/simtest/stored"
)

// rewriteInLaterFormat does to a partition what a later version may have done.
func (a *account) rewriteInLaterFormat(partition string) {
	for _, item := range a.Dynamo.Items(ledger.Table) {
		if record := stored.ItemOf(item); record.Partition == partition {
			record.Format = "3"
			require.NoError(a, record.Put(a.Gateway))
		}
	}
}

func TestARecordOfALaterFormatStopsOnlyItsOwnResource(t *testing.T) {
	a := newAccount(t)
	a.create("theirs", association()).succeeds()
	a.rewriteInLaterFormat(resource.Partition(association().kind))

	fargate := association().with("CapacityProvider: FARGATE")
	a.create("app", fargate).succeeds()
	assert.ElementsMatch(t, []map[string]any{association().properties(), fargate.properties()},
		a.start("app", resource.List, association()).succeeds().last.Models)
	a.remove("app", fargate).succeeds()
	a.remove("theirs", association()).fails(fault.Internal, "has format version 3")
	assert.Equal(t, []string{"blue"}, a.Compute.Providers("shop"))
}

func TestAProviderListOfALaterFormatStopsNoProviderThatItDoesNotName(t *testing.T) {
	a := newAccount(t)
	a.create("theirs", association()).succeeds()
	a.create("app", provider()).succeeds()
	a.rewriteInLaterFormat("cluster")

	a.remove("app", provider()).succeeds()
	assert.NotContains(t, a.Snapshot(), "provider/green")
}

// A stored record may not say "made". Under AdoptExisting its default is then OnDelete: RELEASE, even for what Create made.
func TestAnEarlierRecordUnderAdoptExistingIsStillReleased(t *testing.T) {
	for name, updated := range map[string]bool{"as it was": false, "after an update": true} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			m := weighted(1).with("AdoptExisting: true")
			a.create("app", m).succeeds()
			for _, item := range a.Dynamo.Items(ledger.Table) {
				if record := stored.ItemOf(item); record.Partition == resource.Partition(m.kind) {
					var data map[string]json.RawMessage
					require.NoError(t, json.Unmarshal(record.Data, &data))
					require.Contains(t, data, "made")
					delete(data, "made")
					var err error
					record.Data, err = json.Marshal(data)
					require.NoError(t, errors.Join(err, record.Put(a.Gateway)))
				}
			}
			if updated {
				next := weighted(2).with("AdoptExisting: true")
				a.update("app", m, next).succeeds()
				m = next
			}
			a.remove("app", m).succeeds()
			assert.True(t, a.attached())
		})
	}
}

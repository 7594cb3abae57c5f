package handlers_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/simtest/stored"
)

func TestAStrategyWithNoWeightIsRefusedButNotOnTheWayBack(t *testing.T) {
	weightless := strategy().with("CapacityProviderStrategy: [{CapacityProvider: blue, Weight: 0}]")
	assert.NotEmpty(t, handlers.Check(weightless.kind, weightless.properties()))

	a := newAccount(t)
	a.putProviders("blue")
	a.create("app", strategy()).succeeds()
	a.update("app", strategy(), weightless).fails(fault.InvalidRequest, "needs a Weight above zero")
	a.update("app", weightless, strategy()).succeeds()

	// An earlier version accepted it. Whether ECS does is then for ECS to say.
	for _, item := range a.Dynamo.Items(ledger.Table) {
		if record := stored.ItemOf(item); record.Partition == resource.Partition(weightless.kind) {
			record.Data = bytes.ReplaceAll(record.Data, []byte(`"Weight":1`), []byte(`"Weight":0`))
			require.NoError(t, record.Put(a.Gateway))
		}
	}
	a.update("app", weightless, strategy()).succeeds()
	a.spoil("UpdateService", 1, cloud.Fault{Kind: cloud.Throttle})
	a.update("app", strategy(), weightless).untilSays("moving the service")
}

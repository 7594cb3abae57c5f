package handlers_test

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/simtest/stored"
	"cfn-ecs-capacity/internal/steward"
)

var update = flag.Bool("update", false, "record the operations in flight afresh: see the comment of internal/simtest/stored")

// inFlight is an operation that an upgrade interrupts. begin runs only under -update; end checks the outcome.
type inFlight struct {
	name  string
	begin func(*account) *operation
	end   func(*account)
}

func (a *account) runWeb(tasks int32) {
	byHand[ecs.UpdateServiceOutput](a, &ecs.UpdateServiceInput{Cluster: new("shop"), Service: new("web"), DesiredCount: &tasks})
	a.pass(5 * time.Minute)
}

// serving creates a group of two hosts with its own provider, and runs web on them.
func (a *account) serving(more string) model {
	m := group().with("MinSize: 0, DesiredCapacity: 2, NewInstancesProtectedFromScaleIn: true").
		with("CapacityProvider: {ManagedScaling: {Status: DISABLED}, DefaultStrategy: {Weight: 1}}").with("%s", more)
	a.create("app", m).succeeds()
	a.runWeb(3)
	return m
}

func (a *account) images(name string) (images []string) {
	for _, host := range a.Compute.Hosts(name) {
		images = append(images, host.Image)
	}
	return images
}

func (a *account) anyDraining() bool {
	return slices.ContainsFunc(a.Compute.Hosts(""), func(h compute.Host) bool { return h.Status == "DRAINING" })
}

func (a *account) runSteward() {
	a.pass(time.Minute)
	principal := cloud.Principal{Name: "steward", Actions: steward.Permissions(), Product: true}
	require.NoError(a, steward.Run(a.Context(), a.env(principal), steward.On))
}

func groupsInFlight() []inFlight {
	return []inFlight{{"group-create", func(a *account) *operation {
		return a.create("app", group().with("MinSize: 2, CapacityProvider: {}")).untilSays("joining the cluster")
	}, func(a *account) {
		assert.Equal(a, []string{"ami-1", "ami-1"}, a.images("red"))
		assert.Equal(a, []string{"red"}, a.Compute.Providers("shop"))
	}}, {"group-roll", func(a *account) *operation {
		m := a.serving("RollingUpdate: {MaxBatchSize: 1}")
		return a.update("app", m, m.with(nextImage)).until(a.anyDraining)
	}, func(a *account) {
		assert.Equal(a, []string{"ami-2", "ami-2"}, a.images("red"))
		assert.Equal(a, compute.Sizes{Max: 4, Desired: 2}, a.sizes("red"))
		assert.Empty(a, a.suspended("red"))
	}}, {"group-shrink", func(a *account) *operation {
		m := a.serving("")
		return a.update("app", m, m.with("DesiredCapacity: 1, MaxSize: 1")).until(a.anyDraining)
	}, func(a *account) {
		assert.Len(a, a.Compute.Hosts("red"), 1)
		assert.Equal(a, compute.Sizes{Max: 1, Desired: 1}, a.sizes("red"))
	}}, {"group-delete", func(a *account) *operation {
		m := a.serving("")
		a.editGroup("blue", autoscaling.UpdateAutoScalingGroupInput{MinSize: new(int32(1))})
		return a.remove("app", m).until(a.anyDraining)
	}, func(a *account) {
		assert.NotContains(a, a.Compute.Groups(), "red")
		assert.Empty(a, a.Compute.Providers("shop"))
	}}, {"steward-scale-in", func(a *account) *operation {
		a.serving("ScaleIn: {Force: true}")
		a.editGroup("red", autoscaling.UpdateAutoScalingGroupInput{DesiredCapacity: new(int32(1))})
		for !a.anyDraining() {
			a.runSteward()
		}
		return nil
	}, func(a *account) { assert.Len(a, a.Compute.Hosts("red"), 1) }}}
}

func othersInFlight() []inFlight {
	return []inFlight{{"association-update", func(a *account) *operation {
		a.create("app", weighted(1)).succeeds()
		a.Compute.KeepBusy("shop", 2*time.Minute)
		return a.update("app", weighted(1), weighted(2)).untilSays("is busy")
	}, func(a *account) { assert.Equal(a, 2, a.weight()) }}, {"provider-rename", func(a *account) *operation {
		a.create("app", provider()).succeeds()
		a.putProviders("green")
		return a.create("app", provider().with("Name: lime")).untilSays("deleting the old provider")
	}, func(a *account) {
		assert.Contains(a, a.Snapshot()["provider/lime"], "ACTIVE group=green")
		assert.NotContains(a, a.Snapshot(), "provider/green")
		a.rollBack(provider().with("Name: lime")).succeeds()
		assert.Equal(a, []string{"green"}, a.Compute.Providers("shop"))
	}}, {"strategy-create", func(a *account) *operation {
		a.serving("")
		m := strategy().with("CapacityProviderStrategy: [{CapacityProvider: red, Weight: 1}]")
		return a.create("app", m).untilSays("is moving")
	}, func(a *account) {
		assert.Equal(a, 1, a.Compute.Stats().Deployments)
		a.remove("app", strategy()).succeeds()
		web, _ := a.Compute.Service("shop", "web")
		assert.Equal(a, "EC2", web.LaunchType)
	}}, {"scaling-create", func(a *account) *operation {
		a.spoil("PutScalingPolicy", 1, cloud.Fault{Kind: cloud.Throttle})
		return a.create("app", tracking()).untilSays("Rate exceeded")
	}, func(a *account) { assert.Len(a, a.read(scaling()).succeeds().last.Model["Policies"], 1) }}}
}

func recordingOf(version int, name string) string {
	return fmt.Sprintf("testdata/v%d/%s.json", version, name)
}

func TestStoredOperationsResume(t *testing.T) {
	for _, f := range slices.Concat(groupsInFlight(), othersInFlight()) {
		t.Run(f.name, func(t *testing.T) {
			if *update {
				newAccount(t).record(recordingOf(ledger.Format, f.name), f.begin)
			}
			a := newAccount(t)
			if op := a.restore(recordingOf(1, f.name)); op != nil {
				keepsItsCursor(op).succeeds()
			}
			for range 10 {
				a.runSteward()
			}
			f.end(a)
			assert.False(t, a.anyDraining())
			assert.Zero(t, a.Compute.Stats().TasksKilled)
		})
	}
}

// keepsItsCursor makes the next invocation at once. One that is still at its step must know every member of the cursor.
func keepsItsCursor(op *operation) *operation {
	before, err := step.Decode(op.request.Context)
	require.NoError(op, err)
	require.NotEmpty(op, before.Step)
	stored.Keeps(op.T, op.request.Context, before)

	after, err := step.Decode(op.invoke().Context)
	require.NoError(op, err)
	if after.Step == before.Step && len(before.Cursor) > 0 {
		names := func(s step.State) []string { return slices.Collect(maps.Keys(stored.Members(op.T, s.Cursor))) }
		assert.Subset(op, names(after), names(before))
	}
	return op
}

func TestAnOperationOfALaterVersionIsRefusedAndLeftAlone(t *testing.T) {
	a := newAccount(t)
	op := a.restore(recordingOf(1, "group-roll"))
	later := op.replay()
	later.request.Context = bytes.Replace(op.request.Context, []byte(`"version":1`), []byte(`"version":2`), 1)
	later.fails(fault.Internal, "the callback context has format version")

	for _, item := range a.Dynamo.Items(ledger.Table) {
		if record := stored.ItemOf(item); record.Partition == resource.Partition(group().kind) {
			record.Format = "3"
			require.NoError(t, record.Put(a.Gateway))
		}
	}
	for _, next := range []*operation{op, a.read(group()), a.remove("app", group())} {
		next.fails(fault.Internal, "has format version 3")
	}
	assert.Empty(t, a.Gateway.ProductWrites())
}

func TestAnUnreadablePredecessorIsNotTakenForNone(t *testing.T) {
	a := newAccount(t)
	a.create("app", association()).succeeds()
	for _, item := range a.Dynamo.Items(ledger.Table) {
		if record := stored.ItemOf(item); record.Partition == resource.Partition(association().kind) {
			record.Format = "3"
			require.NoError(t, record.Put(a.Gateway))
		}
	}

	a.create("app", association().with("CapacityProvider: FARGATE")).fails(fault.Internal, "has format version 3")
	assert.NotContains(t, a.Compute.Providers("shop"), "FARGATE")
}

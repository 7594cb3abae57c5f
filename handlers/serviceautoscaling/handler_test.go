package serviceautoscaling

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
)

func whole(t *testing.T) map[string]any {
	t.Helper()
	return model(t, bounds(1, 4), policies(tracking("cpu", "CPU"), queue, forecast), night, "SuspendedState: {DynamicScalingInSuspended: true}")
}

func names(live *observed) []string { return slices.Sorted(maps.Keys(live.arns)) }

func TestLifeCycle(t *testing.T) {
	for seed := range uint64(10) {
		f := newFixture(t, sim.Options{Seed: seed})
		created := f.must(resource.Create, whole(t), nil)
		assert.Equal(t, whole(t), f.read(), "Read repeats the declared spelling")
		live := f.live()
		assert.Equal(t, []any{live.arns["cpu"], live.arns["queue"], live.arns["forecast"]}, created["PolicyArns"])
		assert.Equal(t, []string{live.arns["queue"]}, live.alarms["queue"].AlarmActions)

		writes := f.writes()
		f.must(resource.Update, whole(t), whole(t))
		assert.Equal(t, writes, f.writes(), "a repeat writes nothing")

		f.must(resource.Delete, model(t), nil)
		assert.Equal(t, "NotFound", f.invoke(resource.Read, model(t), nil).Code)
		assert.False(t, f.live().registered)
		assert.Empty(t, f.live().alarms)
	}
}

func TestUpdateRemovesWhatTheTemplateDrops(t *testing.T) {
	f := newFixture(t, sim.Options{})
	patient := strings.Replace(tracking("cpu", "CPU"), "{TargetValue", "{ScaleInCooldown: 900, TargetValue", 1)
	before := model(t, bounds(1, 4), policies(patient, queue), night, "SuspendedState: {ScheduledScalingSuspended: true}")
	after := model(t, bounds(1, 4), policies(tracking("cpu", "CPU")), strings.Replace(night, ", MaxCapacity: 0", "", 1))
	f.must(resource.Create, before, nil)
	f.must(resource.Update, after, before)

	live := f.live()
	assert.Equal(t, []string{"cpu"}, names(live))
	assert.NotEqual(t, new(int32(900)), live.Policies[0].TargetTrackingScalingPolicyConfiguration.ScaleInCooldown)
	assert.Empty(t, live.alarms)
	assert.Nil(t, live.ScheduledActions[0].ScalableTargetAction.MaxCapacity)
	assert.Equal(t, notSuspended(), live.SuspendedState)
}

func TestPoliciesCanSwapMetrics(t *testing.T) {
	f := newFixture(t, sim.Options{})
	before := model(t, bounds(1, 4), policies(tracking("a", "CPU"), tracking("b", "Memory")))
	after := model(t, bounds(1, 4), policies(tracking("a", "Memory"), tracking("b", "CPU")))
	f.must(resource.Create, before, nil)
	f.must(resource.Update, after, before)
	assert.Equal(t, after, f.read())
}

func TestSomeoneElsesPolicySurvivesARefusedUpdateItsRollbackAndDelete(t *testing.T) {
	f := newFixture(t, sim.Options{})
	ours := model(t, bounds(1, 4), policies(queue), night)
	f.must(resource.Create, ours, nil)
	f.addByHand(tracking("theirs", "CPU"))
	assert.Equal(t, ours, f.read(), "it is nobody's drift")

	writes := f.writes()
	for policy, want := range map[string]string{
		tracking("theirs", "Memory"): "policy theirs of service web already exists",
		tracking("mine", "CPU"):      "tracks the same metric as theirs",
	} {
		refused := model(t, bounds(1, 9), policies(policy))
		assert.Contains(t, f.invoke(resource.Update, refused, ours).Message, want)
		f.must(resource.Update, ours, refused)
	}
	assert.Equal(t, writes, f.writes())

	f.must(resource.Delete, ours, nil)
	assert.Equal(t, []string{"theirs"}, names(f.live()))
	assert.Empty(t, f.live().ScheduledActions)
}

func TestAnExistingTargetTakesAdoption(t *testing.T) {
	f := newFixture(t, sim.Options{})
	f.sleep(time.Minute)
	f.setBoundsByHand(1, 4)
	f.addByHand(tracking("cpu", "CPU"))
	props := model(t, bounds(1, 4), policies(tracking("cpu", "CPU")))
	assert.Equal(t, "AlreadyExists", f.invoke(resource.Create, props, nil).Code)
	assert.Len(t, f.read()["Policies"], 1, "import sees what is there")

	props["AdoptExisting"] = true
	cloud.Handle(f.Gateway, "cloudformation", "DescribeStackResources",
		func(*cloud.Call, *cloudformation.DescribeStackResourcesInput) (*cloudformation.DescribeStackResourcesOutput, error) {
			return nil, cloud.Errorf("ValidationError", "No stack has the target")
		}, "PhysicalResourceId")
	arn := f.live().arns["cpu"]
	assert.Equal(t, []any{arn}, f.must(resource.Create, props, nil)["PolicyArns"])
	f.must(resource.Delete, props, nil)
	assert.Equal(t, arn, f.live().arns["cpu"])
}

func TestBoundsOfTheScheduleAreNeitherDriftNorUndone(t *testing.T) {
	f := newFixture(t, sim.Options{})
	before, after := model(t, bounds(1, 4), night), model(t, bounds(2, 4), night, policies(queue))
	f.must(resource.Create, before, nil)
	f.sleep(9 * time.Hour)
	assert.Equal(t, before, f.read())
	f.must(resource.Update, after, before)
	assert.Zero(t, *f.live().MaxCapacity)

	f.setBoundsByHand(1, 2)
	f.sleep(time.Minute)
	assert.InDelta(t, 2, f.read()["MaxCapacity"], 0, "a change by hand is drift")
	assert.Contains(t, f.invoke(resource.Update, model(t, bounds(3, 4), night), after).Message, "change both in this update")
}

func TestUpdateRestoresAfterAQuickRecreation(t *testing.T) {
	f := newFixture(t, sim.Options{})
	f.must(resource.Create, whole(t), nil)
	_, err := cloud.Do[ecs.DeleteServiceOutput](f.Gateway, cloud.Admin(),
		&ecs.DeleteServiceInput{Cluster: new("main"), Service: new("web"), Force: new(true)})
	require.NoError(t, err)
	require.True(t, f.Loop.Wait(func() bool {
		out, err := cloud.Do[ecs.DescribeServicesOutput](f.Gateway, cloud.Admin(), &ecs.DescribeServicesInput{Cluster: new("main"), Services: []string{"web"}})
		return err == nil && *out.Services[0].Status == "INACTIVE"
	}, time.Hour))
	f.createService()

	f.must(resource.Update, whole(t), whole(t))
	assert.NotNil(t, f.live().policy("queue").Alarm)
	assert.Equal(t, whole(t), f.read())
}

func TestAnAlarmThatNoLongerRunsItsPolicyIsDriftAndIsRepaired(t *testing.T) {
	f := newFixture(t, sim.Options{})
	props := model(t, bounds(1, 4), policies(queue))
	f.must(resource.Create, props, nil)
	require.NoError(t, f.admin(&Model{}).deletePolicy(t.Context(), "queue"))
	f.addByHand(queue)
	assert.NotEqual(t, props, f.read())
	f.must(resource.Update, props, props)
	assert.Equal(t, props, f.read())
}

func TestAMissingServiceIsRefusedBeforeAnyWrite(t *testing.T) {
	f := newFixture(t, sim.Options{})
	response := f.invoke(resource.Create, model(t, bounds(1, 4), "Service: wbe"), nil)
	assert.Contains(t, response.Message, "cluster main has no active service wbe")
	assert.Zero(t, f.writes())
}

func TestTheMostActionsThatAWSAllows(t *testing.T) {
	f := newFixture(t, sim.Options{})
	var actions []string
	for i := range mostActions {
		actions = append(actions, fmt.Sprintf(`{ScheduledActionName: a%d, Schedule: "at(2030-01-01T00:00:00)", ScalableTargetAction: {MinCapacity: 1}}`, i))
	}
	f.must(resource.Create, model(t, bounds(1, 4), "ScheduledActions: ["+strings.Join(actions, ",")+"]"), nil)
	assert.Len(t, f.live().ScheduledActions, mostActions)
	assert.Equal(t, mostActions, f.Gateway.ProductWrites()["application-autoscaling:PutScheduledAction"])
}

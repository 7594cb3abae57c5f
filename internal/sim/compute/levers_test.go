package compute_test

import (
	"cmp"
	"testing"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/compute"
)

func (a *account) taskNow(arn string) ecstypes.Task {
	return must(a.ecs.DescribeTasks(a.t.Context(), &ecs.DescribeTasksInput{Cluster: new(cluster), Tasks: []string{arn}})).Tasks[0]
}

// stopOneTask starts a service of one task and stops that task.
func (a *account) stopOneTask() (arn string) {
	a.service("web", 1)
	arn = a.Tasks(cluster, "web")[0].ARN
	a.ok(a.ecs.StopTask(a.t.Context(), &ecs.StopTaskInput{Cluster: new(cluster), Task: &arn}))
	return arn
}

func TestATaskTakesItsStopTimeoutToStop(t *testing.T) {
	for name, c := range map[string]struct {
		agent       string
		containers  []*int32
		lever, want time.Duration
	}{
		"by default":               {containers: []*int32{nil}, want: 30 * time.Second},
		"the agent's":              {agent: agentConfig("ECS_CONTAINER_STOP_TIMEOUT=10m"), containers: []*int32{nil}, want: 10 * time.Minute},
		"Bottlerocket's":           {agent: "[settings.ecs]\ncluster = 'main'\ncontainer-stop-timeout = '90s'", containers: []*int32{nil}, want: 90 * time.Second},
		"no duration":              {agent: agentConfig("ECS_CONTAINER_STOP_TIMEOUT=soon"), containers: []*int32{nil}, want: 30 * time.Second},
		"its own over the agent's": {agent: agentConfig("ECS_CONTAINER_STOP_TIMEOUT=10m"), containers: []*int32{new(int32(5))}, want: 5 * time.Second},
		"the slowest container's":  {containers: []*int32{new(int32(3000)), nil}, want: 50 * time.Minute},
		"a lever over all":         {containers: []*int32{new(int32(3000))}, lever: time.Minute, want: time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			a.template("pool", cmp.Or(c.agent, agentConfig("")))
			a.group("pool", 1)
			a.SetFamily("web", compute.Family{StopTime: c.lever})
			a.define("web", func(in *definitionInput) {
				in.ContainerDefinitions = nil
				for _, timeout := range c.containers {
					in.ContainerDefinitions = append(in.ContainerDefinitions, ecstypes.ContainerDefinition{Memory: new(int32(64)), StopTimeout: timeout})
				}
			})
			arn := a.stopOneTask()
			a.pass(55 * time.Minute)

			task := a.taskNow(arn)
			assert.WithinDuration(t, task.StoppingAt.Add(c.want), *task.StoppedAt, time.Second)
			shown := must(a.ecs.DescribeTaskDefinition(t.Context(), &ecs.DescribeTaskDefinitionInput{TaskDefinition: new("web")}))
			assert.Equal(t, c.containers[0], shown.TaskDefinition.ContainerDefinitions[0].StopTimeout)
		})
	}
}

func TestAStoppedTaskGoesOnToDeleted(t *testing.T) {
	eitherWay(t, compute.QuirkTasksDeletedAtOnce, func(t *testing.T, a *account, quirky bool) {
		a.group("pool", 1)
		arn := a.stopOneTask()
		assert.Equal(t, "RUNNING", *a.taskNow(arn).LastStatus)
		a.pass(31 * time.Second)
		assert.Equal(t, pick(quirky, "STOPPED", "DELETED"), *a.taskNow(arn).LastStatus)
		a.pass(time.Minute)
		assert.Equal(t, "DELETED", *a.taskNow(arn).LastStatus)
	})
}

func TestTasksCrashOnABadImageAndAreReplaced(t *testing.T) {
	a := newAccount(t)
	a.SetImage("ami-pool", compute.Image{TasksCrashAfter: 30 * time.Second})
	a.group("pool", 1)
	a.service("web", 1)

	stopped := must(a.ecs.ListTasks(t.Context(), &ecs.ListTasksInput{Cluster: new(cluster), DesiredStatus: "STOPPED"})).TaskArns
	require.Greater(t, len(stopped), 2)
	task := a.taskNow(stopped[0])
	assert.Equal(t, ecstypes.TaskStopCodeEssentialContainerExited, task.StopCode)
	assert.Equal(t, "Essential container in task exited", *task.StoppedReason)
	assert.WithinDuration(t, task.StartedAt.Add(30*time.Second), *task.StoppedAt, time.Second)
	assert.Zero(t, a.Stats().TasksKilled)
}

func TestOnlyTheSpoiledHostsNeverJoin(t *testing.T) {
	a := newAccount(t)
	a.SpoilNextHosts(1)
	a.group("pool", 3)
	a.settle()

	hosts := a.Hosts("pool")
	assert.Equal(t, []string{"", "ACTIVE", "ACTIVE"}, []string{hosts[0].Status, hosts[1].Status, hosts[2].Status})
	assert.Equal(t, "InService", hosts[0].Lifecycle)
}

func TestAnExhaustedTypeLaunchesNothingUnlessTheGroupHasAnother(t *testing.T) {
	a := newAccount(t)
	a.ExhaustCapacity("m5.large")
	a.group("plain", 1)
	a.group("mixed", 1, func(in *groupInput) {
		in.MixedInstancesPolicy = &astypes.MixedInstancesPolicy{LaunchTemplate: &astypes.LaunchTemplate{
			LaunchTemplateSpecification: in.LaunchTemplate,
			Overrides:                   []astypes.LaunchTemplateOverrides{{InstanceType: new("m5.large")}, {InstanceType: new("m6i.large")}},
		}}
		in.LaunchTemplate = nil
	})
	a.settle()

	assert.Empty(t, a.Hosts("plain"))
	require.Len(t, a.Hosts("mixed"), 1)
	assert.Equal(t, "m6i.large", a.Hosts("mixed")[0].Type)
}

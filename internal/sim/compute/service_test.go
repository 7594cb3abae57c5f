package compute_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

func forced(providers ...string) ecs.UpdateServiceInput {
	return ecs.UpdateServiceInput{CapacityProviderStrategy: on(providers...), ForceNewDeployment: true}
}

func withBreaker(in *serviceInput) {
	in.DeploymentConfiguration = &ecstypes.DeploymentConfiguration{DeploymentCircuitBreaker: &ecstypes.DeploymentCircuitBreaker{Enable: true, Rollback: true}}
}

func awsvpc(in *definitionInput) {
	in.NetworkMode, in.Cpu, in.Memory = "awsvpc", new(".25 vCPU"), new("0.5GB")
}

func inSubnet(in *serviceInput) {
	in.NetworkConfiguration = &ecstypes.NetworkConfiguration{AwsvpcConfiguration: &ecstypes.AwsVpcConfiguration{Subnets: []string{"subnet-a"}}}
}

func (a *account) steady(service string) bool {
	s, _ := a.Service(cluster, service)
	return s.Steady
}

func (a *account) events(service string) (text string) {
	for _, e := range a.describeService(service).Events {
		text += *e.Message + "\n"
	}
	return text
}

func TestMovingFromALaunchTypeAndBack(t *testing.T) {
	eitherWay(t, compute.QuirkLaunchTypeStillShown, func(t *testing.T, a *account, quirky bool) {
		a.pool("old", 1, false)
		a.service("web", 3)
		a.pool("new", 1, false)
		a.refused(a.update("web", ecs.UpdateServiceInput{CapacityProviderStrategy: on("new")}), invalid, "you must force a new deployment")
		require.NoError(t, a.update("web", forced("new")))
		assert.Len(t, a.describeService("web").Deployments, 2)
		a.settle()
		assert.True(t, a.steady("web"))
		assert.Equal(t, []int{0, 3}, a.load(""))
		assert.EqualValues(t, pick(quirky, "", "EC2"), a.describeService("web").LaunchType)

		require.NoError(t, a.update("web", ecs.UpdateServiceInput{CapacityProviderStrategy: on("new")}))
		assert.Equal(t, 1, a.Stats().Deployments, "an equal strategy starts nothing")
		require.NoError(t, a.update("web", forced()))
		a.settle()
		assert.EqualValues(t, "EC2", a.describeService("web").LaunchType)
		assert.Empty(t, a.describeService("web").CapacityProviderStrategy)
		assert.Equal(t, compute.Health{Lowest: 3, Minimum: 3}, a.Stats().Health["main/web"])
		assert.Zero(t, a.Stats().TaskMoves, "a deployment is not a drain")
	})
}

func TestEmptyStrategyWithoutALaunchType(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, false)
	require.NoError(t, a.put(on("pool"), "pool"))
	a.service("web", 0)
	require.NoError(t, a.put(nil, "pool"))
	assert.Equal(t, on("pool"), a.describeService("web").CapacityProviderStrategy, "it has a copy of the default")
	a.refused(a.update("web", forced()), invalid, "No launch type to fall back to")
}

func TestEachForcedCallDeploysUpToFive(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 0, false)
	a.service("web", 0, using("pool"))
	for range 4 {
		require.NoError(t, a.update("web", forced("pool")))
	}
	a.refused(a.update("web", forced("pool")), invalid, "5 active deployments exist")
	assert.Equal(t, 4, a.Stats().Deployments)
}

func TestBaseThenWeights(t *testing.T) {
	a := newAccount(t)
	a.pool("one", 2, false)
	a.pool("two", 2, false)
	a.service("web", 10, func(in *serviceInput) {
		in.CapacityProviderStrategy = on("one", "two")
		in.CapacityProviderStrategy[0].Base, in.CapacityProviderStrategy[1].Weight = 2, 3
	})
	assert.Equal(t, []int{2, 2, 3, 3}, a.load(""))
}

func TestPlacementStrategies(t *testing.T) {
	a := newAccount(t)
	a.group("pool", 4)
	a.settle()
	binpack := []ecstypes.PlacementStrategy{{Type: "binpack", Field: new("cpu")}}
	a.service("packed", 5, func(in *serviceInput) { in.PlacementStrategy = binpack })
	assert.Equal(t, []int{4, 1, 0, 0}, a.load("pool"))
	assert.Equal(t, "CPU", *a.describeService("packed").PlacementStrategy[0].Field)

	a.service("spread", 4)
	assert.Equal(t, []int{4, 2, 2, 1}, a.load("pool"), "two tasks a zone, although one host is full")
	a.refused(a.update("spread", ecs.UpdateServiceInput{PlacementStrategy: binpack}), invalid, "Availability Zone Rebalancing")
	a.refused(a.update("packed", ecs.UpdateServiceInput{PlacementStrategy: []ecstypes.PlacementStrategy{{Type: "spread", Field: new("instanceid")}}}),
		invalid, "spread field 'instanceid' is invalid.")
	require.NoError(t, a.update("packed", ecs.UpdateServiceInput{PlacementStrategy: []ecstypes.PlacementStrategy{}}))
	assert.Empty(t, a.describeService("packed").PlacementStrategy)
	assert.Zero(t, a.Stats().Deployments)
}

func TestWhatKeepsATaskOffAHost(t *testing.T) {
	container := func(change func(*ecstypes.ContainerDefinition)) func(*definitionInput) {
		return func(in *definitionInput) { change(&in.ContainerDefinitions[0]) }
	}
	constraint := func(c ecstypes.PlacementConstraint) func(*serviceInput) {
		return func(in *serviceInput) { in.PlacementConstraints = []ecstypes.PlacementConstraint{c} }
	}
	plain, replica := func(*definitionInput) {}, func(*serviceInput) {}
	for words, test := range map[string]struct {
		definition func(*definitionInput)
		service    func(*serviceInput)
		fit        int
	}{
		"insufficient CPU":    {plain, replica, 4},
		"insufficient memory": {container(func(c *ecstypes.ContainerDefinition) { c.Memory = new(int32(4096)) }), replica, 1},
		"already using a port": {container(func(c *ecstypes.ContainerDefinition) {
			c.PortMappings = []ecstypes.PortMapping{{HostPort: new(int32(80))}}
		}), replica, 1},
		"insufficient GPU": {container(func(c *ecstypes.ContainerDefinition) {
			c.ResourceRequirements = []ecstypes.ResourceRequirement{{Type: "GPU", Value: new("1")}}
		}), replica, 0},
		"RESOURCE:ENI":     {awsvpc, inSubnet, 2},
		"DistinctInstance": {plain, constraint(ecstypes.PlacementConstraint{Type: "distinctInstance"}), 1},
		"MemberOf":         {plain, constraint(ecstypes.PlacementConstraint{Type: "memberOf", Expression: new("attribute:ecs.instance-type =~ g4.*")}), 0},
	} {
		t.Run(words, func(t *testing.T) {
			a := newAccount(t)
			a.group("pool", 1)
			a.define("web", test.definition)
			a.service("web", 5, test.service)
			assert.Equal(t, []int{test.fit}, a.load("pool"))
			assert.Contains(t, a.events("web"), words)
			assert.EqualValues(t, "IN_PROGRESS", a.describeService("web").Deployments[0].RolloutState)
		})
	}
}

func TestBreakerRollsBack(t *testing.T) {
	for name, spoil := range map[string]func(*account) ecs.UpdateServiceInput{
		"a provider with no hosts": func(a *account) ecs.UpdateServiceInput {
			a.pool("empty", 0, false)
			return forced("empty")
		},
		"a provider whose hosts never come": func(a *account) ecs.UpdateServiceInput {
			a.SetImage("ami-empty", compute.Image{LaunchError: "There is no Spot capacity available."})
			a.pool("empty", 0, true)
			return forced("empty")
		},
		"tasks that fail": func(a *account) ecs.UpdateServiceInput {
			a.define("web")
			a.SetFamily("web:2", compute.Family{Fails: true})
			return ecs.UpdateServiceInput{TaskDefinition: new("web:2")}
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			a.pool("pool", 1, false)
			a.service("web", 2, using("pool"), withBreaker)
			before, tasks := a.describeService("web"), a.Tasks(cluster, "web")
			require.NoError(t, a.update("web", spoil(a)))
			a.pass(40 * time.Minute)

			after := a.describeService("web")
			assert.True(t, a.steady("web"))
			assert.Equal(t, before.Deployments[0].Id, after.Deployments[0].Id)
			assert.Equal(t, before.TaskDefinition, after.TaskDefinition)
			assert.Equal(t, on("pool"), after.CapacityProviderStrategy)
			assert.Equal(t, tasks, a.Tasks(cluster, "web"))
			assert.Contains(t, a.events("web"), "deployment failed: tasks failed to start")
		})
	}
}

func TestStuckDeploymentWaitsUntilSuperseded(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 1, false)
	a.pool("empty", 0, false)
	a.service("web", 2, using("pool"))
	require.NoError(t, a.update("web", forced("empty")))
	a.pass(24 * time.Hour)
	assert.EqualValues(t, "IN_PROGRESS", a.describeService("web").Deployments[0].RolloutState)
	assert.Contains(t, a.events("web"), "was unable to place a task")

	require.NoError(t, a.update("web", forced("pool")))
	a.settle()
	assert.True(t, a.steady("web"))
	assert.Empty(t, a.Stats().BelowMinimum())
}

func TestSuccessCanComeBeforeOldTasksStop(t *testing.T) {
	eitherWay(t, compute.QuirkDeploymentEndsEarly, func(t *testing.T, a *account, quirky bool) {
		a.pool("pool", 1, false)
		a.SetFamily("web", compute.Family{StopTime: time.Hour})
		a.SetFamily("early", compute.Family{StopTime: time.Hour})
		a.service("web", 1)
		a.service("early", 1, func(in *serviceInput) {
			in.DeploymentConfiguration = &ecstypes.DeploymentConfiguration{
				EarlySuccessCriteria: &ecstypes.DeploymentEarlySuccessCriteria{Enable: true, SourceServiceRevisionCleanup: "DEFERRED"},
			}
		})
		require.NoError(t, a.update("web", forced("pool")))
		require.NoError(t, a.update("early", forced("pool")))
		a.settle()
		assert.Len(t, a.Tasks(cluster, ""), 4)
		assert.EqualValues(t, pick(quirky, "IN_PROGRESS", "COMPLETED"), a.describeService("web").Deployments[0].RolloutState)
		assert.EqualValues(t, "COMPLETED", a.describeService("early").Deployments[0].RolloutState)
	})
}

func TestFargate(t *testing.T) {
	eitherWay(t, compute.QuirkFargateCannotLeave, func(t *testing.T, a *account, quirky bool) {
		a.pool("pool", 1, false)
		require.NoError(t, a.put(nil, "pool", "FARGATE"))
		a.service("bridged", 0)
		a.refused(a.update("bridged", forced("FARGATE")), invalid, "does not support launch_type FARGATE")

		a.define("web", awsvpc)
		a.service("web", 2, inSubnet, using("FARGATE"))
		assert.True(t, a.steady("web"))
		assert.Equal(t, []int{0}, a.load("pool"))
		assert.Equal(t, pick(quirky, "", invalid), cloud.Code(a.update("web", forced("pool"))))
	})
}

func TestDaemonsFollowHosts(t *testing.T) {
	a := newAccount(t)
	a.SetImage("ami-broken", compute.Image{DaemonFails: true})
	a.pool("pool", 2, false)
	a.service("agent", 0, daemon)
	a.service("web", 1)
	a.refused(a.update("agent", forced("pool")), invalid, "DAEMON scheduling strategy")
	listed := must(a.ecs.ListServices(t.Context(), &ecs.ListServicesInput{Cluster: new(cluster), SchedulingStrategy: "DAEMON"}))
	assert.Equal(t, []string{*a.describeService("agent").ServiceArn}, listed.ServiceArns)

	a.group("broken", 1)
	a.resize("pool", 3)
	a.pass(time.Hour)
	assert.EqualValues(t, 4, a.describeService("agent").DesiredCount)
	assert.EqualValues(t, 3, a.describeService("agent").RunningCount)
}

func TestExternalController(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 1, false)
	a.service("web", 3, func(in *serviceInput) {
		in.DeploymentController, in.TaskDefinition = &ecstypes.DeploymentController{Type: "EXTERNAL"}, nil
	})
	set := must(a.ecs.CreateTaskSet(t.Context(), &ecs.CreateTaskSetInput{
		Cluster: new(cluster), Service: new("web"), TaskDefinition: new("web"), CapacityProviderStrategy: on("pool"), Scale: &ecstypes.Scale{Value: 50},
	})).TaskSet
	a.settle()
	assert.Equal(t, []int{2}, a.load("pool"))
	assert.Equal(t, set.Id, a.describeService("web").TaskSets[0].Id)
	assert.Equal(t, on("pool"), set.CapacityProviderStrategy)
	a.refused(a.update("web", forced("pool")), invalid, "EXTERNAL")
}

func TestDeregisteredDefinitionKeepsItsServiceGoing(t *testing.T) {
	a := newAccount(t)
	a.pool("pool", 1, false)
	a.service("web", 1)
	a.ok(a.ecs.DeregisterTaskDefinition(t.Context(), &ecs.DeregisterTaskDefinitionInput{TaskDefinition: new("web:1")}))
	described := must(a.ecs.DescribeTaskDefinition(t.Context(), &ecs.DescribeTaskDefinitionInput{TaskDefinition: a.describeService("web").TaskDefinition}))
	assert.EqualValues(t, "INACTIVE", described.TaskDefinition.Status)
	a.refused(errorOf(a.ecs.RunTask(t.Context(), &ecs.RunTaskInput{Cluster: new(cluster), TaskDefinition: new("web:1")})), "ClientException", "inactive")
	require.NoError(t, a.update("web", forced("pool")))
	a.settle()
	assert.True(t, a.steady("web"))
}

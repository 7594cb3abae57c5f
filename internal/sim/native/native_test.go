package native_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

type parameters = map[string]string

type world struct {
	*stack.Runner
	*sim.Account
	t testing.TB
}

func newWorld(t testing.TB) world {
	account := sim.New(sim.Options{})
	t.Cleanup(account.Close)
	return world{stack.New(account.Gateway, stack.Options{}), account, t}
}

// sample loads a file of testdata, with pairs of old and new text replaced.
func (w world) sample(name string, values parameters, edits ...string) stack.Input {
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(w.t, err)
	in := w.input(strings.NewReplacer(edits...).Replace(string(data)))
	in.Parameters = values
	return in
}

func (w world) input(text string) stack.Input {
	parsed, err := template.Parse("t.yml", []byte(text))
	require.NoError(w.t, err)
	return stack.Input{Template: parsed}
}

func (w world) ok(result stack.Result) {
	w.t.Helper()
	require.NoError(w.t, result.Err(), result.Timeline())
	require.Empty(w.t, w.Gateway.Refusals())
}

func do[Out, In any](w world, in *In) *Out {
	w.t.Helper()
	out, err := cloud.Do[Out](w.Gateway, cloud.Admin(), in)
	require.NoError(w.t, err)
	return out
}

func TestNativeCapacityIsCreatedUpdatedAndDeleted(t *testing.T) {
	w := newWorld(t)
	empty := w.Snapshot()
	w.ok(w.Create("s", w.sample("capacity.yml", nil)))
	w.ok(w.Update("s", w.sample("capacity.yml",
		parameters{"Image": "ami-2", "Release": "2", "MaxTasks": "6", "TargetCapacity": "90", "Team": "owner"})))

	service := do[ecs.DescribeServicesOutput](w, &ecs.DescribeServicesInput{Cluster: aws.String("shop"), Services: []string{"web"}}).Services[0]
	assert.Equal(t, w.Stack("s").Resource("Task").PhysicalID, *service.TaskDefinition)
	assert.EqualValues(t, 2, service.RunningCount)
	assert.Len(t, service.Deployments, 1)
	assert.Len(t, service.PlacementStrategy, 1)

	group := do[autoscaling.DescribeAutoScalingGroupsOutput](w, &autoscaling.DescribeAutoScalingGroupsInput{}).AutoScalingGroups[0]
	assert.Equal(t, "2", *group.LaunchTemplate.Version)
	assert.Equal(t, "1", *group.Instances[0].LaunchTemplate.Version, "running instances are not rolled")
	var keys []string
	for _, tag := range group.Tags {
		keys = append(keys, *tag.Key)
	}
	assert.ElementsMatch(t, []string{"AmazonECSManaged", "owner"}, keys)

	provider := do[ecs.DescribeCapacityProvidersOutput](w, &ecs.DescribeCapacityProvidersInput{CapacityProviders: []string{"blue"}})
	assert.EqualValues(t, 90, *provider.CapacityProviders[0].AutoScalingGroupProvider.ManagedScaling.TargetCapacity)
	actions := do[aas.DescribeScheduledActionsOutput](w, &aas.DescribeScheduledActionsInput{ServiceNamespace: "ecs"}).ScheduledActions
	require.Len(t, actions, 1)
	assert.Equal(t, "owner", *actions[0].ScheduledActionName)

	drifts, err := w.DetectDrift("s")
	require.NoError(t, err)
	assert.Empty(t, drifts)
	w.ok(w.Delete("s"))
	assert.Equal(t, empty, w.Snapshot())
}

func TestLaunchConfigurationsWarmPoolsAndCodeDeploy(t *testing.T) {
	w := newWorld(t)
	empty := w.Snapshot()
	w.ok(w.Create("s", w.sample("others.yml", nil)))
	w.ok(w.Update("s", w.sample("others.yml", parameters{"Wait": "10"})))

	result := w.Update("s", w.sample("others.yml", nil, "LaunchType: EC2", "CapacityProviderStrategy: [{CapacityProvider: FARGATE, Weight: 1}]"))
	assert.Contains(t, result.Reason, "Cannot force a new deployment on services with a CODE_DEPLOY deployment controller")
	w.ok(w.Delete("s"))
	assert.Equal(t, empty, w.Snapshot())
}

func TestAClusterTakesOneAssociation(t *testing.T) {
	w := newWorld(t)
	w.ok(w.Create("s", w.sample("capacity.yml", nil)))
	second := func(cluster string) stack.Input {
		return w.input(`Resources: {A: {Type: AWS::ECS::ClusterCapacityProviderAssociations,
  Properties: {Cluster: "` + cluster + `", CapacityProviders: [FARGATE], DefaultCapacityProviderStrategy: []}}}`)
	}
	assert.Contains(t, w.Create("by-name", second("shop")).Reason, "shop already exists in stack")
	assert.Contains(t, w.Create("by-arn", second(w.Gateway.ARN("ecs", "cluster/shop"))).Reason, "already contains capacity provider associations")
	drifts, err := w.DetectDrift("s")
	require.NoError(t, err)
	assert.Empty(t, drifts, "the rollbacks leave the first association alone")
}

func TestAProviderAddedByHandIsTheAssociationsDrift(t *testing.T) {
	w := newWorld(t)
	w.ok(w.Create("s", w.sample("capacity.yml", nil)))
	cluster := do[ecs.DescribeClustersOutput](w, &ecs.DescribeClustersInput{Clusters: []string{"shop"}}).Clusters[0]
	do[ecs.PutClusterCapacityProvidersOutput](w, &ecs.PutClusterCapacityProvidersInput{Cluster: cluster.ClusterName,
		CapacityProviders: []string{"blue", "FARGATE"}, DefaultCapacityProviderStrategy: cluster.DefaultCapacityProviderStrategy})
	drifts, err := w.DetectDrift("s")
	require.NoError(t, err)
	require.Len(t, drifts, 1)
	assert.Equal(t, "Associations", drifts[0].LogicalID)
	assert.True(t, drifts[0].Native)
}

func TestAProviderCannotBeReplacedUnderItsServices(t *testing.T) {
	w := newWorld(t)
	w.ok(w.Create("s", w.sample("capacity.yml", nil)))
	renamed := parameters{"ProviderName": "green"}
	assert.Contains(t, w.Update("s", w.sample("capacity.yml", renamed)).Reason, "already being used by another capacity provider")

	result := w.Update("s", w.sample("capacity.yml", renamed, "AutoScalingGroupName: hosts", "AutoScalingGroupName: others"))
	assert.Contains(t, result.Reason, "The specified capacity provider is in use and cannot be removed")
	assert.Equal(t, stack.UpdateRollbackComplete, result.Status, result.Timeline())
	assert.Empty(t, result.Leaked)
}

func TestDeletingAProtectedGroupHangs(t *testing.T) {
	w := newWorld(t)
	w.ok(w.Create("s", w.sample("capacity.yml", parameters{"Protected": "true"})))
	result := w.Delete("s")
	assert.Equal(t, stack.DeleteFailed, result.Status)
	assert.Contains(t, result.Reason, "group hosts did not stabilize: {current/minSize/maxSize} group size = {2/0/0}")
	assert.Greater(t, result.Took, 4*time.Hour)
}

func TestATargetThatWentWithItsServiceCannotBeUpdated(t *testing.T) {
	w := newWorld(t)
	w.ok(w.Create("s", w.sample("capacity.yml", nil)))
	do[ecs.DeleteServiceOutput](w, &ecs.DeleteServiceInput{Cluster: aws.String("shop"), Service: aws.String("web"), Force: aws.Bool(true)})
	w.Loop.Wait(nil, 10*time.Minute)
	assert.Equal(t, "Target: ScalableTarget was not found.", w.Update("s", w.sample("capacity.yml", parameters{"MaxTasks": "9"})).Reason)
}

func TestAServiceThatCannotStartFailsItsStack(t *testing.T) {
	w := newWorld(t)
	result := w.Create("s", w.sample("others.yml", nil, "Memory: 256", "Memory: 1000000"))
	assert.Equal(t, stack.RollbackComplete, result.Status)
	assert.Contains(t, result.Reason, "runs 0 of 1 tasks")
}

func TestAValueOfTheWrongTypeIsNamed(t *testing.T) {
	w := newWorld(t)
	result := w.Create("s", w.sample("capacity.yml", nil, "VolumeSize: 30", "VolumeSize: large"))
	assert.Equal(t, `Launch: LaunchTemplateData.BlockDeviceMappings[0].Ebs.VolumeSize: "large" is not a valid whole number`, result.Reason)
}

func BenchmarkCreateAndDelete(b *testing.B) {
	in := newWorld(b).sample("capacity.yml", nil)
	for b.Loop() {
		w := newWorld(b)
		require.NoError(b, w.Create("s", in).Err())
		require.NoError(b, w.Delete("s").Err())
	}
}

func TestLoadBalancerStandInsCanBeTakenApartAsTheCDKDoes(t *testing.T) {
	w := newWorld(t)
	w.ok(w.Create("s", w.input(`
Resources:
  Balancer: {Type: AWS::ElasticLoadBalancingV2::LoadBalancer, Properties: {Name: front}}
  Listener: {Type: AWS::ElasticLoadBalancingV2::Listener, Properties: {LoadBalancerArn: !Ref Balancer}}
  Targets: {Type: AWS::ElasticLoadBalancingV2::TargetGroup, Properties: {Name: web}}
Outputs:
  Id: {Value: !Select [3, !Split [/, !Ref Listener]]}
  Balancer: {Value: !GetAtt Balancer.LoadBalancerFullName}
  Targets: {Value: !GetAtt Targets.TargetGroupFullName}
`)))

	outputs := w.Stack("s").Outputs()
	assert.Equal(t, "app/front/"+outputs["Id"], outputs["Balancer"])
	assert.Regexp(t, `^targetgroup/web/[0-9a-f]{16}$`, outputs["Targets"])
}

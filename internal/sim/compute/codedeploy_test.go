package compute_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	cdtypes "github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

const (
	appSpecToNew = `{"version": 0.0, "Resources": [{"TargetService": {"Type": "AWS::ECS::Service", "Properties": {
		"TaskDefinition": "web:1", "LoadBalancerInfo": {"ContainerName": "app", "ContainerPort": "80"},
		"CapacityProviderStrategy": [{"CapacityProvider": "new", "Weight": 1}]}}}]}`
	appSpecWithoutStrategy = `
version: 0.0
Resources:
  - TargetService:
      Type: AWS::ECS::Service
      Properties:
        TaskDefinition: web:1
        LoadBalancerInfo: {ContainerName: app, ContainerPort: 80}
`
)

// blueGreen is a CODE_DEPLOY service on the provider "old", whose group keeps the blue tasks for an hour.
type blueGreen struct {
	*account
	client *codedeploy.Client
}

func newBlueGreen(a *account, newHosts int32, ready *cdtypes.DeploymentReadyOption) blueGreen {
	a.pool("old", 1, false)
	a.pool("new", newHosts, false)
	a.service("web", 2, using("old"), func(in *serviceInput) { in.DeploymentController = &ecstypes.DeploymentController{Type: "CODE_DEPLOY"} })
	client := codedeploy.NewFromConfig(a.gw.Config(cloud.Admin()))
	a.ok(client.CreateApplication(a.t.Context(), &codedeploy.CreateApplicationInput{ApplicationName: new("app"), ComputePlatform: "ECS"}))
	a.ok(client.CreateDeploymentGroup(a.t.Context(), &codedeploy.CreateDeploymentGroupInput{
		ApplicationName: new("app"), DeploymentGroupName: new("web"), ServiceRoleArn: new("role"),
		EcsServices: []cdtypes.ECSService{{ClusterName: new(cluster), ServiceName: new("web")}},
		BlueGreenDeploymentConfiguration: &cdtypes.BlueGreenDeploymentConfiguration{
			DeploymentReadyOption:                     ready,
			TerminateBlueInstancesOnDeploymentSuccess: &cdtypes.BlueInstanceTerminationOption{TerminationWaitTimeInMinutes: 60},
		},
	}))
	return blueGreen{a, client}
}

func (b blueGreen) deploy(appSpec string) (*codedeploy.CreateDeploymentOutput, error) {
	return b.client.CreateDeployment(b.t.Context(), &codedeploy.CreateDeploymentInput{
		ApplicationName: new("app"), DeploymentGroupName: new("web"),
		Revision: &cdtypes.RevisionLocation{RevisionType: "AppSpecContent", AppSpecContent: &cdtypes.AppSpecContent{Content: &appSpec}},
	})
}

func (b blueGreen) get(id *string) *cdtypes.DeploymentInfo {
	return must(b.client.GetDeployment(b.t.Context(), &codedeploy.GetDeploymentInput{DeploymentId: id})).DeploymentInfo
}

func TestCodeDeployChangesAndThenStripsTheStrategy(t *testing.T) {
	eitherWay(t, compute.QuirkSucceedsBeforeWait, func(t *testing.T, a *account, quirky bool) {
		b := newBlueGreen(a, 1, nil)
		a.refused(a.update("web", forced("new")), invalid, "Cannot force a new deployment on services with a CODE_DEPLOY")
		a.refused(a.update("web", ecs.UpdateServiceInput{CapacityProviderStrategy: on("new")}), invalid, "you must force")
		id := must(b.deploy(appSpecToNew)).DeploymentId
		a.refused(errorOf(b.deploy(appSpecToNew)), "DeploymentLimitExceededException", *id)
		a.settle()
		assert.EqualValues(t, pick(quirky, "InProgress", "Succeeded"), b.get(id).Status)
		assert.Equal(t, []int{2, 2}, a.load(""))
		a.refused(a.put(nil, "new"), "ResourceInUseException", "in use")

		a.pass(time.Hour)
		service := a.describeService("web")
		assert.Equal(t, []int{0, 2}, a.load(""))
		assert.Equal(t, on("new"), service.CapacityProviderStrategy)
		assert.Equal(t, id, service.TaskSets[0].ExternalId)
		info := b.get(id)
		assert.Nil(t, info.Revision.AppSpecContent.Content)
		revision := must(b.client.GetApplicationRevision(t.Context(), &codedeploy.GetApplicationRevisionInput{ApplicationName: info.ApplicationName, Revision: info.Revision}))
		assert.JSONEq(t, appSpecToNew, *revision.Revision.AppSpecContent.Content)

		second := must(b.deploy(appSpecWithoutStrategy)).DeploymentId
		a.pass(2 * time.Hour)
		assert.Empty(t, a.describeService("web").CapacityProviderStrategy)
		assert.Equal(t, []string{*second, *id}, must(b.client.ListDeployments(t.Context(), &codedeploy.ListDeploymentsInput{})).Deployments)
		assert.Empty(t, a.Stats().BelowMinimum())
	})
}

func TestCodeDeployFailuresLeaveBlueServing(t *testing.T) {
	b := newBlueGreen(newAccount(t), 0, nil)
	before := b.Snapshot()
	for appSpec, code := range map[string]string{appSpecToNew: "TIMEOUT", "version: 0.0": "INVALID_REVISION"} {
		id := must(b.deploy(appSpec)).DeploymentId
		b.pass(2 * time.Hour)
		assert.EqualValues(t, "Failed", b.get(id).Status)
		assert.EqualValues(t, code, b.get(id).ErrorInformation.Code)
		assert.Equal(t, before, b.Snapshot())
	}
}

func TestCodeDeployWaitsCanBeEnded(t *testing.T) {
	b := newBlueGreen(newAccount(t), 1, &cdtypes.DeploymentReadyOption{ActionOnTimeout: "STOP_DEPLOYMENT", WaitTimeInMinutes: 30})
	start := func() *string {
		id := must(b.deploy(appSpecToNew)).DeploymentId
		b.settle()
		require.EqualValues(t, "Ready", b.get(id).Status)
		return id
	}
	proceed := func(id *string, wait cdtypes.DeploymentWaitType) {
		b.ok(b.client.ContinueDeployment(t.Context(), &codedeploy.ContinueDeploymentInput{DeploymentId: id, DeploymentWaitType: wait}))
		b.settle()
	}
	ignored := start()
	b.pass(time.Hour)
	assert.EqualValues(t, "Stopped", b.get(ignored).Status)

	stopped := start()
	proceed(stopped, "READY_WAIT")
	b.ok(b.client.StopDeployment(t.Context(), &codedeploy.StopDeploymentInput{DeploymentId: stopped, AutoRollbackEnabled: new(true)}))
	b.settle()
	assert.Equal(t, []int{2, 0}, b.load(""))
	assert.Equal(t, on("old"), b.describeService("web").CapacityProviderStrategy)

	finished := start()
	proceed(finished, "READY_WAIT")
	proceed(finished, "TERMINATION_WAIT")
	assert.Equal(t, []int{0, 2}, b.load(""))
	group := must(b.client.GetDeploymentGroup(t.Context(), &codedeploy.GetDeploymentGroupInput{ApplicationName: new("app"), DeploymentGroupName: new("web")}))
	assert.Equal(t, finished, group.DeploymentGroupInfo.LastSuccessfulDeployment.DeploymentId)
}

func TestRevisionInABucket(t *testing.T) {
	b := newBlueGreen(newAccount(t), 1, nil)
	ctx, app, group := t.Context(), new("app"), new("web")
	b.StoreRevision("bucket", "appspec.json", appSpecToNew)
	b.ok(b.client.UpdateDeploymentGroup(ctx, &codedeploy.UpdateDeploymentGroupInput{
		ApplicationName: app, CurrentDeploymentGroupName: group, BlueGreenDeploymentConfiguration: &cdtypes.BlueGreenDeploymentConfiguration{},
	}))
	id := must(b.client.CreateDeployment(ctx, &codedeploy.CreateDeploymentInput{
		ApplicationName: app, DeploymentGroupName: group, Description: new("by the pipeline"),
		Revision: &cdtypes.RevisionLocation{RevisionType: "S3", S3Location: &cdtypes.S3Location{Bucket: new("bucket"), Key: new("appspec.json")}},
	})).DeploymentId
	b.pass(10 * time.Minute)
	info := b.get(id)
	assert.Equal(t, []any{cdtypes.DeploymentStatusSucceeded, "by the pipeline"}, []any{info.Status, *info.Description})

	b.ok(b.client.DeleteDeploymentGroup(ctx, &codedeploy.DeleteDeploymentGroupInput{ApplicationName: app, DeploymentGroupName: group}))
	b.refused(errorOf(b.deploy(appSpecToNew)), "DeploymentGroupDoesNotExistException", "web")
	b.ok(b.client.DeleteApplication(ctx, &codedeploy.DeleteApplicationInput{ApplicationName: app}))
	b.refused(errorOf(b.deploy(appSpecToNew)), "ApplicationDoesNotExistException", "app")
}

package scenario

import (
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	cdtypes "github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// codeDeployScenarios are about moving a service of the CODE_DEPLOY controller.
func codeDeployScenarios() []Scenario {
	return []Scenario{
		{Name: "codedeploy-service-gets-a-strategy", Allow: Allowance{Drift: []string{"move/Strategy"}}, Body: codeDeployServiceGetsStrategy},
		{Name: "codedeploy-service-never-deployed-needs-its-group-named", Body: codeDeployGroupMustBeNamed},
		{Name: "strategy-waits-for-another-codedeploy-deployment", Allow: movedService(), Body: strategyWaitsForCodeDeploy},
		{Name: "rollback-stops-our-stuck-codedeploy-deployment", Body: rollbackStopsStuckCodeDeploy},
		{Name: "default-timeout-covers-the-codedeploy-termination-wait", Traits: Long, Allow: movedService(), Body: timeoutCoversTerminationWait},
	}
}

// underCodeDeploy gives a service the CODE_DEPLOY controller, a network interface for each task, and an application
// and a deployment group of its own name. A host has interfaces for two such tasks.
func (t Template) underCodeDeploy(id string) Template {
	return t.With(resources(`
%[1]sTask:
  Properties:
    NetworkMode: awsvpc
    ContainerDefinitions: [{Name: %[2]s, Image: "%[2]s:1", PortMappings: [{ContainerPort: 8080}]}]
%[1]s:
  Properties:
    DeploymentController: {Type: CODE_DEPLOY}
    LoadBalancers: [{ContainerName: %[2]s, ContainerPort: 8080, TargetGroupArn: !Ref %[1]sTargets}]
    NetworkConfiguration: {AwsvpcConfiguration: {Subnets: [subnet-1, subnet-2], SecurityGroups: [sg-1]}}
%[1]sTargets: {Type: AWS::ElasticLoadBalancingV2::TargetGroup}
%[1]sApplication:
  Type: AWS::CodeDeploy::Application
  Properties: {ApplicationName: %[2]s, ComputePlatform: ECS}
%[1]sDeployments:
  Type: AWS::CodeDeploy::DeploymentGroup
  Properties:
    ApplicationName: !Ref %[1]sApplication
    DeploymentGroupName: %[2]s
    ServiceRoleArn: !Sub arn:aws:iam::${AWS::AccountId}:role/deploy
    ECSServices: [{ClusterName: !Ref Cluster, ServiceName: !GetAtt %[1]s.Name}]
    DeploymentStyle: {DeploymentType: BLUE_GREEN, DeploymentOption: WITH_TRAFFIC_CONTROL}
    BlueGreenDeploymentConfiguration:
      DeploymentReadyOption: {ActionOnTimeout: CONTINUE_DEPLOYMENT}
      TerminateBlueInstancesOnDeploymentSuccess: {Action: TERMINATE, TerminationWaitTimeInMinutes: 2}`, id, lower(id)))
}

// startCodeDeploy starts a deployment as a pipeline would, with a hook, and on a provider unless that is "".
func (w *World) startCodeDeploy(service, provider string) (id string) {
	onProvider := ""
	if provider != "" {
		onProvider = fmt.Sprintf("CapacityProviderStrategy: [{CapacityProvider: %s, Weight: 1}]", provider)
	}
	appSpec := fmt.Sprintf(`
version: 0.0
Resources:
  - TargetService:
      Type: AWS::ECS::Service
      Properties:
        TaskDefinition: %s
        LoadBalancerInfo: {ContainerName: %s, ContainerPort: 8080}
        %s
Hooks:
  - AfterAllowTestTraffic: smoke-test`, *w.describeService(service).TaskDefinition, service, onProvider)
	return *byHand[codedeploy.CreateDeploymentOutput](w, &codedeploy.CreateDeploymentInput{
		ApplicationName: &service, DeploymentGroupName: &service,
		Revision: &cdtypes.RevisionLocation{
			RevisionType: cdtypes.RevisionLocationTypeAppSpecContent, AppSpecContent: &cdtypes.AppSpecContent{Content: &appSpec},
		},
	}).DeploymentId
}

// runCodeDeploy is startCodeDeploy, and waits until the service is steady again.
func (w *World) runCodeDeploy(service, provider string) {
	id := w.startCodeDeploy(service, provider)
	w.Until("CodeDeploy has succeeded", 2*time.Hour, func() bool { return w.codeDeployStatus(id) == cdtypes.DeploymentStatusSucceeded })
	w.untilSteady(service)
}

func (w *World) codeDeployStatus(id string) cdtypes.DeploymentStatus {
	return byHand[codedeploy.GetDeploymentOutput](w, &codedeploy.GetDeploymentInput{DeploymentId: &id}).DeploymentInfo.Status
}

// lastHooks returns the hooks in the AppSpec of our last deployment.
func (w *World) lastHooks() []map[string]string {
	deployments := written[codedeploy.CreateDeploymentInput](w)
	require.NotEmpty(w.t, deployments)
	var appSpec struct {
		Hooks []map[string]string `yaml:"Hooks"`
	}
	require.NoError(w.t, yaml.Unmarshal([]byte(*deployments[len(deployments)-1].Revision.AppSpecContent.Content), &appSpec))
	return appSpec.Hooks
}

func codeDeployServiceGetsStrategy(t T, w *World) {
	w.Create("platform", twoPools(2, 2))
	w.Create("app", ec2Service("Web", 2).underCodeDeploy("Web"))
	w.runCodeDeploy("web", "")
	before := w.describeService("web")

	w.Begin()
	w.Create("move", strategy("green"))
	after := w.describeService("web")
	assert.Equal(t, only("green"), w.service("web").Strategy)
	assert.Equal(t, map[string]int{"green": 2}, w.tasksByProvider("web"))
	assert.Equal(t, 1, w.Compute.Stats().Deployments)
	assert.Equal(t, before.TaskDefinition, after.TaskDefinition)
	assert.Equal(t, before.LoadBalancers, after.LoadBalancers)
	assert.Equal(t, before.NetworkConfiguration, after.NetworkConfiguration)
	assert.Equal(t, []map[string]string{{"AfterAllowTestTraffic": "smoke-test"}}, w.lastHooks())
	assert.Empty(t, w.Drift("move"))

	w.runCodeDeploy("web", "")
	assert.Equal(t, []string{"Strategy.CapacityProviderStrategy"}, w.Drift("move"))
}

func codeDeployGroupMustBeNamed(t T, w *World) {
	w.Create("platform", twoPools(2, 2))
	w.Create("app", ec2Service("Web", 2).underCodeDeploy("Web"))

	w.Begin()
	w.Fails(w.TryCreate("move", strategy("green")), stack.RollbackComplete, "web", "deployment group", "CodeDeploy property")
	w.Delete("move")
	assert.Empty(t, w.Writes())

	w.Create("move", strategy("green").Set("Strategy", "CodeDeploy: {ApplicationName: web, DeploymentGroupName: web}"))
	assert.Equal(t, map[string]int{"green": 2}, w.tasksByProvider("web"))
	w.Delete("move")
	w.Until("the service is back on its launch type", time.Hour, func() bool { return w.tasksByProvider("web")["green"] == 0 })
	assert.Equal(t, "EC2", w.service("web").LaunchType)
	assert.Equal(t, 2, w.Compute.Stats().Deployments)
}

// deployedOnBlue makes a service that CodeDeploy has deployed, and the stack "move", which holds it on blue.
func (w *World) deployedOnBlue(greenHosts int) {
	w.Create("platform", twoPools(2, greenHosts))
	w.Create("app", serviceOn("Web", 2, "blue").underCodeDeploy("Web"))
	w.runCodeDeploy("web", "blue")
	w.Create("move", strategy("blue"))
}

func strategyWaitsForCodeDeploy(t T, w *World) {
	w.deployedOnBlue(1)
	w.Compute.SetFamily("web", compute.Family{StartTime: 8 * time.Minute})
	theirs := w.startCodeDeploy("web", "blue")

	w.Begin()
	w.Says(w.Update("move", strategy("green")), "web", "deployment")
	assert.Equal(t, cdtypes.DeploymentStatusSucceeded, w.codeDeployStatus(theirs))
	assert.Equal(t, map[string]int{"green": 2}, w.tasksByProvider("web"))
	assert.Equal(t, 1, w.Writes()["codedeploy:CreateDeployment"])
}

func rollbackStopsStuckCodeDeploy(t T, w *World) {
	w.deployedOnBlue(0)

	w.Begin()
	result := w.TryUpdate("move", strategy("green").Set("Strategy", "TimeoutMinutes: 10"))
	w.Fails(result, stack.UpdateRollbackComplete, "web")
	assert.Less(t, result.Took, 30*time.Minute, "the rollback does not wait for CodeDeploy's own timeout of an hour")
	w.untilSteady("web")
	assert.Equal(t, only("blue"), w.service("web").Strategy)
	assert.Equal(t, map[string]int{"blue": 2}, w.tasksByProvider("web"))
}

func timeoutCoversTerminationWait(t T, w *World) {
	w.Create("platform", twoPools(1, 1))
	w.Create("app", serviceOn("Web", 2, "blue").underCodeDeploy("Web").Set("WebDeployments",
		"BlueGreenDeploymentConfiguration: {TerminateBlueInstancesOnDeploymentSuccess: {TerminationWaitTimeInMinutes: 60}}"))

	w.Begin()
	result := w.Create("move", strategy("green").Set("Strategy", "CodeDeploy: {ApplicationName: web, DeploymentGroupName: web}"))
	assert.Greater(t, result.Took, time.Hour)
	assert.Equal(t, map[string]int{"green": 2}, w.tasksByProvider("web"))
}

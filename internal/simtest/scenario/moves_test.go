package scenario

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	cdtypes "github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// spoil gives the handlers' next call of an operation a fault, after running first.
func (w *World) spoil(operation string, fault cloud.Fault, first ...func()) {
	fired := false
	w.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if fired || !c.Principal.Product || c.Operation != operation {
			return cloud.Fault{}
		}
		fired = true
		for _, do := range first {
			do()
		}
		return fault
	})
	w.Cleanup(func() { assert.True(w.t, fired, "no handler called %s", operation) })
}

func (w *World) newestCodeDeploy() string {
	return byHand[codedeploy.ListDeploymentsOutput](w, &codedeploy.ListDeploymentsInput{}).Deployments[0]
}

func (w *World) assertMovedOnce() {
	assert.Equal(w.t, map[string]int{"green": 2}, w.tasksByProvider("web"))
	assert.Equal(w.t, 1, w.Compute.Stats().Deployments)
}

func namingGroup(t Template, name string) Template {
	return t.Set("Strategy", "CodeDeploy: {ApplicationName: %[1]s, DeploymentGroupName: %[1]s}", name)
}

func TestAMoveDeploysOnceWhateverBecomesOfItsRequest(t *testing.T) {
	all := stories{}
	for name, fault := range map[string]cloud.Fault{
		"lost request": {Kind: cloud.FailBefore}, "lost reply": {Kind: cloud.LoseReply}, "killed": {Kind: cloud.KillAfter},
		"late": {Kind: cloud.LandLate, Delay: 8 * time.Second}, "throttled": {Kind: cloud.Throttle},
	} {
		for operation, app := range map[string]Template{
			"UpdateService": serviceOn("Web", 2, "blue"), "CreateDeployment": serviceOn("Web", 2, "blue").underCodeDeploy("Web"),
		} {
			all[operation+" "+name] = func(_ T, w *World) {
				w.Create("platform", twoPools(1, 1))
				w.Create("app", app)
				w.Begin()
				w.spoil(operation, fault)
				w.Create("move", namingGroup(strategy("green"), "web"))
				w.assertMovedOnce()
			}
		}
	}
	all.play(t, Scenario{Allow: movedService()})
}

// awaitingReroute starts a move whose deployment group wants a person to reroute traffic, and waits until it does.
func (w *World) awaitingReroute() *stack.Operation {
	w.Create("platform", twoPools(1, 1))
	w.Create("app", serviceOn("Web", 2, "blue").underCodeDeploy("Web").Set("WebDeployments",
		"BlueGreenDeploymentConfiguration: {DeploymentReadyOption: {ActionOnTimeout: STOP_DEPLOYMENT, WaitTimeInMinutes: 60}}"))
	w.Begin()
	op := w.StartCreate("move", namingGroup(strategy("green"), "web").Set("Strategy", "OnDelete: RELEASE"))
	w.During(op, "it is ready", func() bool {
		return w.Compute.Stats().Deployments > 0 && w.codeDeployStatus(w.newestCodeDeploy()) == cdtypes.DeploymentStatusReady
	})
	return op
}

func TestMovesUnderCodeDeploy(t *testing.T) {
	stories{
		"a manual reroute may take longer than the usual timeout": func(_ T, w *World) {
			op := w.awaitingReroute()
			w.Pass(55 * time.Minute)
			byHand[codedeploy.ContinueDeploymentOutput](w, &codedeploy.ContinueDeploymentInput{DeploymentId: new(w.newestCodeDeploy())})
			w.Says(w.Completes(w.Wait(op)), "web", "ContinueDeployment")
			w.assertMovedOnce()
		},
		"a reroute that never comes fails the move": func(t T, w *World) {
			w.Fails(w.Wait(w.awaitingReroute()), stack.RollbackComplete, "web", "Stopped", "rerouted")
			w.untilSteady("web")
			assert.Equal(t, map[string]int{"blue": 2}, w.tasksByProvider("web"))
			assert.Equal(t, 1, w.Compute.Stats().Deployments)
		},
		"a second attempt takes over the deployment of the first": func(t T, w *World) {
			w.Create("platform", join(cluster(), nativePool("Blue", 2), pool("Green", 1)).Set("Green", "DefaultStrategy: {Weight: 1}"))
			w.Create("team", association("Blue", "blue").Set("Blue", "Evacuation: {Services: MOVE_TO_CLUSTER_DEFAULT, TimeoutMinutes: 15}"))
			w.Create("app", serviceOn("Web", 2, "blue").underCodeDeploy("Web"))
			w.runCodeDeploy("web", "blue")
			w.Compute.SetFamily("web", compute.Family{StartTime: 18 * time.Minute})
			w.Begin()
			w.Fails(w.TryDelete("team"), stack.DeleteFailed, "web")
			w.Delete("team")
			w.assertMovedOnce()
			assert.Zero(t, w.Writes()["codedeploy:StopDeployment"])
		},
		"an AppSpec in S3 is left to its pipeline": func(t T, w *World) {
			w.deployedOnBlue(1)
			fromS3 := func(provider string) {
				w.Compute.StoreRevision("revisions", provider, `{version: 0.0, Resources: [{TargetService: {Type: "AWS::ECS::Service", Properties: {
  TaskDefinition: web, LoadBalancerInfo: {ContainerName: web, ContainerPort: 8080},
  CapacityProviderStrategy: [{CapacityProvider: `+provider+`, Weight: 1}]}}}]}`)
				byHand[codedeploy.CreateDeploymentOutput](w, &codedeploy.CreateDeploymentInput{
					ApplicationName: new("web"), DeploymentGroupName: new("web"), Revision: &cdtypes.RevisionLocation{
						RevisionType: cdtypes.RevisionLocationTypeS3, S3Location: &cdtypes.S3Location{Bucket: new("revisions"), Key: &provider},
					},
				})
				w.Pass(10 * time.Minute)
			}
			fromS3("blue")
			w.Begin()
			w.Fails(w.TryUpdate("move", strategy("green")), stack.UpdateRollbackComplete, "S3", "your own AppSpec")
			fromS3("green")
			w.Update("move", strategy("green"))
			w.Delete("move")
			assert.Empty(t, w.Writes())
		},
		"a wrong deployment group is refused": func(t T, w *World) {
			w.deployedOnBlue(0)
			w.Create("other", serviceOn("Other", 0, "blue").underCodeDeploy("Other"))
			w.Begin()
			w.Fails(w.TryUpdate("move", namingGroup(strategy("green"), "absent")), stack.UpdateRollbackComplete, "absent", "does not exist")
			w.Fails(w.TryUpdate("move", namingGroup(strategy("green"), "other")), stack.UpdateRollbackComplete, "deploys another service")
			assert.Empty(t, w.Writes())
		},
		"a service that stays on Fargate keeps its platform version": func(t T, w *World) {
			w.Create("platform", join(cluster(), association("Spot", "FARGATE_SPOT")))
			w.Create("app", service("Web", 2).underCodeDeploy("Web").Set("Web", "LaunchType: FARGATE, PlatformVersion: 1.3.0").
				Set("WebTask", "RequiresCompatibilities: [FARGATE], Memory: 1024"))
			w.Begin()
			w.Create("move", namingGroup(strategy("FARGATE_SPOT"), "web"))
			assert.Equal(t, new("1.3.0"), w.describeService("web").TaskSets[0].PlatformVersion)
		},
		"an evacuation uses the group that a strategy names": func(_ T, w *World) {
			platform := join(cluster(), pool("Blue", 1), pool("Green", 1)).Set("Green", "DefaultStrategy: {Weight: 1}").
				Set("Blue", "Evacuation: {Services: MOVE_TO_CLUSTER_DEFAULT}")
			w.Create("platform", platform)
			w.Create("app", serviceOn("Web", 2, "blue").underCodeDeploy("Web"))
			w.Create("move", namingGroup(strategy("blue"), "web"))
			w.Begin()
			w.Update("platform", platform.Without("Blue"))
			w.assertMovedOnce()
			w.Delete("move")
		},
	}.play(t, Scenario{Allow: movedService()})
}

func TestMovesUnderECS(t *testing.T) {
	const byZone, packed = `{Type: spread, Field: "attribute:ecs.availability-zone"}`, "{Type: binpack, Field: memory}"
	placed := func(rules string) Template {
		return strategy("blue").Set("Strategy", "PlacementStrategies: [%s]", rules)
	}
	rebalanced := func(w *World, move Template) {
		w.Create("platform", twoPools(1, 0))
		w.Create("app", serviceOn("Web", 2, "blue").Set("Web", "AvailabilityZoneRebalancing: ENABLED"))
		w.Create("move", move)
		w.Begin()
	}
	stories{
		"a deployment that someone overrides is not repeated": func(t T, w *World) {
			rebalanced(w, strategy("blue"))
			op := w.StartUpdate("move", strategy("green"))
			w.During(op, "it deploys", func() bool { return w.Compute.Stats().Deployments > 0 })
			w.deployByHand("web", only("blue"))
			w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "web", "did not succeed")
			assert.Equal(t, 1, w.Writes()["ecs:UpdateService"])
		},
		"a rollback takes back the placement that its update added": func(t T, w *World) {
			rebalanced(w, strategy("blue"))
			w.failLater("move", placed(byZone), "Strategy")
			assert.Empty(t, w.placement("web"))
		},
		"a delete restores placement after a refused change of it": func(t T, w *World) {
			rebalanced(w, placed(byZone))
			w.Fails(w.TryUpdate("move", placed(packed)), stack.UpdateRollbackComplete, "rebalancing on")
			w.Delete("move")
			assert.Empty(t, w.placement("web"))
		},
		"a rollback returns to a placement that the template had let go of": func(t T, w *World) {
			rebalanced(w, placed(byZone))
			w.Update("move", strategy("blue"))
			before := w.placement("web")
			w.failLater("move", placed(byZone+", "+packed), "Strategy")
			assert.Equal(t, before, w.placement("web"))
		},
		"a replacement that a service names already adds the shares": func(t T, w *World) {
			base := join(cluster(), nativePool("Blue", 0), nativePool("Green", 0))
			w.Create("platform", base.With(association("Entry", "!Ref BlueProvider")))
			w.Create("app", serviceOn("Web", 0, "blue"))
			w.Begin()
			op := w.StartUpdate("platform", base.With(association("Entry", "!Ref GreenProvider")))
			w.During(op, "the replacement has joined", func() bool { return len(w.providers()) == 2 })
			w.deployByHand("web", shares{"blue": {Weight: 2, Base: 1}, "green": {Weight: 3}})
			w.Completes(w.Wait(op))
			assert.Equal(t, shares{"green": {Weight: 5, Base: 1}}, w.service("web").Strategy)
		},
	}.play(t, Scenario{Allow: movedService()})
}

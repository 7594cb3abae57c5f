package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

func TestARollbackStopsACodeDeployDeploymentThatHasNoTaskSetYet(t *testing.T) {
	slow := compute.DefaultLatencies()
	slow.CodeDeployStep = 2 * time.Minute
	for name, body := range (stories{
		"update": func(t T, w *World) {
			w.deployedOnBlue(1)
			w.Begin()
			op := w.StartUpdate("move", strategy("green"))
			w.During(op, "it has asked", func() bool { return w.Writes()["codedeploy:CreateDeployment"] > 0 })
			assert.NoError(t, w.Runner.Cancel("move"))
			assert.Equal(t, stack.UpdateRollbackComplete, w.Wait(op).Status)
		},
		"create": func(_ T, w *World) {
			w.Create("platform", twoPools(2, 2))
			w.Create("app", serviceOn("Web", 2, "blue").underCodeDeploy("Web"))
			w.runCodeDeploy("web", "blue")
			w.Begin()
			w.Runner.FailNext("move", "Later", 20*time.Second)
			w.Fails(w.TryCreate("move", strategy("green").With(later())), stack.RollbackComplete, "Later")
		},
	}) {
		story := Scenario{Name: name, Allow: movedService(), Body: func(t T, w *World) {
			body(t, w)
			w.Pass(20 * time.Minute)
			assert.Equal(t, only("blue"), w.service("web").Strategy)
			assert.Equal(t, 1, w.Writes()["codedeploy:StopDeployment"])
		}}
		t.Run(name, func(t *testing.T) {
			judge(t, name, Run(story, Options{Account: sim.Options{Seed: 1, SkipWire: true, Latencies: slow}}))
		})
	}
}

func TestAFailedCreateTakesBackWhatItMadeAndNotWhatItAdopted(t *testing.T) {
	all := stories{
		"a stuck deployment": func(t T, w *World) {
			w.Create("platform", twoPools(1, 0))
			w.Create("app", serviceOn("Web", 2, "blue").Set("Web", "DeploymentConfiguration: {MinimumHealthyPercent: 50}"))
			w.Begin()
			w.Fails(w.TryCreate("move", strategy("green").Set("Strategy", "TimeoutMinutes: 10, OnDelete: RELEASE")), stack.RollbackComplete, "web")
			w.untilSteady("web")
			assert.Equal(t, map[string]int{"blue": 2}, w.tasksByProvider("web"))
		},
		"a group that is to be released": func(t T, w *World) {
			w.Create("platform", cluster())
			w.Begin()
			w.Runner.FailNext("team", "Later", 30*time.Second)
			w.Fails(w.TryCreate("team", group("Hosts", 1).Set("Hosts", "Cluster: shop, OnDelete: RELEASE").With(later())), stack.RollbackComplete, "Later")
			assert.Equal(t, 1, w.Writes()["autoscaling:DeleteAutoScalingGroup"])
		},
	}
	for i, l := range ourGroups {
		for _, after := range []int{1, 3, 6, 12, 25, 50} {
			all[fmt.Sprintf("adoption %d cancelled after %d seconds", i, after)] = func(t T, w *World) {
				tasksUntouched := w.serveOn(inNativeTypes("Delete"))
				w.offer("shop", inNativeTypes("Delete"), nativeIDs...)
				providers, byDefault := w.providers(), w.defaultStrategy()
				w.Runner.FailNext("shop", "Later", time.Duration(after)*time.Second)
				adopting := inOurTypes(l, "AdoptExisting: true").Set("Hosts", "OnDelete: RELEASE, MaxSize: 17")
				w.Fails(w.TryUpdate("shop", adopting.With(later())), stack.UpdateRollbackComplete, "Later")
				assert.Equal(t, providers, w.providers())
				assert.Equal(t, byDefault, w.defaultStrategy())
				for action := range w.Writes() {
					assert.NotRegexp(t, "Delete(AutoScalingGroup|CapacityProvider)|Terminate|UpdateContainerInstancesState", action)
				}
				tasksUntouched()
			}
		}
	}
	all.play(t, Scenario{Allow: Allowance{Drift: []string{"app/Web", "shop/OldGroup"}}})
}

func TestWhereAStrategyGoesBackTo(t *testing.T) {
	follower := strategy("blue").Set("Strategy", "CapacityProviderStrategy: null, UseClusterDefault: true, TimeoutMinutes: 20")
	defaultMoves := func(w *World) {
		pools := join(cluster(), pool("Blue", 1), pool("Green", 1))
		w.Create("platform", pools.Set("Blue", "DefaultStrategy: {Weight: 1}"))
		w.Create("app", serviceOn("Web", 2, "blue"))
		w.Create("move", follower)
		w.Update("platform", pools.Set("Green", "DefaultStrategy: {Weight: 1}"))
		w.Begin()
	}
	evacuated := func(w *World) {
		base := join(cluster(), nativePool("Blue", 1), nativePool("Green", 1), pool("Red", 1))
		w.Create("platform", base.With(association("Entry", "!Ref BlueProvider")))
		w.Create("app", serviceOn("Web", 2, "blue"))
		w.Create("move", strategy("blue"))
		w.Update("platform", base.With(association("Entry", "!Ref GreenProvider")))
		w.Begin()
	}
	stories{
		"a property that is set back is no rollback": func(_ T, w *World) {
			defaultMoves(w)
			w.Update("move", follower.Set("Strategy", "TimeoutMinutes: 21"))
			w.Update("move", follower)
			w.assertMovedOnce()
		},
		"placement that is declared and dropped again stays": func(t T, w *World) {
			defaultMoves(w)
			w.Update("move", follower.Set("Strategy", `PlacementStrategies: [{Type: spread, Field: "attribute:ecs.availability-zone"}]`))
			w.Update("move", follower)
			assert.Equal(t, []string{"spread attribute:ecs.availability-zone"}, w.placement("web"))
		},
		"a rollback returns to the copy of the default": func(t T, w *World) {
			defaultMoves(w)
			w.failLater("move", follower.Set("Strategy", "TimeoutMinutes: 21"), "Strategy")
			assert.Equal(t, only("blue"), w.service("web").Strategy)
		},
		"the rollback of a refused update deploys nothing": func(t T, w *World) {
			defaultMoves(w)
			w.Fails(w.TryUpdate("move", follower.Set("Strategy", "TimeoutMinutes: 0")), stack.UpdateRollbackComplete, "TimeoutMinutes")
			assert.Empty(t, w.Writes())
		},
		"a refused update after an evacuation": func(t T, w *World) {
			evacuated(w)
			w.Fails(w.TryUpdate("move", strategy("gren")), stack.UpdateRollbackComplete, "gren")
			assert.Empty(t, w.Writes())
			w.Update("move", strategy("green"))
		},
		"a rollback after an evacuation": func(t T, w *World) {
			evacuated(w)
			w.failLater("move", strategy("red"), "Strategy")
			assert.Equal(t, only("green"), w.service("web").Strategy)
			w.Update("move", strategy("green"))
		},
	}.play(t, Scenario{Allow: movedService()})
}

func TestMovesThatECSRefusesOrStops(t *testing.T) {
	byZone := strategy("blue").Set("Strategy", `PlacementStrategies: [{Type: spread, Field: "attribute:ecs.availability-zone"}]`)
	stories{
		"a delete leaves a placement that cannot go back": func(t T, w *World) {
			w.Create("platform", twoPools(1, 0))
			w.Create("app", serviceOn("Web", 2, "blue").Set("Web", "AvailabilityZoneRebalancing: DISABLED, PlacementStrategies: [{Type: binpack, Field: memory}]"))
			w.Create("move", byZone)
			byHand[ecs.UpdateServiceOutput](w, &ecs.UpdateServiceInput{Cluster: new(shop), Service: new("web"), AvailabilityZoneRebalancing: "ENABLED"})
			ours := w.placement("web")
			w.Begin()
			w.Delete("move")
			assert.Equal(t, ours, w.placement("web"))
		},
		"a delete leaves a service that cannot return to Fargate": func(t T, w *World) {
			w.Create("platform", twoPools(2, 0))
			w.Create("app", service("Web", 1).Set("Web", "LaunchType: FARGATE, NetworkConfiguration: {AwsvpcConfiguration: {Subnets: [subnet-1, subnet-2]}}").
				Set("WebTask", "NetworkMode: awsvpc, RequiresCompatibilities: [FARGATE, EC2], Memory: 1024"))
			w.Create("move", strategy("blue"))
			w.placeByHand("web", ecstypes.PlacementStrategy{Type: "spread", Field: new("attribute:ecs.availability-zone")})
			w.Begin()
			w.Delete("move")
			assert.Equal(t, only("blue"), w.service("web").Strategy)
		},
		"a retry deploys again after a circuit breaker that does not roll back": func(t T, w *World) {
			w.besideSteady(0, pool("Blue", 1).Set("Blue", toDefault), serviceOn("Web", 2, "blue").
				Set("Web", "DeploymentConfiguration: {DeploymentCircuitBreaker: {Enable: true, Rollback: false}}"))
			w.Begin()
			w.Fails(w.TryDelete("team"), stack.DeleteFailed, "did not succeed")
			w.resizeByHand("steady", 2)
			w.Pass(5 * time.Minute)
			w.Delete("team")
			assert.Equal(t, 2, w.Compute.Stats().Deployments)
		},
	}.play(t, Scenario{Allow: movedService()})
}

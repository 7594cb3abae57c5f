package scenario

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// after returns a scenario that sets up a serving stack, and then does the harm.
func after(harm func(*World)) Scenario {
	return Scenario{Body: func(_ T, w *World) {
		w.Create("shop", join(cluster(), pool("Blue", 1), serviceOn("Web", 1, nameOf("Blue"))).Set("Blue", "DefaultStrategy: {Weight: 1}"))
		w.Begin()
		harm(w)
	}}
}

func failuresOf(s Scenario, options Options) string {
	options.Account.SkipWire = true
	return strings.Join(Run(s, options).Failures, "\n")
}

func killHost(w *World) {
	byHand[ec2.TerminateInstancesOutput](w, &ec2.TerminateInstancesInput{InstanceIds: w.hostIDs("blue")})
	w.Pass(10 * time.Minute)
}

func changeWeight(w *World) { w.putProviders(shares{"blue": {Weight: 2}}, "blue") }

func TestEachStandingCheckCanFail(t *testing.T) {
	require.Empty(t, failuresOf(after(func(*World) {}), Options{}))
	for complaint, harm := range map[string]func(*World){
		"harm: killed: web":     killHost,
		"harm: short: web":      killHost,
		"shop/Blue has drifted": changeWeight,
		"harm: stranded: blue": func(w *World) {
			_, _ = cloud.Do[autoscaling.SuspendProcessesOutput](w.Gateway, cloud.Principal{Name: "handler", Product: true},
				&autoscaling.SuspendProcessesInput{AutoScalingGroupName: new("blue"), ScalingProcesses: []string{"Launch"}})
		},
		"harm: leaked: stray": func(w *World) {
			_, _ = cloud.Do[autoscaling.CreateAutoScalingGroupOutput](w.Gateway, cloud.Principal{Name: "handler", Product: true},
				&autoscaling.CreateAutoScalingGroupInput{
					AutoScalingGroupName: new("stray"), MinSize: new(int32(0)), MaxSize: new(int32(0)), VPCZoneIdentifier: new("subnet-1"),
					LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateId: new(w.Ref("shop", "Launch"))},
				})
		},
		"cluster/stray": func(w *World) { byHand[ecs.CreateClusterOutput](w, &ecs.CreateClusterInput{ClusterName: new("stray")}) },
		sim.LedgerTable: func(w *World) {
			w.Create("kept", association("Fargate", "FARGATE").Attribute("Fargate", "DeletionPolicy: Retain"))
		},
		"lack a permission": func(w *World) {
			_, _ = cloud.Do[ecs.ListClustersOutput](w.Gateway, cloud.Principal{Name: "nobody", Actions: []string{}}, &ecs.ListClustersInput{})
		},
		"no longer true that the weight is 1": func(w *World) {
			w.Always("the weight is 1", func() bool { return w.defaultStrategy()["blue"].Weight == 1 })
			changeWeight(w)
			w.putProviders(only("blue"), "blue")
		},
		"in vain until never": func(w *World) { w.Until("never", time.Minute, func() bool { return false }) },
		"panic: broken":       func(*World) { panic("broken") },
	} {
		assert.Contains(t, failuresOf(after(harm), Options{}), complaint)
	}
}

func TestABreachOfTheContractFailsARun(t *testing.T) {
	broken := func(context.Context, awsapi.Env, resource.Request) resource.Response {
		return resource.Response{Status: resource.Failed, Code: "Unheard"}
	}
	s := Scenario{Body: func(_ T, w *World) { w.TryCreate("shop", join(cluster(), association("Fargate", "FARGATE"))) }}
	assert.Contains(t, failuresOf(s, Options{Runner: stack.Options{Handler: broken}}), "breaches of the handler contract")
}

func TestHarmInTheSetUpCounts(t *testing.T) {
	s := Scenario{Body: func(_ T, w *World) {
		w.Create("shop", join(cluster(), pool("Blue", 1), serviceOn("Web", 1, nameOf("Blue"))))
		killHost(w)
		w.Begin()
	}}
	assert.Contains(t, failuresOf(s, Options{}), "harm: killed: web")
}

func TestAnAllowanceLiftsItsChecks(t *testing.T) {
	s := after(func(w *World) {
		killHost(w)
		changeWeight(w)
	})
	s.Allow = Allowance{Harm: []verdict.Kind{verdict.Killed, verdict.Short}, Drift: []string{"shop/Blue"}}
	assert.Empty(t, failuresOf(s, Options{}))
}

func TestAnInterruptSkipsTheRestOfTheBodyButNotTheChecks(t *testing.T) {
	s := after(func(w *World) {
		w.Create("team", association("Fargate", "FARGATE"))
		t.Error("the body went on")
	})
	var phases []Phase
	report := Run(s, Options{
		OnPhase:   func(_ *World, p Phase) { phases = append(phases, p) },
		Interrupt: func(*World, stack.Result) bool { return true },
	})
	assert.True(t, report.Interrupted)
	assert.Empty(t, report.Failures)
	assert.Equal(t, []Phase{SetUp, Operations, Checks, TearDown}, phases)
}

func TestEqualSeedsGiveEqualRuns(t *testing.T) {
	s, err := Find("renamed-group-takes-every-service-with-own-provider")
	require.NoError(t, err)
	options := Options{Account: sim.Options{Seed: 7, SkipWire: true}}
	first := Run(s, options)
	assert.Equal(t, first, Run(s, options))
}

func TestLayersMerge(t *testing.T) {
	text, err := resources("Cluster: {Type: T, Properties: {A: {B: 1, C: 2}, D: [1], E: !Ref X}}\nGone: {Type: T}").
		Set("Cluster", "A: {B: null, F: 3}, D: [2], E: {G: 4}").Without("Gone").render()
	require.NoError(t, err)
	assert.YAMLEq(t, "Resources: {Cluster: {Type: T, Properties: {A: {C: 2, F: 3}, D: [2], E: {G: 4}}}}", string(text))
}

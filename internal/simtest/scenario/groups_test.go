package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// suspend suspends a process of a group until the function that it returns is called.
func (w *World) suspend(group, process string) (resume func()) {
	byHand[autoscaling.SuspendProcessesOutput](w, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: &group, ScalingProcesses: []string{process}})
	return func() {
		byHand[autoscaling.ResumeProcessesOutput](w, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: &group, ScalingProcesses: []string{process}})
	}
}

func (w *World) failLater(name string, t Template, after string) {
	w.Runner.FailNext(name, "Later", time.Minute)
	w.Fails(w.TryUpdate(name, t.With(later(after))), stack.UpdateRollbackComplete, "Later")
}

func TestUpdatesOfAGroupThatAreRefusedBeforeAnyWrite(t *testing.T) {
	base := join(cluster(), group("Hosts", 1))
	refuses := func(w *World, next Template, words ...string) {
		w.Begin()
		w.Fails(w.TryUpdate("shop", next), stack.UpdateRollbackComplete, words...)
		assert.Empty(w.t, w.Writes())
	}
	stories{
		"no such version": func(_ T, w *World) {
			w.Create("shop", base)
			refuses(w, base.Set("Hosts", "LaunchTemplate: {Version: 7}"), "no version 7")
		},
		"launches are suspended": func(_ T, w *World) {
			w.Create("shop", base)
			defer w.suspend("hosts", "Launch")()
			refuses(w, base.Set("Hosts", "VPCZoneIdentifier: [subnet-3]"), "Launch process", "suspended")
		},
		"a schedule has moved the other bound": func(_ T, w *World) {
			w.Create("shop", base)
			w.boundByHand("hosts", 1, 2)
			refuses(w, base.Set("Hosts", "MinSize: 3"), "MinSize of 3", "MaxSize of 2")
			w.boundByHand("hosts", 1, 10)
		},
		"too many tags": func(_ T, w *World) {
			w.Create("shop", base)
			tags := map[string]string{}
			for i := range 50 {
				tags[fmt.Sprint("key", i)] = "value"
			}
			refuses(w, base.Tagged(tags), "AWS allows 50")
		},
	}.play(t, Scenario{})
}

func TestRareRolls(t *testing.T) {
	base := join(cluster(), group("Hosts", 2), ec2Service("Web", 2)).Attribute("Web", "DependsOn: Hosts")
	needing := func(cpus int) Template {
		return base.mixed(fmt.Sprintf("{InstanceRequirements: {VCpuCount: {Min: %d}, MemoryMiB: {Min: 4096}}}", cpus))
	}
	stories{
		"a composite alarm stops one": func(t T, w *World) {
			guarded := base.Set("Hosts", "RollingUpdate: {Alarms: [health]}")
			w.Create("shop", guarded.With(alarm()))
			byHand[cloudwatch.PutCompositeAlarmOutput](w, &cloudwatch.PutCompositeAlarmInput{AlarmName: new("health"), AlarmRule: new("ALARM(errors)")})
			w.Begin()
			op := w.StartUpdate("shop", guarded.With(alarm()).withImage("ami-2"))
			w.During(op, "hosts launch", func() bool { return w.Compute.Stats().Launches > 0 })
			w.setAlarm("health", cwtypes.StateValueAlarm, "errors is firing")
			w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "health", "errors is firing")
			assert.Equal(t, map[string]int{"ami-1": 2}, w.images("hosts"))
			assert.Zero(t, w.Compute.Stats().TaskMoves)
			byHand[cloudwatch.DeleteAlarmsOutput](w, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{"health"}})
		},
		"new requirements replace each host once, and so does their rollback": func(t T, w *World) {
			w.Create("shop", needing(2))
			before := w.instanceTypes("hosts")
			w.Begin()
			w.failLater("shop", needing(4), "Hosts")
			assert.Equal(t, before, w.instanceTypes("hosts"))
			w.Update("shop", needing(2).withTeamTag("one"))
			assert.Equal(t, 4, w.Compute.Stats().Launches)
		},
		"removing the overrides returns to the launch template's type": func(t T, w *World) {
			w.Create("shop", base.mixed("{InstanceType: r5.large}"))
			w.Begin()
			w.Update("shop", base.mixed("").Set("Hosts", "MixedInstancesPolicy: {LaunchTemplate: {Overrides: null}}"))
			assert.Equal(t, map[string]int{"m5.large": 2}, w.instanceTypes("hosts"))
		},
		"it gives up when someone keeps the old launch template in force": func(t T, w *World) {
			stepwise := base.Set("Hosts", "RollingUpdate: {MaxSurgePercent: 0}")
			w.Create("shop", stepwise)
			old := *w.describeGroup("hosts").LaunchTemplate
			w.Begin()
			op := w.StartUpdate("shop", stepwise.withImage("ami-2"))
			w.During(op, "a host drains", func() bool { return drainingSome(w) })
			byHand[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{
				AutoScalingGroupName: new("hosts"), LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateId: old.LaunchTemplateId, Version: old.Version},
			})
			w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "keeps launching")
			w.Pass(5 * time.Minute) // The last host is still booting.
			assert.Equal(t, map[string]int{active: 2}, w.statuses("hosts"))
		},
	}.play(t, Scenario{})
	stories{
		"a host that goes by itself while it drains is not waited for": func(t T, w *World) {
			w.Create("shop", base)
			w.Compute.SetFamily("web", compute.Family{StartTime: 10 * time.Minute})
			w.Begin()
			op := w.StartUpdate("shop", base.withImage("ami-2").Set("Hosts", "RollingUpdate: {CanaryHosts: 0}"))
			w.During(op, "the old hosts drain", func() bool { return w.statuses("hosts")[draining] == 2 })
			byHand[autoscaling.TerminateInstanceInAutoScalingGroupOutput](w, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
				InstanceId: &w.Compute.Tasks(shop, "web")[0].InstanceID, ShouldDecrementDesiredCapacity: new(false),
			})
			w.Completes(w.Wait(op))
			assert.Equal(t, map[string]int{"ami-2": 2}, w.images("hosts"))
			assert.Equal(t, compute.Sizes{Min: 2, Max: 10, Desired: 2}, w.sizes("hosts"))
		},
	}.play(t, Scenario{Allow: harming(verdict.Killed, verdict.Short)})
}

func TestRareDeletesOfAGroup(t *testing.T) {
	stories{
		"a failed create is not kept by its deletion protection": func(_ T, w *World) {
			w.Compute.SetImage("ami-1", compute.Image{NeverJoins: true})
			w.Begin()
			w.Fails(w.TryCreate("shop", join(cluster(), group("Hosts", 1)).Set("Hosts", "DeletionProtection: prevent-all-deletion")), stack.RollbackComplete)
			w.assertGroupGone("hosts")
		},
		"open Spot requests are given up": func(_ T, w *World) {
			w.Create("shop", emptyGroup())
			w.Compute.SetImage("ami-1", compute.Image{LaunchError: "no Spot capacity"})
			w.resizeByHand("hosts", 2)
			w.Begin()
			w.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
				if c.Operation != "DeleteAutoScalingGroup" || w.sizes("hosts").Desired == 0 {
					return cloud.Fault{}
				}
				return cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("ResourceInUse", "There are pending Spot instance requests.")}
			})
			w.Delete("shop")
			w.assertGroupGone("hosts")
		},
		"a provider that someone else makes under our name is spared": func(t T, w *World) {
			w.Create("platform", join(cluster(), nativeGroup("Theirs", 0)))
			w.Begin()
			w.spoil("CreateCapacityProvider", cloud.Fault{}, func() {
				byHand[ecs.CreateCapacityProviderOutput](w, &ecs.CreateCapacityProviderInput{
					Name: new("hosts"), AutoScalingGroupProvider: &ecstypes.AutoScalingGroupProvider{AutoScalingGroupArn: new("theirs")},
				})
			})
			for _, words := range []string{"someone else has just made", "one of that name exists"} {
				w.Fails(w.TryCreate("team", capacity("Hosts", 0)), stack.RollbackComplete, words)
				w.Delete("team")
				w.assertGroupGone("hosts")
			}
			byHand[ecs.DeleteCapacityProviderOutput](w, &ecs.DeleteCapacityProviderInput{CapacityProvider: new("hosts")})
			assert.Zero(t, w.Writes()["ecs:DeleteCapacityProvider"])
		},
	}.play(t, Scenario{})
}

func TestRareAdoptionsAndRepairs(t *testing.T) {
	native := join(cluster(), nativeGroup("Hosts", 2), ec2Service("Web", 2)).Attribute("Web", "DependsOn: Hosts")
	adopting := capacity("Hosts", 2).Without("Launch").Set("Hosts",
		"AdoptExisting: true, LaunchTemplate: {LaunchTemplateId: null, LaunchTemplateName: shop, Version: 1}")
	stories{
		"a lower MaxSize is refused": func(t T, w *World) {
			w.Create("shop", native)
			w.offer("shop", native, "Hosts")
			w.Begin()
			w.Fails(w.TryCreate("team", adopting.Set("Hosts", "MinSize: 0, MaxSize: 1")), stack.RollbackComplete, "adopting removes none")
			assert.Empty(t, w.Writes())
		},
		"a provider of another stack is refused": func(t T, w *World) {
			theirs := native.With(nativeProvider("Provider", "theirs", "Hosts"), association("Entry", "!Ref Provider")).Set("Web", "DesiredCount: 0")
			w.Create("shop", theirs)
			w.offer("shop", theirs, "Hosts", "Provider")
			w.Begin()
			w.Fails(w.TryCreate("team", adopting), stack.RollbackComplete, "theirs", "belongs to")
			assert.Empty(t, w.Writes())
		},
		"a missing provider is made": func(t T, w *World) {
			w.Create("shop", native.Attribute("Hosts", "DeletionPolicy: Retain"))
			w.Begin()
			w.Create("team", adopting.Set("Hosts", "OnDelete: DELETE"))
			assert.Equal(t, []string{"hosts"}, w.providers())
			assert.Equal(t, map[bool]int{true: 2}, w.protection("hosts"))
			assert.Zero(t, w.Compute.Stats().TaskMoves)
			w.Update("shop", native.Without("Web", "Hosts"))
		},
		"a provider's rollback lifts only the protection that it gave": func(t T, w *World) {
			protecting := native.Set("Hosts", "NewInstancesProtectedFromScaleIn: true")
			w.Create("shop", protecting)
			w.unprotectAtEnd("hosts")
			byHand[autoscaling.SetInstanceProtectionOutput](w, &autoscaling.SetInstanceProtectionInput{
				AutoScalingGroupName: new("hosts"), InstanceIds: w.hostIDs("hosts")[:1], ProtectedFromScaleIn: new(false),
			})
			w.Begin()
			w.failLater("shop", protecting.With(provider("Provider", "hosts", "Hosts")), "Provider")
			assert.Equal(t, 2, w.Writes()["autoscaling:SetInstanceProtection"])
			assert.Equal(t, []bool{false, true}, []bool{w.hosts("hosts")[0].Protected, w.hosts("hosts")[1].Protected})
		},
	}.play(t, Scenario{})
}

func TestTheStewardStops(t *testing.T) {
	calledOff := func(change func(*World) (undo func())) func(T, *World) {
		return func(t T, w *World) {
			w.thinlySpread(2, Template{})
			w.Begin()
			w.Until("a host drains", time.Hour, func() bool { return w.statuses("blue")[draining] == 1 })
			defer change(w)()
			w.Pass(5 * time.Minute)
			assert.Equal(t, map[string]int{active: 2}, w.statuses("blue"))
			assert.Zero(t, w.Writes()[terminateAction])
		}
	}
	stories{
		"when terminations are suspended": calledOff(func(w *World) func() { return w.suspend("blue", "Terminate") }),
		"when the minimum is raised": calledOff(func(w *World) func() {
			w.boundByHand("blue", 2, 12)
			return func() { w.boundByHand("blue", 1, 12) }
		}),
		"at a group that someone has made again": func(t T, w *World) {
			w.Create("shop", emptyGroup().Set("Hosts", "ScaleIn: {Force: true}"))
			launch, name := w.describeGroup("hosts").LaunchTemplate.LaunchTemplateId, new("hosts")
			remove := func() {
				byHand[autoscaling.DeleteAutoScalingGroupOutput](w, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: name, ForceDelete: new(true)})
				w.Pass(5 * time.Minute)
			}
			remove()
			byHand[autoscaling.CreateAutoScalingGroupOutput](w, &autoscaling.CreateAutoScalingGroupInput{
				AutoScalingGroupName: name, MinSize: new(int32(1)), MaxSize: new(int32(1)), VPCZoneIdentifier: new("subnet-1"),
				LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateId: launch}, NewInstancesProtectedFromScaleIn: new(true),
			})
			w.Begin()
			w.Pass(5 * time.Minute)
			w.boundByHand("hosts", 0, 0)
			w.Pass(20 * time.Minute)
			assert.Empty(t, w.Writes())
			assert.Len(t, w.hosts("hosts"), 1)
			remove()
			w.Delete("shop")
		},
		"at a host with a standalone task": func(t T, w *World) {
			w.thinlySpread(2, taskDefinition("Batch").Set("BatchTask", "Cpu: 128"))
			w.runTask("blue")
			held := w.hostIDs("blue")[0]
			for _, task := range w.Compute.Tasks(shop, "web") {
				if task.InstanceID != held {
					w.protect(task, time.Hour)
				}
			}
			w.Begin()
			w.Pass(30 * time.Minute)
			assert.Empty(t, w.Writes())
		},
	}.play(t, Scenario{Traits: Steward})
}

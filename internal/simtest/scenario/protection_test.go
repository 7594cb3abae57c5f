package scenario

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

func TestARollbackTakesBackTheProtectionThatAProviderGave(t *testing.T) {
	for change, name := range map[string]string{"in place": "blue", "with a rename": "green"} {
		t.Run(change, func(t *testing.T) {
			play(t, Allowance{}, func(t T, w *World) {
				base := join(cluster(), nativeGroup("Hosts", 2), provider("Provider", "blue", "Hosts"), association("Place", "!Ref Provider"))
				w.Create("shop", base.Set("Provider", "AutoScalingGroupProvider: {ManagedTerminationProtection: DISABLED}"))
				w.Create("app", ec2Service("Web", 2).oneToAHost("Web"))
				protecting := base.Set("Hosts", "NewInstancesProtectedFromScaleIn: true").Set("Provider", "Name: %s", name)

				w.Begin()
				w.Runner.FailNext("shop", "Later", time.Minute)
				w.Fails(w.TryUpdate("shop", protecting.With(later("Place", "Provider"))), stack.UpdateRollbackComplete)
				assert.Equal(t, map[bool]int{false: 2}, w.protection("hosts"))
			})
		})
	}
}

func TestARollbackToUnprotectedHostsKeepsTheSizeThatTheyNeed(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		base := join(cluster(), group("Hosts", 4), alarm()).
			Set("Hosts", "MinSize: 0, DesiredCapacity: 4, RollingUpdate: {MaxSurgePercent: 25, PauseSeconds: 300, Alarms: [errors]}")
		w.Create("shop", base)
		w.Create("app", ec2Service("Web", 4).oneToAHost("Web"))
		w.Update("shop", base.Set("Hosts", "NewInstancesProtectedFromScaleIn: false"))
		w.resizeByHand("hosts", 1) // The four hosts keep the protection that they were launched with.

		w.Begin()
		op := w.StartUpdate("shop", base.withImage("ami-2"))
		w.During(op, "two hosts have been replaced", func() bool { return w.images("hosts")["ami-1"] <= 2 })
		w.fireAlarm()
		w.Fails(w.Wait(op), stack.UpdateRollbackComplete)
		w.Pass(10 * time.Minute)
		assert.Equal(t, map[string]int{"ami-1": 4}, w.images("hosts"))
		w.resizeByHand("hosts", 4)
	})
}

func TestAProvidersRollbackLeavesAnOlderGroupAlone(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		w.Create("platform", join(cluster(), protectedNativeGroup("Hosts", 3)))
		w.unprotectAtEnd("hosts")
		w.Compute.SetFamily("job", compute.Family{RunTime: 10 * time.Minute})
		w.Create("app", resources("Job: {Type: AWS::ECS::TaskDefinition, Properties: {Family: job, Memory: 64, ContainerDefinitions: [{Name: job, Image: job}]}}"))
		w.Pass(2 * time.Hour)

		w.Begin()
		w.Runner.FailNext("team", "Later", 5*time.Minute)
		op := w.StartCreate("team", join(providerAlone(), later("Provider")))
		w.Pass(2 * time.Minute)
		byHand[ecs.RunTaskOutput](w, &ecs.RunTaskInput{Cluster: new(shop), TaskDefinition: new("job"), LaunchType: "EC2"})
		w.Fails(w.Wait(op), stack.RollbackComplete)
		assert.Equal(t, map[string]int{active: 3}, w.statuses("hosts"))
		assert.Equal(t, map[bool]int{true: 3}, w.protection("hosts"))
		w.Pass(10 * time.Minute)
	})
}

func TestARenameDoesNotDeleteAProviderThatIsToBeReleased(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		base := join(cluster(), protectedNativeGroup("Hosts", 0), provider("Provider", "blue", "Hosts"))
		w.Create("shop", base.Set("Provider", "OnDelete: RELEASE"))

		w.Begin()
		w.Fails(w.TryUpdate("shop", base.Set("Provider", "Name: green")), stack.UpdateRollbackComplete, "OnDelete: DELETE")
		assert.Empty(t, w.Writes())
		w.Update("shop", base)
	})
}

func TestAProviderDoesNotKeepOurGroupFromScalingIn(t *testing.T) {
	protecting := withDefaultProtection()
	disabled := separateResources.settings(protecting, "ManagedTerminationProtection: DISABLED")
	scalesIn := func(properties string) func(T, *World) {
		return func(_ T, w *World) {
			busy := disabled.Set("Hosts", "%s", properties).With(serviceOn("Web", 12, nameOf("Attachment")))
			w.Create("shop", busy)
			w.Update("shop", busy.Set("Web", "DesiredCount: 0"))
			w.Begin()
			w.untilHosts("hosts", 1, 2*time.Hour)
		}
	}
	stories{
		"a create is refused": func(_ T, w *World) {
			w.Fails(w.TryCreate("shop", disabled), stack.RollbackComplete, "never scale in", "ManagedTerminationProtection: ENABLED")
		},
		"an update that brings it about is refused": func(t T, w *World) {
			w.Create("shop", protecting)
			w.Begin()
			w.Fails(w.TryUpdate("shop", disabled), stack.UpdateRollbackComplete, "never scale in")
			assert.Zero(t, w.Writes()["ecs:UpdateCapacityProvider"])
		},
		"a stack that has it already is told, and can roll back to it": func(_ T, w *World) {
			w.Create("shop", disabled.Set("Hosts", "NewInstancesProtectedFromScaleIn: true"))
			w.Update("shop", disabled)
			w.Begin()
			tagged := disabled.Set("Provider", "Tags: [{Key: team, Value: shop}]")
			w.Says(w.Update("shop", tagged), "cannot scale in", "ManagedTerminationProtection: ENABLED")
			w.failLater("shop", separateResources.settings(tagged, "ManagedTerminationProtection: ENABLED"), "Provider")
		},
		"a group of one size is accepted": func(_ T, w *World) { w.Create("shop", disabled.Set("Hosts", "MaxSize: 1")) },
		"an unprotected group scales in":  scalesIn("NewInstancesProtectedFromScaleIn: false"),
		"a group with Force scales in":    scalesIn("ScaleIn: {Force: true}"),
	}.play(t, Scenario{Traits: Steward})
}

package scenario

import (
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

const vpcTasks = "NetworkConfiguration: {AwsvpcConfiguration: {Subnets: [subnet-1, subnet-2]}}"

func TestAShrinkIsRefusedForWhateverTheTasksLack(t *testing.T) {
	lacks := func(web Template, words string) func(T, *World) {
		return func(_ T, w *World) {
			web := web.Set("WebTask", "Cpu: 128").oneToAHost("Web")
			w.Create("shop", sized(3, web))
			w.Begin()
			w.refused(w.TryUpdate("shop", sized(2, web)), "web", words)
		}
	}
	stories{
		"memory":     lacks(eager("Web", 3).Set("WebTask", "Memory: 6000"), "6000 MiB"),
		"port":       lacks(eager("Web", 3).Set("WebTask", "ContainerDefinitions: [{Name: web, Image: web, PortMappings: [{ContainerPort: 80, HostPort: 80}]}]"), "port 80"),
		"distinct":   lacks(eager("Web", 3).Set("Web", "PlacementConstraints: [{Type: distinctInstance}]"), "host of its own"),
		"interfaces": lacks(eager("Web", 5).Set("WebTask", "NetworkMode: awsvpc").Set("Web", vpcTasks), "network interface"),
		"provider": func(_ T, w *World) {
			team := func(size int) Template { return capacity("Hosts", size).Set("Hosts", "MaxSize: %d", size) }
			w.busyGroup(team(2), serviceOn("Web", 2, "hosts").percentages("Web", 0, 200))
			w.addSpareHosts(2)
			w.Begin()
			w.refused(w.TryUpdate("team", team(0)), "web", "capacity provider hosts")
		},
	}.play(t, Scenario{})
}

func TestARollIsRefusedForWhateverTheNewTypeLacks(t *testing.T) {
	from := func(old, next string, web Template, words string) func(T, *World) {
		return func(_ T, w *World) {
			base := sized(2, web)
			w.Create("shop", base.withType(old))
			w.Begin()
			w.refused(w.TryUpdate("shop", base.withType(next)), "web", words)
		}
	}
	gpu := "ContainerDefinitions: [{Name: web, Image: web, ResourceRequirements: [{Type: GPU, Value: '1'}]}]"
	stories{
		"memory":       from("m6i.large", "c6i.large", eager("Web", 2).percentages("Web", 0, 100).Set("WebTask", "Memory: 6000"), "6000 MiB"),
		"CPU":          from("m5.xlarge", "m5.large", eager("Web", 9), "512 CPU units"),
		"GPU":          from("g4dn.xlarge", "m5.xlarge", eager("Web", 2).Set("WebTask", "%s", gpu), "1 GPU"),
		"architecture": from("m5.large", "m6g.large", eager("Web", 2).Set("WebTask", "RuntimePlatform: {CpuArchitecture: X86_64}"), "x86_64"),
		"interfaces":   from("m5.xlarge", "m5.large", eager("Web", 6).Set("WebTask", "NetworkMode: awsvpc").Set("Web", vpcTasks), "network interface"),
		"room beside the daemons": func(_ T, w *World) {
			base := join(cluster(), capacity("Hosts", 2), daemon("Agent").Set("AgentTask", "Memory: 1500"),
				serviceOn("Web", 2, nameOf("Hosts")).percentages("Web", 0, 100).Set("WebTask", "Memory: 3000").oneToAHost("Web"))
			w.Create("shop", base.withType("m6i.large"))
			w.Begin()
			w.refused(w.TryUpdate("shop", base.withType("c6i.large")), "web", "3000 MiB")
		},
		"hosts that managed scaling adds for another service": func(_ T, w *World) {
			base := join(cluster(), capacity("Hosts", 2), eager("Web", 4).Set("WebTask", "Memory: 3500"),
				serviceOn("Api", 1, nameOf("Hosts")).Set("ApiTask", "Memory: 128"))
			w.Create("shop", base.withType("m6i.large"))
			w.Begin()
			w.refused(w.TryUpdate("shop", base.withType("c6i.large")), "web")
		},
		"no surge and no room": func(_ T, w *World) {
			base := sized(2, eager("Web", 8)).Set("Hosts", "RollingUpdate: {MaxSurgePercent: 0}")
			w.Create("shop", base)
			w.Begin()
			w.refused(w.TryUpdate("shop", base.withImage("ami-2")), "web", "MaxSurgePercent")
		},
	}.play(t, Scenario{})
}

func TestAChangeThatFitsIsNotRefused(t *testing.T) {
	stories{
		"another group grows in the same update": func(t T, w *World) {
			both := func(hosts, spare int) Template {
				return sized(hosts, eager("Web", 8)).With(nativeGroup("Spare", spare)).Attribute("Web", "DependsOn: [Hosts, Spare]")
			}
			w.Create("shop", both(2, 0))
			w.Begin()
			w.Update("shop", both(0, 2))
			assert.Equal(t, map[string]int{"spare": 8}, w.tasksByGroup("web"))
		},
		"fewer and larger hosts come at a small surge": func(t T, w *World) {
			pool := func(size int) Template {
				return sized(size, eager("Web", 16)).Set("Hosts", "RollingUpdate: {MaxSurgePercent: 25, CanaryHosts: 0}")
			}
			w.Create("shop", pool(4))
			w.Begin()
			w.Always("the surge is one host", func() bool { return w.sizes("hosts").Desired <= 5 })
			w.Update("shop", pool(2).withType("m5.xlarge"))
			assert.Equal(t, map[string]int{"m5.xlarge": 2}, w.instanceTypes("hosts"))
		},
		"a replacement comes with new tasks": func(t T, w *World) {
			on := func(name, instanceType, architecture string) Template {
				return named(ownProvider, name).withType(instanceType).Set("WebTask", "RuntimePlatform: {CpuArchitecture: %s}", architecture)
			}
			w.Create("shop", on("blue", "m5.large", "X86_64"))
			w.Begin()
			w.Update("shop", on("green", "m6g.large", "ARM64"))
			assert.Equal(t, map[string]int{"green": 2}, w.tasksByGroup("web"))
		},
		"another host is the better one to lose": func(t T, w *World) {
			pool := func(size int) Template {
				small := eager("Small", 4).Set("SmallTask", "Cpu: 128, Memory: 1000").oneToAHost("Small").Attribute("Small", "DependsOn: [Hosts, Web]")
				return sized(size, eager("Web", 1).Set("WebTask", "Memory: 7000")).With(small).Set("Hosts", "VPCZoneIdentifier: [subnet-1]")
			}
			w.Create("shop", pool(3))
			w.Begin()
			w.Update("shop", pool(2))
			assert.Len(t, w.hosts("hosts"), 2)
		},
		"a service was crashing already": func(t T, w *World) {
			base := plainRollable(4).With(eager("Flaky", 2))
			w.Create("shop", base)
			w.Compute.SetFamily("flaky", compute.Family{RunTime: 30 * time.Second})
			w.scaleService("flaky", 0)
			w.Pass(time.Minute)
			w.scaleService("flaky", 2)
			w.Pass(5 * time.Minute)
			w.Begin()
			w.Update("shop", base.withImage("ami-2"))
			assert.Equal(t, map[string]int{"ami-2": fleet}, w.images("hosts"))
		},
		"the template gives the tasks up": func(t T, w *World) {
			giving := func(size int) Template {
				return sized(size, eager("Web", 8)).Set("Hosts", "Drain: {OnTimeout: TERMINATE}")
			}
			w.Create("shop", giving(2))
			w.Begin()
			assert.Less(t, w.Update("shop", giving(1)).Took, 5*time.Minute)
			assert.Equal(t, 4, w.service("web").Running)
		},
	}.play(t, Scenario{})
}

func TestAReplacementMustFitTheTasksThatComeWithIt(t *testing.T) {
	play(t, Allowance{}, func(_ T, w *World) {
		on := func(name, instanceType, image string) Template {
			return replaceable(ownProvider, name, 2).withType(instanceType).With(eager("Web", 2).percentages("Web", 50, 200)).
				Set("WebTask", "Memory: 6000, ContainerDefinitions: [{Name: web, Image: %s}]", image)
		}
		w.Create("shop", on("blue", "m6i.large", "one"))
		w.Begin()
		w.refused(w.TryUpdate("shop", on("green", "c6i.large", "two")), "web", "6000 MiB", "green cannot replace blue")
	})
}

func TestHostsAreJudgedByTheProtectionThatTheUpdateLeaves(t *testing.T) {
	refused := func(base Template, change string) func(T, *World) {
		return func(_ T, w *World) {
			w.Create("shop", base)
			w.Begin()
			w.refused(w.TryUpdate("shop", base.Set("Hosts", "%s", change)), "undrained")
		}
	}
	drained := exposed().Set("Hosts", "CapacityProvider: {ManagedTerminationProtection: DISABLED}")
	stories{
		"a zone as protection goes":       refused(sized(2, eager("Web", 2)), threeSubnets+", RollingUpdate: {Enabled: false}, NewInstancesProtectedFromScaleIn: false"),
		"a zone as managed draining goes": refused(drained, threeSubnets+", RollingUpdate: {Enabled: false}, CapacityProvider: {ManagedDraining: DISABLED}"),
	}.play(t, Scenario{})
}

func TestATemplateThatIsSetBackIsCheckedLikeAnyOther(t *testing.T) {
	play(t, Allowance{Drift: []string{"shop/Web"}}, func(_ T, w *World) {
		base := sized(2, eager("Web", 4))
		w.Create("shop", base)
		w.Update("shop", base.withType("m5.xlarge"))
		w.scaleService("web", 16)
		w.untilSteady("web")

		w.Begin()
		w.refused(w.TryUpdate("shop", base), "web", "CPU")
	})
}

func TestARollbackGoesBackToItsSize(t *testing.T) {
	back := func(from, to string, hosts int) func(T, *World) {
		return func(t T, w *World) {
			base := join(cluster(), group("Hosts", 1), eager("Web", 2)).Set("Hosts", "%s", from)
			w.Create("shop", base)
			sizes := w.sizes("hosts")
			w.Begin()
			w.Runner.FailNext("shop", "Later", time.Minute)
			w.Fails(w.TryUpdate("shop", base.Set("Hosts", "%s", to).With(later("Hosts"))), stack.UpdateRollbackComplete, "Later")
			assert.Equal(t, sizes, w.sizes("hosts"))
			assert.Len(t, w.hosts("hosts"), hosts)
		}
	}
	stories{
		"after a higher MinSize": back("MinSize: 1", "MinSize: 3", 1),
		"after a lower MaxSize":  back("DesiredCapacity: 3", "DesiredCapacity: null, MaxSize: 1", 3),
	}.play(t, Scenario{})
}

func TestARollbackKeepsWhatTheTasksHaveComeToNeed(t *testing.T) {
	keeps := func(change func(Template) Template, note string, check func(T, *World)) func(T, *World) {
		return func(t T, w *World) {
			base := sized(2, eager("Web", 4))
			w.Create("shop", base)
			w.Begin()
			w.Runner.FailNext("shop", "Later", 10*time.Minute)
			op := w.StartUpdate("shop", change(base).With(later("Hosts")))
			w.During(op, "the group has been updated", func() bool {
				return slices.ContainsFunc(w.Runner.Events(), func(e stack.Event) bool { return e.LogicalID == "Later" })
			})
			w.scaleService("web", 16)
			result := w.Wait(op)
			w.Fails(result, stack.UpdateRollbackComplete, "Later")
			w.Says(result, note, "web")
			assert.Equal(t, 16, w.service("web").Running)
			check(t, w)
			w.scaleService("web", 4)
			w.Pass(2 * time.Minute)
			w.Update("shop", base.withTeamTag("tidy").Set("Hosts", "DesiredCapacity: 2"))
			assert.Equal(t, map[string]int{"m5.large": 2}, w.instanceTypes("hosts"))
			assert.Equal(t, compute.Sizes{Min: 2, Max: 2, Desired: 2}, w.sizes("hosts"))
		}
	}
	stories{
		"larger hosts": keeps(func(t Template) Template { return t.withType("m5.xlarge") }, "keep what the update gave them", func(t T, w *World) {
			assert.Equal(t, map[string]int{"m5.xlarge": 2}, w.instanceTypes("hosts"))
		}),
		"more hosts": keeps(func(t Template) Template { return t.Set("Hosts", "MinSize: 4, MaxSize: 4") }, "keeps more hosts", func(t T, w *World) {
			assert.Len(t, w.hosts("hosts"), 4)
		}),
	}.play(t, Scenario{Allow: harming(verdict.Stranded)}) // The size that is kept is the lesser harm.
}

// CloudFormation drops what its cleanup cannot delete, so these leave no stack that could be torn down.
func TestAGroupThatLeavesItsStackStaysForItsServices(t *testing.T) {
	options := Options{Account: sim.Options{Seed: 1, SkipWire: true}, SkipTearDown: func(*World) bool { return true }}
	for name, body := range (stories{"with nowhere to go": groupRemovedUnderService, "whose association could not leave": groupStaysWithAssociation}) {
		t.Run(name, func(t *testing.T) { playIn(t, Scenario{Allow: harming(verdict.Leaked)}, options, body) })
	}
}

func groupRemovedUnderService(t T, w *World) {
	w.Create("shop", join(cluster(), group("Hosts", 2)))
	w.Create("app", ec2Service("Web", 4).percentages("Web", 0, 200))

	w.Begin()
	result := w.TryUpdate("shop", join(cluster(), launchTemplate()))
	assert.Len(t, result.Leaked, 1)
	assert.True(t, mentions(result.Err().Error(), "web", "nowhere to go"), result.Err())
	assert.Equal(t, 4, w.service("web").Running)
	assert.Empty(t, w.Writes())
}

// The service could fit on the spare provider, but ECS would not send this one's share there.
func groupStaysWithAssociation(t T, w *World) {
	w.Create("platform", join(cluster(), pool("Spare", 2)))
	w.Create("team", separateResources.capacity("hosts", 1))
	w.Create("app", service("Web", 4).percentages("Web", 0, 200).
		Set("Web", "CapacityProviderStrategy: [{CapacityProvider: hosts, Weight: 1}, {CapacityProvider: spare, Weight: 1}]"))

	w.Begin()
	result := w.TryUpdate("team", launchTemplate())
	assert.Len(t, result.Leaked, 3)
	assert.True(t, mentions(result.Timeline(), "still used by the service web. No host has been touched"), result.Timeline())
	assert.Empty(t, w.Writes())
}

// The group is from before the refusal, as an import can still make it.
func TestARollbackMayGoBackToTheLatestVersion(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		latest := "LaunchTemplate: {Version: $Latest}"
		w.Create("shop", join(cluster(), launchTemplate()))
		byHand[autoscaling.CreateAutoScalingGroupOutput](w, &autoscaling.CreateAutoScalingGroupInput{
			AutoScalingGroupName: new("hosts"), MinSize: new(int32(0)), MaxSize: new(int32(10)), VPCZoneIdentifier: new("subnet-1,subnet-2"),
			LaunchTemplate:                   &astypes.LaunchTemplateSpecification{LaunchTemplateId: new(w.Ref("shop", "Launch")), Version: new("$Latest")},
			NewInstancesProtectedFromScaleIn: new(true),
		})
		w.Settle()
		base := emptyGroup().Attribute("Hosts", "DeletionPolicy: Delete")
		w.Import("shop", base.Set("Hosts", "%s", latest), map[string]string{"Hosts": "hosts"})

		w.Begin()
		w.Fails(w.TryUpdate("shop", base.Set("Hosts", "%s", latest).withTeamTag("one")), stack.UpdateRollbackComplete, "$Latest")
		w.Runner.FailNext("shop", "Later", time.Minute)
		w.Fails(w.TryUpdate("shop", base.With(later("Hosts"))), stack.UpdateRollbackComplete, "Later")
		assert.Equal(t, new("$Latest"), w.describeGroup("hosts").LaunchTemplate.Version)
		w.Update("shop", base)
	})
}

package scenario

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
	"cfn-ecs-capacity/internal/steward"
)

var tended = Scenario{Traits: Steward}

// unmanaged is renewable with hosts that have neither protection nor managed draining, and a size of their own.
func unmanaged(hosts, tasks int) Template {
	return join(cluster(), group("Hosts", hosts), ec2Service("Web", tasks).oneToAHost("Web")).withImage("resolve:ssm:"+imageParameter).
		Attribute("Web", "DependsOn: Hosts").Set("Hosts", "MaxInstanceLifetime: 86400, NewInstancesProtectedFromScaleIn: false, MaxSize: %d", hosts)
}

func TestRenewalAtAnAge(t *testing.T) {
	stories{
		"an overdue fleet goes a tenth at a time": func(t T, w *World) {
			old, sizes := w.createRenewable(unmanaged(20, 20))
			w.Begin()
			w.age(old...)
			w.Always("two hosts go at once", func() bool { return w.statuses("hosts")[active] >= 20 && len(w.hosts("hosts")) <= 22 })
			w.untilRenewed(old, sizes, 3*time.Hour)
			assert.Equal(t, 20, w.Compute.Stats().Launches)
		},
		"the zones stay even": func(t T, w *World) {
			old, sizes := w.createRenewable(unmanaged(3, 6).Set("Hosts", threeSubnets))
			w.Begin()
			w.age(old[2])
			w.untilRenewed(old[2:], sizes, time.Hour)
			assert.Equal(t, map[string]int{"subnet-1": 1, "subnet-2": 1, "subnet-3": 1}, w.subnets("hosts"))
			assert.Equal(t, 2, w.countOf(old))
		},
		"a host that cannot drain holds up no other": func(t T, w *World) {
			old, sizes := w.createRenewable(unmanaged(2, 2).With(taskDefinition("Batch")).Set("Hosts", "Drain: {TimeoutMinutes: 5, OnTimeout: TERMINATE}"))
			task, stop := w.runTask("hosts")
			w.Begin()
			w.age(old...)
			w.Until("the alarm is on", 4*time.Hour, func() bool { return mentions(w.Runner.Stats().LastStewardFailure, "renewals have failed", old[0]) })
			assert.Equal(t, "RUNNING", w.taskStatus(task))
			assert.Zero(t, w.countOf(old[1:]))
			stop()
			w.untilRenewed(old, sizes, 3*time.Hour)
		},
		"a host in standby stays": func(t T, w *World) {
			old, _ := w.createRenewable(unmanaged(2, 2).Set("Hosts", "MinSize: 1, DesiredCapacity: 2, VPCZoneIdentifier: [subnet-1]"))
			w.enterStandby("hosts", old[0])
			w.Begin()
			w.age(old...)
			w.untilRenewed(old, w.sizes("hosts"), time.Hour)
			w.Pass(15 * time.Minute)
			assert.Equal(t, "Standby", w.Compute.Hosts("hosts")[0].Lifecycle)
			assert.Equal(t, 1, w.Compute.Stats().Launches)
		},
		"protected hosts above the desired capacity are renewed too": func(t T, w *World) {
			old, _ := w.createRenewable(unmanaged(2, 8).Set("Hosts", "MinSize: 1, DesiredCapacity: 2, NewInstancesProtectedFromScaleIn: true"))
			w.resizeByHand("hosts", 1)
			w.Begin()
			w.age(old...)
			w.untilRenewed(old, w.sizes("hosts"), time.Hour)
			assert.Len(t, w.hosts("hosts"), 2)
		},
		"a size that someone sets meanwhile stays": func(t T, w *World) {
			old, _ := w.createRenewable(unmanaged(2, 4).Set("Hosts", "MaxSize: 8"))
			w.Begin()
			w.age(old...)
			w.untilRenewalDrains()
			w.resizeByHand("hosts", 5)
			w.untilRenewed(old, compute.Sizes{Min: 2, Desired: 5, Max: 8}, time.Hour)
			assert.Len(t, w.hosts("hosts"), 5)
		},
		"no batch begins just before a scheduled action": func(t T, w *World) {
			old, _ := w.createRenewable(unmanaged(2, 2).Set("Hosts", "MinSize: 1, DesiredCapacity: 2, NewInstancesProtectedFromScaleIn: true"))
			w.Begin()
			byHand[autoscaling.PutScheduledUpdateGroupActionOutput](w, &autoscaling.PutScheduledUpdateGroupActionInput{
				AutoScalingGroupName: new("hosts"), ScheduledActionName: new("evening"), StartTime: new(w.Loop.Now().Add(12 * time.Minute)), DesiredCapacity: new(int32(1)),
			})
			w.age(old...)
			w.Pass(11 * time.Minute)
			assert.Empty(t, w.Writes())
			w.untilRenewed(old, compute.Sizes{Min: 1, Desired: 1, Max: 2}, time.Hour)
		},
		"no capacity is no bad image": func(t T, w *World) {
			old, sizes := renewalWithoutCapacity(t, w)
			w.Compute.SetImage("ami-2", compute.Image{})
			w.untilRenewed(old, sizes, 3*time.Hour)
			assert.Zero(t, w.Runner.Stats().StewardFailures)
		},
		"a suspended Launch holds it off": func(t T, w *World) {
			old, _ := w.createRenewable(renewable())
			byHand[autoscaling.SuspendProcessesOutput](w, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: new("hosts"), ScalingProcesses: []string{"Launch"}})
			w.Begin()
			w.age(old...)
			w.Pass(15 * time.Minute)
			assert.Empty(t, w.Writes())
		},
		"a lifetime that Auto Scaling has from an earlier version is turned off": func(t T, w *World) {
			w.createRenewable(renewable())
			byHand[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: new("hosts"), MaxInstanceLifetime: new(int32(86400))})
			w.Begin()
			assert.Empty(t, w.Drift("shop"))
			w.Pass(11 * time.Minute)
			assert.Nil(t, w.describeGroup("hosts").MaxInstanceLifetime)
		},
	}.play(t, tended)
}

// renewInAnOutage renews two unprotected hosts while one of their zones is down, which leaves both in the other.
func renewInAnOutage(t T, w *World, outage time.Duration, renewal string) compute.Sizes {
	w.Compute.FailZone("us-east-1b", outage)
	old, sizes := w.createRenewable(unmanaged(2, 2).Set("Hosts", "MaxSize: 4, Renewal: {%s}", renewal))
	w.Begin()
	w.age(old...)
	w.Until("the hosts have been renewed", 90*time.Minute, func() bool { return w.countOf(old) == 0 && len(w.hosts("hosts")) == 2 && w.sizes("hosts") == sizes })
	w.Pass(time.Minute)
	assert.Len(t, w.subnets("hosts"), 1)
	assert.Equal(t, []string{"AZRebalance"}, w.suspended("hosts"))
	return sizes
}

func TestRebalancingThatHadToStaySuspended(t *testing.T) {
	stories{
		"is resumed once the steward has evened out the zones": func(t T, w *World) {
			sizes := renewInAnOutage(t, w, 4*time.Hour, "MaxHostsAtOnce: 1")
			launches := w.Compute.Stats().Launches
			w.Until("the alarm is on", 3*time.Hour, func() bool { return mentions(w.Runner.Stats().LastStewardFailure, "AZRebalance stays suspended") })
			w.Until("the group is as it was", 4*time.Hour, func() bool { return w.atRest(sizes) })
			assert.Equal(t, map[string]int{"subnet-1": 1, "subnet-2": 1}, w.subnets("hosts"))
			assert.LessOrEqual(t, w.Compute.Stats().Launches-launches, 8, "it backs off while the zone is down")
		},
		"is resumed outside the window once a scale-out has evened them out": func(t T, w *World) {
			sizes := renewInAnOutage(t, w, 2*time.Hour, `Window: {Recurrence: "0 12 * * *", DurationMinutes: 70}`)
			w.Pass(2 * time.Hour)
			assert.Equal(t, []string{"AZRebalance"}, w.suspended("hosts"))
			hosts := w.hostIDs("hosts")
			sizes.Desired = 3
			w.resizeByHand("hosts", 3)
			w.Until("it has been resumed", 15*time.Minute, func() bool { return w.atRest(sizes) })
			assert.Equal(t, 2, w.countOf(hosts))
		},
	}.play(t, tended)

	// The update may not even out the zones, so it ends with the process still suspended.
	stories{
		"is resumed in a group that no longer renews": func(t T, w *World) {
			sizes := renewInAnOutage(t, w, 2*time.Hour, "MaxHostsAtOnce: 1")
			w.Update("shop", unmanaged(2, 2).Set("Hosts", "MaxSize: 4, MaxInstanceLifetime: null, RollingUpdate: {Enabled: false}"))
			w.Pass(2 * time.Hour)
			assert.Equal(t, []string{"AZRebalance"}, w.suspended("hosts"))
			sizes.Desired = 3
			w.resizeByHand("hosts", 3)
			w.Until("it has been resumed", 15*time.Minute, func() bool { return w.atRest(sizes) })
		},
	}.play(t, Scenario{Traits: Steward, Allow: harming(verdict.Stranded)})
}

func TestAnImageThatCannotMoveIsNoted(t *testing.T) {
	play(t, Allowance{}, func(_ T, w *World) {
		w.Begin()
		w.Says(w.Create("shop", renewable().withImage("ami-1")), "OnImageChange", "without braces")
	})
}

func TestRenewalWithAWarmPool(t *testing.T) {
	renews := func(image string) func(T, *World) {
		return func(t T, w *World) {
			old, sizes := w.createRenewable(renewable())
			w.addWarmPool("hosts")
			w.Begin()
			w.moveImage(image)
			w.age(old...)
			w.untilRenewed(old, sizes, time.Hour)
			w.assertWarmPool(image)
			assert.Equal(t, 2, w.Writes()[terminateAction])
		}
	}
	stories{"whose instance will do": renews("ami-1"), "whose instance has the earlier image": renews("ami-2")}.play(t, tended)
}

func TestABadImage(t *testing.T) {
	stories{
		"is not tried again until the parameter moves": func(t T, w *World) {
			w.crashOn("ami-2")
			old, sizes := w.createRenewable(renewable())
			w.Begin()
			w.moveImage("ami-2")
			w.untilImageIsBad("web")
			w.Pass(time.Minute)
			assert.Regexp(t, "Set "+imageParameter+" to a good image, such as ami-1,.*any host that Auto Scaling launches", w.Runner.Stats().LastStewardFailure)
			w.Update("shop", renewable().withTeamTag("one"))
			assert.Equal(t, old, w.hostIDs("hosts"))
			w.age(old...)
			w.Runner.ResetStats()
			w.staysAtRest(3 * time.Hour)
			assert.Equal(t, w.Runner.Stats().StewardRuns, w.Runner.Stats().StewardFailures, "the alarm stays on")

			w.moveImage("ami-3")
			w.untilRenewed(old, sizes, time.Hour)
			w.Runner.ResetStats()
			w.Pass(5 * time.Minute)
			assert.Zero(t, w.Runner.Stats().StewardFailures)
		},
		"is taken from the hosts of a scale-out once the parameter is set back": func(t T, w *World) {
			w.Compute.SetImage("ami-2", compute.Image{NeverJoins: true})
			old, sizes := w.createRenewable(unmanaged(2, 2).Set("Hosts", "MaxSize: 4, Renewal: {OnImageChange: true}, Readiness: {TimeoutMinutes: 5}"))
			w.Begin()
			w.moveImage("ami-2")
			w.untilImageIsBad("has not joined")
			w.Until("the new hosts have gone", 30*time.Minute, func() bool { return w.atRest(sizes) })
			sizes.Desired = 3
			w.resizeByHand("hosts", 3)
			w.Pass(10 * time.Minute)
			assert.Equal(t, map[string]int{"ami-1": 2, "ami-2": 1}, w.images("hosts"))

			w.moveImage("ami-1")
			w.Until("every host has the good image", time.Hour, func() bool { return w.images("hosts")["ami-1"] == 3 && w.atRest(sizes) })
			assert.Equal(t, 2, w.countOf(old))
		},
		"leaves the warm pool once the parameter is set back": func(t T, w *World) {
			w.crashOn("ami-2")
			old, sizes := w.createRenewable(renewable().Set("Hosts", `Renewal: {Window: {Recurrence: "20 12 * * *", DurationMinutes: 30}}`))
			w.addWarmPool("hosts")
			w.Begin()
			w.moveImage("ami-2")
			w.untilImageIsBad("web")
			w.Pass(30 * time.Minute)
			assert.True(t, slices.ContainsFunc(w.Compute.Hosts("hosts"), func(h compute.Host) bool { return h.Image == "ami-2" && h.Lifecycle == "Warmed:Stopped" }))

			w.moveImage("ami-1")
			w.Pass(25 * time.Minute)
			w.assertWarmPool("ami-1")
			assert.True(t, w.atRest(sizes))
			assert.Equal(t, 2, w.countOf(old))
			w.Runner.ResetStats()
			w.Pass(5 * time.Minute)
			assert.Zero(t, w.Runner.Stats().StewardFailures)
		},
		// The first host's tasks fit on the other old ones, which proves nothing.
		"costs no old host where tasks are packed": func(t T, w *World) {
			w.crashOn("ami-2")
			base := unmanaged(3, 3).Set("Hosts", "Renewal: {OnImageChange: true}")
			w.moveImage("ami-1")
			w.Create("shop", base)
			w.Update("shop", base.Set("Web", "PlacementStrategies: [{Type: binpack, Field: cpu}]"))
			old, sizes := w.hostIDs("hosts"), w.sizes("hosts")
			w.Begin()
			w.moveImage("ami-2")
			w.untilImageIsBad("web")
			w.Until("the new host has gone", 30*time.Minute, func() bool { return w.atRest(sizes) })
			assert.Equal(t, old, w.hostIDs("hosts"))
		},
	}.play(t, Scenario{Traits: Steward, Allow: harming(verdict.Short)})
}

func TestAStackOperationInMidRenewal(t *testing.T) {
	during := func(operate func(T, *World)) func(T, *World) {
		return func(t T, w *World) {
			_, sizes := w.createRenewable(renewable())
			w.Begin()
			w.moveImage("ami-2")
			w.untilRenewalDrains()
			operate(t, w)
			assert.True(t, w.atRest(sizes), "%+v", w.sizes("hosts"))
			assert.Len(t, w.hosts("hosts"), 2)
		}
	}
	stories{
		"rolls every host": during(func(t T, w *World) {
			w.Update("shop", renewable().withImage("ami-9"))
			assert.Equal(t, map[string]int{"ami-9": 2}, w.images("hosts"))
		}),
		"is a delete that is refused": func(t T, w *World) {
			w.moveImage("ami-1")
			w.Create("platform", cluster())
			w.Create("shop", unmanaged(2, 0).Without("Cluster", "Web", "WebTask"))
			w.Create("app", ec2Service("Web", 4).oneToAHost("Web"))
			old, sizes := w.hostIDs("hosts"), w.sizes("hosts")
			w.Begin()
			w.age(old...)
			w.untilRenewalDrains()
			w.Fails(w.TryDelete("shop"), stack.DeleteFailed, "web")
			assert.True(t, w.atRest(sizes), "%+v", w.sizes("hosts"))
			assert.Equal(t, old, w.hostIDs("hosts"))
		},
		"is refused": during(func(_ T, w *World) {
			w.Fails(w.TryUpdate("shop", renewable().withType("t3.nano")), stack.UpdateRollbackComplete, "web")
		}),
	}.play(t, tended)
}

// recommending delivers the event, and leaves Auto Scaling unaware.
func recommending(id string) func(context.Context, awsapi.Env) error {
	return func(ctx context.Context, env awsapi.Env) error {
		return steward.Handle(ctx, env, steward.On, []byte(`{"detail-type": "EC2 Instance Rebalance Recommendation", "detail": {"instance-id": "`+id+`"}}`))
	}
}

func TestSpotHostsAtRisk(t *testing.T) {
	stories{
		"go together": func(t T, w *World) {
			old, sizes := w.createRenewable(spotPool())
			w.Begin()
			w.recommendRebalance(old[0])
			w.Pass(time.Minute)
			w.recommendRebalance(old[1])
			w.untilRenewed(old, sizes, 14*time.Minute)
			assert.Equal(t, 2, w.Compute.Stats().Launches)
		},
		"get a replacement from the steward if Auto Scaling launches none": func(t T, w *World) {
			old, sizes := w.createRenewable(spotPool())
			w.Begin()
			w.Runner.InvokeSteward(recommending(old[0]))
			w.Always("the replacement comes first", func() bool { return w.statuses("hosts")[active] >= 2 })
			w.untilRenewed(old[:1], sizes, 12*time.Minute)
			assert.Equal(t, 1, w.Compute.Stats().Launches)
		},
		"leave the zones even, where rebalancing would not drain": func(t T, w *World) {
			old, sizes := w.createRenewable(unmanaged(2, 2).Set("Hosts", "CapacityRebalance: true"))
			w.addWarmPool("hosts")
			w.Begin()
			w.Runner.InvokeSteward(recommending(old[1]))
			w.untilRenewed(old[1:], sizes, 30*time.Minute)
			assert.Equal(t, map[string]int{"subnet-1": 1, "subnet-2": 1}, w.subnets("hosts"))
		},
		"go before a host that is only old": func(t T, w *World) {
			old, sizes := w.createRenewable(spotPool().Set("Hosts", "MaxInstanceLifetime: 86400"))
			w.Begin()
			w.age(old[0])
			w.untilRenewalDrains()
			w.recommendRebalance(old[1])
			w.Until("the host at risk has gone", 10*time.Minute, func() bool { return w.countOf(old[1:]) == 0 })
			w.untilRenewed(old, sizes, time.Hour)
			assert.Len(t, w.hosts("hosts"), 2)
		},
		"are left alone without CapacityRebalance": func(t T, w *World) {
			old, _ := w.createRenewable(spotPool().Set("Hosts", "CapacityRebalance: false, MaxInstanceLifetime: 86400"))
			w.Begin()
			w.recommendRebalance(old[0])
			w.Pass(5 * time.Minute)
			assert.Empty(t, w.Writes())
			w.Delete("shop")
		},
	}.play(t, tended)
}

func TestRenewalObeysTheMode(t *testing.T) {
	for _, other := range []steward.Mode{steward.Observe, steward.Off} {
		t.Run(string(other), func(t *testing.T) {
			mode := other
			options := Options{Account: sim.Options{Seed: 1, SkipWire: true}, Runner: stack.Options{
				Steward: func(ctx context.Context, env awsapi.Env) error { return steward.Run(ctx, env, mode) }, StewardActions: steward.Permissions(),
			}}
			playIn(t, tended, options, func(t T, w *World) {
				old, sizes := w.createRenewable(renewable())
				w.Begin()
				w.age(old...)
				w.staysAtRest(15 * time.Minute)

				mode = steward.On
				w.untilRenewalDrains()
				mode = other
				w.Until("the batch has been taken back", 15*time.Minute, func() bool { return w.atRest(sizes) })
				assert.True(t, slices.Equal(old, w.hostIDs("hosts")))
				w.staysAtRest(30 * time.Minute)

				mode = steward.On
				w.untilRenewed(old, sizes, time.Hour)
			})
		})
	}
}

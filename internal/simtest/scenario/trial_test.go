package scenario

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// withWeb is the capacity of that name, with a service of the same stack on it.
func withWeb(l layout, name string) Template {
	return defaultCapacity(l, name).With(serviceOn("Web", 4, nameOf(l.attachment())))
}

func TestATrialFailsTheReplacementAndLeavesTheServiceAsItWas(t *testing.T) {
	fails := func(l layout, change func(Template) Template) func(T, *World) {
		return func(_ T, w *World) {
			w.crashOn("ami-2")
			w.Create("shop", change(withWeb(l, "blue")))
			tasks := w.taskARNs("web")

			w.Begin()
			for range 2 { // What the first attempt leaves in ECS must not excuse the second.
				w.Fails(w.TryUpdate("shop", change(withWeb(l, "green")).withImage("ami-2")), stack.UpdateRollbackComplete, "service web was tried on green")
				w.assertUntouched("web", tasks)
			}
		}
	}
	stories{
		"over a native group":       fails(overNativeGroup, func(t Template) Template { return t }),
		"with no minimum":           fails(ownProvider, func(t Template) Template { return t.percentages("Web", 0, 200) }),
		"that only its stack moves": fails(ownProvider, func(t Template) Template { return ownProvider.entry(t, "Evacuation: {Services: FAIL}") }),
	}.play(t, Scenario{})
}

// ECS fills the other provider's base first, and has room for one new task at a time.
func TestATrialReachesTheNewProviderPastAnother(t *testing.T) {
	within := func(minimum, maximum int) func(T, *World) {
		return func(t T, w *World) {
			shared := func(name string) Template {
				return withWeb(ownProvider, name).With(pool("Steady", 2)).percentages("Web", minimum, maximum).
					Set("Web", "CapacityProviderStrategy: [{CapacityProvider: %s, Base: 2, Weight: 0}, {CapacityProvider: %s, Weight: 1}]",
						nameOf("Steady"), nameOf("Hosts"))
			}
			w.crashOn("ami-2")
			w.Create("shop", shared("blue"))

			w.Begin()
			w.Fails(w.TryUpdate("shop", shared("green").withImage("ami-2")), stack.UpdateRollbackComplete, "service web was tried on green")
			w.untilSteady("web")
			assert.Equal(t, map[string]int{"blue": 2, "steady": 2}, w.tasksByProvider("web"))
		}
	}
	stories{"by stopping one": within(50, 100), "by starting one": within(75, 125)}.play(t, Scenario{})
}

func TestAReplacementForeseesAServicesNewConstraint(t *testing.T) {
	pinned := func(l layout, name, instanceType, constraints string) Template {
		return withWeb(l, name).withType(instanceType).Set("Web", "PlacementConstraints: %s", constraints)
	}
	const (
		older = `[{Type: memberOf, Expression: "attribute:ecs.instance-type == m6i.large"}]`
		newer = `[{Type: memberOf, Expression: "attribute:ecs.instance-type == m7i.large"}]`
		built = `[{Type: memberOf, Expression: !Join [" ", ["attribute:ecs.instance-type ==", m6i.large]]}]`
	)
	moves := func(l layout, constraints string) func(T, *World) {
		return func(t T, w *World) {
			w.Create("shop", pinned(l, "blue", "m6i.large", older))
			w.Begin()
			w.Update("shop", pinned(l, "green", "m7i.large", constraints))
			assert.Equal(t, map[string]int{"green": 4}, w.tasksByGroup("web"))
		}
	}
	refused := func(constraints string) func(T, *World) {
		return func(_ T, w *World) {
			w.Create("shop", pinned(ownProvider, "blue", "m6i.large", constraints))
			w.Begin()
			w.Fails(w.TryUpdate("shop", pinned(ownProvider, "green", "m7i.large", constraints)), stack.UpdateRollbackComplete, "no host would meet")
		}
	}
	stories{
		"changed":             moves(ownProvider, newer),
		"dropped":             moves(ownProvider, "[]"),
		"over a native group": moves(overNativeGroup, newer),
		"kept":                refused(older),
		"kept by a function":  refused(built),
	}.play(t, Scenario{})
}

func TestATrialIsTakenBack(t *testing.T) {
	start := func(w *World, web func(Template) Template) *stack.Operation {
		w.crashOn("ami-2")
		w.Create("shop", web(withWeb(ownProvider, "blue")))
		w.Begin()
		return w.StartUpdate("shop", web(withWeb(ownProvider, "green")).withImage("ami-2"))
	}
	same := func(t Template) Template { return t }
	isBack := func(t T, w *World) {
		w.untilSteady("web")
		assert.Equal(t, map[string]int{"blue": 4}, w.tasksByGroup("web"))
	}
	stories{
		"when ECS does not stop the deployment": func(t T, w *World) {
			op := start(w, same)
			w.Gateway.Intercept(func(c *cloud.Call) (fault cloud.Fault) {
				if c.Operation == "StopServiceDeployment" {
					fault = cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("UnsupportedFeatureException", "not in this Region")}
				}
				return fault
			})
			w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "soon after their start")
			isBack(t, w)
			assert.Equal(t, 2, w.Compute.Stats().Deployments)
		},
		"from a service that must stop a task to start one": func(t T, w *World) {
			op := start(w, func(t Template) Template { return t.percentages("Web", 75, 100) })
			w.Fails(w.Wait(op), stack.UpdateRollbackComplete, "soon after their start")
			isBack(t, w)
		},
	}.play(t, Scenario{})

	// The cleanup never reaches the new group, so no stack is left that could delete it.
	t.Run("by the steward", func(t *testing.T) {
		like := Scenario{Traits: Steward, Allow: Allowance{Harm: []verdict.Kind{verdict.Leaked}, Drift: []string{"shop/Hosts"}}}
		options := Options{Account: sim.Options{Seed: 1, SkipWire: true}, SkipTearDown: func(*World) bool { return true }}
		playIn(t, like, options, func(t T, w *World) {
			op := start(w, same)
			w.During(op, "the trial has begun", func() bool { return w.tasksByGroup("web")["green"] > 0 })
			allow := w.Gateway.Intercept(denyHandlers)
			require.NoError(t, w.Runner.Cancel("shop"))
			w.Wait(op)
			allow()
			assert.Equal(t, only("green"), w.service("web").Strategy)
			w.Until("the service is back", 40*time.Minute, func() bool { return w.tasksByGroup("web")["green"] == 0 && w.service("web").Steady })
			isBack(t, w)
		})
	})
}

func TestWhatGetsNoTrial(t *testing.T) {
	none := func(before func(*World), change func(Template) Template) func(T, *World) {
		return func(t T, w *World) {
			w.Create("shop", withWeb(ownProvider, "blue"))
			before(w)
			w.Begin()
			w.Update("shop", change(withWeb(ownProvider, "green")))
			assert.NotContains(t, w.Writes(), "ecs:UpdateTaskProtection")
			assert.NotContains(t, w.Writes(), "ecs:UpdateService")
		}
	}
	nothing := func(*World) {}
	stories{
		"no canary":                     none(nothing, func(t Template) Template { return t.Set("Hosts", "RollingUpdate: {CanaryHosts: 0}") }),
		"a new task definition":         none(nothing, func(t Template) Template { return t.withRevision("Web", 2) }),
		"tasks that protect themselves": none(func(w *World) { w.protectTask("web", 10*time.Minute) }, func(t Template) Template { return t }),
	}.play(t, Scenario{})
}

// The cleanup would send it to the cluster's default, and its strategy resource sends it to the replacement.
func TestATrialSendsAServiceNowhereThatItsTemplateDoesNot(t *testing.T) {
	play(t, Allowance{Drift: []string{"team/Web"}}, func(t T, w *World) {
		team := func(name string) Template {
			return ownProvider.entry(ownProvider.capacity(name, 2), "DefaultStrategy: {Weight: 1}, Evacuation: {Services: MOVE_TO_CLUSTER_DEFAULT}").
				With(ec2Service("Web", 4).Attribute("Web", "DependsOn: Hosts"), strategy(nameOf("Hosts")).Attribute("Strategy", "DependsOn: Web"))
		}
		w.Create("platform", join(cluster(), pool("Steady", 1)).Set("Steady", "DefaultStrategy: {Weight: 1}"))
		w.Create("team", team("blue"))

		w.Begin()
		w.Always("the service keeps off the other provider", func() bool { return w.tasksByProvider("web")["steady"] == 0 })
		w.Update("team", team("green"))
		assert.Equal(t, 1, w.Compute.Stats().Deployments)
	})
}

// The old hosts never ran the new definition, so the service stays where its template has put it.
func TestANewDefinitionThatCrashesKeepsTheOldCapacity(t *testing.T) {
	playLike(t, Scenario{Traits: Steward, Allow: harming(verdict.Short, verdict.Leaked)}, func(t T, w *World) {
		w.crashOn("ami-2")
		w.Create("shop", withWeb(separateResources, "blue"))
		next := withWeb(separateResources, "green").withRevision("Web", 2)

		w.Begin()
		result := w.TryUpdate("shop", next.withImage("ami-2"))
		require.NotEmpty(t, result.Failures)
		assert.Contains(t, result.Failures[0].Reason, "No service could be moved back")
		w.Pass(30 * time.Minute)
		assert.Len(t, w.hosts("blue"), 2)
		assert.Contains(t, w.providers(), "blue")

		w.Update("shop", next.withImage("ami-3"))
		w.Until("the steward has finished the delete", 9*time.Hour, func() bool { return len(w.Compute.Groups()) == 1 && !w.hasProvider("blue") })
	})
}

// Nothing checks beforehand that tasks fit on a group of AWS's type.
func TestATrialFailsWhenNoTaskFindsAHost(t *testing.T) {
	play(t, Allowance{}, func(_ T, w *World) {
		large := func(name string) Template { return withWeb(overNativeGroup, name).Set("WebTask", "Memory: 3000") }
		w.Create("shop", large("blue"))
		tasks := w.taskARNs("web")

		w.Begin()
		w.Fails(w.TryUpdate("shop", large("green").withType("t3.small")), stack.UpdateRollbackComplete, "service web was tried on green", "found a host")
		w.assertUntouched("web", tasks)
	})
}

func TestAServiceUnderCodeDeployGetsNoTrialAndIsMovedBack(t *testing.T) {
	like := Scenario{Traits: Steward, Allow: Allowance{Harm: []verdict.Kind{verdict.Short, verdict.Leaked}, Drift: []string{"app/Deployed"}}}
	playLike(t, like, func(t T, w *World) {
		w.crashOn("ami-2")
		w.Create("shop", defaultCapacity(ownProvider, "blue"))
		w.Create("app", service("Deployed", 4).underCodeDeploy("Deployed"))
		w.runCodeDeploy("deployed", "blue")

		w.Begin()
		require.NotEmpty(t, w.TryUpdate("shop", defaultCapacity(ownProvider, "green").withImage("ami-2")).Leaked)
		w.Pass(15 * time.Minute)
		assert.Equal(t, map[string]int{"blue": 4}, w.tasksByGroup("deployed"))

		w.Update("shop", defaultCapacity(ownProvider, "green").withImage("ami-3"))
		w.Until("the steward has finished the delete", 9*time.Hour, func() bool { return len(w.Compute.Groups()) == 1 })
	})
}

func TestATrialTakesNoLongerForMoreServices(t *testing.T) {
	among := func(services int) func(T, *World) {
		return func(t T, w *World) {
			w.Create("shop", defaultCapacity(ownProvider, "blue"))
			var app Template
			for i := range services {
				id := fmt.Sprint("S", i)
				app = app.With(service(id, 1).Set(id+"Task", "Cpu: null, Memory: 64"))
			}
			w.Create("app", app)

			w.Begin()
			result := w.Update("shop", defaultCapacity(ownProvider, "green"))
			first := slices.IndexFunc(result.Events, func(e stack.Event) bool { return mentions(e.Reason, "trying a service") })
			last := slices.IndexFunc(result.Events, func(e stack.Event) bool { return e.LogicalID == "Hosts" && e.Status == stack.UpdateComplete })
			assert.Less(t, result.Events[last].At.Sub(result.Events[first].At), 150*time.Second)
			assert.Equal(t, services, w.Compute.Stats().Deployments)
		}
	}
	stories{"1": among(1), "60": among(60)}.play(t, Scenario{})
}

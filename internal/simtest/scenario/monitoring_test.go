package scenario

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// told returns the events of an action so far, or of all for "".
func (w *World) told(action string, kinds ...monitor.Kind) (events []monitor.Event) {
	for _, sent := range w.Published.Events {
		e := monitor.Event{Kind: monitor.Kind(sent.DetailType)}
		require.NoError(w.t, json.Unmarshal(sent.Detail, &e))
		if (action == "" || e.Action == action) && (kinds == nil || slices.Contains(kinds, e.Kind)) {
			events = append(events, e)
		}
	}
	return events
}

// course gives each event the last word of its kind, and a failure its code.
func course(events []monitor.Event) string {
	var words []string
	for _, e := range events {
		words = append(words, string(e.Kind[strings.LastIndex(string(e.Kind), " ")+1:])+e.Code)
	}
	return strings.Join(words, " ")
}

func (w *World) toldDrained(action string) (ids []string) {
	for _, e := range w.told(action, monitor.HostsDrained) {
		ids = append(ids, e.Instances...)
	}
	return ids
}

func rollingShop() Template {
	return join(cluster(), capacity("Hosts", 3), serviceOn("Web", 6, nameOf("Hosts")))
}

func throughBothEntryPoints(t *testing.T, body func(T, *World)) {
	t.Helper()
	for name, custom := range map[string]bool{"registry": false, "custom": true} {
		t.Run(name, func(t *testing.T) {
			playIn(t, Scenario{}, Options{Account: sim.Options{Seed: 1, SkipWire: true}, Runner: stack.Options{Custom: custom}}, body)
		})
	}
}

func TestARollTellsItsCourse(t *testing.T) {
	throughBothEntryPoints(t, func(t T, w *World) {
		w.Create("shop", rollingShop())
		old := w.hostIDs("hosts")
		w.Begin()
		w.Update("shop", rollingShop().withImage("ami-2"))

		events := w.told("update")
		require.Regexp(t, `^Started (Waiting )+Drained (Waiting |Drained )+Finished$`, course(events))
		assert.ElementsMatch(t, old, w.toldDrained("update"))
		assert.Equal(t, monitor.Hosts{Drained: 3, Total: 3}, events[len(events)-1].Hosts)
		assert.Equal(t, monitor.Hosts{Total: 3}, events[1].Hosts, "the total is the roll's, and not the canary's")
		assert.Len(t, tally(events, func(e monitor.Event) monitor.Subject { return e.Subject }), 1)
		assert.Len(t, tally(events, func(e monitor.Event) string { return e.Key }), len(events))
		assert.Equal(t, []string{"stack", "shop", "Hosts", "AutoScalingGroup", "hosts"},
			[]string{events[0].By, events[0].Stack, events[0].LogicalID, events[0].Type, events[0].ID})
		assert.Len(t, w.Published.Of("ECSCapacity OperationsFinished By stack"), 2)
	})
}

func TestADrainThatTimesOutTellsWhatItWaitedFor(t *testing.T) {
	throughBothEntryPoints(t, func(t T, w *World) {
		blocker{arrange: batchTask}.setUp(w, "FAIL")
		w.Begin()
		w.Fails(w.TryDelete("team"), stack.DeleteFailed)

		events := w.told("delete")
		require.Regexp(t, `^Started (Waiting ){1,3}FailedNotStabilized$`, course(events), "ten minutes of polls are few waits")
		assert.Contains(t, events[len(events)-2].Reason, "waits for the standalone task")
		assert.Equal(t, "draining hosts", events[len(events)-1].Phase)
		assert.Contains(t, events[len(events)-1].Reason, "gave up after 10m")
	})
}

func TestHostsThatGoWithTheirTasksAreToldApart(t *testing.T) {
	play(t, Allowance{}, func(t T, w *World) {
		blocker{arrange: batchTask}.setUp(w, "TERMINATE")
		w.Begin()
		w.Delete("team")
		events := w.told("delete", monitor.HostsDrained)
		require.Len(t, events, 1)
		assert.True(t, events[0].Forced)
	})
}

func TestEveryOperationHasALastEvent(t *testing.T) {
	stories{
		"refused": func(t T, w *World) {
			w.Create("platform", join(cluster(), nativeGroup("Hosts", 0)))
			w.Begin()
			w.Fails(w.TryCreate("team", group("Hosts", 0)), stack.RollbackComplete)
			assert.Equal(t, "FailedAlreadyExists", course(w.told("")))
		},
		"cancelled": func(t T, w *World) {
			w.Create("shop", rollingShop())
			w.Begin()
			op := w.StartUpdate("shop", rollingShop().withImage("ami-2"))
			w.untilDraining("hosts", 1)
			require.NoError(t, w.Runner.Cancel("shop"))
			w.Wait(op)
			events := w.told("update", monitor.Started, monitor.Failed, monitor.Finished)
			require.Equal(t, "Started FailedSuperseded Started Finished", course(events))
			assert.Equal(t, events[0].Subject, events[1].Subject)
			assert.NotEqual(t, events[0].Operation, events[2].Operation)
		},
	}.play(t, Scenario{})
}

func TestAReplayRepeatsTheFirstAndLastEventsUnderTheirKeys(t *testing.T) {
	throughBothEntryPoints(t, func(t T, w *World) {
		w.Begin()
		w.spoil("PutEvents", cloud.Fault{Kind: cloud.KillAfter})
		w.spoil("PutMetricData", cloud.Fault{Kind: cloud.KillAfter})
		w.Create("shop", emptyGroup())
		events := w.told("create", monitor.Started, monitor.Finished)
		require.Equal(t, "Started Started Finished Finished", course(events))
		assert.Equal(t, events[0], events[1])
		assert.Equal(t, events[2], events[3])
	})
}

func TestNoEventHasAPropertysValue(t *testing.T) {
	const secret = "resolved-from-a-secret"
	quoting := func(code string) func(T, *World) {
		return func(t T, w *World) {
			w.Begin()
			defer w.Gateway.Intercept(func(c *cloud.Call) (fault cloud.Fault) {
				if c.Operation == "CreateAutoScalingGroup" {
					fault = cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf(code, "Value '%.15s...' is not valid", secret)}
				}
				return fault
			})()
			w.Fails(w.TryCreate("shop", emptyGroup().Set("Hosts", "Tags: [{Key: token, Value: %s, PropagateAtLaunch: false}]", secret)),
				stack.RollbackComplete, secret[:15])
			require.Len(t, w.told("create", monitor.Failed), 1)
			for _, e := range w.Published.Events {
				assert.NotContains(t, string(e.Detail), secret[:8])
			}
		}
	}
	stories{"a failure": quoting("ValidationError"), "a timeout": quoting("ResourceContention")}.play(t, Scenario{})
}

func TestAnOutageOfEventBridgeAndCloudWatchCostsAnInvocationASecondAtMost(t *testing.T) {
	answering := func(fault cloud.Fault) func(*World) {
		return func(w *World) {
			w.Gateway.Intercept(func(c *cloud.Call) cloud.Fault { return map[bool]cloud.Fault{true: fault}[c.Publishes()] })
		}
	}
	for name, outage := range map[string]func(*World){
		"denied":    answering(cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("AccessDeniedException", "no")}),
		"throttled": answering(cloud.Fault{Kind: cloud.Throttle}),
		"hanging": func(w *World) {
			w.Gateway.Latency = func(service, operation string) time.Duration {
				if (&cloud.Call{Operation: operation}).Publishes() {
					return time.Hour
				}
				return cloud.Latency(service, operation)
			}
		},
	} {
		for entry, custom := range map[string]bool{"registry": false, "custom": true} {
			t.Run(name+" "+entry, func(t *testing.T) {
				// began is when the invocation under way began to publish. The stack has one resource of ours.
				var began time.Time
				var costs []time.Duration
				timed := func(ctx context.Context, env awsapi.Env, req resource.Request) resource.Response {
					response := handlers.Invoke(ctx, env, req)
					if !began.IsZero() {
						costs, began = append(costs, env.Clock.Now().Sub(began)), time.Time{}
					}
					return response
				}
				options := Options{Account: sim.Options{Seed: 1, SkipWire: true}, Runner: stack.Options{Custom: custom, Handler: timed}}
				playIn(t, Scenario{}, options, func(t T, w *World) {
					outage(w)
					w.Gateway.Intercept(func(c *cloud.Call) (none cloud.Fault) {
						assert.True(t, c.Publishes() || began.IsZero() || !c.Principal.Product, "%s has waited for publishing", c.Action())
						if c.Publishes() && began.IsZero() {
							began = c.At
						}
						return none
					})
					w.Create("shop", rollingShop())
					w.Begin()
					w.Update("shop", rollingShop().withImage("ami-2"))
					assert.Equal(t, map[string]int{"ami-2": 3}, w.images("hosts"))
					assert.Empty(t, w.Published.Events)
					require.NotEmpty(t, costs)
					assert.LessOrEqual(t, slices.Max(costs), time.Second)
				})
			})
		}
	}
}

func TestTheStewardTellsWhatItDoes(t *testing.T) {
	stories{
		"a drain": func(t T, w *World) {
			w.Create("shop", forcedShop())
			hosts := w.hostIDs("blue")
			w.Begin()
			w.boundByHand("blue", 0, 0)
			w.Until("the steward gives up", 20*time.Minute, func() bool { return len(w.told("scaling in", monitor.Failed)) > 0 })
			w.Compute.StickProtection("blue")
			w.scaleService("web", 0)
			w.Until("the idle hosts have gone", 20*time.Minute, func() bool { return len(w.told("scaling in", monitor.Finished)) > 0 })
			events := w.told("scaling in")
			assert.Regexp(t, `^Started (Waiting ){1,3}FailedCalledOff Started (Waiting )*Drained (Waiting )*Finished$`, course(events))
			assert.Equal(t, map[string]int{"steward": len(events)}, tally(events, func(e monitor.Event) string { return e.By }))
			assert.Len(t, tally(events, func(e monitor.Event) string { return e.Operation }), 2)
			assert.ElementsMatch(t, hosts, w.toldDrained("scaling in"))
			w.boundByHand("blue", 2, 10)
			w.scaleService("web", 6)
			w.untilSteady("web")
		},
		"a refusal": func(t T, w *World) {
			forcedScaleInKeepsTasks(t, w)
			events := w.told("draining")
			require.Equal(t, "FailedRefused", course(events))
			assert.Contains(t, events[0].Reason, "nowhere to go")
		},
		"work of one run": func(t T, w *World) {
			s, err := Find("recreated-service-gets-its-scaling-back")
			require.NoError(t, err)
			s.Body(t, w)
			assert.Regexp(t, `^(Started Finished ?)+$`, course(w.told("restoring scaling")))
		},
	}.play(t, Scenario{Traits: Steward})
}

func TestARenewalTellsHowItEnded(t *testing.T) {
	for name, want := range map[string]string{
		"old-hosts-are-renewed-at-max-size":    `^(Started (Waiting )*Drained (Waiting |Drained )*Finished ?)+`,
		"image-that-never-joins-stops-renewal": `^Started (Waiting |Drained )+FailedCalledOff`,
	} {
		t.Run(name, func(t *testing.T) {
			s, err := Find(name)
			require.NoError(t, err)
			playLike(t, s, func(t T, w *World) {
				s.Body(t, w)
				assert.Regexp(t, want, course(w.told("renewing hosts")))
			})
		})
	}
}

func TestAHangingEventBridgeLosesTheStewardNoRun(t *testing.T) {
	playLike(t, Scenario{Traits: Steward}, func(t T, w *World) {
		w.Gateway.Latency = func(service, operation string) time.Duration {
			if service == "events" {
				return time.Hour
			}
			return cloud.Latency(service, operation)
		}
		forcedScaleInStopsStandaloneTasks(t, w)
		assert.Zero(t, w.Runner.Stats().StewardFailures)
	})
}

func TestTheRolesPublishUnderOneSourceAndNamespace(t *testing.T) {
	w := installed(t)
	for _, name := range []string{"handler", "steward"} {
		role := cloud.Principal{Name: name, Product: true}
		entry := func(source string) eventtypes.PutEventsRequestEntry {
			return eventtypes.PutEventsRequestEntry{Source: &source, DetailType: new("test"), Detail: new("{}")}
		}
		for source, want := range map[string]string{monitor.Source: "", "payments": "AccessDeniedException"} {
			_, err := cloud.Do[eventbridge.PutEventsOutput](w.Gateway, role,
				&eventbridge.PutEventsInput{Entries: []eventtypes.PutEventsRequestEntry{entry(monitor.Source), entry(source)}})
			assert.Equal(t, want, cloud.Code(err), source)
		}
		for namespace, want := range map[string]string{monitor.Namespace: "", "Payments": "AccessDenied"} {
			_, err := cloud.Do[cloudwatch.PutMetricDataOutput](w.Gateway, role,
				&cloudwatch.PutMetricDataInput{Namespace: &namespace, MetricData: []cwtypes.MetricDatum{{MetricName: new("test"), Value: new(1.0)}}})
			assert.Equal(t, want, cloud.Code(err), namespace)
		}
	}
}

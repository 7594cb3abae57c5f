package scenario

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/published"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/steward"
)

// installedProperties returns those of a resource of template.yml.
func (w *World) installedProperties(id string) map[string]any {
	installation, err := template.Load("../../../template.yml")
	require.NoError(w.t, err)
	scope, err := installation.Bind(template.Environment{
		Region: w.Gateway.Region, AccountID: w.Gateway.AccountID, Parameters: map[string]string{"PassableRoleArns": "*"},
		Attribute: func(id, _ string) (any, error) { return id, nil },
	})
	require.NoError(w.t, err)
	properties, err := scope.Properties(installation.Resource(id))
	require.NoError(w.t, err)
	return properties
}

// breaches returns the data that turn StuckAlarm on, for which one is enough.
func (w *World) breaches() []published.Datum {
	alarm := w.installedProperties("StuckAlarm")
	require.Equal(w.t, "Maximum GreaterThanThreshold 0 1 <nil>",
		fmt.Sprintf("%v %v %v %v %v", alarm["Statistic"], alarm["ComparisonOperator"], alarm["Threshold"], alarm["DatapointsToAlarm"], alarm["Dimensions"]))
	data := w.Published.Of(fmt.Sprintf("%s %s", alarm["Namespace"], alarm["MetricName"]))
	require.NotEmpty(w.t, data, "the alarm's metric is never sent")
	return slices.DeleteFunc(data, func(d published.Datum) bool { return d.Value <= 0 })
}

// alarmsAfter checks that the alarm first went on some minutes after a time, give or take the steward's and a drain's start.
func (w *World) alarmsAfter(since time.Time, minutes float64) {
	breaches := w.breaches()
	require.NotEmpty(w.t, breaches)
	assert.InDelta(w.t, minutes+1.5, breaches[0].Time.Sub(since).Minutes(), 1.5)
}

func TestAHealthySlowDrainRaisesNoAlarm(t *testing.T) {
	all := stories{
		"three hours of four":    longDrain(3*time.Hour, 240),
		"forty minutes of fifty": longDrain(40*time.Minute, 50),
		"a batch job":            drainWaitsForBatchTask,
		"a default timeout that is lengthened": func(t T, w *World) {
			w.busyGroup(capacity("Hosts", 1), ec2Service("Web", 2))
			w.addSpareHosts(1)
			w.Compute.SetFamily("web", compute.Family{StopTime: 70 * time.Minute})
			w.Begin()
			assert.Greater(t, w.Delete("team").Took, 70*time.Minute)
			w.Compute.SetFamily("web", compute.Family{})
		},
		"a long pause between batches": func(t T, w *World) {
			shop := join(cluster(), group("Hosts", 2)).Set("Hosts", "RollingUpdate: {MaxBatchSize: 1, PauseSeconds: 1800}")
			w.Create("shop", shop)
			w.Begin()
			assert.Greater(t, w.Update("shop", shop.withImage("ami-2")).Took, 30*time.Minute)
		},
	}
	for name, body := range all {
		all[name] = func(t T, w *World) {
			body(t, w)
			assert.Empty(t, w.breaches())
		}
	}
	all.play(t, Scenario{Traits: Steward})
}

// endlessDrain begins to delete a group whose one host has a task that never ends.
func (w *World) endlessDrain(timeoutMinutes int) (op *stack.Operation, stop func()) {
	w.busyGroup(group("Hosts", 1).Set("Hosts", "Drain: {TimeoutMinutes: %d}", timeoutMinutes), taskDefinition("Batch"))
	_, stop = w.runTask("hosts")
	w.Begin()
	op = w.Runner.StartDelete("team")
	w.untilDraining("hosts", 1)
	return op, stop
}

func TestAStuckDrainRaisesTheAlarmUntilItEnds(t *testing.T) {
	stories{
		"near its deadline": func(t T, w *World) {
			op, stop := w.endlessDrain(45)
			began := w.Loop.Now()
			w.Pass(43 * time.Minute)
			w.alarmsAfter(began, 39.5)
			stop()
			w.Completes(w.Wait(op))
			breaches := w.breaches()
			w.Pass(10 * time.Minute)
			assert.Equal(t, breaches, w.breaches())
		},
		"with no room for its tasks": func(_ T, w *World) {
			w.busyGroup(capacity("Hosts", 1).Set("Hosts", "Drain: {TimeoutMinutes: 120, OnTimeout: TERMINATE}"), ec2Service("Web", 2))
			w.Begin()
			op := w.Runner.StartDelete("team")
			w.untilDraining("hosts", 1)
			began := w.Loop.Now()
			w.Pass(20 * time.Minute)
			w.alarmsAfter(began, 15)
			w.addSpareHosts(1)
			w.Completes(w.Wait(op))
		},
		"of the steward's": func(t T, w *World) {
			forcedScaleInBacksOff(t, w)
			assert.NotEmpty(t, w.breaches())
		},
		"through the steward's own alarm, if CloudWatch refuses the metric": func(t T, w *World) {
			w.Gateway.Intercept(func(c *cloud.Call) (fault cloud.Fault) {
				if c.Operation == "PutMetricData" {
					fault = cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("AccessDenied", "no")}
				}
				return fault
			})
			op, stop := w.endlessDrain(45)
			w.Pass(35 * time.Minute)
			assert.Zero(t, w.Runner.Stats().StewardFailures)
			w.Pass(9 * time.Minute)
			assert.GreaterOrEqual(t, w.Runner.Stats().StewardFailures, 3)
			stop()
			w.Completes(w.Wait(op))
		},
	}.play(t, Scenario{Traits: Steward})
}

func TestAnOperationThatNobodyInvokesRaisesTheAlarmInEveryMode(t *testing.T) {
	for _, mode := range []steward.Mode{steward.On, steward.Observe, steward.Off} {
		t.Run(string(mode), func(t *testing.T) {
			run := func(ctx context.Context, env awsapi.Env) error { return steward.Run(ctx, env, mode) }
			options := Options{Account: sim.Options{Seed: 1, SkipWire: true}, Runner: stack.Options{Steward: run, StewardActions: steward.Permissions()}}
			playIn(t, Scenario{}, options, func(t T, w *World) {
				op, stop := w.endlessDrain(30)
				allow := w.Gateway.Intercept(denyHandlers)
				w.Fails(w.Wait(op), stack.DeleteFailed)
				allow()
				silent := w.Loop.Now()
				w.Pass(40 * time.Minute)
				w.alarmsAfter(silent, 9)
				if mode == steward.On {
					assert.Regexp(t, `FailedAbandoned$`, course(w.told("delete")))
					assert.Regexp(t, `^Started (Waiting )*Finished$`, course(w.told("undo")))
				}
				stop()
				w.Delete("team")
			})
		})
	}
}

func TestTheDashboardShowsEverySeriesThatIsSent(t *testing.T) {
	playLike(t, Scenario{Traits: Steward}, func(t T, w *World) {
		forcedScaleInBacksOff(t, w)
		w.Fails(w.TryCreate("twin", association("Twin", "blue")), stack.RollbackComplete)
		w.Delete("shop")
		w.Pass(2 * time.Minute)

		var dashboard struct {
			Widgets []struct{ Properties struct{ Metrics [][]any } }
		}
		body, _ := w.installedProperties("Dashboard")["DashboardBody"].(string)
		require.NoError(t, json.Unmarshal([]byte(body), &dashboard))
		shown := map[string]bool{}
		for _, widget := range dashboard.Widgets {
			for _, metric := range widget.Properties.Metrics {
				if series, _, _ := strings.Cut(strings.TrimSpace(fmt.Sprintln(metric...)), " map["); metric[0] != "AWS/Lambda" {
					shown[series] = true
				}
			}
		}
		sent := map[string]bool{}
		for _, d := range w.Published.Data {
			sent[d.Series] = true
		}
		assert.Equal(t, sent, shown)
	})
}

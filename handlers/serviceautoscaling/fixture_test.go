package serviceautoscaling

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	queue = `{PolicyName: queue, PolicyType: stepscaling,
  StepScalingPolicyConfiguration: {AdjustmentType: changeincapacity, StepAdjustments: [
    {MetricIntervalLowerBound: 50, ScalingAdjustment: 3}, {MetricIntervalLowerBound: 0, MetricIntervalUpperBound: 50, ScalingAdjustment: 1}]},
  Alarm: {Namespace: AWS/SQS, MetricName: Depth, Statistic: sum, Period: 60, EvaluationPeriods: 1, Threshold: 0, ComparisonOperator: GreaterThanThreshold}}`
	forecast = `{PolicyName: forecast, PolicyType: PredictiveScaling, PredictiveScalingPolicyConfiguration: {MetricSpecifications: [
  {TargetValue: 50, PredefinedMetricPairSpecification: {PredefinedMetricType: ECSServiceCPUUtilization}}]}}`
	night = `ScheduledActions: [{ScheduledActionName: night, Schedule: "cron(0 20 * * ? *)", StartTime: "2026-01-01T01:00:00+01:00",
  ScalableTargetAction: {MinCapacity: 0, MaxCapacity: 0}}]`
)

func tracking(name, metric string) string {
	return fmt.Sprintf(`{PolicyName: %s, PolicyType: TargetTrackingScaling, TargetTrackingScalingPolicyConfiguration:
  {TargetValue: "60", PredefinedMetricSpecification: {PredefinedMetricType: ECSServiceAverage%sUtilization}}}`, name, metric)
}

func policies(list ...string) string { return "Policies: [" + strings.Join(list, ", ") + "]" }

func bounds(least, most int) string {
	return fmt.Sprintf("MinCapacity: %d\nMaxCapacity: %d", least, most)
}

func model(t *testing.T, lines ...string) map[string]any {
	t.Helper()
	props := map[string]any{"Cluster": "main", "Service": "web"}
	require.NoError(t, yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &props))
	s, _ := schema.For(Type.Name)
	return s.Typed(props)
}

// fixture is an account with one service, and the handler under its schema's permissions.
type fixture struct {
	*testing.T
	*sim.Account
	tokens int
}

func newFixture(t *testing.T, options sim.Options) *fixture {
	t.Helper()
	f := &fixture{T: t, Account: sim.New(options)}
	t.Cleanup(func() {
		assert.Empty(t, f.Gateway.Refusals())
		f.Close()
	})
	_, err := cloud.Do[ecs.CreateClusterOutput](f.Gateway, cloud.Admin(), &ecs.CreateClusterInput{ClusterName: new("main")})
	require.NoError(t, err)
	_, err = cloud.Do[ecs.RegisterTaskDefinitionOutput](f.Gateway, cloud.Admin(), &ecs.RegisterTaskDefinitionInput{
		Family: new("web"), ContainerDefinitions: []ecstypes.ContainerDefinition{{Name: new("web"), Image: new("web"), Memory: new(int32(128))}},
	})
	require.NoError(t, err)
	f.sleep(time.Minute)
	f.createService()
	return f
}

func (f *fixture) createService() {
	_, err := cloud.Do[ecs.CreateServiceOutput](f.Gateway, cloud.Admin(), &ecs.CreateServiceInput{
		Cluster: new("main"), ServiceName: new("web"), TaskDefinition: new("web"), DesiredCount: new(int32(0)), LaunchType: ecstypes.LaunchTypeEc2,
	})
	require.NoError(f, err)
}

func (f *fixture) sleep(d time.Duration) { require.NoError(f, f.Loop.Sleep(f.Context(), d)) }

func (f *fixture) env(p cloud.Principal) awsapi.Env {
	return awsapi.Env{Config: f.Gateway.Config(p), Clock: f.Loop, Log: slog.New(slog.DiscardHandler)}
}

// admin works on the target as a person would.
func (f *fixture) admin(m *Model) target {
	m.Cluster, m.Service = "main", "web"
	return target{awsapi.New(f.env(cloud.Admin())), m, &memo{Policies: map[string]string{}}}
}

func (f *fixture) addByHand(policy string) {
	m, err := Type.Decode(model(f.T, policies(policy)))
	require.NoError(f, err)
	f.sleep(time.Minute)
	require.NoError(f, f.admin(m).putPolicy(f.Context(), m.Policies[0]))
	f.sleep(time.Minute)
}

func (f *fixture) setBoundsByHand(least, most int32) {
	_, err := f.admin(&Model{}).register(f.Context(), &least, &most, nil)
	require.NoError(f, err)
}

// live is what AWS holds once reads have caught up.
func (f *fixture) live() *observed {
	f.sleep(time.Minute)
	live, err := f.admin(&Model{Policies: []Policy{{PolicyName: "queue"}}}).observe(f.Context())
	require.NoError(f, err)
	return live
}

func (f *fixture) invoke(action resource.Action, props, previous map[string]any) resource.Response {
	f.tokens++
	s, _ := schema.For(Type.Name)
	env := f.env(cloud.Principal{Name: "handler", Actions: s.Permissions(string(action)), Product: true})
	req := resource.Request{Action: action, Token: fmt.Sprint("token-", f.tokens), Properties: props, Previous: previous}
	for {
		response := resource.Invoke(f.Context(), env, Type, req)
		if response.Status != resource.InProgress {
			return response
		}
		req.Context = response.Context
		f.sleep(response.Delay)
	}
}

func (f *fixture) must(action resource.Action, props, previous map[string]any) map[string]any {
	f.Helper()
	response := f.invoke(action, props, previous)
	require.Equal(f, resource.Success, response.Status, response.Message)
	return response.Model
}

// read returns the properties that Read reports from the identifier alone.
func (f *fixture) read() map[string]any {
	f.Helper()
	props := f.must(resource.Read, model(f.T), nil)
	delete(props, "PolicyArns")
	return props
}

func (f *fixture) writes() int {
	total := 0
	for action, count := range f.Gateway.ProductWrites() {
		if !strings.HasPrefix(action, "dynamodb:") {
			total += count
		}
	}
	return total
}

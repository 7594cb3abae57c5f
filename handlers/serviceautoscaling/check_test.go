package serviceautoscaling

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/engine/resource"
)

func TestCheckRefusesWhatAWSWould(t *testing.T) {
	steps := func(list string) string {
		return `Policies: [{PolicyName: a, PolicyType: StepScaling, StepScalingPolicyConfiguration: {AdjustmentType: ExactCapacity, StepAdjustments: [` + list + `]}}]`
	}
	action := func(members string) string {
		return `ScheduledActions: [{ScheduledActionName: a, ScalableTargetAction: {MinCapacity: 0}, ` + members + `}]`
	}
	for properties, want := range map[string]string{
		policies(tracking("cpu", "CPU"), queue, forecast) + "\n" + night: "",
		policies(tracking("a", "CPU"), tracking("b", "CPU")):             "Policies[1]: tracks the same metric as Policies[0]",
		policies(queue, queue):                                                  `Policies[1].PolicyName: is used twice`,
		policies(`{PolicyName: a, PolicyType: stepscaling}`):                    "Policies[0].StepScalingPolicyConfiguration: is required for a StepScaling policy",
		policies(strings.Replace(queue, "stepscaling", "PredictiveScaling", 1)): "only a StepScaling policy takes an alarm",
		policies(strings.Replace(queue, "Period: 60", "Period: 90", 1)):         "Policies[0].Alarm.Period: must be 10, 20, 30 or a multiple of 60",
		policies(strings.Replace(queue, "Statistic: sum,", "", 1)):              "one of Statistic and ExtendedStatistic",
		policies(strings.Replace(forecast, "PredefinedMetricPairSpecification: {PredefinedMetricType: ECSServiceCPUUtilization}", "", 1)): "a load metric and a scaling metric",
		steps(`{ScalingAdjustment: 1}`): "needs a lower or an upper bound",
		steps(`{ScalingAdjustment: 1, MetricIntervalLowerBound: 6}, {ScalingAdjustment: 1, MetricIntervalUpperBound: 5}`): "must start where another ends",
		steps(`{ScalingAdjustment: 1, MetricIntervalLowerBound: 0, MetricIntervalUpperBound: 5}`):                         "highest step must have no upper bound",
		action(`Schedule: "cron(0 20 * * *)"`):                             "ScheduledActions[0].Schedule: must be at(",
		action(`Schedule: "at(2030-01-31T22:00:00)", Timezone: Paris`):     `is not an IANA time zone`,
		action(`Schedule: "rate(1 day)", EndTime: "2030-02-31T22:00:00Z"`): "EndTime: must be a time",
	} {
		var got []string
		for _, problem := range resource.Check(Type, model(t, bounds(1, 4), properties)) {
			got = append(got, problem.String())
		}
		if want == "" {
			assert.Empty(t, got)
		}
		assert.Contains(t, strings.Join(got, "\n"), want, properties)
	}
	assert.Equal(t, "MinCapacity: is above MaxCapacity", resource.Check(Type, model(t, bounds(5, 4)))[0].String())
}

func TestLongAlarmNamesFitAndStayDistinct(t *testing.T) {
	m := Model{Cluster: strings.Repeat("c", 255), Service: "web"}
	assert.Len(t, m.alarmName("a"), 255)
	assert.NotEqual(t, m.alarmName("a"), m.alarmName("b"))
}

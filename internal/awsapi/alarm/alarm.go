// Package alarm finds CloudWatch alarms of every kind. They share one set of names.
package alarm

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// namesPerCall is the most that DescribeAlarms takes.
const namesPerCall = 100

// Live is an alarm that exists.
type Live struct {
	State  types.StateValue
	Reason string
	// Metric is nil for a composite or a log alarm.
	Metric *types.MetricAlarm
}

// Find returns those of the named alarms that exist, by name. DescribeAlarms leaves out any kind that it is not asked
// for but metric alarms, even one that is named (CloudWatch API Reference).
func Find(ctx context.Context, api *awsapi.Clients, names []string) (map[string]Live, error) {
	found := map[string]Live{}
	for batch := range slices.Chunk(names, namesPerCall) {
		in := &cloudwatch.DescribeAlarmsInput{AlarmNames: batch, AlarmTypes: types.AlarmType("").Values()}
		for pages := cloudwatch.NewDescribeAlarmsPaginator(api.CloudWatch(), in); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, err
			}
			for _, a := range page.MetricAlarms {
				found[aws.ToString(a.AlarmName)] = Live{a.StateValue, aws.ToString(a.StateReason), &a}
			}
			for _, a := range page.CompositeAlarms {
				found[aws.ToString(a.AlarmName)] = Live{a.StateValue, aws.ToString(a.StateReason), nil}
			}
			for _, a := range page.LogAlarms {
				found[aws.ToString(a.AlarmName)] = Live{a.StateValue, aws.ToString(a.StateReason), nil}
			}
		}
	}
	return found, nil
}

package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// Namespace is that of every metric.
const Namespace = "ECSCapacity"

// counters names the metric that a kind of event adds to. Each has the one dimension By, since every series is billed.
var counters = map[Kind]string{Finished: "OperationsFinished", Failed: "OperationsFailed", HostsDrained: "HostsDrained"}

func counts(events []Event) (data []types.MetricDatum) {
	for _, by := range []string{ByStack, BySteward} {
		sums := map[string]int{}
		for _, e := range events {
			if name := counters[e.Kind]; name != "" && e.By == by {
				sums[name] += max(len(e.Instances), 1)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(sums)) {
			data = append(data, datum(name, sums[name], types.Dimension{Name: aws.String("By"), Value: &by}))
		}
	}
	return data
}

func datum(name string, value int, dimensions ...types.Dimension) types.MetricDatum {
	return types.MetricDatum{MetricName: &name, Value: aws.Float64(float64(value)), Unit: types.StandardUnitCount, Dimensions: dimensions}
}

// Gauges are the installation's figures at one time.
type Gauges struct{ InProgress, HostsDraining, Stuck int }

// Publish sends the gauges within the limit. An installation at rest sends, and pays for, nothing.
func (g Gauges) Publish(ctx context.Context, env awsapi.Env, limit time.Duration) error {
	if g == (Gauges{}) {
		return nil
	}
	ctx, cancel := env.Clock.WithDeadline(ctx, env.Clock.Now().Add(limit))
	defer cancel()
	return putMetrics(ctx, env, []types.MetricDatum{
		datum("OperationsInProgress", g.InProgress), datum("HostsDraining", g.HostsDraining), datum("OperationsStuck", g.Stuck),
	})
}

func putMetrics(ctx context.Context, env awsapi.Env, data []types.MetricDatum) error {
	if len(data) == 0 {
		return nil
	}
	_, err := cloudwatch.NewFromConfig(config(env)).PutMetricData(ctx, &cloudwatch.PutMetricDataInput{Namespace: aws.String(Namespace), MetricData: data})
	return err
}

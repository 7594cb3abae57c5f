package cloud_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/dynamo"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// BenchmarkCall measures one call from a real SDK client to a service that does next to nothing, and back.
func BenchmarkCall(b *testing.B) {
	b.Run("wire", func(b *testing.B) { benchmarkCalls(b, false) })
	b.Run("shortcut", func(b *testing.B) { benchmarkCalls(b, true) })
}

func benchmarkCalls(b *testing.B, skipWire bool) {
	b.Helper()
	g := cloud.New(vtime.New(time.Unix(0, 0)), 1)
	g.Unthrottled, g.SkipWire = true, skipWire
	dynamo.New(g).AddTable("table", "pk", "", "")
	tasks, groups := &ecs.DescribeTasksOutput{}, &autoscaling.DescribeAutoScalingGroupsOutput{AutoScalingGroups: make([]astypes.AutoScalingGroup, 1)}
	for i := range 10 {
		id := aws.String(g.ARN("ecs", fmt.Sprint("task/cluster/", i)))
		tasks.Tasks = append(tasks.Tasks, ecstypes.Task{
			TaskArn: id, ClusterArn: id, ContainerInstanceArn: id, TaskDefinitionArn: id, Group: id, CreatedAt: aws.Time(g.Loop.Now()),
		})
		groups.AutoScalingGroups[0].Instances = append(groups.AutoScalingGroups[0].Instances, astypes.Instance{
			InstanceId: id, AvailabilityZone: id, HealthStatus: id, InstanceType: id, LifecycleState: "InService", ProtectedFromScaleIn: aws.Bool(true),
		})
	}
	cloud.Handle(g, "ecs", "DescribeTasks", answer[ecs.DescribeTasksInput](tasks), "Tasks")
	cloud.Handle(g, "autoscaling", "DescribeAutoScalingGroups", answer[autoscaling.DescribeAutoScalingGroupsInput](groups))
	put := &dynamodb.PutItemInput{TableName: aws.String("table"), ConditionExpression: aws.String("attribute_not_exists(rev)"), Item: dynamo.Item{
		"pk": &dynamotypes.AttributeValueMemberS{Value: "key"}, "body": &dynamotypes.AttributeValueMemberS{Value: strings.Repeat(`{"a":"b"}`, 200)},
	}}

	cfg, ctx := g.Config(cloud.Admin()), b.Context()
	ecsClient, groupClient, tableClient := ecs.NewFromConfig(cfg), autoscaling.NewFromConfig(cfg), dynamodb.NewFromConfig(cfg)
	measure(b, "ten tasks", func() (any, error) {
		return ecsClient.DescribeTasks(ctx, &ecs.DescribeTasksInput{Tasks: []string{"a"}})
	})
	measure(b, "ten instances", func() (any, error) { return groupClient.DescribeAutoScalingGroups(ctx, nil) })
	measure(b, "one item", func() (any, error) { return tableClient.PutItem(ctx, put) })
}

func answer[In, Out any](out *Out) func(*cloud.Call, *In) (*Out, error) {
	return func(*cloud.Call, *In) (*Out, error) { return out, nil }
}

func measure(b *testing.B, name string, call func() (any, error)) {
	b.Helper()
	b.Run(name, func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if _, err := call(); err != nil {
				require.NoError(b, err)
			}
		}
	})
}

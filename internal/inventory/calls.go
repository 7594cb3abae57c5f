package inventory

import (
	"context"
	"fmt"
	"slices"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/smithy-go/middleware"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// calls are all that Read may ask of AWS, by the SDK's id of the service. The manual's policy is made from them.
var calls = map[string]struct {
	prefix string
	// perSecond is under half of what the account gets. For ECS that is 20 for each group of calls (ECS Developer Guide,
	// "Request throttling for the Amazon ECS API"), as for EC2. The others are assumed to give 10.
	perSecond  int
	operations []string
}{
	"ECS": {"ecs", 8, []string{
		"DescribeCapacityProviders", "DescribeClusters", "DescribeContainerInstances", "DescribeServices", "DescribeTaskDefinition",
		"DescribeTasks", "GetTaskProtection", "ListClusters", "ListContainerInstances", "ListServices", "ListTasks",
	}},
	"Auto Scaling": {"autoscaling", 4, []string{
		"DescribeAutoScalingGroups", "DescribeLaunchConfigurations", "DescribeLifecycleHooks", "DescribeNotificationConfigurations",
		"DescribePolicies", "DescribeScheduledActions", "DescribeWarmPool",
	}},
	"EC2": {"ec2", 8, []string{"DescribeImages", "DescribeInstanceTypes", "DescribeInstances", "DescribeLaunchTemplateVersions"}},
	"Application Auto Scaling": {"application-autoscaling", 4, []string{
		"DescribeScalableTargets", "DescribeScalingPolicies", "DescribeScheduledActions", "ListTagsForResource",
	}},
	"CloudWatch": {"cloudwatch", 4, []string{"DescribeAlarms"}},
	// DescribeStacks of all stacks also needs ListStacks (CloudFormation API Reference, DescribeStacks).
	"CloudFormation": {"cloudformation", 4, []string{
		"DescribeStackResource", "DescribeStacks", "GetTemplate", "ListExports", "ListImports", "ListStackResources", "ListStacks",
	}},
	"DynamoDB": {"dynamodb", 8, []string{"Query"}},
	"STS":      {"sts", 8, []string{"GetCallerIdentity"}},
}

// Permissions returns the IAM actions that Read needs, sorted.
func Permissions() []string {
	var actions []string
	for _, service := range calls {
		for _, operation := range service.operations {
			actions = append(actions, service.prefix+":"+operation)
		}
	}
	slices.Sort(actions)
	return actions
}

const (
	// burst is how many calls to a service need not wait. It is under half of the smallest of ECS's bursts, 50.
	burst = 20
	// patience is how often a call is sent again, a little later each time, after the SDK has given up on being throttled.
	patience = 4
)

// guard lets only the listed calls through, at their pace.
type guard struct {
	clock clock.Clock
	// due is when each service's calls so far would have been made at the steady rate.
	due map[string]time.Time
}

func guarded(env awsapi.Env) *awsapi.Clients {
	g := &guard{env.Clock, map[string]time.Time{}}
	env.Config.APIOptions = append(slices.Clip(env.Config.APIOptions), func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("ReadOnly", g.handler(stack.ID())), middleware.After)
	})
	return awsapi.New(env)
}

func (g *guard) handler(operation string) func(
	context.Context, middleware.InitializeInput, middleware.InitializeHandler,
) (middleware.InitializeOutput, middleware.Metadata, error) {
	return func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (
		out middleware.InitializeOutput, metadata middleware.Metadata, err error,
	) {
		service := awsmiddleware.GetServiceID(ctx)
		if !slices.Contains(calls[service].operations, operation) {
			return out, metadata, fmt.Errorf("%s %s is not one of the reads that a snapshot may make", service, operation)
		}
		for try := 0; ; try++ {
			if err := g.wait(ctx, service, time.Duration(try*try)*time.Second); err != nil {
				return out, metadata, err
			}
			if out, metadata, err = next.HandleInitialize(ctx, in); try == patience || !awsapi.Means(err, fault.Throttling) {
				return out, metadata, err
			}
		}
	}
}

func (g *guard) wait(ctx context.Context, service string, atLeast time.Duration) error {
	now, interval := g.clock.Now(), time.Second/time.Duration(calls[service].perSecond)
	ahead := max(g.due[service].Sub(now), 0) + interval
	g.due[service] = now.Add(ahead)
	if delay := max(ahead-burst*interval, atLeast); delay > 0 {
		return g.clock.Sleep(ctx, delay)
	}
	return nil
}

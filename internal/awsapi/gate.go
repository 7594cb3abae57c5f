package awsapi

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi/fault"
)

// harmlessWrites lists, for the services that can end a host or its tasks, the writes that cannot. Any other write to
// them needs the gate's permit, so one that a later feature adds is refused until someone has decided which kind it is.
var harmlessWrites = map[string][]string{
	autoscaling.ServiceID: {
		"CreateAutoScalingGroup", "CreateOrUpdateTags", "DeleteTags", "PutLifecycleHook",
		"EnableMetricsCollection", "DisableMetricsCollection", "PutNotificationConfiguration", "DeleteNotificationConfiguration",
		"AttachLoadBalancerTargetGroups", "DetachLoadBalancerTargetGroups",
		"AttachLoadBalancers", "DetachLoadBalancers", "AttachTrafficSources", "DetachTrafficSources",
	},
	ec2.ServiceID: {"CreateTags"},
	ecs.ServiceID: {
		"CreateCapacityProvider", "UpdateCapacityProvider", "PutClusterCapacityProviders", "UpdateService", "TagResource", "UntagResource",
		// Like UpdateService, these let ECS replace tasks only by their service's own rules.
		"UpdateTaskProtection", "StopServiceDeployment",
	},
}

type permitKey struct{}

var permitTaken atomic.Bool

// TakePermit returns the function that lets a context's calls cost a host or a task. There is one permit, and package
// fleet takes it as the program starts. A second caller panics.
func TakePermit() func(context.Context) context.Context {
	if permitTaken.Swap(true) {
		panic("the permit to change hosts belongs to package fleet: use fleet.Gate")
	}
	return func(ctx context.Context) context.Context { return context.WithValue(ctx, permitKey{}, true) }
}

// requirePermit refuses a call that can cost a host or a task, unless it comes through the gate.
func requirePermit(ctx context.Context, service, operation string, input any) error {
	harmless, guarded := harmlessWrites[service]
	if !guarded || isRead(operation) || slices.Contains(harmless, operation) || ctx.Value(permitKey{}) != nil {
		return nil
	}
	if in, ok := input.(*autoscaling.SetInstanceProtectionInput); ok && aws.ToBool(in.ProtectedFromScaleIn) {
		return nil
	}
	return fault.New(fault.Internal, "%s %s can cost a host or a task, and did not come through the gate", service, operation)
}

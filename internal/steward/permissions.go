package steward

import (
	"slices"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
)

// Permissions returns the IAM actions that the steward may use, including those that AWS checks on its behalf.
func Permissions() []string {
	actions := OwnPermissions()
	for _, name := range schema.Names() {
		s, _ := schema.For(name)
		actions = append(actions, s.Permissions(string(resource.Delete))...)
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}

// OwnPermissions is Permissions without those that it has only to finish a type's Delete.
func OwnPermissions() []string {
	return []string{
		"application-autoscaling:DescribeScalableTargets",
		"application-autoscaling:DescribeScalingPolicies",
		"application-autoscaling:DescribeScheduledActions",
		"application-autoscaling:PutScalingPolicy",
		"application-autoscaling:PutScheduledAction",
		"application-autoscaling:RegisterScalableTarget",
		"application-autoscaling:TagResource",
		"autoscaling:CompleteLifecycleAction",
		"autoscaling:DescribeAutoScalingGroups",
		"autoscaling:DescribeLifecycleHooks",
		"autoscaling:DescribeScalingActivities",
		"autoscaling:DescribeScheduledActions",
		"autoscaling:DescribeWarmPool",
		"autoscaling:PutWarmPool",
		"autoscaling:ResumeProcesses",
		"autoscaling:SetInstanceProtection",
		"autoscaling:SuspendProcesses",
		"autoscaling:TerminateInstanceInAutoScalingGroup",
		"autoscaling:UpdateAutoScalingGroup",
		"cloudformation:DescribeStacks",
		"cloudformation:ListStackResources",
		"cloudformation:ListStacks",
		"cloudwatch:DeleteAlarms",
		"cloudwatch:DescribeAlarms",
		"cloudwatch:GetMetricData",
		"cloudwatch:PutMetricAlarm",
		"cloudwatch:TagResource",
		"dynamodb:DeleteItem",
		"dynamodb:GetItem",
		"dynamodb:PutItem",
		"dynamodb:Query",
		"ec2:DescribeImages",
		"ec2:DescribeInstanceTypes",
		"ec2:DescribeInstances",
		"ec2:DescribeLaunchTemplateVersions",
		"ecs:DeregisterContainerInstance",
		"ecs:DescribeCapacityProviders",
		"ecs:DescribeClusters",
		"ecs:DescribeContainerInstances",
		"ecs:DescribeServices",
		"ecs:DescribeTaskDefinition",
		"ecs:DescribeTasks",
		"ecs:GetTaskProtection",
		"ecs:ListClusters",
		"ecs:ListContainerInstances",
		"ecs:ListServices",
		"ecs:ListTasks",
		"ecs:StopTask",
		"ecs:UpdateContainerInstancesState",
		"ecs:UpdateService",
		"ssm:GetParameters",
	}
}

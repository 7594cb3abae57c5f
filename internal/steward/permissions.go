package steward

// Permissions returns the IAM actions that the steward may use, including those that AWS checks on its behalf.
func Permissions() []string {
	return []string{
		"application-autoscaling:DescribeScalableTargets",
		"application-autoscaling:DescribeScalingPolicies",
		"application-autoscaling:DescribeScheduledActions",
		"application-autoscaling:PutScalingPolicy",
		"application-autoscaling:PutScheduledAction",
		"application-autoscaling:RegisterScalableTarget",
		"autoscaling:DescribeAutoScalingGroups",
		"autoscaling:ResumeProcesses",
		"autoscaling:SetInstanceProtection",
		"autoscaling:TerminateInstanceInAutoScalingGroup",
		"autoscaling:UpdateAutoScalingGroup",
		"cloudwatch:DeleteAlarms",
		"cloudwatch:DescribeAlarms",
		"cloudwatch:GetMetricData",
		"cloudwatch:PutMetricAlarm",
		"dynamodb:DeleteItem",
		"dynamodb:GetItem",
		"dynamodb:PutItem",
		"dynamodb:Query",
		"ec2:DescribeInstanceTypes",
		"ecs:DeregisterContainerInstance",
		"ecs:DescribeCapacityProviders",
		"ecs:DescribeContainerInstances",
		"ecs:DescribeServices",
		"ecs:DescribeTaskDefinition",
		"ecs:DescribeTasks",
		"ecs:GetTaskProtection",
		"ecs:ListContainerInstances",
		"ecs:ListTasks",
		"ecs:StopTask",
		"ecs:UpdateContainerInstancesState",
		"ecs:UpdateService",
	}
}

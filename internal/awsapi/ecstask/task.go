// Package ecstask finds ECS tasks.
package ecstask

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// PerCall is the most tasks that DescribeTasks and GetTaskProtection take.
const PerCall = 100

// List returns the ARNs on every page of a listing.
func List(ctx context.Context, api *awsapi.Clients, in *ecs.ListTasksInput) ([]string, error) {
	var arns []string
	for pages := ecs.NewListTasksPaginator(api.ECS(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		arns = append(arns, page.TaskArns...)
	}
	return arns, nil
}

// Describe returns those of the tasks that ECS shows.
func Describe(ctx context.Context, api *awsapi.Clients, clusterName string, arns []string) ([]types.Task, error) {
	var tasks []types.Task
	for batch := range slices.Chunk(arns, PerCall) {
		out, err := api.ECS().DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: &clusterName, Tasks: batch})
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, out.Tasks...)
	}
	return tasks, nil
}

// DescribeListed is Describe for a caller that must not overlook a task. One that was listed but is not described yet is
// returned with no status, so that it counts as not stopped. The tasks are in order of ARN.
//
// It does not go by the reply's failures, whose ARNs may lack the cluster, as a container instance's can
// (aws/aws-emulator-evaluation-suite, ecs/container_instance_ops_on_missing_cluster_not_found).
func DescribeListed(ctx context.Context, api *awsapi.Clients, clusterName string, arns []string) ([]types.Task, error) {
	tasks, err := Describe(ctx, api, clusterName, arns)
	if err != nil {
		return nil, err
	}
	described := make(map[string]bool, len(tasks))
	for _, task := range tasks {
		described[aws.ToString(task.TaskArn)] = true
	}
	for _, arn := range arns {
		if !described[arn] {
			tasks = append(tasks, types.Task{TaskArn: &arn})
		}
	}
	slices.SortFunc(tasks, func(a, b types.Task) int { return strings.Compare(aws.ToString(a.TaskArn), aws.ToString(b.TaskArn)) })
	return tasks, nil
}

// Protected returns those of at most PerCall tasks that have task protection, and those of which ECS does not say.
func Protected(ctx context.Context, api *awsapi.Clients, clusterName string, arns []string) (protected []types.ProtectedTask, unknown []types.Failure, err error) {
	out, err := api.ECS().GetTaskProtection(ctx, &ecs.GetTaskProtectionInput{Cluster: &clusterName, Tasks: arns})
	if err != nil {
		return nil, nil, err
	}
	return slices.DeleteFunc(out.ProtectedTasks, func(p types.ProtectedTask) bool { return !p.ProtectionEnabled }), out.Failures, nil
}

// Stopped reports whether a task has stopped. DELETED comes after STOPPED (ECS Developer Guide, "Amazon ECS task lifecycle").
func Stopped(task types.Task) bool {
	status := aws.ToString(task.LastStatus)
	return status == "STOPPED" || status == "DELETED"
}

// Unplaced reports whether a task waits for its capacity provider to add a host.
func Unplaced(task types.Task) bool {
	return aws.ToString(task.LastStatus) == "PROVISIONING" && task.ContainerInstanceArn == nil && task.LaunchType != types.LaunchTypeFargate
}

package hosts

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// Unstopped returns the tasks on hosts of one cluster whose lastStatus is not STOPPED, by container instance ARN.
//
// A task that is shutting down is listed only under the desired status STOPPED, and is in no count (ECS API Reference,
// ListTasks). The list of those meant to run is read first, so that a task which changes sides is in one of the two.
func Unstopped(ctx context.Context, api *awsapi.Clients, hosts []*Host) (map[string][]types.Task, error) {
	hostOf, arns := map[string]string{}, []string{}
	for _, host := range hosts {
		for _, desired := range []types.DesiredStatus{types.DesiredStatusRunning, types.DesiredStatusStopped} {
			listed, err := listTasks(ctx, api, &ecs.ListTasksInput{Cluster: &host.Cluster, ContainerInstance: &host.ARN, DesiredStatus: desired})
			if err != nil {
				return nil, err
			}
			for _, arn := range listed {
				if hostOf[arn] == "" {
					hostOf[arn], arns = host.ARN, append(arns, arn)
				}
			}
		}
	}
	if len(arns) == 0 {
		return nil, nil
	}
	tasks, err := describeTasks(ctx, api, hosts[0].Cluster, arns)
	unstopped := map[string][]types.Task{}
	for _, task := range tasks {
		if arn := hostOf[aws.ToString(task.TaskArn)]; aws.ToString(task.LastStatus) != "STOPPED" {
			unstopped[arn] = append(unstopped[arn], task)
		}
	}
	return unstopped, err
}

func listTasks(ctx context.Context, api *awsapi.Clients, in *ecs.ListTasksInput) ([]string, error) {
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

// describeTasks returns the tasks in order of ARN. One that was listed but is not described yet is returned with no
// status, so that it counts as not stopped.
func describeTasks(ctx context.Context, api *awsapi.Clients, clusterName string, arns []string) ([]types.Task, error) {
	var tasks []types.Task
	for batch := range slices.Chunk(arns, 100) {
		out, err := api.ECS().DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: &clusterName, Tasks: batch})
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, out.Tasks...)
		for _, failure := range out.Failures {
			tasks = append(tasks, types.Task{TaskArn: failure.Arn})
		}
	}
	slices.SortFunc(tasks, func(a, b types.Task) int { return strings.Compare(aws.ToString(a.TaskArn), aws.ToString(b.TaskArn)) })
	return tasks, nil
}

// ServiceOf returns the name of a task's service, or "" for a standalone task. A service's task has the group
// "service:<name>", and is started by a deployment, whose id starts with "ecs-svc/".
func ServiceOf(task types.Task) string {
	if name, ok := strings.CutPrefix(aws.ToString(task.Group), "service:"); ok {
		return name
	}
	return ""
}

// standalone reports whether no service would replace the task. When in doubt it is a service's, and is never stopped.
func standalone(task types.Task) bool {
	return task.LastStatus != nil && ServiceOf(task) == "" && !strings.HasPrefix(aws.ToString(task.StartedBy), "ecs-svc/")
}

func stopping(task types.Task) bool { return aws.ToString(task.DesiredStatus) == "STOPPED" }

func taskID(task types.Task) string { return awsapi.Name(aws.ToString(task.TaskArn)) }

package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
)

// Unstopped returns the tasks on hosts of one cluster that have not stopped, by container instance ARN.
func Unstopped(ctx context.Context, api *awsapi.Clients, hosts []*Host) (map[string][]types.Task, error) {
	tasks, err := tasksOn(ctx, api, hosts)
	for arn := range tasks {
		tasks[arn] = slices.DeleteFunc(tasks[arn], ecstask.Stopped)
	}
	return tasks, err
}

// tasksOn is Unstopped with the stopped tasks that ECS still shows.
//
// A task that is shutting down is listed only under the desired status STOPPED, and is in no count (ECS API Reference,
// ListTasks). The list of those meant to run is read first, so that a task which changes sides is in one of the two.
func tasksOn(ctx context.Context, api *awsapi.Clients, hosts []*Host) (map[string][]types.Task, error) {
	hostOf, arns := map[string]string{}, []string{}
	for _, host := range hosts {
		for _, desired := range []types.DesiredStatus{types.DesiredStatusRunning, types.DesiredStatusStopped} {
			listed, err := ecstask.List(ctx, api, &ecs.ListTasksInput{Cluster: &host.Cluster, ContainerInstance: &host.ARN, DesiredStatus: desired})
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
	tasks, err := ecstask.DescribeListed(ctx, api, hosts[0].Cluster, arns)
	byHost := map[string][]types.Task{}
	for _, task := range tasks {
		arn := hostOf[aws.ToString(task.TaskArn)]
		byHost[arn] = append(byHost[arn], task)
	}
	return byHost, err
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

func interfacesOf(tasks []types.Task) int {
	count := 0
	for _, task := range tasks {
		if slices.ContainsFunc(task.Attachments, func(a types.Attachment) bool { return aws.ToString(a.Type) == "ElasticNetworkInterface" }) {
			count++
		}
	}
	return count
}

package service

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/step"
)

type taskCursor struct {
	// Stopping says that the tasks meant to run have been seen, and those meant to stop are next.
	Stopping bool    `json:"stopping,omitempty"`
	Page     *string `json:"page,omitempty"`
}

// AwaitTasksOn is done when every task of the service that has not stopped is on a provider of the strategy.
func AwaitTasksOn(ctx context.Context, run *step.Run, clusterName, name string, strategy cluster.Strategy) (step.Result, error) {
	cursor, err := step.Cursor[taskCursor](run)
	if err != nil {
		return step.Done, err
	}
	for !run.Tired() {
		in := &ecs.ListTasksInput{Cluster: &clusterName, ServiceName: &name, NextToken: cursor.Page}
		if cursor.Stopping {
			in.DesiredStatus = types.DesiredStatusStopped
		}
		page, err := run.API.ECS().ListTasks(ctx, in)
		if err != nil {
			return step.Done, err
		}
		straggler, err := firstOutside(ctx, run.API, clusterName, page.TaskArns, strategy)
		if err != nil || straggler != nil {
			return awaitTask(straggler, name), err
		}
		if cursor.Page = page.NextToken; aws.ToString(cursor.Page) == "" {
			if cursor.Stopping {
				return step.Done, nil
			}
			*cursor = taskCursor{Stopping: true}
		}
	}
	return step.More("looking through the tasks of the service %s", name), nil
}

func awaitTask(task *types.Task, name string) step.Result {
	if task == nil {
		return step.Done
	}
	return step.Wait("the task %s of the service %s is still %s on the old capacity", awsapi.Name(aws.ToString(task.TaskArn)),
		name, aws.ToString(task.LastStatus))
}

func firstOutside(ctx context.Context, api *awsapi.Clients, clusterName string, arns []string, strategy cluster.Strategy) (*types.Task, error) {
	if len(arns) == 0 {
		return nil, nil
	}
	out, err := api.ECS().DescribeTasks(ctx, &ecs.DescribeTasksInput{Cluster: &clusterName, Tasks: arns})
	if err != nil {
		return nil, err
	}
	for _, task := range out.Tasks {
		if aws.ToString(task.LastStatus) != "STOPPED" && !strategy.Names(aws.ToString(task.CapacityProviderName)) {
			return &task, nil
		}
	}
	return nil, nil
}

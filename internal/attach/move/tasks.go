package move

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/engine/step"
)

type taskCursor struct {
	// Stopping says that the tasks meant to run have been seen, and those meant to stop are next.
	Stopping bool    `json:"stopping,omitempty"`
	Page     *string `json:"page,omitempty"`
	// Again is when the second read may begin. A stale list misses a task that has just been told to stop.
	Again time.Time `json:"again,omitzero"`
}

// AwaitTasksOn is done when every task of the service that has not stopped is on a provider of the strategy.
func AwaitTasksOn(ctx context.Context, run *step.Run, clusterName, name string, strategy cluster.Strategy) (step.Result, error) {
	cursor, err := step.Cursor[taskCursor](run)
	if err != nil {
		return step.Done, err
	}
	for !run.ShouldYield() {
		if left := cursor.Again.Sub(run.Now()); left > 0 {
			return step.More("making sure that the old tasks of the service %s have stopped", name).After(left), nil
		}
		in := &ecs.ListTasksInput{Cluster: &clusterName, ServiceName: &name, NextToken: cursor.Page}
		if cursor.Stopping {
			in.DesiredStatus = types.DesiredStatusStopped
		}
		page, err := run.API.ECS().ListTasks(ctx, in)
		if err != nil {
			return step.Done, err
		}
		straggler, err := firstOutside(ctx, run.API, clusterName, page.TaskArns, strategy)
		if err != nil {
			return step.Done, err
		}
		if straggler != nil {
			cursor.Again = time.Time{}
			return step.Wait("the task %s of the service %s is still %s on the old capacity",
				awsapi.Name(aws.ToString(straggler.TaskArn)), name, aws.ToString(straggler.LastStatus)), nil
		}
		switch cursor.Page = page.NextToken; {
		case aws.ToString(cursor.Page) != "":
		case !cursor.Stopping:
			cursor.Stopping, cursor.Page = true, nil
		case cursor.Again.IsZero():
			*cursor = taskCursor{Again: run.Now().Add(awsapi.Settle / 2)}
		default:
			return step.Done, nil
		}
	}
	return step.More("looking through the tasks of the service %s", name), nil
}

func firstOutside(ctx context.Context, api *awsapi.Clients, clusterName string, arns []string, strategy cluster.Strategy) (*types.Task, error) {
	tasks, err := ecstask.Describe(ctx, api, clusterName, arns)
	if err != nil {
		return nil, err
	}
	for _, task := range tasks {
		if !ecstask.Stopped(task) && !strategy.Names(aws.ToString(task.CapacityProviderName)) {
			return &task, nil
		}
	}
	return nil, nil
}

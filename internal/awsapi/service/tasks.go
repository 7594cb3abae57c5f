package service

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// MostTasks is how many tasks SomeTasks returns at most.
const MostTasks = 300

// SomeTasks returns up to MostTasks of the service's tasks with the desired status. ECS promises no order, and one deployment of a
// large service stops more than that, so they are taken from both ends of the list: the latest may be at either.
func (s *Service) SomeTasks(ctx context.Context, api *awsapi.Clients, desired types.DesiredStatus) ([]types.Task, error) {
	const mostPages, fromEachEnd = 120, MostTasks / 2
	var arns []string
	pages := ecs.NewListTasksPaginator(api.ECS(), &ecs.ListTasksInput{Cluster: &s.Cluster, ServiceName: &s.Name, DesiredStatus: desired})
	for read := 0; read < mostPages && pages.HasMorePages(); read++ {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awsapi.Tolerate(err, fault.NotFound)
		}
		arns = append(arns, page.TaskArns...)
	}
	if len(arns) > MostTasks {
		arns = slices.Delete(arns, fromEachEnd, len(arns)-fromEachEnd)
	}
	return ecstask.Describe(ctx, api, s.Cluster, arns)
}

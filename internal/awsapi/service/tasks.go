package service

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// SomeTasks returns up to three pages of the service's tasks with the desired status.
func (s *Service) SomeTasks(ctx context.Context, api *awsapi.Clients, desired types.DesiredStatus) ([]types.Task, error) {
	const mostPages = 3
	var tasks []types.Task
	pages := ecs.NewListTasksPaginator(api.ECS(), &ecs.ListTasksInput{Cluster: &s.Cluster, ServiceName: &s.Name, DesiredStatus: desired})
	for read := 0; read < mostPages && pages.HasMorePages(); read++ {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, awsapi.Tolerate(err, fault.NotFound)
		}
		found, err := ecstask.Describe(ctx, api, s.Cluster, page.TaskArns)
		if err != nil {
			return nil, err
		}
		tasks = append(tasks, found...)
	}
	return tasks, nil
}

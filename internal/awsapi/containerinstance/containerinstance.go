// Package containerinstance finds the registrations of hosts in ECS clusters.
package containerinstance

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// FilterBatch is how many instance ids keep an expression of the cluster query language under 2,000 characters.
const FilterBatch = 80

// Describe returns those of the container instances that are still registered. An INACTIVE one has been deregistered.
func Describe(ctx context.Context, api *awsapi.Clients, clusterName string, arns []string) ([]types.ContainerInstance, error) {
	var found []types.ContainerInstance
	for batch := range slices.Chunk(arns, 100) {
		out, err := api.ECS().DescribeContainerInstances(ctx, &ecs.DescribeContainerInstancesInput{Cluster: &clusterName, ContainerInstances: batch})
		if err != nil {
			return nil, err
		}
		found = append(found, out.ContainerInstances...)
	}
	return slices.DeleteFunc(found, func(i types.ContainerInstance) bool { return aws.ToString(i.Status) == "INACTIVE" }), nil
}

// OfInstances returns the registrations of EC2 instances in a cluster. One that does not exist has none.
func OfInstances(ctx context.Context, api *awsapi.Clients, clusterName string, ids []string) ([]types.ContainerInstance, error) {
	if clusterName == "" {
		return nil, nil
	}
	var arns []string
	for batch := range slices.Chunk(ids, FilterBatch) {
		listed, err := list(ctx, api, clusterName, aws.String("ec2InstanceId in ['"+strings.Join(batch, "','")+"']"))
		if err != nil {
			return nil, awsapi.Tolerate(err, fault.NotFound)
		}
		arns = append(arns, listed...)
	}
	return Describe(ctx, api, clusterName, arns)
}

// All returns all of a cluster's container instances.
func All(ctx context.Context, api *awsapi.Clients, clusterName string) ([]types.ContainerInstance, error) {
	arns, err := list(ctx, api, clusterName, nil)
	if err != nil {
		return nil, err
	}
	return Describe(ctx, api, clusterName, arns)
}

// Active returns those that ECS lists as ACTIVE.
func Active(ctx context.Context, api *awsapi.Clients, clusterName string) ([]types.ContainerInstance, error) {
	var active []types.ContainerInstance
	in := &ecs.ListContainerInstancesInput{Cluster: &clusterName, Status: types.ContainerInstanceStatusActive}
	for pages := ecs.NewListContainerInstancesPaginator(api.ECS(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		found, err := Describe(ctx, api, clusterName, page.ContainerInstanceArns)
		if err != nil {
			return nil, err
		}
		active = append(active, found...)
	}
	return active, nil
}

// Matching has ECS itself say which hosts satisfy a constraint, by ARN. One that it refuses as a filter has none.
func Matching(ctx context.Context, api *awsapi.Clients, clusterName, expression string) (map[string]bool, error) {
	arns, err := list(ctx, api, clusterName, &expression)
	members := map[string]bool{}
	for _, arn := range arns {
		members[arn] = true
	}
	return members, awsapi.Tolerate(err, fault.InvalidRequest)
}

func list(ctx context.Context, api *awsapi.Clients, clusterName string, filter *string) ([]string, error) {
	var arns []string
	in := &ecs.ListContainerInstancesInput{Cluster: &clusterName, Filter: filter}
	for pages := ecs.NewListContainerInstancesPaginator(api.ECS(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		arns = append(arns, page.ContainerInstanceArns...)
	}
	return arns, nil
}

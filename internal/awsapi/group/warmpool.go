package group

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// HasWarmPool reports whether the group has a warm pool that is not being deleted.
func (g *Live) HasWarmPool() bool {
	return g.WarmPoolConfiguration != nil && g.WarmPoolConfiguration.Status != types.WarmPoolStatusPendingDelete
}

// Warm returns the instances of the group's warm pool that are not leaving it for good. A group's own list leaves them out.
func (g *Live) Warm(ctx context.Context, api *awsapi.Clients) ([]types.Instance, error) {
	if g.WarmPoolConfiguration == nil {
		return nil, nil
	}
	var warm []types.Instance
	in := &autoscaling.DescribeWarmPoolInput{AutoScalingGroupName: &g.Name}
	for pages := autoscaling.NewDescribeWarmPoolPaginator(api.AutoScaling(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		warm = append(warm, page.Instances...)
	}
	return slices.DeleteFunc(warm, func(i types.Instance) bool { return strings.HasPrefix(string(i.LifecycleState), "Warmed:Terminat") }), nil
}

// With returns the group as if the instances were in its own list.
func (g *Live) With(instances []types.Instance) *Live {
	with := *g
	with.Instances = slices.SortedFunc(slices.Values(slices.Concat(g.Instances, instances)), byID)
	return &with
}

func byID(a, b types.Instance) int { return strings.Compare(*a.InstanceId, *b.InstanceId) }

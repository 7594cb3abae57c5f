// Package scalabletarget finds what Application Auto Scaling holds for an ECS service.
package scalabletarget

import (
	"context"

	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// What Application Auto Scaling calls a service's desired count.
const (
	Namespace = types.ServiceNamespaceEcs
	Dimension = types.ScalableDimensionECSServiceDesiredCount
)

// Find returns the scalable target, or nil if none is registered.
func Find(ctx context.Context, api *awsapi.Clients, resourceID string) (*types.ScalableTarget, error) {
	var found *types.ScalableTarget
	in := &aas.DescribeScalableTargetsInput{ServiceNamespace: Namespace, ScalableDimension: Dimension, ResourceIds: []string{resourceID}}
	for pages := aas.NewDescribeScalableTargetsPaginator(api.AppScaling(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		if len(page.ScalableTargets) > 0 {
			found = &page.ScalableTargets[0]
		}
	}
	return found, nil
}

// Policies returns the target's scaling policies.
func Policies(ctx context.Context, api *awsapi.Clients, resourceID string) ([]types.ScalingPolicy, error) {
	var found []types.ScalingPolicy
	in := &aas.DescribeScalingPoliciesInput{ServiceNamespace: Namespace, ScalableDimension: Dimension, ResourceId: &resourceID}
	for pages := aas.NewDescribeScalingPoliciesPaginator(api.AppScaling(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		found = append(found, page.ScalingPolicies...)
	}
	return found, nil
}

// Actions returns the target's scheduled actions.
func Actions(ctx context.Context, api *awsapi.Clients, resourceID string) ([]types.ScheduledAction, error) {
	var found []types.ScheduledAction
	in := &aas.DescribeScheduledActionsInput{ServiceNamespace: Namespace, ScalableDimension: Dimension, ResourceId: &resourceID}
	for pages := aas.NewDescribeScheduledActionsPaginator(api.AppScaling(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		found = append(found, page.ScheduledActions...)
	}
	return found, nil
}

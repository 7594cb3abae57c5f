// Package deployment finds CodeDeploy deployments and deployment groups.
package deployment

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// Find returns the deployment, or nil.
func Find(ctx context.Context, api *awsapi.Clients, id string) (*types.DeploymentInfo, error) {
	out, err := api.CodeDeploy().GetDeployment(ctx, &codedeploy.GetDeploymentInput{DeploymentId: &id})
	if err != nil {
		return nil, awsapi.Tolerate(err, fault.NotFound)
	}
	return out.DeploymentInfo, nil
}

// List returns the deployments of a listing, without any that Find does not show.
func List(ctx context.Context, api *awsapi.Clients, in *codedeploy.ListDeploymentsInput) ([]*types.DeploymentInfo, error) {
	var found []*types.DeploymentInfo
	for pages := codedeploy.NewListDeploymentsPaginator(api.CodeDeploy(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, id := range page.Deployments {
			d, err := Find(ctx, api, id)
			if err != nil {
				return nil, err
			}
			if d != nil {
				found = append(found, d)
			}
		}
	}
	return found, nil
}

// FindGroup returns the deployment group, or nil if it or its application does not exist.
func FindGroup(ctx context.Context, api *awsapi.Clients, application, name string) (*types.DeploymentGroupInfo, error) {
	out, err := api.CodeDeploy().GetDeploymentGroup(ctx, &codedeploy.GetDeploymentGroupInput{ApplicationName: &application, DeploymentGroupName: &name})
	if err != nil {
		return nil, awsapi.Tolerate(err, fault.NotFound)
	}
	return out.DeploymentGroupInfo, nil
}

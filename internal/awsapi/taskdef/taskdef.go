// Package taskdef finds ECS task definitions.
package taskdef

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// Find returns the task definition, or nil. ECS has no error code of its own for one that does not exist.
func Find(ctx context.Context, api *awsapi.Clients, arn string) (*types.TaskDefinition, error) {
	if arn == "" {
		return nil, nil
	}
	definition, err := Require(ctx, api, arn)
	return definition, awsapi.Tolerate(err, fault.InvalidRequest)
}

// Require is Find for a caller that cannot go on without it: one that does not exist is ECS's error.
func Require(ctx context.Context, api *awsapi.Clients, arn string) (*types.TaskDefinition, error) {
	out, err := api.ECS().DescribeTaskDefinition(ctx, &ecs.DescribeTaskDefinitionInput{TaskDefinition: &arn})
	if err != nil {
		return nil, err
	}
	return out.TaskDefinition, nil
}

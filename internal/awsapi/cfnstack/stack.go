// Package cfnstack finds CloudFormation stacks and what they hold. CloudFormation answers a ValidationError for a stack or
// a resource that it does not know, which counts as absent here.
package cfnstack

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// Find returns a stack, or an empty one if CloudFormation does not know it.
func Find(ctx context.Context, api *awsapi.Clients, id string) (types.Stack, error) {
	if id == "" {
		return types.Stack{}, nil
	}
	out, err := api.CloudFormation().DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &id})
	if err != nil || len(out.Stacks) == 0 {
		return types.Stack{}, awsapi.Tolerate(err, fault.InvalidRequest)
	}
	return out.Stacks[0], nil
}

// Resources returns a stack's resources, and none if CloudFormation does not know it.
func Resources(ctx context.Context, api *awsapi.Clients, stackID string) ([]types.StackResourceSummary, error) {
	if stackID == "" {
		return nil, nil
	}
	all := []types.StackResourceSummary{}
	in := &cloudformation.ListStackResourcesInput{StackName: &stackID}
	for pages := cloudformation.NewListStackResourcesPaginator(api.CloudFormation(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if awsapi.Means(err, fault.InvalidRequest) {
			break // CloudFormation does not know the stack.
		}
		if err != nil {
			return nil, err
		}
		all = append(all, page.StackResourceSummaries...)
	}
	return all, nil
}

// InProgress reports whether an operation on the stack is under way.
func InProgress(stack types.Stack) bool {
	return strings.HasSuffix(string(stack.StackStatus), "_IN_PROGRESS")
}

// All returns the stacks that have not been deleted.
func All(ctx context.Context, api *awsapi.Clients) ([]types.StackSummary, error) {
	var all []types.StackSummary
	existing := slices.DeleteFunc(types.StackStatus("").Values(), func(s types.StackStatus) bool { return s == types.StackStatusDeleteComplete })
	in := &cloudformation.ListStacksInput{StackStatusFilter: existing}
	for pages := cloudformation.NewListStacksPaginator(api.CloudFormation(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, page.StackSummaries...)
	}
	return all, nil
}

// Holding returns the id of a stack that has a resource with this physical id, or "".
func Holding(ctx context.Context, api *awsapi.Clients, physicalID string) (string, error) {
	out, err := api.CloudFormation().DescribeStackResources(ctx, &cloudformation.DescribeStackResourcesInput{PhysicalResourceId: &physicalID})
	if err != nil || len(out.StackResources) == 0 {
		return "", awsapi.Tolerate(err, fault.InvalidRequest)
	}
	return aws.ToString(out.StackResources[0].StackId), nil
}

// Metadata returns a resource's Metadata as JSON, or "".
func Metadata(ctx context.Context, api *awsapi.Clients, stackID, logicalID string) (string, error) {
	out, err := api.CloudFormation().DescribeStackResource(ctx, &cloudformation.DescribeStackResourceInput{StackName: &stackID, LogicalResourceId: &logicalID})
	if err != nil || out.StackResourceDetail == nil {
		return "", awsapi.Tolerate(err, fault.InvalidRequest)
	}
	return aws.ToString(out.StackResourceDetail.Metadata), nil
}

// Template returns the text of a stack's template after transforms, or "". It may hold secrets.
func Template(ctx context.Context, api *awsapi.Clients, stackID string) (string, error) {
	out, err := api.CloudFormation().GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &stackID, TemplateStage: types.TemplateStageProcessed})
	if err != nil {
		return "", awsapi.Tolerate(err, fault.InvalidRequest)
	}
	return aws.ToString(out.TemplateBody), nil
}

// ChangeSet returns a change set, or nil.
func ChangeSet(ctx context.Context, api *awsapi.Clients, id string) (*cloudformation.DescribeChangeSetOutput, error) {
	set, err := api.CloudFormation().DescribeChangeSet(ctx, &cloudformation.DescribeChangeSetInput{ChangeSetName: &id})
	return set, awsapi.Tolerate(err, fault.NotFound)
}

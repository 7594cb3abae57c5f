package steward

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/engine/resource"
)

// An import calls only Read, and leaves no trace in the ledger. So CloudFormation is asked who holds a resource.

// stacksChangedSince returns the stacks that can have imported something since, and whether one is doing so now.
func (v *visit) stacksChangedSince(ctx context.Context, since time.Time) (ids []string, importing bool, err error) {
	const lag = 10 * time.Minute
	stacks, err := cfnstack.All(ctx, v.api)
	for _, stack := range stacks {
		importing = importing || stack.StackStatus == types.StackStatusImportInProgress
		if changed := latest(aws.ToTime(stack.CreationTime), aws.ToTime(stack.LastUpdatedTime)); changed.IsZero() || changed.After(since.Add(-lag)) {
			ids = append(ids, aws.ToString(stack.StackId))
		}
	}
	return ids, importing, err
}

// holderAmong returns the name of one of the stacks that holds the resource, or "".
func (v *visit) holderAmong(ctx context.Context, stacks []string) (string, error) {
	by := v.Record.Value.Operation.By
	for _, id := range slices.Compact(slices.Sorted(slices.Values(stacks))) {
		listed, err := cfnstack.Resources(ctx, v.api, id)
		if err != nil {
			return "", err
		}
		for _, r := range listed {
			// AWS does not say whether a stack goes on listing what it has dropped.
			dropped := by.Is(resource.Owner{StackID: id, LogicalID: aws.ToString(r.LogicalResourceId)}) && r.ResourceStatus == types.ResourceStatusDeleteFailed
			if !dropped && standsFor(aws.ToString(r.ResourceType), aws.ToString(r.PhysicalResourceId), v.Type, v.ID) {
				return resource.Owner{StackID: id}.Stack(), nil
			}
		}
	}
	return "", nil
}

// standsFor reports whether a stack's resource is the one of our type and identifier, or its native counterpart.
func standsFor(cfnType, physicalID, typeName, id string) bool {
	parts := strings.Split(physicalID, "|")
	for i, part := range parts {
		parts[i] = awsapi.ProviderName(part)
	}
	cluster, rest, _ := strings.Cut(id, "|")
	switch cfnType {
	case "AWS::ECS::ClusterCapacityProviderAssociations":
		return typeName == "ClusterCapacityProvider" && parts[0] == cluster
	case "AWS::ApplicationAutoScaling::ScalableTarget":
		return typeName == "ServiceAutoScaling" && parts[0] == "service/"+cluster+"/"+rest
	}
	return strings.HasSuffix(cfnType, "::"+typeName) && (physicalID == id || strings.Join(parts, "|") == id)
}

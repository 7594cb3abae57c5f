// Package cluster finds ECS clusters, and says what an edit would make of the providers and the default strategy of one.
package cluster

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// NativeType is AWS's own resource type for a cluster's whole list. Deleting one empties the list.
const NativeType = "AWS::ECS::ClusterCapacityProviderAssociations"

// List is a cluster's providers and default strategy.
type List struct {
	Cluster   string
	Providers []string
	Default   Strategy
	// Hosts counts the container instances that are ACTIVE or DRAINING, and Services the active services.
	Hosts, Services int32
	// Busy says that ECS would refuse a change now.
	Busy        bool
	attachments []types.Attachment
}

// Has reports whether the provider is in the cluster.
func (l *List) Has(provider string) bool { return l != nil && slices.Contains(l.Providers, provider) }

// Missing is the failure of a request that names a cluster which is not there.
func Missing(name string) error {
	return fault.Invalid("the cluster %s does not exist: create it first, or correct Cluster", name)
}

// Find returns the list as ECS reports it, or nil for a cluster that does not exist.
func Find(ctx context.Context, api *awsapi.Clients, name string) (*List, error) {
	lists, err := Describe(ctx, api, []string{name})
	if err != nil || len(lists) == 0 {
		return nil, err
	}
	return lists[0], nil
}

// Describe returns the lists of those of the clusters that exist: at most 100.
func Describe(ctx context.Context, api *awsapi.Clients, names []string) ([]*List, error) {
	out, err := api.ECS().DescribeClusters(ctx, &ecs.DescribeClustersInput{
		Clusters: names, Include: []types.ClusterField{types.ClusterFieldAttachments},
	})
	if err != nil {
		return nil, err
	}
	var lists []*List
	for _, c := range out.Clusters {
		status, attachments := aws.ToString(c.Status), aws.ToString(c.AttachmentsStatus)
		if status == "INACTIVE" {
			continue
		}
		lists = append(lists, &List{
			Cluster:   aws.ToString(c.ClusterName),
			Providers: slices.Sorted(slices.Values(c.CapacityProviders)),
			Default:   StrategyOf(c.DefaultCapacityProviderStrategy),
			Hosts:     c.RegisteredContainerInstancesCount,
			Services:  c.ActiveServicesCount,
			// The API reference has UPDATE_IN_PROGRESS; an example in the developer guide has UPDATING.
			Busy:        status != "ACTIVE" || attachments == "UPDATE_IN_PROGRESS" || attachments == "UPDATING",
			attachments: c.Attachments,
		})
	}
	return lists, nil
}

// Names returns the names of all clusters, sorted.
func Names(ctx context.Context, api *awsapi.Clients) ([]string, error) {
	var names []string
	for pages := ecs.NewListClustersPaginator(api.ECS(), &ecs.ListClustersInput{}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, arn := range page.ClusterArns {
			names = append(names, awsapi.Name(arn))
		}
	}
	slices.Sort(names)
	return names, nil
}

// AttachmentStatuses returns the statuses of what ECS sets up on a provider's group when it joins.
func (l *List) AttachmentStatuses(provider string) []string {
	var statuses []string
	for _, attachment := range l.attachments {
		if slices.ContainsFunc(attachment.Details, func(detail types.KeyValuePair) bool {
			return aws.ToString(detail.Name) == "capacityProviderName" && aws.ToString(detail.Value) == provider
		}) {
			statuses = append(statuses, aws.ToString(attachment.Status))
		}
	}
	return statuses
}

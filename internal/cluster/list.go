// Package cluster reads and changes a cluster's list of capacity providers and its default strategy, safely for any
// number of stacks at once.
//
// ECS can only replace the whole list, with no condition, and a read may be stale with no way to tell. So every change
// is first an intent on the cluster's board in the ledger. Whoever holds the board's lease lays all pending intents
// over the list and puts it once.
package cluster

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/ledger"
)

// List is a cluster's providers and default strategy.
type List struct {
	Cluster   string
	Providers []string
	Default   Strategy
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

// describe returns the list as ECS reports it, or nil for a cluster that does not exist.
func describe(ctx context.Context, api *awsapi.Clients, name string) (*List, error) {
	lists, err := describeAll(ctx, api, []string{name})
	if err != nil || len(lists) == 0 {
		return nil, err
	}
	return lists[0], nil
}

func describeAll(ctx context.Context, api *awsapi.Clients, names []string) ([]*List, error) {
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
			// The API reference has UPDATE_IN_PROGRESS; an example in the developer guide has UPDATING.
			Busy:        status != "ACTIVE" || attachments == "UPDATE_IN_PROGRESS" || attachments == "UPDATING",
			attachments: c.Attachments,
		})
	}
	return lists, nil
}

// Find returns the cluster's list with our own latest changes laid over it, in case the read is older than they are.
// It returns nil for a cluster that does not exist.
func Find(ctx context.Context, api *awsapi.Clients, name string) (*List, error) {
	list, err := describe(ctx, api, name)
	if err != nil || list == nil {
		return nil, err
	}
	item, err := ledger.Get[board](ctx, api, boardKey(name))
	if err != nil {
		return nil, err
	}
	return list.With(item.Value.recent(api.Clock.Now())...), nil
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

// Holding returns the lists of the clusters that the provider is in, as Find would, in order of name.
func Holding(ctx context.Context, api *awsapi.Clients, provider string) ([]*List, error) {
	names, err := Names(ctx, api)
	if err != nil {
		return nil, err
	}
	boards, err := ledger.All[board](ctx, api, boardKey("").Partition)
	if err != nil {
		return nil, err
	}
	recent := map[string][]Edit{}
	for _, item := range boards {
		recent[item.Name] = item.Value.recent(api.Clock.Now())
	}
	var holding []*List
	for batch := range slices.Chunk(names, 100) {
		lists, err := describeAll(ctx, api, batch)
		if err != nil {
			return nil, err
		}
		for _, list := range lists {
			if list = list.With(recent[list.Cluster]...); list.Has(provider) {
				holding = append(holding, list)
			}
		}
	}
	slices.SortFunc(holding, func(a, b *List) int { return strings.Compare(a.Cluster, b.Cluster) })
	return holding, nil
}

// attachmentStatuses returns the statuses of what ECS sets up on a provider's group when it joins.
func (l *List) attachmentStatuses(provider string) []string {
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

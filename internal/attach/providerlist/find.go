// Package providerlist reads and changes a cluster's list of capacity providers and its default strategy, safely for any
// number of stacks at once.
//
// ECS can only replace the whole list, with no condition, and a read may be stale with no way to tell. So every change
// is first an intent on the cluster's record in the ledger. Whoever holds the record's lease lays all pending intents
// over the list and puts it once.
package providerlist

import (
	"context"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/engine/ledger"
)

// Find returns the cluster's list with our own latest changes laid over it, in case the read is older than they are.
// It returns nil for a cluster that does not exist.
func Find(ctx context.Context, api *awsapi.Clients, name string) (*cluster.List, error) {
	list, err := cluster.Find(ctx, api, name)
	if err != nil || list == nil {
		return nil, err
	}
	item, err := ledger.Get[record](ctx, api, recordKey(name))
	if err != nil {
		return nil, err
	}
	return list.With(item.Value.recent(api.Clock.Now())...), nil
}

// Holding returns the lists of the clusters that the provider is in, as Find would, in order of name.
func Holding(ctx context.Context, api *awsapi.Clients, provider string) ([]*cluster.List, error) {
	names, err := cluster.Names(ctx, api)
	if err != nil {
		return nil, err
	}
	records, err := ledger.All[record](ctx, api, recordKey("").Partition, provider)
	if err != nil {
		return nil, err
	}
	recent := map[string][]cluster.Edit{}
	for _, item := range records {
		recent[item.Name] = item.Value.recent(api.Clock.Now())
	}
	var holding []*cluster.List
	for batch := range slices.Chunk(names, 100) {
		lists, err := cluster.Describe(ctx, api, batch)
		if err != nil {
			return nil, err
		}
		for _, list := range lists {
			if list = list.With(recent[list.Cluster]...); list.Has(provider) {
				holding = append(holding, list)
			}
		}
	}
	slices.SortFunc(holding, func(a, b *cluster.List) int { return strings.Compare(a.Cluster, b.Cluster) })
	return holding, nil
}

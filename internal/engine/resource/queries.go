package resource

import (
	"context"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
)

// One type learns of another's resources through these. Where the ledger has no record, they return an empty one.

// GroupRecord returns the record of an AutoScalingGroup.
func GroupRecord(ctx context.Context, api *awsapi.Clients, name string) (*Record, error) {
	return recordOf(ctx, api, "AutoScalingGroup", name)
}

// GroupRecords returns the records of all AutoScalingGroups. One that this version cannot read has its Err set.
func GroupRecords(ctx context.Context, api *awsapi.Clients) ([]*ledger.Item[Record], error) {
	return ledger.Browse[Record](ctx, api, Partition("AutoScalingGroup"))
}

// AssociationRecord returns the record of a ClusterCapacityProvider.
func AssociationRecord(ctx context.Context, api *awsapi.Clients, cluster, provider string) (*Record, error) {
	return recordOf(ctx, api, "ClusterCapacityProvider", cluster+"|"+provider)
}

// SeparateRecords returns the records of a provider that is no group's own, and of its place in a cluster.
func SeparateRecords(ctx context.Context, api *awsapi.Clients, cluster, provider string) ([]*Record, error) {
	own, err := recordOf(ctx, api, "CapacityProvider", provider)
	if err != nil {
		return nil, err
	}
	association, err := AssociationRecord(ctx, api, cluster, provider)
	if err != nil {
		return nil, err
	}
	return []*Record{own, association}, nil
}

// StrategyRecord returns the record of a ServiceCapacityProviderStrategy.
func StrategyRecord(ctx context.Context, api *awsapi.Clients, cluster, service string) (*Record, error) {
	return recordOf(ctx, api, "ServiceCapacityProviderStrategy", cluster+"|"+service)
}

func recordOf(ctx context.Context, api *awsapi.Clients, typeName, id string) (*Record, error) {
	item, err := ledger.Get[Record](ctx, api, Key(typeName, id))
	if err != nil {
		return nil, err
	}
	return &item.Value, nil
}

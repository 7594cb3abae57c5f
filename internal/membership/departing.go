package membership

import (
	"context"
	"encoding/json"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/ledger"
	"cfn-ecs-capacity/internal/resource"
)

// lingers is how long a Delete that has failed still counts. Otherwise the first of two to give up would be handed the
// other's services.
const lingers = 5 * time.Minute

// Departing returns those of a cluster's providers whose Delete is under way. No service should be sent to them.
func Departing(ctx context.Context, api *awsapi.Clients, clusterName string, providers []string) ([]string, error) {
	if len(providers) == 0 {
		return nil, nil
	}
	now := api.Clock.Now()
	groups, err := ledger.Browse[resource.Record](ctx, api, resource.Partition("AutoScalingGroup"))
	if err != nil {
		return nil, err
	}
	deleted := map[string]bool{}
	for _, group := range groups {
		var memo struct {
			Provider string `json:"provider"`
		}
		if deleting(&group.Value, now) && json.Unmarshal(group.Value.Memo, &memo) == nil {
			deleted[memo.Provider] = true
		}
	}
	var departing []string
	for _, name := range providers {
		for _, key := range []ledger.Key{resource.Key("ClusterCapacityProvider", clusterName+"|"+name), resource.Key("CapacityProvider", name)} {
			item, err := ledger.Get[resource.Record](ctx, api, key)
			if err != nil {
				return nil, err
			}
			deleted[name] = deleted[name] || deleting(&item.Value, now)
		}
		if deleted[name] {
			departing = append(departing, name)
		}
	}
	return departing, nil
}

func deleting(record *resource.Record, now time.Time) bool {
	operation := record.Operation
	return record.Owns() && operation.Action == resource.Delete && !operation.Release &&
		(!operation.Ended && !operation.Abandoned(now) || now.Sub(operation.SeenAt) < lingers)
}

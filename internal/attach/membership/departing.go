package membership

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/resource"
)

// failedDeleteCounts is how long a Delete that has failed still counts. Otherwise the first of two to give up would be handed the
// other's services.
const failedDeleteCounts = 5 * time.Minute

// Departing returns those of a cluster's providers whose Delete is under way. No service should be sent to them.
func Departing(ctx context.Context, api *awsapi.Clients, clusterName string, providers []string) ([]string, error) {
	if len(providers) == 0 {
		return nil, nil
	}
	now := api.Clock.Now()
	groups, err := resource.GroupRecords(ctx, api)
	if err != nil {
		return nil, err
	}
	deleted := map[string]bool{}
	for _, group := range groups {
		var memo struct {
			Provider string `json:"provider"`
		}
		if group.Err != nil {
			deleted[NameAfterGroup(group.Name)] = true // What cannot be read may be leaving.
		} else if deleting(&group.Value, now) && json.Unmarshal(group.Value.Memo, &memo) == nil {
			deleted[memo.Provider] = true
		}
	}
	var departing []string
	for _, name := range providers {
		records, err := resource.SeparateRecords(ctx, api, clusterName, name)
		if err != nil {
			return nil, err
		}
		if deleted[name] || slices.ContainsFunc(records, func(r *resource.Record) bool { return deleting(r, now) }) {
			departing = append(departing, name)
		}
	}
	return departing, nil
}

func deleting(record *resource.Record, now time.Time) bool {
	operation := record.Operation
	return record.Owns() && operation.Action == resource.Delete && !operation.Release &&
		(!operation.Ended && !operation.Abandoned(now) || now.Sub(operation.SeenAt) < failedDeleteCounts)
}

// RemovalRefused reports whether the last attempt to take a provider out of a cluster has failed.
func RemovalRefused(ctx context.Context, api *awsapi.Clients, clusterName, provider string) (bool, error) {
	records, err := resource.SeparateRecords(ctx, api, clusterName, provider)
	return slices.ContainsFunc(records, func(r *resource.Record) bool {
		return r.Owns() && r.Operation.Action == resource.Delete && r.Operation.Failure() != nil
	}), err
}

package steward

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
)

const (
	// recommendation is the detail-type of the event, which is the only way to learn of one from outside the instance (EC2
	// User Guide, "EC2 instance rebalance recommendations").
	recommendation = "EC2 Instance Rebalance Recommendation"
	riskLife       = 24 * time.Hour
	// riskShowsAfter gives Auto Scaling the time to launch a replacement, and its reads the time to show it.
	riskShowsAfter = 30 * time.Second
)

// risks holds when each of a group's hosts got a rebalance recommendation.
type risks map[string]time.Time

func risksKey(groupName string) ledger.Key { return ledger.Key{Partition: "at-risk", Name: groupName} }

// Handle serves one of the function's events. It notes a rebalance recommendation for the next run, and takes anything
// else for the schedule.
func Handle(ctx context.Context, env awsapi.Env, mode Mode, event json.RawMessage) error {
	var e struct {
		Type   string `json:"detail-type"`
		Detail struct {
			Instance string `json:"instance-id"`
		} `json:"detail"`
	}
	if json.Unmarshal(event, &e) != nil || e.Type != recommendation {
		return Run(ctx, env, mode)
	}
	if mode == Off || e.Detail.Instance == "" {
		return nil
	}
	if err := noteRisk(ctx, awsapi.New(env), mode, e.Detail.Instance); err != nil {
		return fmt.Errorf("noting the rebalance recommendation for %s: %w", e.Detail.Instance, awsapi.Explain(err))
	}
	return nil
}

// noteRisk passes over the account's other Spot Instances.
func noteRisk(ctx context.Context, api *awsapi.Clients, mode Mode, id string) error {
	name, found, err := group.OfInstance(ctx, api, id)
	if err == nil && !found { // It may be only seconds old.
		if err = api.Clock.Sleep(ctx, awsapi.Settle); err == nil {
			name, _, err = group.OfInstance(ctx, api, id)
		}
	}
	if err != nil || name == "" {
		return err
	}
	record, err := resource.GroupRecord(ctx, api, name)
	if err != nil || !record.Owns() || record.Model["CapacityRebalance"] != true {
		return err
	}
	if mode == Observe {
		api.Log.InfoContext(ctx, "would replace "+id+": EC2 may soon take it back", "id", name)
		return nil
	}
	now := api.Clock.Now().UTC()
	_, err = ledger.Change(ctx, api, risksKey(name), func(item *ledger.Item[risks]) bool {
		if _, known := item.Value[id]; known {
			return false
		}
		noted := risks{id: now}
		maps.Copy(noted, item.Value)
		maps.DeleteFunc(noted, func(_ string, at time.Time) bool { return now.Sub(at) > riskLife })
		item.Value, item.Expires = noted, now.Add(riskLife)
		return true
	})
	return err
}

func (v *visit) readRisks(ctx context.Context) (*ledger.Item[risks], error) {
	if v.Record.Value.Model["CapacityRebalance"] != true || v.mode == windingDown {
		return &ledger.Item[risks]{}, nil
	}
	return ledger.Get[risks](ctx, v.api, risksKey(v.ID))
}

// atRisk returns a batch of the hosts at risk that can be replaced now, or nil. It drops the note once all have gone.
func (r *renewVisit) atRisk(ctx context.Context, item *ledger.Item[risks]) (*autoscalinggroup.Batch, error) {
	if !item.Found || r.live == nil {
		return nil, nil
	}
	ids := slices.Sorted(maps.Keys(item.Value))
	early := func(id string) bool { return r.now().Sub(item.Value[id]) < riskShowsAfter }
	if r.mode == On && !slices.ContainsFunc(ids, func(id string) bool { return early(id) || r.live.Instance(id) != nil }) {
		if err := ledger.Delete(ctx, r.api, item); !errors.Is(err, ledger.ErrConflict) {
			return nil, err
		}
		return nil, nil
	}
	renewals := r.notes().Renewals
	batch := r.renewer.AtRisk(r.live, slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return early(id) || renewals.Backoff.Holds(r.now()) && slices.Contains(renewals.Failed, id) && renewals.Ended.After(item.Value[id])
	}), ids)
	if batch == nil {
		return nil, nil
	}
	// The replacement has the bad image, and the tasks are better off where they are for as long as that lasts.
	if err := r.reviewBadImage(ctx); err != nil || r.own.BadImage != nil {
		return nil, err
	}
	return batch, nil
}

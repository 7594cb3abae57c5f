package serviceautoscaling

import (
	"cmp"
	"context"
	"slices"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

// The quotas for one target (Application Auto Scaling User Guide, "Quotas").
const (
	mostPolicies = 50
	mostActions  = 200
)

// takeOver waits out a restore that the steward began before this operation, and then notes what is ours already.
func (h *handler) takeOver(ctx context.Context) (step.Result, error) {
	if h.Action == resource.Create {
		return step.Done, nil
	}
	if held, err := h.Lease(ctx, LeaseName(h.ID)); err != nil || !held {
		return step.Wait("the steward is restoring the scaling of %s", h.Model.Service), err
	}
	// The record, not the request: the rollback of a refused update names the very things that are someone else's.
	recorded, err := Type.Decode(h.Record().Model)
	if err == nil {
		h.Memo.claim(recorded)
	}
	return step.Done, err
}

func (h *handler) preflight(ctx context.Context) (step.Result, error) {
	if result, err := h.takeOver(ctx); err != nil || result.Waiting() {
		return result, err
	}
	s, err := service.Find(ctx, h.API, h.Model.Cluster, h.Model.Service)
	switch {
	case err != nil:
		return step.Done, err
	case s == nil && h.Elapsed() < 2*awsapi.Settle:
		return step.Wait("cluster %s has no active service %s", h.Model.Cluster, h.Model.Service), nil
	case s == nil:
		return step.Done, fault.Invalid("cluster %s has no active service %s: create it first, or refer to it with Ref or Fn::GetAtt",
			h.Model.Cluster, h.Model.Service)
	case s.SchedulingStrategy == ecstypes.SchedulingStrategyDaemon:
		return step.Done, fault.Invalid("%s is a DAEMON service: it runs one task on each host and cannot be scaled", h.Model.Service)
	}
	live, err := h.observe(ctx)
	if err != nil {
		return step.Done, err
	}
	h.noteChanges()
	h.noteDropped(live)
	if err := cmp.Or(h.noteDrift(ctx, live), h.forgetHeld(ctx)); err != nil {
		return step.Done, err
	}
	if _, _, err := h.boundsToWrite(live); err != nil {
		return step.Done, err
	}
	if err := h.refuseForeign(live); err != nil {
		return step.Done, err
	}
	h.noteAdded(live)
	h.Memo.claim(h.Model)
	h.learnARNs(live)
	return step.Done, nil
}

// refuseForeign keeps a put, which goes by name, from overwriting someone else's policy, alarm or action.
func (h *handler) refuseForeign(live *observed) error {
	const taken = "%s of service %s already exists and is not this resource's: choose another name, or delete it"
	adopting := h.Action == resource.Create && h.Record().Adopted
	for _, policy := range h.Model.Policies {
		name := policy.PolicyName
		switch {
		case policy.Alarm != nil && live.otherAlarms[name] && !h.Reverting():
			return fault.Invalid(taken, "alarm "+h.Model.alarmName(name), h.Model.Service)
		case adopting || h.Memo.hasPolicy(name):
		case live.policy(name) != nil:
			return fault.Invalid(taken, "policy "+name, h.Model.Service)
		case live.hasAlarm(name):
			return fault.Invalid(taken, "alarm "+h.Model.alarmName(name), h.Model.Service)
		}
	}
	for _, action := range h.Model.ScheduledActions {
		if name := action.ScheduledActionName; !adopting && !h.Memo.hasAction(name) && live.action(name) != nil {
			return fault.Invalid(taken, "scheduled action "+name, h.Model.Service)
		}
	}
	return h.refuseConflicts(live)
}

// refuseConflicts finds what AWS would refuse because of the policies and actions that others keep on the target.
func (h *handler) refuseConflicts(live *observed) error {
	policies, actions := len(h.Model.Policies), len(h.Model.ScheduledActions)
	for _, other := range live.Policies {
		if !h.foreignPolicy(other) || h.Model.policy(other.PolicyName) != nil {
			continue
		}
		if i := slices.IndexFunc(h.Model.Policies, other.clashes); i >= 0 {
			return fault.Invalid("policy %s tracks the same metric as %s, which is not this resource's, and AWS allows one "+
				"policy for each metric: delete one of them", h.Model.Policies[i].PolicyName, other.PolicyName)
		}
		policies++
	}
	for _, other := range live.ScheduledActions {
		if h.foreignAction(other) && h.Model.action(other.ScheduledActionName) == nil {
			actions++
		}
	}
	if policies > mostPolicies || actions > mostActions {
		return fault.New(fault.LimitExceeded, "service %s would have %d policies and %d scheduled actions, counting those of "+
			"others, and AWS allows %d and %d: remove some", h.Model.Service, policies, actions, mostPolicies, mostActions)
	}
	return nil
}

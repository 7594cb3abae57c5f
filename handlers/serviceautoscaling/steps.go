package serviceautoscaling

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
)

const (
	// propagation is how long a new service, role or target may stay unknown to Application Auto Scaling.
	propagation = 2 * time.Minute
	// cleanupLag is the age until which a service can lose its target to the cleanup after a deleted namesake. Assumed.
	cleanupLag = time.Minute
	// The quotas for one target (Application Auto Scaling User Guide, "Quotas").
	mostPolicies = 50
	mostActions  = 200
)

// LeaseName names the lease under which the steward restores the resource with this identifier.
func LeaseName(id string) string { return "scaling#" + id }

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
	service, err := h.service(ctx)
	switch {
	case err != nil:
		return step.Done, err
	case service == nil && h.Elapsed() < 2*awsapi.Settle:
		return step.Wait("cluster %s has no active service %s", h.Model.Cluster, h.Model.Service), nil
	case service == nil:
		return step.Done, fault.Invalid("cluster %s has no active service %s: create it first, or refer to it with Ref or Fn::GetAtt",
			h.Model.Cluster, h.Model.Service)
	case service.SchedulingStrategy == ecstypes.SchedulingStrategyDaemon:
		return step.Done, fault.Invalid("%s is a DAEMON service: it runs one task on each host and cannot be scaled", h.Model.Service)
	}
	live, err := h.observe(ctx)
	if err != nil {
		return step.Done, err
	}
	if _, _, err := h.boundsToWrite(live); err != nil {
		return step.Done, err
	}
	if err := h.refuseForeign(live); err != nil {
		return step.Done, err
	}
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
	return h.refuseCrowding(live)
}

// refuseCrowding finds what AWS would refuse because of the policies and actions that others keep on the target.
func (h *handler) refuseCrowding(live *observed) error {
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

// before is the model that the target is taken to have come from. An adopted target came from none.
func (h *handler) before() *Model {
	if h.Action == resource.Create {
		return &Model{}
	}
	return h.Previous
}

// boundsToWrite returns the bounds that changed in the template and differ in AWS, and nil for the others, so that an
// update does not undo a schedule.
func (h *handler) boundsToWrite(live *observed) (least, most *int32, err error) {
	if !live.registered {
		return nil, nil, nil
	}
	want, before, adopting := h.Model, h.before(), h.Action == resource.Create
	minScheduled, maxScheduled := h.Previous.schedulesMin(live.MinCapacity), h.Previous.schedulesMax(live.MaxCapacity)
	if adopting && minScheduled && maxScheduled {
		return nil, nil, nil
	}
	resultMin, resultMax := aws.ToInt32(live.MinCapacity), aws.ToInt32(live.MaxCapacity)
	if !sameBound(want.MinCapacity, before.MinCapacity) && !sameBound(want.MinCapacity, live.MinCapacity) {
		least, resultMin = want.MinCapacity, *want.MinCapacity
	}
	if !sameBound(want.MaxCapacity, before.MaxCapacity) && !sameBound(want.MaxCapacity, live.MaxCapacity) {
		most, resultMax = want.MaxCapacity, *want.MaxCapacity
	}
	switch {
	case resultMin <= resultMax:
		return least, most, nil
	case minScheduled && maxScheduled:
		return nil, nil, nil
	}
	return nil, nil, fault.Invalid("service %s would get MinCapacity %d and MaxCapacity %d, because the bound that the template "+
		"does not change has been changed in AWS: change both in this update", want.Service, resultMin, resultMax)
}

// suspensionToWrite leaves alone a suspension made by hand, unless the template speaks of it.
func (h *handler) suspensionToWrite(live *observed) *types.SuspendedState {
	want := h.Model.SuspendedState
	if want == nil && h.before().SuspendedState != nil {
		want = notSuspended()
	}
	if covers(want, live.SuspendedState) {
		return nil
	}
	return want
}

func (h *handler) setBounds(ctx context.Context) (step.Result, error) {
	live, err := h.observe(ctx)
	if err != nil || !live.registered {
		return step.Done, err
	}
	least, most, err := h.boundsToWrite(live)
	suspended := h.suspensionToWrite(live)
	if err != nil || least == nil && most == nil && suspended == nil {
		return step.Done, err
	}
	return h.patiently(h.register(ctx, least, most, suspended))
}

func (h *handler) remove(ctx context.Context) (step.Result, error) {
	return h.apply(ctx, func(live *observed) []change { return h.removals(live, h.before()) })
}

func (h *handler) put(ctx context.Context) (step.Result, error) {
	maps.DeleteFunc(h.Memo.Policies, func(name, _ string) bool { return h.Model.policy(name) == nil })
	h.Memo.Actions = slices.DeleteFunc(h.Memo.Actions, func(name string) bool { return h.Model.action(name) == nil })
	return h.apply(ctx, func(live *observed) []change { return h.puts(live, h.before()) })
}

func (h *handler) tearDown(ctx context.Context) (step.Result, error) {
	if result, err := h.takeOver(ctx); err != nil || result.Waiting() {
		return result, err
	}
	return h.apply(ctx, h.teardown)
}

// apply makes the needed changes in order, and keeps its place between invocations.
func (h *handler) apply(ctx context.Context, list func(*observed) []change) (step.Result, error) {
	next, err := step.Cursor[int](h.Run)
	if err != nil {
		return step.Done, err
	}
	live, err := h.observe(ctx)
	if err != nil {
		return step.Done, err
	}
	for changes, wrote := list(live), false; *next < len(changes); *next++ {
		change := changes[*next]
		if !change.needed {
			continue
		}
		if wrote && h.Tired() {
			return step.More("%s is next", change.what), nil
		}
		if err := change.do(ctx); err != nil {
			if awsapi.Means(err, fault.NotFound) {
				*next = 0 // The target may have gone under us.
				if wrote {
					// Or it was registered a moment ago, however long the step has run.
					return step.Wait("%s", about(change, err)), nil
				}
			}
			return h.patiently(about(change, err))
		}
		wrote = true
	}
	return step.Done, nil
}

func about(c change, err error) error {
	failure := awsapi.Explain(err)
	return fault.New(failure.Code, "%s: %s", c.what, failure.Message)
}

// patiently turns into a wait the errors that follow the creation of a service, a role or a target for a while.
func (h *handler) patiently(err error) (step.Result, error) {
	if err == nil {
		return step.Done, nil
	}
	failure := awsapi.Explain(err)
	early := failure.Code == fault.NotFound ||
		strings.Contains(failure.Message, "ECS service doesn't exist") || strings.Contains(failure.Message, "Unable to assume IAM role")
	switch {
	case !early:
		return step.Done, err
	case h.Elapsed() < propagation:
		return step.Wait("%s", failure.Message), nil
	}
	return step.Done, fault.Invalid("%s", failure.Message)
}

// confirm waits until reads show everything, and puts back what a late cleanup has taken meanwhile.
func (h *handler) confirm(ctx context.Context) (step.Result, error) {
	service, err := h.service(ctx)
	if err != nil {
		return step.Done, err
	}
	if service != nil && service.CreatedAt != nil {
		if left := service.CreatedAt.Add(cleanupLag + awsapi.Settle).Sub(h.Now()); left > 0 {
			return step.Wait("service %s is so new that it could still lose its target", h.Model.Service).After(left), nil
		}
	}
	live, err := h.observe(ctx)
	if err != nil {
		return step.Done, err
	}
	absent := needed(h.puts(live, nil))
	if len(absent) == 0 {
		h.learnARNs(live)
		return step.Done, nil
	}
	waiting := step.Wait("%s does not show in AWS's reads yet", absent[0].what)
	if h.Now().Before(h.Record().Wrote.Add(2 * awsapi.Settle)) {
		return waiting, nil
	}
	h.learnARNs(live)
	for _, change := range absent {
		if err := change.do(ctx); err != nil {
			return h.patiently(about(change, err))
		}
		if h.Tired() {
			break
		}
	}
	return waiting, nil
}

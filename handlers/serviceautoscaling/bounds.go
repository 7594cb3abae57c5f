package serviceautoscaling

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

// boundsToWrite returns the bounds that changed in the template and differ in AWS, and those that come back. The others
// are nil, so that an update does not undo a schedule.
func (h *handler) boundsToWrite(live *observed) (least, most *int32, err error) {
	if !live.registered {
		return nil, nil, nil
	}
	want, before, adopting := h.Model, h.before(), h.Action == resource.Create
	minScheduled, maxScheduled := h.Previous.schedulesMin(live.MinCapacity), h.Previous.schedulesMax(live.MaxCapacity)
	if adopting && minScheduled && maxScheduled {
		return nil, nil, nil
	}
	minBack, maxBack := h.comingBack(live)
	resultMin, resultMax := aws.ToInt32(live.MinCapacity), aws.ToInt32(live.MaxCapacity)
	if minBack || !sameBound(want.MinCapacity, before.MinCapacity) && !sameBound(want.MinCapacity, live.MinCapacity) {
		least, resultMin = want.MinCapacity, *want.MinCapacity
	}
	if maxBack || !sameBound(want.MaxCapacity, before.MaxCapacity) && !sameBound(want.MaxCapacity, live.MaxCapacity) {
		most, resultMax = want.MaxCapacity, *want.MaxCapacity
	}
	switch {
	case resultMin <= resultMax:
		return least, most, nil
	case (minBack || maxBack) && !want.schedulesMin(live.MinCapacity) && !want.schedulesMax(live.MaxCapacity):
		return want.MinCapacity, want.MaxCapacity, nil
	case minBack || maxBack || minScheduled && maxScheduled:
		return nil, nil, nil
	}
	return nil, nil, fault.Invalid("service %s would get MinCapacity %d and MaxCapacity %d, because the bound that the template "+
		"does not change has been changed in AWS: change both in this update", want.Service, resultMin, resultMax)
}

// suspensionToWrite leaves alone a suspension made by hand, unless the template speaks of it or drift is reverted.
func (h *handler) suspensionToWrite(live *observed) *types.SuspendedState {
	want := h.Model.SuspendedState
	if want == nil && (h.before().SuspendedState != nil || h.Memo.RevertsDrift) {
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
	if h.Reverting() {
		least, most = h.heldAgain(live, least, most)
	} else {
		h.noteHeld(live, least, most)
	}
	suspended := h.suspensionToWrite(live)
	if err != nil || least == nil && most == nil && suspended == nil {
		return step.Done, err
	}
	_, err = h.register(ctx, least, most, suspended)
	return h.waitIfNew(err)
}

// noteDropped remembers the actions that go or change, which may have set the bounds that are in force.
func (h *handler) noteDropped(live *observed) {
	if !h.Record().Partial {
		h.Memo.Dropped = nil
	}
	for _, was := range slices.Concat(h.Previous.ScheduledActions, live.ScheduledActions) {
		known := slices.ContainsFunc(h.Memo.Dropped, func(bounds types.ScalableTargetAction) bool { return equal(bounds, was.ScalableTargetAction) })
		if !known && !h.foreignAction(was) && !equal(was, h.Model.action(was.ScheduledActionName)) {
			h.Memo.Dropped = append(h.Memo.Dropped, was.ScalableTargetAction)
		}
	}
}

// noteDrift asks whether to revert only when there is something that no other update would write.
func (h *handler) noteDrift(ctx context.Context, live *observed) (err error) {
	least, most := h.drifted(live)
	suspended := h.Model.SuspendedState == nil && !equal(live.SuspendedState, notSuspended())
	if h.Memo.RevertsDrift = false; live.registered && (least || most || suspended) {
		h.Memo.RevertsDrift, err = h.RevertsDrift(ctx)
	}
	return err
}

// drifted reports which bounds are neither as declared nor as the model's own schedule has set them.
func (t target) drifted(live *observed) (least, most bool) {
	m := t.model
	return !sameBound(m.MinCapacity, live.MinCapacity) && !m.schedulesMin(live.MinCapacity),
		!sameBound(m.MaxCapacity, live.MaxCapacity) && !m.schedulesMax(live.MaxCapacity)
}

// comingBack reports which declared bounds are written although the template has not changed them.
func (h *handler) comingBack(live *observed) (least, most bool) {
	m := h.Model
	if len(h.Memo.Dropped) > 0 && aws.ToInt32(live.MaxCapacity) == 0 && m.schedulesMax(live.MaxCapacity) && !m.liftsZeroMax() {
		return true, true
	}
	// AWS does not say that the bounds of an action that has run show in its reads, so the declared ones count too.
	for _, set := range h.Memo.Dropped {
		least = least || set.MinCapacity != nil && (sameBound(set.MinCapacity, live.MinCapacity) || sameBound(m.MinCapacity, live.MinCapacity))
		most = most || set.MaxCapacity != nil && (sameBound(set.MaxCapacity, live.MaxCapacity) || sameBound(m.MaxCapacity, live.MaxCapacity))
	}
	driftedMin, driftedMax := h.drifted(live)
	return least && !m.schedulesMin(live.MinCapacity) || driftedMin && h.Memo.RevertsDrift,
		most && !m.schedulesMax(live.MaxCapacity) || driftedMax && h.Memo.RevertsDrift
}

// liftsZeroMax reports whether one of the model's actions lifts a maximum of zero.
func (m *Model) liftsZeroMax() bool {
	return slices.ContainsFunc(m.ScheduledActions, func(a ScheduledAction) bool { return aws.ToInt32(a.ScalableTargetAction.MaxCapacity) > 0 })
}

// mayHoldAtZero reports whether one of the model's actions may be what keeps the service from having tasks.
func (t target) mayHoldAtZero(live *observed) bool {
	_, drifted := t.drifted(live)
	return live.registered && !drifted && t.model.schedulesMax(aws.Int32(0))
}

// startFromZero gives a service with no tasks its declared bounds. It sets the desired count itself, since the target is about to
// go and may not get to it.
func (t target) startFromZero(ctx context.Context) error {
	m := t.model
	s, err := service.Find(ctx, t.api, m.Cluster, m.Service)
	if err != nil || s == nil || s.DesiredCount > 0 {
		return err
	}
	if _, err := t.register(ctx, m.MinCapacity, m.MaxCapacity, nil); err != nil || aws.ToInt32(m.MinCapacity) == 0 {
		return err
	}
	_, err = t.api.ECS().UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: &m.Cluster, Service: &m.Service, DesiredCount: m.MinCapacity})
	return err
}

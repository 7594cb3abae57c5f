package serviceautoscaling

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
)

// noteHeld remembers the scheduled bounds that a write is about to replace.
func (h *handler) noteHeld(live *observed, least, most *int32) {
	if least != nil && h.Previous.schedulesMin(live.MinCapacity) {
		h.Memo.Held.MinCapacity = cmp.Or(h.Memo.Held.MinCapacity, live.MinCapacity)
	}
	if most != nil && h.Previous.schedulesMax(live.MaxCapacity) {
		h.Memo.Held.MaxCapacity = cmp.Or(h.Memo.Held.MaxCapacity, live.MaxCapacity)
	}
}

// forgetHeld keeps those bounds only for the rollback of the update that replaced them.
func (h *handler) forgetHeld(ctx context.Context) (err error) {
	held := h.Memo.Held.MinCapacity != nil || h.Memo.Held.MaxCapacity != nil
	rollingBack := false
	if held && h.Reverting() {
		rollingBack, err = h.RollingBack(ctx)
	}
	if err == nil && !rollingBack {
		h.Memo.Held = types.ScalableTargetAction{}
	}
	return err
}

// heldAgain lays the bounds that the schedule had set over those that a rollback is to write. Another action's time may
// have come meanwhile, so a bound below the declared one goes back only if no action sets another.
func (h *handler) heldAgain(live *observed, least, most *int32) (*int32, *int32) {
	m, held := h.Model, h.Memo.Held
	again := func(value, declared *int32, bound func(types.ScalableTargetAction) *int32) *int32 {
		sets := func(a ScheduledAction) bool { return sameBound(bound(a.ScalableTargetAction), value) }
		replaces := func(a ScheduledAction) bool { return bound(a.ScalableTargetAction) != nil && !sets(a) }
		if slices.ContainsFunc(m.ScheduledActions, sets) && (*value > *declared || !slices.ContainsFunc(m.ScheduledActions, replaces)) {
			return value
		}
		return nil
	}
	heldMin := cmp.Or(again(held.MinCapacity, m.MinCapacity, func(b types.ScalableTargetAction) *int32 { return b.MinCapacity }), least)
	heldMax := cmp.Or(again(held.MaxCapacity, m.MaxCapacity, func(b types.ScalableTargetAction) *int32 { return b.MaxCapacity }), most)
	if *cmp.Or(heldMin, live.MinCapacity) > *cmp.Or(heldMax, live.MaxCapacity) {
		return least, most
	}
	return heldMin, heldMax
}

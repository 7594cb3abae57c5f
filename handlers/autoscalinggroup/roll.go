package autoscalinggroup

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// rollCursor is a roll's progress.
type rollCursor struct {
	Begun bool `json:"begun,omitempty"`
	// Surge is how many hosts the group may have beyond its size before or after, and Ceiling how many in all.
	Surge   int32 `json:"surge,omitempty"`
	Ceiling int32 `json:"ceiling,omitempty"`
	// Allowance is how many more hosts may be retired. It stops a roll whose new hosts never match.
	Allowance int32 `json:"allowance,omitempty"`
	// Outdated is how many hosts were left to replace when the current wave was chosen.
	Outdated    int               `json:"outdated,omitempty"`
	PausedUntil time.Time         `json:"pausedUntil,omitzero"`
	Ready       fleet.ReadyCursor `json:"ready,omitzero"`
	// Choosing says that the replacements are ready, and the next wave is being considered.
	Choosing bool `json:"choosing,omitempty"`
	// Unchecked says that the tasks have yet to be fitted to a real new host.
	Unchecked bool `json:"unchecked,omitempty"`
	// Canary is the size of a wave until a displaced task has been stable on a new host, and zero from then on.
	Canary int32 `json:"canary,omitempty"`
	// Beside is how many hosts without a service's task a canary's wave may have as well. It is set after a wave that had no other.
	Beside int32 `json:"beside,omitempty"`
	// Left is how many hosts of the current batch are in no wave yet. Wave is when the current wave began.
	Left   int32     `json:"left,omitempty"`
	Wave   time.Time `json:"wave,omitzero"`
	Timing timing    `json:"timing,omitzero"`
	// CalledOff is why a rollback leaves the remaining hosts as they are.
	CalledOff string `json:"calledOff,omitempty"`
}

// roll replaces the hosts that do not match the template: it launches replacements, sees them ready, and only then
// drains a wave of the old.
func (h *handler) roll(ctx context.Context, g *group.Live) (step.Result, error) {
	if !*h.Model.rolling().Enabled {
		return step.Done, nil
	}
	cursor, err := step.Cursor[rollCursor](h.Run)
	if err == nil && cursor.Begun {
		err = h.checkAlarms(ctx)
	}
	if err != nil {
		return step.Done, err
	}
	if cursor.CalledOff != "" {
		return h.callOff(ctx, g, "some hosts keep what the update gave them until the next update, because "+cursor.CalledOff)
	}
	result, err := h.rollOn(ctx, g, cursor)
	switch {
	case fleet.Refused(err) && h.rollsBack():
		cursor.CalledOff = causeOf(err)
		return step.More("%s", cursor.CalledOff), nil
	case err == nil && result.Waiting() && h.rollsBack() && h.Expired() && !h.Memo.Drain.Draining() && cursor.Begun && !cursor.Choosing:
		cursor.CalledOff = fmt.Sprintf("the earlier hosts could not be had again: %.600s", result.Reason)
		h.Restart(0)
		return step.More("%s", cursor.CalledOff), nil
	case err == nil && !result.Waiting():
		return h.noteStandby(ctx, g)
	case len(h.Model.rolling().Alarms) > 0:
		result = result.Within(alarmGap)
	}
	return result, err
}

// causeOf returns a refusal's cause without its way out, short enough for a cursor.
func causeOf(refusal error) string { return fmt.Sprintf("%.600s", fleet.RisksOf(refusal)[0].Cause) }

// callOff ends a drain that must not fail its operation, and says why.
func (h *handler) callOff(ctx context.Context, g *group.Live, note string) (step.Result, error) {
	if result := h.Note(ctx, "%s", note); result.Waiting() {
		h.Restart(0)
		return result, nil
	}
	return h.drain(0).Reactivate(ctx, g)
}

func (h *handler) rollOn(ctx context.Context, g *group.Live, cursor *rollCursor) (step.Result, error) {
	for {
		if h.Memo.Drain.Draining() && !cursor.Ready.Replacing {
			if result, err := h.rollDrain(cursor).Advance(ctx, g); err != nil || result.Waiting() {
				return result.Prefixed(fmt.Sprintf("%d outdated; draining: ", cursor.Outdated)).Advising(fleet.Advice), err
			}
			h.endWave(cursor)
		}
		result, err := h.nextWave(ctx, g, cursor)
		if err != nil || result.Waiting() || !h.Memo.Drain.Draining() {
			return result, err
		}
	}
}

func (h *handler) rollDrain(cursor *rollCursor) *fleet.Drain {
	drain := h.drain(h.Memo.Sizing.Hosts())
	if b := h.batch(); b != nil {
		drain.Keep = b.keep
	}
	drain.Upgrade, drain.Canary, drain.Rollback = true, cursor.Canary > 0, h.rollsBack()
	return drain
}

func (h *handler) pause() time.Duration {
	if h.rollsBack() {
		return 0
	}
	return time.Duration(aws.ToInt32(h.Model.rolling().PauseSeconds)) * time.Second
}

func (h *handler) pace(cursor *rollCursor) fleet.Pace {
	return fleet.Pace{Size: h.Memo.Sizing.Hosts(), Surge: cursor.Surge, Ceiling: cursor.Ceiling, MaxBatch: aws.ToInt32(h.Model.rolling().MaxBatchSize)}
}

func (h *handler) beginRoll(ctx context.Context, g *group.Live, cursor *rollCursor, outdated int32) error {
	plan := h.Memo.Sizing
	if err := h.checkAlarms(ctx); err != nil {
		return err
	}
	if plan.Managed && plan.Tasks == 0 {
		loads, err := h.gate.ReadLoads(ctx, g.Serving())
		if err != nil {
			return err
		}
		plan.Tasks = loads.Tasks()
	}
	pace, err := h.newPace(ctx, g, outdated)
	if err != nil {
		return err
	}
	if err := h.gate.Suspend(ctx, g, group.Rebalance); err != nil {
		return err
	}
	*cursor = rollCursor{
		Begun: true, Unchecked: true, Surge: pace.Surge, Ceiling: pace.Ceiling, Timing: timing{From: h.Now()},
		// Some hosts that were launching when the roll began may be outdated too.
		Allowance: 2*max(pace.Size, group.Count(g.Serving()), g.Desired) + aws.ToInt32(g.WarmPoolSize),
	}
	if !h.rollsBack() {
		cursor.Canary = *h.Model.rolling().CanaryHosts
	}
	return nil
}

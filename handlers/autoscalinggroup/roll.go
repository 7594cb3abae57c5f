package autoscalinggroup

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/step"
)

// alarmGap is the longest time between two looks at a roll's alarms.
const alarmGap = 15 * time.Second

// rollCursor is a roll's progress.
type rollCursor struct {
	Begun bool `json:"begun,omitempty"`
	// Surge is how many hosts the group may have beyond its size, and Ceiling how many in all.
	Surge   int32 `json:"surge,omitempty"`
	Ceiling int32 `json:"ceiling,omitempty"`
	// Allowance is how many more hosts may be retired. It stops a roll whose new hosts never match.
	Allowance int32 `json:"allowance,omitempty"`
	// Outdated is how many hosts were left to replace when the current batch was chosen.
	Outdated    int               `json:"outdated,omitempty"`
	PausedUntil time.Time         `json:"pausedUntil,omitzero"`
	Ready       hosts.ReadyCursor `json:"ready,omitzero"`
}

// roll replaces the hosts that do not match the template: it launches replacements, sees them ready, and only then
// drains a batch of the old.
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
	result, err := h.rollOn(ctx, g, cursor)
	if result.Waiting() && len(h.Model.rolling().Alarms) > 0 {
		result = result.Within(alarmGap)
	}
	return result, err
}

func (h *handler) rollOn(ctx context.Context, g *group.Live, cursor *rollCursor) (step.Result, error) {
	for {
		if h.Memo.Drain.Draining() {
			if result, err := h.drain(h.Memo.Sizing.hosts()).Advance(ctx, g); err != nil || result.Waiting() {
				return result.Prefixed(fmt.Sprintf("%d outdated; draining: ", cursor.Outdated)).Advising(hosts.Advice), err
			}
			pause := time.Duration(aws.ToInt32(h.Model.rolling().PauseSeconds)) * time.Second
			cursor.PausedUntil = h.Now().Add(pause)
			h.Restart(pause + h.Model.Readiness.Timeout())
		}
		if left := cursor.PausedUntil.Sub(h.Now()); left > 0 {
			return step.Wait("pausing after a batch").After(left), nil
		}
		result, err := h.nextBatch(ctx, g, cursor)
		if err != nil || result.Waiting() || !h.Memo.Drain.Draining() {
			return result.Advising(readinessAdvice), err
		}
	}
}

// nextBatch has replacements launched, and once they are ready puts outdated hosts on their way out.
func (h *handler) nextBatch(ctx context.Context, g *group.Live, cursor *rollCursor) (step.Result, error) {
	current, outdated, err := h.classify(ctx, g)
	if err != nil || len(outdated) == 0 && !cursor.Begun {
		return step.Done, err
	}
	if !cursor.Begun {
		if err := h.beginRoll(ctx, g, cursor, group.Count(outdated)); err != nil {
			return step.Done, err
		}
	}
	size, old := h.Memo.Sizing.hosts(), group.Count(outdated)
	want := max(0, min(size-old+cursor.Surge, size, cursor.Ceiling-old))
	if want > 0 {
		if err := h.raise(ctx, g, want+old); err != nil {
			return step.Done, err
		}
	}
	if result, err := h.awaitReplacements(ctx, cursor, current, want); err != nil || result.Waiting() || old == 0 {
		return result.Prefixed(fmt.Sprintf("%d outdated; new: ", old)), err
	}
	return step.Done, h.retire(ctx, g, cursor, outdated, h.batchSize(old, old+want-size))
}

// awaitReplacements trusts the hosts that a rollback goes back to. Going forward, a host that matches may be a broken
// one from an earlier attempt, so every one must prove itself.
func (h *handler) awaitReplacements(ctx context.Context, cursor *rollCursor, current []types.Instance, want int32) (step.Result, error) {
	if h.Reverting() {
		return h.awaitNew(ctx, &cursor.Ready, current, want)
	}
	return h.ready(&cursor.Ready).Await(ctx, current, want)
}

func (h *handler) beginRoll(ctx context.Context, g *group.Live, cursor *rollCursor, outdated int32) error {
	if err := h.checkAlarms(ctx); err != nil {
		return err
	}
	if h.Memo.Sizing.Managed {
		loads, err := hosts.Weigh(ctx, h.API, h.Model.Cluster, g.Serving())
		if err != nil {
			return err
		}
		h.Memo.Sizing.Tasks = loads.Tasks()
	}
	if err := h.Memo.Hold.Suspend(ctx, h.Run, g, group.Rebalance); err != nil {
		return err
	}
	size, serving := h.Memo.Sizing.hosts(), group.Count(g.Serving())
	surge := (max(size, outdated)**h.Model.rolling().MaxSurgePercent + 99) / 100
	*cursor = rollCursor{
		Begun: true, Surge: surge, Ceiling: max(size+surge, serving),
		// Hosts that come out of a warm pool are outdated too, and so may be some that were launching when the roll began.
		Allowance: 2*max(size, serving, g.Desired) + aws.ToInt32(g.WarmPoolSize),
	}
	return nil
}

// batchSize is how many of the outdated hosts go next. spare is how many can go and leave the group at its size.
func (h *handler) batchSize(outdated, spare int32) int32 {
	limit := h.Model.rolling().MaxBatchSize
	batch := max(spare, 1)
	if limit != nil && (*h.Model.rolling().MaxSurgePercent == 0 || *limit < batch) {
		batch = *limit
	}
	return min(batch, outdated)
}

func (h *handler) retire(ctx context.Context, g *group.Live, cursor *rollCursor, outdated []types.Instance, batch int32) error {
	if batch > cursor.Allowance {
		return fault.New(fault.NotStabilized, "the group %s keeps launching hosts that do not match the template, such as %s: "+
			"check that nothing else is changing its launch template", g.Name, *outdated[0].InstanceId)
	}
	loads, err := hosts.Weigh(ctx, h.API, h.Model.Cluster, outdated)
	if err != nil {
		return err
	}
	h.Memo.Drain.Add(h.Now(), loads.Emptiest(g.Serving(), outdated, int(batch))...)
	h.Memo.Sizing.Moved = true
	cursor.Allowance, cursor.Outdated = cursor.Allowance-batch, len(outdated)
	h.Restart(h.Model.Drain.Timeout())
	return nil
}

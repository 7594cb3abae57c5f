package autoscalinggroup

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// nextWave has replacements launched, and once they are ready puts outdated hosts on their way out.
func (h *handler) nextWave(ctx context.Context, g *group.Live, cursor *rollCursor) (step.Result, error) {
	current, outdated, err := h.classify(ctx, g.Serving())
	if err != nil || len(outdated) == 0 && !cursor.Begun {
		return step.Done, err
	}
	old := group.Count(outdated)
	monitor.Outdated(ctx, len(outdated))
	if left := cursor.PausedUntil.Sub(h.Now()); left > 0 && old > 0 {
		return step.Wait("pausing after a batch").After(left), nil
	}
	if !cursor.Begun {
		if err := h.beginRoll(ctx, g, cursor, old); err != nil {
			return step.Done, err
		}
	}
	if !cursor.Choosing || old == 0 {
		if result, err := h.awaitReplacements(ctx, g, cursor, current, old); err != nil || result.Waiting() || old == 0 {
			return result.Prefixed(fmt.Sprintf("%d outdated; new: ", old)), err
		}
		if err := h.reviewWave(ctx, cursor, current, outdated); err != nil {
			return step.Done, err
		}
		cursor.Choosing = true
		h.Restart(0)
	}
	result, err := h.drainNextWave(ctx, g, cursor, current, outdated)
	return result.Prefixed(fmt.Sprintf("%d outdated; ", old)), err
}

// awaitReplacements trusts the hosts that a rollback goes back to. Going forward, a host that matches may be a broken
// one from an earlier attempt, so every one must prove itself.
func (h *handler) awaitReplacements(ctx context.Context, g *group.Live, cursor *rollCursor, current []types.Instance, old int32) (step.Result, error) {
	want := h.pace(cursor).Ready(old)
	// A host that is being replaced for not becoming ready keeps its place in the size.
	if want > 0 && !cursor.Ready.Replacing {
		if err := h.raise(ctx, g, want+old); err != nil {
			return step.Done, err
		}
	}
	ready := h.ready(&cursor.Ready)
	ready.Upgrade = true
	if h.Reverting() {
		return h.awaitNew(ctx, g, ready, current, want)
	}
	return ready.Await(ctx, g, current, want)
}

// reviewWave draws the conclusions from the wave that has ended, if there was one: whether the canary is over, and
// whether the rest can be done in time.
func (h *handler) reviewWave(ctx context.Context, cursor *rollCursor, current, outdated []types.Instance) error {
	if cursor.Wave.IsZero() {
		return nil
	}
	if err := h.checkTime(ctx, h.pace(cursor), outdated, cursor.Timing.wave()); err != nil || cursor.Canary == 0 || cursor.Beside > 0 {
		return err
	}
	launched, err := h.launchedSince(ctx, current, h.Record().Operation.Base)
	if err != nil {
		return err
	}
	proven, err := h.gate.Proven(ctx, launched, cursor.Wave)
	switch {
	case err != nil:
	case proven:
		cursor.Canary = 0
	default:
		cursor.Canary = min(2*cursor.Canary, group.Count(outdated))
	}
	return err
}

// drainNextWave begins the drain of the next wave.
func (h *handler) drainNextWave(ctx context.Context, g *group.Live, cursor *rollCursor, current, outdated []types.Instance) (step.Result, error) {
	launch, err := h.launch(ctx, current)
	if err != nil {
		return step.Done, err
	}
	if cursor.Unchecked && (len(launch.Like) > 0 || cursor.Wave.IsZero()) {
		view, result, err := h.checkRoll(ctx, g, outdated, launch)
		if err != nil || result.Waiting() {
			return result, err
		}
		cursor.Timing.StopTimeout = view.Workload.StopTimeout
		if cursor.Unchecked = len(launch.Like) == 0 && cursor.Surge > 0; !view.Workload.HasServices() {
			cursor.Canary, cursor.Beside = 0, 0
		}
	}
	size := h.pace(cursor).Batch(group.Count(outdated))
	if cursor.Left > 0 {
		size = min(size, cursor.Left)
	}
	wave, result, err := h.chooseWave(ctx, g, cursor, size, current, outdated)
	if err != nil || result.Waiting() {
		return result, err
	}
	if group.Count(wave) > cursor.Allowance {
		return step.Done, fault.New(fault.NotStabilized, "the group %s keeps launching hosts that do not match the template, such as "+
			"%s: check that nothing else is changing its launch template", g.Name, wave[0])
	}
	// The wave's own hosts stay until its tasks have moved, so none is launched in their place meanwhile.
	if launch.Size = group.Count(g.Serving()) - group.Count(wave); h.Memo.Sizing.Managed {
		launch.Max = g.Max - group.Count(wave)
	}
	change := fleet.DrainHosts{
		Hosts: wave, Launch: launch, IfUnsuited: rollAdvice,
		Advice: "Raise RollingUpdate.MaxSurgePercent, so that more new hosts are there before old ones drain",
	}
	if len(current) >= int(h.Memo.Sizing.Hosts()) {
		change.Advice = "The new hosts' free room is in pieces too small for these tasks: raise MinSize, or choose a larger instance type"
	}
	result, err = h.rollDrain(cursor).Begin(ctx, g, change, nil)
	if fleet.Refused(err) && len(wave) > 1 {
		// Each host that goes makes way for a new one, so a smaller wave may fit.
		cursor.Left = group.Count(wave) / 2
		return step.More("%s", causeOf(err)), nil
	}
	if err != nil || result.Waiting() {
		return result, err
	}
	h.Memo.Sizing.Moved = true
	if cursor.Canary == 0 || len(h.Memo.Drain.Services) > 0 {
		cursor.Beside = 0
	} else {
		cursor.Beside = min(fleet.Widen(cursor.Beside), group.Count(outdated))
	}
	cursor.Allowance, cursor.Left = cursor.Allowance-group.Count(wave), size-group.Count(wave)
	cursor.Outdated, cursor.Wave, cursor.Choosing = len(outdated), h.Now(), false
	return step.Done, nil
}

// chooseWave returns up to size of the outdated hosts.
func (h *handler) chooseWave(ctx context.Context, g *group.Live, cursor *rollCursor, size int32, current, outdated []types.Instance) ([]string, step.Result, error) {
	least := *h.Model.rolling().CanaryHosts
	canary := fleet.Canary{Least: least + cursor.Beside, Most: cursor.Canary + cursor.Beside}
	wave, err := h.gate.Choose(ctx, g.Serving(), outdated, size, canary)
	switch {
	case err != nil:
	case cursor.Beside > 0:
		serving, others, result, err := h.gate.SplitByServices(ctx, fleet.DrainHosts{Hosts: wave})
		return append(others, serving[:min(len(serving), int(min(least, cursor.Canary)))]...), result, err
	case cursor.Canary > 0 && len(current) > 0:
		wave, err = h.gate.WithIdle(ctx, wave, outdated, size)
	}
	return wave, step.Done, err
}

func (h *handler) endWave(cursor *rollCursor) {
	var pause time.Duration
	if cursor.Left == 0 {
		pause = h.pause()
	}
	cursor.PausedUntil = h.Now().Add(pause)
	cursor.Timing.recordWave(h.Now(), cursor.PausedUntil)
	h.Restart(pause + h.Model.Readiness.Timeout())
}

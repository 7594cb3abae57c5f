package steward

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

const (
	shortestDrainBackoff = time.Hour
	longestDrainBackoff  = 8 * time.Hour
	retryRefused         = 3 * time.Minute
	scaleDown            = "Scale the service down with the group, or set ScaleIn.OnTimeout: TERMINATE to give the tasks up"
)

// begin starts to drain hosts, once the gate has found that their tasks can move. That may take several runs.
func (g *groupVisit) begin(ctx context.Context, kind string, ids []string, why string) error {
	if !g.propose(ctx, "drain and terminate %v: %s", ids, why) {
		return nil
	}
	if err := g.acquire(ctx, fleet.LeaseName(g.ID)); err != nil {
		return err
	}
	work := &Work{Kind: kind, Desired: g.live.Desired}
	drain, err := g.drainOf(ctx, work)
	if err != nil {
		return err
	}
	g.gate.Restart(0)
	change := fleet.DrainHosts{Hosts: ids, Launch: fleet.Launch{Size: group.Count(g.live.Serving()) - group.Count(ids)}, Advice: scaleDown}
	retriesSoon := kind == emptying || kind == finishingRollback
	if retriesSoon {
		change.Advice = "Make room for the tasks, or scale down or delete their service"
	}
	result, err := drain.Begin(ctx, g.live, change, nil)
	switch {
	case fleet.Refused(err) && retriesSoon:
		// The tasks may be about to go, and the refusal has touched no host.
		g.notes().DrainBackoff = Backoff{Until: g.now().Add(retryRefused), Cause: err.Error()}
		g.env.Log.WarnContext(ctx, "cannot begin "+kind+" yet", "cause", err.Error())
		return g.saveRecord(ctx)
	case fleet.Refused(err):
		g.backOffDrains(ctx, err.Error())
		return g.saveRecord(ctx)
	case err != nil:
		return err
	case result.Waiting():
		g.env.Log.InfoContext(ctx, result.Reason)
		return g.saveRecord(ctx)
	}
	if kind == finishingRollback {
		g.own.PendingShrink.Leaving = ids
	}
	g.notes().Work, g.notes().SurplusSince = work, time.Time{}
	return g.advance(ctx, drain, "")
}

func (g *groupVisit) resume(ctx context.Context) error {
	if g.mode == Observe {
		g.propose(ctx, "go on %s: %v", g.notes().Work.Kind, g.drain.IDs())
		return nil
	}
	if err := g.acquire(ctx, fleet.LeaseName(g.ID)); err != nil {
		return err
	}
	drain, err := g.drainOf(ctx, g.notes().Work)
	if err != nil {
		return err
	}
	return g.advance(ctx, drain, encoded(g.memo))
}

// advance takes the work one pass further. before is the memo as it is stored, or "" if it has changed.
func (g *groupVisit) advance(ctx context.Context, drain *fleet.Drain, before string) error {
	work := g.notes().Work
	run := step.NewRun(g.api, work.Progress)
	g.gate.Run = run
	run.Save = func(ctx context.Context) error {
		// The notes go first: hosts in the record with no work in the notes are made ACTIVE again.
		work.Progress = run.State
		if err := g.saveNotes(ctx); err != nil {
			return err
		}
		before = ""
		return g.fence.Announce(ctx)
	}
	pause, trouble := g.pass(ctx, drain)
	work.Progress = run.State
	if encoded(g.memo) != before {
		if err := g.saveRecord(ctx); err != nil {
			return err
		}
	}
	switch {
	case pause != nil:
		g.env.Log.InfoContext(ctx, pause.Message)
		if pause.Reason != work.Reason {
			work.Reason, work.ProgressAt = pause.Reason, g.now()
		}
	case !g.drain.Draining():
		g.conclude(ctx, work)
	}
	return trouble
}

// pass drains, or else makes the hosts ACTIVE again. A drain that times out delays the next, and is not an error.
func (g *groupVisit) pass(ctx context.Context, drain *fleet.Drain) (pause *step.Pause, trouble error) {
	work, run := g.notes().Work, drain.Run
	if work.CalledOff == "" {
		var failure *fault.Error
		if work.CalledOff = g.reasonToStop(); work.CalledOff == "" {
			if pause, failure = run.Advance(ctx, g.drainPlan(drain)); failure == nil {
				return pause, nil
			}
			if work.CalledOff = failure.Message; failure.Code != fault.NotStabilized {
				trouble = failure
			}
			g.backOffDrains(ctx, failure.Message)
		}
		// Saved only afterwards, the decision could be lost, and the next run would drain the hosts again.
		run.Rewind()
		if err := run.Save(ctx); err != nil {
			return nil, err
		}
	}
	pause, failure := run.Advance(ctx, step.Plan{{Name: "making hosts ACTIVE again", Do: func(ctx context.Context) (step.Result, error) {
		return drain.Reactivate(ctx, g.live)
	}}})
	if failure != nil {
		run.Rewind()
		return nil, failure
	}
	return pause, trouble
}

func (g *groupVisit) drainPlan(drain *fleet.Drain) step.Plan {
	work := g.notes().Work
	switch drain.Keep = g.live.Desired; work.Kind {
	case consolidating:
		drain.Keep = work.Desired - 1
	case finishingRollback:
		drain.Keep = g.rollbackSize()
	}
	return step.Plan{{Name: work.Kind, Timeout: drain.Settings.Timeout(), Do: func(ctx context.Context) (step.Result, error) {
		if work.Kind == finishingRollback && g.drain.Draining() {
			// Otherwise managed scaling would launch a host for each one that drains.
			if err := g.gate.Suspend(ctx, g.live, group.Alarms, group.Rebalance); err != nil {
				return step.Done, err
			}
		}
		return drain.Advance(ctx, g.live)
	}}}
}

// drainOf returns the drain of some work. Force has the group's Drain, with ScaleIn's own OnTimeout. Saving a host is never
// worth a task, so a consolidation or the end of a rollback neither stops nor kills one.
func (g *groupVisit) drainOf(ctx context.Context, work *Work) (drain *fleet.Drain, err error) {
	drain, g.gate.Settings = &fleet.Drain{Gate: g.gate}, cmp.Or(g.model.Drain.Safe(), &fleet.Settings{})
	switch {
	case work.Kind == finishingRollback:
		g.gate.Hold = &g.own.Hold
	case work.Kind != consolidating && g.model.ScaleIn != nil:
		g.gate.Settings.StandaloneTasks = cmp.Or(g.model.Drain, &fleet.Settings{}).StandaloneTasks
		g.gate.Settings.OnTimeout = g.model.ScaleIn.OnTimeout
	}
	if work.Kind == forcing {
		drain.Waived, err = g.setToZero(ctx)
	}
	return drain, err
}

// reasonToStop says why the group needs the hosts after all, or returns "".
func (g *groupVisit) reasonToStop() string {
	if g.live == nil || g.live.Deleting() {
		return "the group is gone"
	}
	var leaving int32
	for _, id := range group.IDs(g.live.Members()) {
		if g.drain.Hosts[id] != nil {
			leaving++
		}
	}
	work, remaining := g.notes().Work, group.Count(g.live.Serving())-leaving
	switch {
	case leaving == 0:
		return ""
	case g.mode == windingDown:
		return "StewardMode is no longer ON"
	case work.Kind == emptying && g.live.Max > 0:
		return "the group's sizes are no longer zero"
	case g.live.Suspended(group.Terminate):
		return "the group's Terminate process has been suspended"
	case work.Kind == forcing && remaining < g.live.Desired:
		return fmt.Sprintf("the group now desires %d hosts", g.live.Desired)
	case work.Kind == consolidating && (g.live.Desired > work.Desired || g.live.Min >= work.Desired):
		return "the group has been told to grow"
	case work.Kind == finishingRollback && (g.resized() || remaining < g.live.Min):
		return "someone else has set the group's size"
	}
	return ""
}

func (g *groupVisit) backOffDrains(ctx context.Context, cause string) {
	backoff := &g.notes().DrainBackoff
	backoff.extend(g.now(), shortestDrainBackoff, longestDrainBackoff, cause)
	g.env.Log.WarnContext(ctx, "leaving busy hosts alone for a while", "cause", cause, "until", backoff.Until)
}

func (g *groupVisit) conclude(ctx context.Context, work *Work) {
	notes := g.notes()
	notes.Work = nil
	if work.Kind == consolidating && !notes.DrainBackoff.Holds(g.now()) {
		// Also when it was called off: a group that grew for want of room must not be tried again at once.
		notes.Finished, notes.Size = g.now(), work.Desired-1
	}
	if work.CalledOff != "" {
		g.env.Log.InfoContext(ctx, "stopped "+work.Kind+", and the hosts are ACTIVE again", "cause", work.CalledOff)
		return
	}
	g.env.Log.InfoContext(ctx, "finished "+work.Kind)
}

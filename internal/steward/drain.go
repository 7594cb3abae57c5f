package steward

import (
	"context"
	"fmt"
	"time"

	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/step"
)

const (
	shortestSetback = time.Hour
	longestSetback  = 8 * time.Hour
	terminate       = "Terminate"
)

// begin starts to drain hosts.
func (g *groupVisit) begin(ctx context.Context, kind string, ids []string, why string) error {
	if !g.propose(ctx, "drain and terminate %v: %s", ids, why) {
		return nil
	}
	if err := g.acquire(ctx, hosts.LeaseName(g.ID)); err != nil {
		return err
	}
	g.notes().Work, g.notes().SurplusSince = &Work{Kind: kind, Desired: g.live.Desired}, time.Time{}
	return g.advance(ctx, ids...)
}

func (g *groupVisit) resume(ctx context.Context) error {
	if g.observing {
		g.propose(ctx, "go on %s: %v", g.notes().Work.Kind, g.drain.IDs())
		return nil
	}
	if err := g.acquire(ctx, hosts.LeaseName(g.ID)); err != nil {
		return err
	}
	return g.advance(ctx)
}

// advance takes the work one pass further, after adding the hosts to the drain.
func (g *groupVisit) advance(ctx context.Context, ids ...string) error {
	work, before := g.notes().Work, encoded(g.memo)
	g.drain.Add(g.now(), ids...)
	run := step.NewRun(g.api, work.Progress)
	run.Save = func(ctx context.Context) error {
		// The notes go first: hosts in the record with no work in the notes are made ACTIVE again.
		work.Progress = run.State
		if err := g.saveNotes(ctx); err != nil {
			return err
		}
		before = ""
		return g.announce(ctx)
	}
	pause, trouble := g.pass(ctx, run)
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

// pass drains, or else makes the hosts ACTIVE again. A drain that times out is a setback and not an error.
func (g *groupVisit) pass(ctx context.Context, run *step.Run) (pause *step.Pause, trouble error) {
	work := g.notes().Work
	// The bounds need no hold: a drain is called off before it would take the group below its minimum.
	drain := &hosts.Drain{Run: run, State: g.drain, Settings: g.settings(), Cluster: g.model.Cluster, Hold: &group.Hold{}}
	if work.CalledOff == "" {
		var failure *fault.Error
		if work.CalledOff = g.reasonToStop(); work.CalledOff == "" {
			if pause, failure = run.Advance(ctx, g.drainPlan(drain)); failure == nil {
				return pause, nil
			}
			if work.CalledOff = failure.Message; failure.Code != fault.NotStabilized {
				trouble = failure
			}
			g.setBack(ctx, failure.Message)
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

func (g *groupVisit) drainPlan(drain *hosts.Drain) step.Plan {
	work := g.notes().Work
	if drain.Keep = g.live.Desired; work.Kind == consolidating {
		drain.Keep = work.Desired - 1
	}
	return step.Plan{{Name: work.Kind, Timeout: drain.Settings.Timeout(), Do: func(ctx context.Context) (step.Result, error) {
		return drain.Advance(ctx, g.live)
	}}}
}

// settings are the group's Drain for Force, with ScaleIn's own OnTimeout. Saving a host is never worth a task, so a
// consolidation neither stops nor kills one.
func (g *groupVisit) settings() *hosts.Settings {
	var declared hosts.Settings
	if g.model.Drain != nil {
		declared = *g.model.Drain
	}
	settings := &hosts.Settings{TimeoutMinutes: declared.TimeoutMinutes}
	if g.notes().Work.Kind == forcing {
		settings.StandaloneTasks, settings.OnTimeout = declared.StandaloneTasks, g.model.ScaleIn.OnTimeout
	}
	return settings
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
	case g.live.Suspended(terminate):
		return "the group's Terminate process has been suspended"
	case work.Kind == forcing && remaining < g.live.Desired:
		return fmt.Sprintf("the group now desires %d hosts", g.live.Desired)
	case work.Kind == consolidating && (g.live.Desired > work.Desired || g.live.Min >= work.Desired):
		return "the group has been told to grow"
	}
	return ""
}

func (g *groupVisit) setBack(ctx context.Context, cause string) {
	setback := &g.notes().Setback
	setback.extend(g.now(), shortestSetback, longestSetback, cause)
	g.env.Log.WarnContext(ctx, "leaving busy hosts alone for a while", "cause", cause, "until", setback.Until)
}

func (g *groupVisit) conclude(ctx context.Context, work *Work) {
	notes := g.notes()
	notes.Work = nil
	if work.Kind == consolidating && !notes.Setback.Holds(g.now()) {
		// Also when it was called off: a group that grew for want of room must not be tried again at once.
		notes.Finished, notes.Size = g.now(), work.Desired-1
	}
	if work.CalledOff != "" {
		g.env.Log.InfoContext(ctx, "stopped "+work.Kind+", and the hosts are ACTIVE again", "cause", work.CalledOff)
		return
	}
	g.env.Log.InfoContext(ctx, "finished "+work.Kind)
}

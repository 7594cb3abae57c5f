package history

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// watchVerdict takes the verdict every minute, so that a history ends soon after its first harm.
func (w *world) watchVerdict() {
	w.weigh(w.judge.Take())
	w.Loop.After(time.Minute, w.watchVerdict)
}

func (w *world) checkVerdict() { w.weigh(w.judge.Settle()) }

// checkAtRest also finds what an abandoned update has left, which the steward has had time to put back by now.
func (w *world) checkAtRest() {
	w.checkVerdict()
	for _, h := range w.judge.Stranded() {
		if h.By.Product && !w.leftOnPurpose(h) {
			w.broken(NoHarm, "at rest, %s", h)
		}
	}
}

func (w *world) weigh(harms []verdict.Harm) {
	for _, h := range harms {
		if w.ownDoing(h) {
			w.logf("by the history's own doing, %s", h)
		} else {
			w.broken(NoHarm, "%s", h)
		}
	}
}

// ownDoing reports whether the history has done a harm itself.
func (w *world) ownDoing(h verdict.Harm) bool {
	owner := w.team(teamOf(h.Group))
	switch {
	case h.Kind == verdict.Stranded:
		return !h.By.Product || owner != nil && (owner.abandoned || w.noteOutgrown(owner, h))
	case h.Kind == verdict.Leaked:
		return owner != nil && w.leakExplained(owner, h)
	case h.By.Product:
		// Without its agent a daemon cannot stop, and a drain's wait for daemons is bounded.
		cutOff := slices.ContainsFunc(w.marks.cutOff, func(host compute.Host) bool { return host.Group == h.Group })
		return h.Daemon && cutOff
	case h.By.Name == compute.Rebalancing:
		return owner == nil || !owner.last.hasOurGroup() || owner.lostHosts
	case h.By.Name != "":
		return true // Spot, a person, AWS's own type, or the crash of a task.
	}
	return w.troubled(w.team(strings.TrimPrefix(h.Subject, "visitor-of-")), h.Cluster, h.Since, h.At, true) || w.hasUselessHosts(h.Cluster)
}

// noteOutgrown reports whether a group is left larger because the history took room from it during the operation, or had
// tasks waiting for the room that it brought. The handlers rightly keep a host that tasks need, and the group then differs
// from its template.
func (w *world) noteOutgrown(t *team, h verdict.Harm) bool {
	larger := h.Setting == verdict.MaxSize || h.Setting == verdict.DesiredCapacity
	if !larger || !t.outgrown && !w.troubled(t, t.last.Cluster, cmp.Or(h.Since, h.At), h.At, true) {
		return false
	}
	t.outgrown, t.edited = true, true
	return true
}

// noteUntriable records a replacement onto a crashing image under a service that gets no trial: one under CodeDeploy, one that
// only its strategy resource would move, or one that had trouble. The cleanup must have kept the old capacity.
func (w *world) noteUntriable(t *team, n *design, r stack.Result) {
	kept := slices.ContainsFunc(r.Failures, func(e stack.Event) bool { return strings.Contains(e.Reason, "soon after their start") })
	untriable := n.Service == "codedeploy" || n.Service != "declared" && n.Evacuation != evacuation.MoveToReplacement
	if kept && n.Image == imageCrashes && (untriable || w.hindered(t, r)) {
		t.untried, t.edited = true, true
	}
}

// hasUselessHosts reports whether scaling may have given the cluster hosts that run nothing, outside any operation: a
// dud, or hosts of a bad template that an update had no host to try on.
func (w *world) hasUselessHosts(cluster string) bool {
	return slices.ContainsFunc(w.teams, func(t *team) bool {
		if t.last == nil || t.last.Cluster != cluster {
			return false
		}
		return t.untried || slices.ContainsFunc(w.hostsOf(t), func(h compute.Host) bool { return h.Status == "" && h.Image != imageNeverJoins })
	})
}

// leakExplained accepts only a leak that CloudFormation has reported, from a cleanup that had something in its way.
func (w *world) leakExplained(t *team, h verdict.Harm) bool {
	at := slices.IndexFunc(w.report.Results, func(r stack.Result) bool {
		return slices.ContainsFunc(r.Leaked, func(leak stack.Resource) bool { return leak.PhysicalID == h.Subject })
	})
	if at < 0 {
		return false
	}
	// A service that its template does not move stays where it is unless the evacuation takes it to the replacement.
	stays := t.roams() && t.last.Evacuation != evacuation.MoveToReplacement
	return stays || t.last.Layout == native || w.hindered(t, w.report.Results[at])
}

// hindered reports whether an operation had trouble, or another team's tasks in its way.
func (w *world) hindered(t *team, r stack.Result) bool {
	cluster := t.last.Cluster
	return w.troubled(t, cluster, r.Start, r.Start.Add(r.Took), false) || w.hasUselessHosts(cluster) ||
		slices.ContainsFunc(w.teams, func(other *team) bool { return other != t && other.roams() && other.last.Cluster == cluster })
}

// checkRollback finds a rollback that one of our types has failed for no reason.
func (w *world) checkRollback(t *team, r stack.Result) {
	if r.Status != stack.UpdateRollbackFailed && r.Status != stack.RollbackFailed {
		return
	}
	if last := r.Failures[len(r.Failures)-1]; !strings.HasPrefix(last.Type, "AWS::") && !w.hindered(t, r) {
		w.broken(RollbackSucceeds, "%s is %s: %s", t.name, r.Status, last)
	}
}

// leftOnPurpose reports whether an update that was never rolled back explains what looks stranded. One behind the stack's
// back may have finished, with sizes of its own. After one that left the zones uneven, rebalancing stays suspended.
func (w *world) leftOnPurpose(h verdict.Harm) bool {
	t := w.team(teamOf(h.Group))
	if t == nil {
		return false
	}
	switch h.Setting {
	case verdict.Suspension(compute.Rebalancing):
		return t.rezoned || t.abandoned || w.status(t) == stack.UpdateRollbackFailed
	case verdict.MaxSize:
		return t.abandoned || t.outgrown
	}
	return t.abandoned && h.Setting == verdict.MinSize
}

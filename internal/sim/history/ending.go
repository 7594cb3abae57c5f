package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/steward"
)

// The rules that hold once the faults have stopped.
const (
	OperationsEnd       Rule = "every operation ends"
	ComesToRest         Rule = "the steward comes to rest"
	NothingHeld         Rule = "nothing stays DRAINING, raised or suspended"
	AsDeclared          Rule = "a stack at rest is as its template says"
	RepeatWritesNothing Rule = "a repeated update succeeds and writes nothing"
	NothingLeft         Rule = "every stack can be deleted, and leaves nothing behind"
)

const (
	// quiet is how long nothing must be written before the account counts as at rest.
	quiet = 10 * time.Minute
	// patience is longer than all the operations of a history can take.
	patience = 48 * time.Hour
)

// end lets the storms blow over, checks the account at rest, and takes it down.
func (w *world) end() {
	for _, phase := range []func(){w.awaitTeams, w.awaitRest, w.checkMarks, w.checkNothingHeld, w.checkDrift, w.repeat, w.tearDown} {
		if w.breach == nil {
			phase()
		}
		w.checkConduct()
	}
}

func (w *world) awaitTeams() {
	if !w.Loop.Wait(func() bool { return w.breach != nil || !slices.ContainsFunc(w.teams, (*team).busy) }, patience) {
		w.broken(OperationsEnd, "after %s a stack is still at work", patience)
	}
}

func (w *world) awaitRest() {
	const limit, glance = 6 * time.Hour, 5 * time.Minute
	for began := w.Loop.Now(); w.breach == nil; w.pass(glance) {
		now, unfinished := w.Loop.Now(), w.unfinished("")
		switch {
		case unfinished == "" && len(w.raging()) == 0 && now.Sub(w.lastWrite) >= quiet && now.Sub(began) >= glance:
			w.stirred = false
			return
		case now.Sub(began) < limit:
		case unfinished != "":
			w.broken(OperationsEnd, "after %s the ledger still has %s", limit, unfinished)
		default:
			w.broken(ComesToRest, "it still writes after %s", limit)
		}
	}
}

// unfinished describes an operation or a piece of the steward's work that the ledger has as under way, or returns "".
// The identifier "" stands for every resource.
func (w *world) unfinished(id string) string {
	api := awsapi.New(awsapi.Env{Config: w.Gateway.Config(cloud.Admin()), Clock: w.Loop, Log: w.log})
	for _, r := range must(steward.Resources(context.Background(), api)) {
		switch operation, work := r.Record.Value.Operation, r.Notes.Value.Work; {
		case id != "" && r.ID != id:
		case !operation.Ended:
			return fmt.Sprintf("the %s of %s at %q: %s", operation.Action, r.ID, operation.Progress.Step, operation.Reason)
		case work != nil:
			return fmt.Sprintf("the steward %s %s: %s", work.Kind, r.ID, work.Reason)
		}
	}
	return ""
}

// checkMarks finds what people did and the handlers have undone.
func (w *world) checkMarks() {
	for _, name := range w.Compute.Groups() {
		g := w.describeGroup(name)
		tagged := slices.ContainsFunc(g.Tags, func(tag astypes.TagDescription) bool { return *tag.Key == handTag })
		if slices.Contains(w.marks.tagged, *g.AutoScalingGroupARN) && !tagged {
			w.broken(NothingForeign, "%s has lost the tag that a person gave it", name)
		}
		if slices.Contains(w.marks.suspended, *g.AutoScalingGroupARN) && len(g.SuspendedProcesses) == 0 {
			w.broken(NothingForeign, "the process of %s that a person suspended has been resumed", name)
		}
	}
	for _, h := range w.Compute.Hosts("") {
		if slices.Contains(w.marks.drained, h.InstanceID) && h.Status == "ACTIVE" {
			w.broken(NothingForeign, "%s, which a person drained, is ACTIVE", h.InstanceID)
		}
	}
}

func (w *world) checkNothingHeld() {
	for _, h := range w.Compute.Hosts("") {
		if !strings.HasPrefix(h.Lifecycle, "Terminating") && h.Status == "DRAINING" && !slices.Contains(w.marks.drained, h.InstanceID) {
			w.broken(NothingHeld, "%s of %s is DRAINING", h.InstanceID, h.Group)
		}
	}
	for _, name := range w.Compute.Groups() {
		g := w.describeGroup(name)
		for _, p := range g.SuspendedProcesses {
			if *p.ProcessName != group.Rebalance || !slices.Contains(w.marks.suspended, *g.AutoScalingGroupARN) && !w.halfRezoned(g) {
				w.broken(NothingHeld, "%s has %s suspended", name, *p.ProcessName)
			}
		}
	}
	for _, t := range w.teams {
		if n := t.deployed; w.stable(t) && n.hasOurGroup() && !t.edited {
			if live, _ := w.Compute.Sizes(n.Group()); live.Min != n.Min || live.Max != n.Max {
				w.broken(NothingHeld, "%s has the sizes %+v, and its template says %d to %d", n.Group(), live, n.Min, n.Max)
			}
		}
	}
}

// halfRezoned reports whether an update that was never rolled back may have changed the group's zones. Rebalancing then
// stays suspended.
func (w *world) halfRezoned(g *astypes.AutoScalingGroup) bool {
	t := w.team(teamOf(*g.AutoScalingGroupName))
	return t != nil && (t.rezoned || w.status(t) == stack.UpdateRollbackFailed)
}

func (w *world) checkDrift() {
	for _, t := range w.teams {
		if !w.stable(t) || t.edited {
			continue
		}
		for _, d := range must(w.runner.DetectDrift(t.name)) {
			handTagged := len(w.marks.tagged) > 0 && !d.Deleted &&
				!slices.ContainsFunc(d.Differences, func(x stack.Difference) bool { return !strings.HasPrefix(x.Path, "Tags") })
			if !d.Native && !handTagged {
				w.broken(AsDeclared, "%s has drifted: %+v", t.name, d)
			}
		}
	}
}

// repeat updates each resource to what it is. CloudFormation would not pass such an update on.
func (w *world) repeat() {
	w.repeating = true
	defer func() { w.repeating = false }()
	for _, t := range w.teams {
		if !w.stable(t) || t.edited || w.servesFromAnOldPool(t) {
			continue
		}
		s := w.runner.Stack(t.name)
		for _, r := range slices.DeleteFunc(s.Resources(), func(r *stack.Resource) bool { return !ours(r) }) {
			w.logf("repeating the update of %s in %s", r.LogicalID, t.name)
			if response := w.complete(w.request(resource.Update, s.ID, r)); response.Status != resource.Success {
				w.broken(RepeatWritesNothing, "%s in %s: %s", r.LogicalID, t.name, response.Message)
			}
		}
	}
}

// servesFromAnOldPool reports whether a warm pool may have given the group a host with an earlier image, which the next
// update rightly replaces.
func (w *world) servesFromAnOldPool(t *team) bool {
	g := w.describeGroup(t.deployed.Group())
	return g != nil && g.WarmPoolConfiguration != nil &&
		slices.ContainsFunc(w.hostsOf(t), func(h compute.Host) bool { return h.Image != t.deployed.Image })
}

// tearDown takes away the obstacles that people have made, then every stack, and then what the cleanups have leaked.
func (w *world) tearDown() {
	w.logf("taking everything down")
	w.tearingDown = true
	w.removeVisitors()
	w.stopJobs()
	for _, t := range w.teams {
		if t.unprovided && t.last.Layout == native {
			w.forceOut(t.last.Group()) // AWS's own type cannot delete protected hosts.
		}
	}
	// One team's tasks may be on another's hosts, and have nowhere else to go until their own stack has been deleted.
	for _, last := range []bool{false, true} {
		for _, t := range w.teams {
			w.queue(t, func() {
				if err := cmp.Or(w.remove(t).Err(), w.removeLeaked(t)); err != nil && last {
					w.broken(NothingLeft, "%s: %v", t.name, err)
				}
			})
		}
		w.awaitTeams()
	}
	w.deregisterGhosts()
	w.pass(2 * time.Minute) // AWS removes a deleted service's scalable target a little later.
	for tries := 0; tries < 10 && slices.Contains(w.Compute.Providers(shop), fargate); tries++ {
		w.toggleFargate(nil, 0)
		w.pass(time.Minute)
	}
	if left := w.platform.Diff(w.Snapshot()); len(left) > 0 {
		w.broken(NothingLeft, "%s", strings.Join(left, "; "))
	}
}

// removeLeaked deletes what a cleanup gave up on, as its owner would have to.
func (w *world) removeLeaked(t *team) (err error) {
	t.leaked = slices.DeleteFunc(t.leaked, func(r stack.Resource) bool {
		if !ours(&r) {
			w.forceOut(r.PhysicalID)
			return true
		}
		response := w.complete(w.request(resource.Delete, "", &r))
		if response.Status != resource.Success && response.Code != string(fault.NotFound) {
			err = fmt.Errorf("the leaked %s: %s", r.PhysicalID, response.Message)
			return false
		}
		return true
	})
	return err
}

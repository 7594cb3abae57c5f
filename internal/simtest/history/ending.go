package history

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/steward"
)

// The rules that hold once the faults have stopped.
const (
	OperationsEnd       Rule = "every operation ends"
	ComesToRest         Rule = "the steward comes to rest"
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

// end waits until the faults have stopped, checks the account at rest, and takes it down.
func (w *world) end() {
	for _, phase := range []func(){w.awaitTeams, w.awaitRest, w.checkMarks, w.checkAtRest, w.checkDrift, w.repeat, w.tearDown, w.checkVerdict} {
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
	least := glance
	if w.renewing {
		least = renewalDelay
	}
	for began := w.Loop.Now(); w.breach == nil; w.pass(glance) {
		now, unfinished := w.Loop.Now(), w.unfinished("")
		switch {
		case unfinished == "" && len(w.activeFaults()) == 0 && now.Sub(w.lastWrite) >= quiet && now.Sub(began) >= least:
			w.stewardWrote = false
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

func (w *world) checkDrift() {
	for _, t := range w.teams {
		if !w.stable(t) || t.edited {
			continue
		}
		w.checkHosts(t)
		for _, d := range must(w.runner.DetectDrift(t.name)) {
			handTagged := len(w.marks.tagged) > 0 && !d.Deleted &&
				!slices.ContainsFunc(d.Differences, func(x stack.Difference) bool { return !strings.HasPrefix(x.Path, "Tags") })
			if !d.Native && !handTagged {
				w.broken(AsDeclared, "%s has drifted: %+v", t.name, d)
			}
		}
	}
}

// checkHosts finds a host that has outlived a roll or its rollback, in service or in the warm pool. One in standby may.
// So may a busy one that a rollback has said it keeps, where the history has taken away hosts that the tasks needed.
func (w *world) checkHosts(t *team) {
	n := t.deployed
	for _, h := range w.Compute.Hosts(n.Group()) {
		if t.lostHosts && h.Tasks > 0 && w.rollbackKeptHosts(t) {
			t.edited = true // A repeated update would roll it.
			continue
		}
		stays := h.Lifecycle == "InService" || strings.HasPrefix(h.Lifecycle, "Warmed") && !strings.Contains(h.Lifecycle, "Terminat")
		if n.hasOurGroup() && !n.Adopting && stays && (h.Image != n.Image && !t.published[n.Parameter()] || h.Type != n.Type) {
			w.broken(AsDeclared, "%s of %s is %s, with %s on %s", h.InstanceID, h.Group, h.Lifecycle, h.Image, h.Type)
		}
	}
}

// rollbackKeptHosts looks back as far as the last update that completed, which would have rolled them.
func (w *world) rollbackKeptHosts(t *team) bool {
	kept := func(e stack.Event) bool {
		return strings.Contains(e.Reason, "some hosts keep what the update gave them")
	}
	for _, r := range slices.Backward(w.report.Results) {
		if r.Stack == t.name && (r.Completed() || slices.ContainsFunc(r.Events, kept)) {
			return !r.Completed()
		}
	}
	return false
}

// repeat updates each resource to what it is. CloudFormation would not pass such an update on.
func (w *world) repeat() {
	w.repeating = true
	defer func() { w.repeating = false }()
	for _, t := range w.teams {
		if !w.stable(t) || t.edited || t.deployed.Adopting { // An adoption leaves the hosts to the next update.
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
			if last {
				w.scaleToZero(t)
			}
			w.queue(t, func() {
				if err := cmp.Or(w.remove(t).Err(), w.removeLeaked(t)); err != nil && last {
					w.broken(NothingLeft, "%s: %v", t.name, err)
				}
			})
		}
		w.awaitTeams()
	}
	for _, t := range w.teams {
		for _, name := range t.retained {
			w.forceOut(name)
		}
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

// scaleToZero ends a deployment of the team's service that has no room.
func (w *world) scaleToZero(t *team) {
	if t.last != nil {
		byHand[ecs.UpdateServiceOutput](w, &ecs.UpdateServiceInput{Cluster: &t.last.Cluster, Service: &t.name, DesiredCount: new(int32(0))})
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

package faults

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/simtest/scenario"
)

// judge returns what is wrong with a run whose fault should have changed nothing. Events and metrics are best effort, so one
// that is lost or repeated is no violation. An operation that fails, or does more, because one could not be sent is.
func judge(clean, faulty outcome) []string {
	if !faulty.fired || faulty.rest == nil {
		return unfinished(faulty)
	}
	return slices.Concat(faulty.failures, differences("the clean run", clean.rest, faulty.rest), extraWork(clean.work, faulty.work))
}

// judgeCancel returns what is wrong with a run whose update was cancelled. control is the run in which that update was
// cancelled before it had touched a resource, so it shows where a rollback has to end.
func judgeCancel(name string, clean, control, faulty outcome) []string {
	if !faulty.fired || faulty.rest == nil {
		return unfinished(faulty)
	}
	if faulty.stuckOnNativeGroup() {
		return slices.DeleteFunc(faulty.failures, func(failure string) bool { return !harm.MatchString(failure) })
	}
	// What a body leaves half-done by hand fails the checks or the teardown in the control too. A rollback may put drift back.
	byHand := drifted(control.failures)
	problems := slices.DeleteFunc(slices.Clone(faulty.failures), func(failure string) bool {
		resource, _, drift := strings.Cut(failure, hasDrifted)
		return drift && slices.Contains(byHand, resource) || slices.Contains(control.failures, failure)
	})
	if r := faulty.rollback; r.Status != stack.UpdateRollbackComplete && name != nothingToRollBack || len(r.Leaked) > 0 {
		problems = append(problems, fmt.Sprintf("the rollback did not complete: %v; %v", r.Err(), r.Failures))
	}
	spares := sparesRemoved(control, faulty)
	if len(byHand) == 0 {
		repacked, lasting := spares > 0, lastingChanges[name]
		problems = append(problems, differences("the account without the update",
			restorable(control.rest, repacked, lasting), restorable(faulty.rest, repacked, lasting))...)
	}
	allowed := thereAndBack(clean.work)
	allowed[terminations] += spares
	return append(problems, extraWork(allowed, faulty.work)...)
}

// stuckOnNativeGroup reports whether the rollback failed only to delete a new group of AWS's type, before any provider of
// ours was on it. That type cannot delete protected instances (aws/aws-cdk#18179), and no handler had a chance to help.
func (o outcome) stuckOnNativeGroup() bool {
	leaked := o.rollback.Leaked
	return !o.madeProvider && len(leaked) == 1 && leaked[0].Type == "AWS::AutoScaling::AutoScalingGroup"
}

// thereAndBack is the work of a whole update and of undoing it: a launch for each termination, and the reverse.
func thereAndBack(clean work) work {
	hosts := clean[launches] + clean[terminations]
	return work{launches: hosts, terminations: hosts, deployments: 2 * clean[deployments], setUpLaunches: clean[setUpLaunches]}
}

func unfinished(o outcome) []string {
	if !o.fired {
		return append(o.failures, "the fault never fired")
	}
	return o.failures
}

// hasDrifted follows the resource's name in the failure of the standing check on drift.
const hasDrifted = " has drifted: "

func drifted(failures []string) []string {
	var names []string
	for _, failure := range failures {
		if name, _, drift := strings.Cut(failure, hasDrifted); drift {
			names = append(names, name)
		}
	}
	return names
}

// sparesRemoved counts the hosts that managed scaling has removed since a rollback that gave every group its size back.
// It does so when the tasks that moved have landed on fewer hosts.
func sparesRemoved(control, faulty outcome) int {
	lowered := 0
	for name, then := range faulty.sizesAtRollback {
		if then != control.sizesAtRollback[name] {
			return 0
		}
		lowered += max(then.Desired-faulty.sizesAtRest[name].Desired, 0)
	}
	return lowered
}

// nothingToRollBack is the scenario whose resource has been deleted by hand. The handler contract makes every update
// of it fail with NotFound, a rollback's too.
const nothingToRollBack = "what-was-deleted-by-hand-has-drifted-and-deletes"

// lastingChanges names, by scenario, the kinds of thing that differ after a rollback through no fault of a handler.
var lastingChanges = map[string][]string{
	// The template has turned rolling off, so a host stays as it was launched.
	"disabled-roll-leaves-the-hosts": {"hosts"},
	// The body sets the alarm off in the middle of the roll.
	"alarm-fails-a-roll-but-not-its-rollback":    {"alarm"},
	"failed-roll-ends-at-the-size-it-began-with": {"alarm"},
}

var (
	// spelledDefaults drops the values that a setting goes back to when it cannot be unset.
	spelledDefaults = strings.NewReplacer(" CapacityRebalance:false", "", " DeletionProtection:none", "")
	harm            = regexp.MustCompile(scenario.Harmed + `(killed|short|stranded)|breaches of the handler contract`)
	hostCounts      = regexp.MustCompile(`\d+ x |DesiredCapacity:\d+|desired=\d+`)
)

// restorable leaves out what no rollback puts back. A launch template goes back by one more version. An imported
// resource gets its ledger record from its first update; the teardown finds a record that should not be there.
func restorable(state sim.Snapshot, repacked bool, lasting []string) sim.Snapshot {
	kept := sim.Snapshot{}
	for name, line := range state {
		line = spelledDefaults.Replace(line)
		switch kind, _, _ := strings.Cut(name, "/"); {
		case kind == "item" || slices.Contains(lasting, kind):
		case kind == "launch-template":
			kept[name] = ""
		case repacked && slices.Contains([]string{"cluster", "group", "hosts", "service", "tasks"}, kind):
			kept[name] = hostCounts.ReplaceAllString(line, "")
		default:
			kept[name] = line
		}
	}
	return kept
}

func differences(against string, want, got sim.Snapshot) []string {
	lines := want.Diff(got)
	for i, line := range lines {
		lines[i] = "against " + against + ": " + line
	}
	return lines
}

func extraWork(allowed, faulty work) []string {
	var problems []string
	for _, what := range slices.Sorted(maps.Keys(faulty)) {
		if faulty[what] > allowed[what] {
			problems = append(problems, fmt.Sprintf("extra %s: %d, where %d would do", what, faulty[what], allowed[what]))
		}
	}
	return problems
}

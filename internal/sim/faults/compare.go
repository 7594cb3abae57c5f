package faults

import (
	"fmt"
	"maps"
	"slices"

	"cfn-ecs-capacity/internal/sim/stack"
)

// judge returns what is wrong with a run, given the clean run of its scenario.
func judge(c Case, clean, faulty outcome) []string {
	problems := slices.Clone(faulty.report.Failures)
	switch {
	case !faulty.fired:
		return append(problems, "the fault never fired")
	case faulty.rest == nil:
		return problems
	case c.Kind.cancels():
		return slices.Concat(problems, judgeRollback(faulty), extraWork(clean.work, faulty.work, 2))
	}
	for _, line := range clean.rest.Diff(faulty.rest) {
		problems = append(problems, "against the clean run: "+line)
	}
	return append(problems, extraWork(clean.work, faulty.work, 1)...)
}

func judgeRollback(o outcome) []string {
	var problems []string
	if o.rollback.Status != stack.UpdateRollbackComplete || len(o.rollback.Leaked) > 0 {
		problems = append(problems, fmt.Sprintf("the rollback did not complete: %v; %v", o.rollback.Err(), o.rollback.Failures))
	}
	if o.crowded {
		return problems
	}
	for _, line := range o.before.Diff(o.rest) {
		problems = append(problems, "against the start of the update: "+line)
	}
	return problems
}

func extraWork(clean, faulty work, factor int) []string {
	var problems []string
	for _, what := range slices.Sorted(maps.Keys(faulty)) {
		if faulty[what] > factor*clean[what] {
			problems = append(problems, fmt.Sprintf("extra %s: %d, and the clean run has %d", what, faulty[what], clean[what]))
		}
	}
	return problems
}

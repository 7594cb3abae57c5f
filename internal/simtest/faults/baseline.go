package faults

import (
	"sync"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// baseline is a clean run, with what the faulty runs of its scenario and entry point share.
type baseline struct {
	Case
	outcome outcome
	callLog *callLog
	// controls holds a function for each update, by its number, that makes the update's control run once.
	controls sync.Map
	// tornDown holds the states from which a teardown has left nothing behind.
	tornDown sync.Map
}

func newBaseline(c Case) *baseline {
	b := &baseline{Case: c.with(Clean, 0), callLog: &callLog{
		unfinished: map[*cloud.Invocation]*recording{}, origins: map[[maxFrames]uintptr]string{}, cancelledByBody: map[int]bool{},
		turns: map[string]int{}, writes: map[writer]int{},
	}}
	r := newRun(b.Case, b)
	r.callLog = b.callLog
	b.outcome = r.execute()
	return b
}

func (b *baseline) check() *Violation {
	if failures := b.outcome.failures; len(failures) > 0 {
		return &Violation{b.Case, "no call", failures}
	}
	return nil
}

func (b *baseline) control(update int) outcome {
	once, _ := b.controls.LoadOrStore(update, sync.OnceValue(func() outcome {
		return newRun(b.with(control, update), b).execute()
	}))
	return once.(func() outcome)()
}

// job is a case with its clean run.
type job struct {
	Case
	baseline *baseline
}

func (j job) place() *place { return &j.baseline.callLog.places(j.Kind)[j.At-1] }

// check makes the run. One that is traced takes no shortcuts.
func (j job) check(t *trace) *Violation {
	r := newRun(j.Case, j.baseline)
	r.trace, r.shortcuts = t, t == nil
	var problems []string
	if j.Kind.cancels() {
		problems = judgeCancel(j.Scenario.Name, j.baseline.outcome, j.baseline.control(j.place().update), r.execute())
	} else {
		problems = judge(j.baseline.outcome, r.execute())
	}
	if len(problems) > 0 {
		return &Violation{j.Case, j.place().String(), problems}
	}
	return nil
}

package ecscap

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim/stack"
)

// trial is one run of try.
type trial struct {
	*rehearsal
	w        io.Writer
	timeline *timeline
	values   parameters
	// standIns are the clusters that the trial made because a template expects them to exist.
	standIns []string
}

func newTrial(w io.Writer, o *tryOptions) *trial {
	t := &trial{w: w, values: o.values, timeline: &timeline{w: w, verbose: o.verbose}}
	t.rehearsal = newRehearsal(o.seed, stack.Options{Custom: o.custom, StandInImports: true, Exports: o.values, Store: o.values})
	return t
}

func (t *trial) run(deployments []deployment, runFor time.Duration) error {
	for _, d := range deployments {
		t.timeline.fit(d.input.Template)
	}
	err := t.play(deployments, runFor)
	notes := t.stacks.Notes()
	for _, name := range t.standIns {
		notes = append(notes, "No template has the cluster "+name+": an empty one stands in. --with FILE creates the real one first.")
	}
	printList(t.w, "Where the simulation differs from AWS", notes)
	doubts := t.doubts()
	printList(t.w, "Calls that the simulator refused, and breaches of the handler contract", doubts)
	switch {
	case err != nil:
		return err
	case len(doubts) > 0:
		return errors.New("every operation completed, but the result cannot be trusted: see the list above")
	}
	fmt.Fprintln(t.w, "Every operation completed.")
	return nil
}

func (t *trial) play(deployments []deployment, runFor time.Duration) error {
	if err := t.prepare(deployments); err != nil {
		return err
	}
	before := t.Compute.Snapshot()
	var created []string
	for _, d := range deployments {
		verb, deploy := "Update stack %s to %s", t.stacks.Update
		if !slices.Contains(created, d.stack) {
			verb, deploy, created = "Create stack %s from %s", t.stacks.Create, append(created, d.stack)
		}
		if err := t.operate(fmt.Sprintf(verb, d.stack, d.source), func() stack.Result { return deploy(d.stack, d.input) }); err != nil {
			return err
		}
	}
	if runFor > 0 {
		t.watch(runFor)
	}
	for _, name := range slices.Backward(created) {
		if err := t.operate("Delete stack "+name, func() stack.Result { return t.stacks.Delete(name) }); err != nil {
			return err
		}
	}
	left := t.Compute.Snapshot()
	maps.DeleteFunc(left, func(key, _ string) bool { _, old := before[key]; return old })
	printList(t.w, "Left in the account", slices.Sorted(maps.Keys(left)))
	return nil
}

func (t *trial) operate(title string, operation func() stack.Result) error {
	t.timeline.begin(t.Loop.Now(), title)
	o := t.measure(operation)
	t.timeline.events(o.Events)
	if o.Status == stack.Refused {
		fmt.Fprint(t.w, "  REFUSED before it began\n\n")
	} else {
		t.timeline.end(fmt.Sprintf("%s after %s", o.Status, span(o.Took)), o)
	}
	return o.Err()
}

// watch lets time pass with no stack operation, and prints each change in what runs.
func (t *trial) watch(d time.Duration) {
	const clock = "Mon 15:04"
	end := t.Loop.Now().Add(d)
	t.timeline.begin(t.Loop.Now(), fmt.Sprintf("Run for %s from %s UTC", span(d), t.Loop.Now().Format(clock)))
	o := t.measure(func() stack.Result {
		for last := t.census(); t.Loop.Now().Before(end); {
			t.Loop.Wait(nil, min(time.Minute, end.Sub(t.Loop.Now())))
			if now := t.census(); now != last {
				t.timeline.line(t.Loop.Now(), t.Loop.Now().Format(clock), now.String())
				last = now
			}
		}
		return stack.Result{}
	})
	t.timeline.end("Ended after "+count(o.runner.StewardRuns, "run")+" of the steward", o)
}

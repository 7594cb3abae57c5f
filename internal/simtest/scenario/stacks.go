package scenario

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/stack"
)

// Create creates a stack, and ends the run unless that succeeds.
func (w *World) Create(name string, t Template) stack.Result {
	return w.Completes(w.TryCreate(name, t))
}

// Update updates a stack, and ends the run unless that succeeds and leaks nothing.
func (w *World) Update(name string, t Template) stack.Result {
	return w.Completes(w.TryUpdate(name, t))
}

// Delete deletes a stack, and ends the run unless that succeeds.
func (w *World) Delete(name string) stack.Result { return w.Completes(w.TryDelete(name)) }

// TryCreate creates a stack and returns how that ended.
func (w *World) TryCreate(name string, t Template) stack.Result {
	return w.Wait(w.StartCreate(name, t))
}

// TryUpdate updates a stack and returns how that ended.
func (w *World) TryUpdate(name string, t Template) stack.Result {
	return w.Wait(w.StartUpdate(name, t))
}

// TryDelete deletes a stack and returns how that ended.
func (w *World) TryDelete(name string) stack.Result { return w.Wait(w.Runner.StartDelete(name)) }

// StartCreate starts to create a stack, which the teardown deletes if it is still there.
func (w *World) StartCreate(name string, t Template) *stack.Operation {
	w.deleteAtEnd(name)
	return w.Runner.StartCreate(name, w.input(t))
}

// StartUpdate starts to update a stack.
func (w *World) StartUpdate(name string, t Template) *stack.Operation {
	return w.Runner.StartUpdate(name, w.input(t))
}

// Import imports resources, by logical id, into a new or an existing stack, and ends the run unless that succeeds.
func (w *World) Import(name string, t Template, identifiers map[string]string) {
	if w.Runner.Stack(name) == nil {
		w.deleteAtEnd(name)
	}
	w.Completes(w.Runner.Import(name, w.input(t), identifiers))
}

func (w *World) deleteAtEnd(name string) {
	w.Cleanup(func() {
		if w.Runner.Stack(name) != nil {
			w.Delete(name)
		}
	})
}

func (w *World) input(t Template) stack.Input {
	parsed, err := t.parse()
	require.NoError(w.t, err)
	return stack.Input{Template: parsed, Tags: t.tags}
}

// Wait lets time pass until an operation has ended.
func (w *World) Wait(op *stack.Operation) stack.Result {
	result := op.Wait()
	if w.phase == Operations && w.options.Interrupt != nil && w.options.Interrupt(w, result) {
		panic(interrupt{})
	}
	return result
}

// During lets time pass until cond holds, and ends the run if the operation ends first. what completes "until".
func (w *World) During(op *stack.Operation, what string, cond func() bool) {
	for !op.Done() && !cond() {
		w.Pass(2 * time.Second)
	}
	if op.Done() {
		result := w.Wait(op)
		require.FailNow(w.t, "the operation ended before "+what, "%s: %s", result.Status, result.Reason)
	}
}

// Completes ends the run unless the operation succeeded and leaked nothing.
func (w *World) Completes(result stack.Result) stack.Result {
	require.NoError(w.t, result.Err())
	return result
}

// Fails ends the run unless the operation ended in this status, and asserts that its reason has each of the words in
// any letter case.
func (w *World) Fails(result stack.Result, status stack.Status, words ...string) {
	require.Equal(w.t, status, result.Status, result.Reason)
	assert.Empty(w.t, result.Leaked, "the cleanup left resources running")
	assert.True(w.t, mentions(result.Reason, words...), "the reason should mention %q: %s", words, result.Reason)
}

// failedCall matches the report of a call that failed and will be made again.
var failedCall = regexp.MustCompile(`Throttling|Exception: |operation error `)

// FirstWait returns the first of an operation's Messages that is not about a failed call, or "".
func (w *World) FirstWait(result stack.Result) string {
	return cmp.Or(slices.DeleteFunc(w.Messages(result), failedCall.MatchString)...)
}

// Messages returns what the handlers said while they waited during an operation. A Custom:: resource can say it only
// in the log.
func (w *World) Messages(result stack.Result) []string {
	if w.Custom() {
		return w.log.between(result.Start, result.Start.Add(result.Took))
	}
	var messages []string
	for _, e := range result.Events {
		if e.Progress {
			messages = append(messages, e.Reason)
		}
	}
	return messages
}

// Says asserts that one of an operation's Messages has all the words.
func (w *World) Says(result stack.Result, words ...string) {
	messages := w.Messages(result)
	assert.True(w.t, slices.ContainsFunc(messages, func(m string) bool { return mentions(m, words...) }),
		"no message mentions %q: %q", words, slices.Compact(messages))
}

func mentions(text string, words ...string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, strings.ToLower(word)) })
}

// Drift settles, and returns what has drifted in a stack: "LogicalID.Property" once for each top-level property, or
// the logical id alone for a resource that has gone.
func (w *World) Drift(name string) []string {
	w.Settle()
	drifts, err := w.Runner.DetectDrift(name)
	require.NoError(w.t, err)
	var paths []string
	for _, d := range drifts {
		if d.Deleted {
			paths = append(paths, d.LogicalID)
		}
		for _, difference := range d.Differences {
			property, _, _ := strings.Cut(strings.ReplaceAll(difference.Path, "[", "."), ".")
			paths = append(paths, d.LogicalID+"."+property)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Ref returns what Ref gives for a resource of a stack.
func (w *World) Ref(name, logicalID string) string {
	s := w.Runner.Stack(name)
	require.NotNil(w.t, s, "stack %s", name)
	require.NotNil(w.t, s.Resource(logicalID), "resource %s of stack %s", logicalID, name)
	return s.Resource(logicalID).PhysicalID
}

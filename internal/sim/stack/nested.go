package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
)

// nestedProvider plays a nested stack. The root drives it through its own phases: it never rolls back or cleans up by
// itself, and until the root does either it waits in an IN_PROGRESS status (CloudFormation User Guide, "Continue rolling
// back an update", says that the parent rolls back its children; the statuses in between are assumed).
type nestedProvider struct{ runner *Runner }

// nestedFailure is the failure of a nested stack, whose own events have the details.
type nestedFailure struct{ reason string }

func (nestedFailure) Error() string { return "the nested stack failed" }

// root returns the stack that a nested one belongs to, and any other stack itself.
func (s *Stack) root() *Stack {
	for s.parent != nil {
		s = s.parent
	}
	return s
}

// RootName names the stack that a nested one belongs to, and any other stack itself.
func (s *Stack) RootName() string { return s.root().Name }

// dropped reports whether a cleanup has given up on this nested stack, or on one above it.
func (s *Stack) dropped() bool { return s != nil && (s.givenUp || s.parent.dropped()) }

// PathOf gives a nested stack's part of an Event's Path. Of the CDK's XNestedStackXNestedStackResource0123ABCD that is X/.
func PathOf(logicalID string) string {
	if name, rest, _ := strings.Cut(logicalID, "NestedStack"); name != "" && strings.Contains(rest, "NestedStackResource") {
		return name + "/"
	}
	return logicalID + "/"
}

// within plays one phase of a nested stack as a part of this operation. ctx ends it early.
func (o *Operation) within(ctx context.Context, r *Resource, phase func(*Operation) bool) error {
	inner := &Operation{runner: o.runner, stack: r.nested, parent: o, path: o.path + PathOf(r.LogicalID)}
	inner.ctx, inner.abort = context.WithCancel(ctx)
	defer inner.abort()
	r.nested.operation = inner
	succeeded := phase(inner)
	o.result.Failures = append(o.result.Failures, inner.result.Failures...)
	for _, leak := range inner.result.Leaked {
		leak.LogicalID = PathOf(r.LogicalID) + leak.LogicalID
		o.result.Leaked = append(o.result.Leaked, leak)
	}
	switch {
	case succeeded && inner.result.Reason != "": // A cleanup has failed, if only at first.
		o.fail(r.LogicalID + ": " + inner.result.Reason)
	case succeeded:
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return nestedFailure{inner.result.Reason}
	}
	return nil
}

// input returns what the parent gives the nested stack.
func (p nestedProvider) input(r *Resource) (Input, error) {
	child, err := r.find(r.Properties)
	if err != nil {
		return Input{}, err
	}
	in := Input{Template: child.Template, Nested: child.Nested, Parameters: child.With(r.Properties), Tags: map[string]string{}}
	maps.Copy(in.Tags, r.tags)
	switch tags := r.Properties["Tags"].(type) {
	case map[string]any: // SAM's form.
		for key, value := range tags {
			in.Tags[key] = fmt.Sprint(value)
		}
	case []any:
		for _, item := range tags {
			tag, _ := item.(map[string]any)
			in.Tags[fmt.Sprint(tag["Key"])] = fmt.Sprint(tag["Value"])
		}
	}
	return in, nil
}

func (p nestedProvider) plan(find func(string) (*Stack, error), name string, j job) (*plan, error) {
	in, err := p.input(j.resource)
	if err != nil {
		return nil, err
	}
	return p.runner.newPlan(find, name, p.runner.keepPassed(j, in))
}

func (p nestedProvider) create(ctx context.Context, j job) error {
	const longestStem = 128 - len("-123456789012")
	r := j.resource
	stem := j.stack.Name + "-" + r.LogicalID
	serial := strings.ToUpper(strings.ReplaceAll(p.runner.gateway.UUID(), "-", "")[:12])
	next, err := p.plan(p.runner.newStack, stem[:min(len(stem), longestStem)]+"-"+serial, j)
	if err != nil {
		return err
	}
	s, before := next.stack, next.stack.current
	s.parent, s.current, p.runner.stacks[s.Name] = j.stack, next.revision, s
	r.nested, r.PhysicalID = s, s.ID
	return j.operation.within(ctx, r, func(o *Operation) bool {
		o.enter(CreateInProgress, "")
		return o.conclude(o.advance(next, before), CreateComplete, CreateFailed)
	})
}

func (o *Operation) conclude(succeeded bool, complete, failed Status) bool {
	if succeeded {
		o.enter(complete, "")
	} else {
		o.enter(failed, "")
	}
	return succeeded
}

// update takes the nested stack as far as its cleanup, or in a rollback as far as the rollback's.
func (p nestedProvider) update(ctx context.Context, j job) error {
	s := j.resource.nested
	if j.stack.Status == UpdateRollbackInProgress {
		return j.operation.within(ctx, j.resource, (*Operation).takeBack)
	}
	next, err := p.plan(p.runner.updatable, s.Name, j)
	if err != nil {
		return err
	}
	return j.operation.within(ctx, j.resource, func(o *Operation) bool {
		s.pending = next.revision
		o.enter(UpdateInProgress, "")
		return o.attempt(next)
	})
}

// reopen makes an update that is waiting for its cleanup pending again.
func (s *Stack) reopen() {
	if s.retiring != nil {
		s.current, s.pending, s.retiring = s.retiring, s.current, nil
	}
}

func (o *Operation) takeBack() bool {
	if o.stack.reopen(); o.stack.pending == nil { // Its update was refused before it began.
		return true
	}
	if o.stack.Status != UpdateRollbackInProgress {
		o.enter(UpdateRollbackInProgress, "")
	}
	return o.conclude(o.restoreAll(), UpdateRollbackCleanup, UpdateRollbackFailed)
}

// cleanUpWithin lets a nested stack that is waiting for its cleanup have it.
func (o *Operation) cleanUpWithin(r *Resource) {
	if r == nil || r.nested == nil {
		return
	}
	_ = o.within(context.Background(), r, func(inner *Operation) bool { // A cleanup always completes.
		switch inner.stack.Status {
		case UpdateCleanup:
			inner.enter(inner.cleanUpUpdate(), "")
		case UpdateRollbackCleanup:
			inner.enter(inner.cleanUpRollback(), "")
		}
		return true
	})
}

func (p nestedProvider) remove(ctx context.Context, j job) error {
	s := j.resource.nested
	if p.runner.stacks[s.Name] != s { // Somebody has deleted it directly.
		return nil
	}
	s.reopen() // A rollback that failed elsewhere may have left it waiting.
	if err := p.runner.checkExports(s, nil); err != nil {
		return err
	}
	s.current.outputs = nil
	root := s.root().Status
	return j.operation.within(ctx, j.resource, func(o *Operation) bool {
		o.enter(DeleteInProgress, "")
		deleted := o.tearDown(root == RollbackInProgress || root == UpdateRollbackCleanup)
		if deleted {
			delete(p.runner.stacks, s.Name)
		}
		return o.conclude(deleted, DeleteComplete, DeleteFailed)
	})
}

func (nestedProvider) attribute(_ context.Context, j job, name string) (any, error) {
	output, isOutput := strings.CutPrefix(name, template.OutputPrefix)
	if value, ok := j.resource.nested.Outputs()[output]; ok && isOutput {
		return value, nil
	}
	return nil, fmt.Errorf("the nested stack %s has no attribute %s", j.resource.LogicalID, name)
}

// differences finds none: drift is detected in each nested stack by itself.
func (nestedProvider) differences(_ context.Context, j job) ([]Difference, error) {
	if j.resource.nested == nil {
		return nil, errors.New("the import of a stack is not played")
	}
	return nil, nil
}

func (nestedProvider) identifier(*Resource) string { return "" }

func (nestedProvider) replaces(_, _ *Resource) bool { return false }

func (nestedProvider) takesStackTags() bool { return true }

// reasonOf gives a resource's failure as the operation's reason, which for a nested stack is its first.
func reasonOf(r *Resource, cause error) string {
	var nested nestedFailure
	errors.As(cause, &nested)
	return r.LogicalID + ": " + cmp.Or(nested.reason, cause.Error())
}

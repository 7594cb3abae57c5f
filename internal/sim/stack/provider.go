package stack

import (
	"context"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/native"
)

// errNotFound is a provider's answer to a read of something that does not exist.
var errNotFound = native.ErrNotFound

// job is the work on one resource.
type job struct {
	// operation is nil for a read.
	operation *Operation
	stack     *Stack
	resource  *Resource
	// previous is set for an update.
	previous *Resource
}

// provider is one way of reaching a type. create and update record the physical id as soon as they know it, so it is
// there after a failure too.
type provider interface {
	create(ctx context.Context, j job) error
	update(ctx context.Context, j job) error
	remove(ctx context.Context, j job) error
	// differences reads the resource and compares it with its properties.
	differences(ctx context.Context, j job) ([]Difference, error)
	attribute(ctx context.Context, j job, name string) (any, error)
	// identifier returns the identifier that the properties fix, or "" when they do not or it need not be unique.
	identifier(r *Resource) string
	replaces(old, next *Resource) bool
	takesStackTags() bool
}

func (r *Runner) provider(typeName string) provider {
	switch s, ours := template.SchemaOf(typeName); {
	case typeName == template.StackType:
		return nestedProvider{r}
	case !ours:
		return nativeProvider{r.native}
	case template.IsCustom(typeName):
		return customProvider{registryProvider{r, s}}
	default:
		return registryProvider{r, s}
	}
}

type nativeProvider struct{ native.Provider }

// with lends the resource to the native package, and takes back what that has learnt of it.
func (j job) with(act func(*native.Resource) error) error {
	r := j.resource
	lent := native.Resource{Type: r.Type, Stack: j.stack.Name, LogicalID: r.LogicalID, ID: r.PhysicalID,
		Properties: r.Properties, Attributes: r.attributes, Policies: r.policies, Template: r.template}
	lent.RollingBack = j.stack.Status == UpdateRollbackInProgress
	lent.Progress = func(text string) {
		r.PhysicalID = lent.ID
		j.progress(text)
	}
	err := act(&lent)
	r.PhysicalID, r.attributes = lent.ID, lent.Attributes
	return err
}

func (p nativeProvider) create(ctx context.Context, j job) error {
	return j.with(func(r *native.Resource) error { return p.Create(ctx, r) })
}

func (p nativeProvider) update(ctx context.Context, j job) error {
	return j.with(func(r *native.Resource) error { return p.Update(ctx, r, j.previous.Properties) })
}

func (p nativeProvider) remove(ctx context.Context, j job) error {
	return j.with(func(r *native.Resource) error { return p.Delete(ctx, r) })
}

func (p nativeProvider) differences(_ context.Context, j job) (differences []Difference, err error) {
	err = j.with(func(r *native.Resource) error {
		live, err := p.Read(r)
		declared := map[string]any{}
		for name := range live {
			if value, ok := r.Properties[name]; ok {
				declared[name] = value
			}
		}
		differences = comparison{unordered: func([]string) bool { return true }}.compare(nil, "", declared, live)
		return err
	})
	return differences, err
}

func (p nativeProvider) attribute(_ context.Context, j job, name string) (value any, err error) {
	err = j.with(func(r *native.Resource) error {
		value, err = p.Attribute(r, name)
		return err
	})
	return value, err
}

func (nativeProvider) identifier(r *Resource) string { return native.Identifier(r.Type, r.Properties) }

func (p nativeProvider) replaces(old, next *Resource) bool {
	return native.Replaces(next.Type, old.Properties, next.Properties) ||
		p.WillReplace(&native.Resource{ID: old.PhysicalID, Properties: next.Properties, Policies: next.policies}, old.Properties)
}

func (nativeProvider) takesStackTags() bool { return false }

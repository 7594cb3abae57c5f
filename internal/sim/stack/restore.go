package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/inventory/redact"
	"cfn-ecs-capacity/internal/sim/native"
)

// deployed is what a snapshot says of a stack.
type deployed struct {
	*inventory.Stack
	// plan is nil, and fault says why, if the template cannot be followed.
	plan  *plan
	fault error
	// evaluated has the outputs as the simulator works them out, with its stand-ins for attributes.
	evaluated []template.Output
}

// Restore loads a snapshot's stacks, once the account has the rest of it. It only reads the account.
func (r *Runner) Restore(inv *inventory.Inventory) error {
	r.from = inv
	for i := range inv.Stacks {
		if err := r.addStack(&inv.Stacks[i]); err != nil {
			return err
		}
	}
	for _, s := range r.Stacks() {
		if err := r.nest(s); err != nil {
			return fmt.Errorf("stack %s: %w", s.Name, err)
		}
	}
	for _, s := range r.Stacks() {
		if s.deployed.fault = r.follow(s); s.deployed.fault != nil {
			r.note(fmt.Sprintf("The stack %s cannot be updated or deleted here: %v.", s.Name, s.deployed.fault))
		}
	}
	return nil
}

// Unfit says why an operation on a snapshot's stack could not be trusted, or returns nil.
func (r *Runner) Unfit(name string) error {
	for _, s := range r.Stacks() {
		switch {
		case s.deployed == nil:
		case s.Name == name && s.parent != nil:
			return fmt.Errorf("%s is a nested stack: name its root, %s", name, s.RootName())
		case s.RootName() == name && s.deployed.fault != nil:
			return fmt.Errorf("the stack %s cannot be rehearsed from this snapshot: %w", s.Name, s.deployed.fault)
		}
	}
	return nil
}

// NoteInert notes what is not played of a snapshot's stack and those that it nests, as an update of it would.
func (r *Runner) NoteInert(name string) {
	for _, s := range r.Stacks() {
		if s.RootName() == name && s.deployed != nil && s.deployed.plan != nil {
			s.deployed.plan.noteInert()
		}
	}
}

func (r *Runner) addStack(held *inventory.Stack) error {
	if _, err := r.newStack(held.Name); err != nil {
		return err
	}
	v := newRevision(map[string]string{})
	s := &Stack{Name: held.Name, ID: held.ID, Status: Status(held.Status), current: v, deployed: &deployed{Stack: held}}
	r.stacks[s.Name], v.body = s, string(held.Template)
	for _, tag := range held.Tags {
		v.tags[tag.Key] = tag.Value
	}
	for _, p := range held.Parameters {
		v.parameters = append(v.parameters, template.Parameter{Name: p.Key, Value: p.Value, Resolved: p.Resolved, NoEcho: p.Value == redact.Hidden})
	}
	for _, o := range held.Outputs {
		v.outputs = append(v.outputs, template.Output{Name: o.Key, Value: o.Value, Export: o.ExportName})
	}
	r.events = append(r.events, Event{At: held.CreatedAt, Stack: s.Name, Status: CreateInProgress})
	if !held.UpdatedAt.IsZero() {
		r.events = append(r.events, Event{At: held.UpdatedAt, Stack: s.Name, Status: UpdateInProgress})
	}
	for _, one := range held.Resources {
		if one.LogicalID == "" || v.resources[one.LogicalID] != nil {
			return fmt.Errorf("stack %s: the logical id %q is empty or there twice", s.Name, one.LogicalID)
		}
		v.order, v.resources[one.LogicalID] = append(v.order, one.LogicalID), &Resource{
			LogicalID: one.LogicalID, Type: one.Type, PhysicalID: one.PhysicalID, Properties: map[string]any{}, tags: v.tags, redacted: true,
			gone: Status(one.Status) == DeleteComplete, metadata: func() (map[string]any, error) { return nil, errors.New("it is not in the snapshot") },
		}
		r.events = append(r.events, Event{At: held.CreatedAt, Stack: s.Name, LogicalID: one.LogicalID, Type: one.Type, PhysicalID: one.PhysicalID, Status: Status(one.Status)})
	}
	return nil
}

func (r *Runner) nest(s *Stack) error {
	if s.deployed.ParentID == "" {
		return nil
	}
	parent, err := r.named(s.deployed.ParentID)
	if err != nil || parent.root() == s {
		return fmt.Errorf("its parent %s is not in the snapshot, or is nested in it", s.deployed.ParentID)
	}
	s.parent = parent
	for _, resource := range parent.Resources() {
		if resource.PhysicalID == s.ID {
			resource.nested = s
		}
	}
	return nil
}

// follow evaluates the deployed template, which gives the resources their properties, policies and dependencies.
func (r *Runner) follow(s *Stack) error {
	switch {
	case s.Status.Busy():
		return fmt.Errorf("it was %s, so take the snapshot again when that has ended", s.Status)
	case !r.from.Knows(inventory.PartStackResources, s.Name), !r.from.Knows(inventory.PartTemplates, s.Name), len(s.deployed.Template) == 0:
		return errors.New("its template or its resources could not be read")
	}
	p, err := r.deployedPlan(s)
	if err != nil {
		return err
	}
	for _, id := range s.current.order {
		if _, declared := p.declared[id]; !declared && !s.current.resources[id].gone {
			return fmt.Errorf("it holds %s, which its template does not make with the parameters that are known", id)
		}
	}
	followed := map[string]bool{}
	for _, id := range p.order {
		if err := p.follow(id, followed); err != nil {
			return err
		}
	}
	s.deployed.plan = p
	s.deployed.evaluated, _ = p.scope.Outputs() // Without them, an update compares its outputs with the real ones alone.
	s.current.order, s.current.needs, s.current.imports = p.order, p.needs, p.imports
	return nil
}

func (r *Runner) deployedPlan(s *Stack) (*plan, error) {
	t, err := template.Parse("the deployed template of "+s.Name, s.deployed.Template)
	if err != nil {
		return nil, err
	}
	parameters, store := map[string]string{}, map[string]string{}
	maps.Copy(store, r.options.Store)
	for _, p := range s.deployed.Parameters {
		if parameters[p.Key] = p.Value; p.Resolved != "" {
			store[p.Value] = p.Resolved
		}
	}
	p := &plan{revision: newRevision(s.current.tags), runner: r, stack: s, declared: map[string]Resource{}}
	p.resources = s.current.resources
	p.scope, err = t.Unconstrained(slices.Collect(maps.Keys(parameters))).Bind(template.Environment{
		Region: r.gateway.Region, AccountID: r.gateway.AccountID, StackName: s.Name, StackID: s.ID,
		Parameters: parameters, Store: store, Import: p.importValue, Attribute: p.attribute, StackOutput: r.StackOutput,
	})
	if err != nil {
		return nil, err
	}
	p.template = p.scope.Template()
	for _, d := range p.scope.Resources() {
		err = cmp.Or(err, p.declare(d))
	}
	return p, err
}

// follow evaluates one resource, after those that it needs.
func (p *plan) follow(id string, followed map[string]bool) error {
	if followed[id] {
		return nil
	}
	followed[id] = true
	for _, need := range p.needs[id] {
		if err := p.follow(need, followed); err != nil {
			return err
		}
	}
	held := p.resources[id]
	if held == nil || held.PhysicalID == "" {
		if strings.HasSuffix(string(p.stack.Status), "_FAILED") || p.stack.Status == RollbackComplete {
			return nil
		}
		return fmt.Errorf("it lacks %s, which its template makes with the parameters that are known", id)
	}
	r, err := p.resolve(id)
	if _, ours := template.SchemaOf(r.Type); err != nil && (ours || native.Models(r.Type) || template.IsStack(r.Type)) {
		return err
	}
	r.PhysicalID, r.nested, r.gone, r.redacted = held.PhysicalID, held.nested, held.gone, true
	*held = *r
	return p.runner.restoreResource(p.stack, held)
}

func (r *Runner) restoreResource(s *Stack, resource *Resource) error {
	if resource.gone {
		return nil
	}
	j, id := job{stack: s, resource: resource}, r.provider(resource.Type).identifier(resource)
	switch provider := r.provider(resource.Type).(type) {
	case nestedProvider:
		if resource.nested == nil {
			return fmt.Errorf("its nested stack %s is not in the snapshot", resource.LogicalID)
		}
	case registryProvider:
		id = resource.PhysicalID
	case customProvider:
		// The function's answer is not in the snapshot, and has what a read gives.
		resource.attributes, _ = provider.registry.read(context.Background(), j)
		for outer, value := range maps.Clone(resource.attributes) {
			members, _ := value.(map[string]any)
			for inner, member := range members {
				resource.attributes[outer+"."+inner] = member
			}
		}
	default:
		_ = j.with(func(lent *native.Resource) error { r.native.Restore(r.from, lent); return nil })
	}
	if r.owners[identity{resource.Type, id}] != nil { // Only AWS knows how two stacks came to hold it.
		return nil
	}
	return r.claim(s, resource, id)
}

package stack

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/native"
)

// plan is a template bound to a stack, and the revision that it is turned into.
type plan struct {
	*revision
	runner   *Runner
	stack    *Stack
	template *template.Template
	nested   project.Nested
	scope    *template.Scope
	// declared holds each resource as the template declares it, without properties.
	declared map[string]Resource
}

var stackName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,127}$`)

func (r *Runner) newStack(name string) (*Stack, error) {
	if !stackName.MatchString(name) {
		return nil, fmt.Errorf("stack name %q must start with a letter and have at most 128 letters, digits and hyphens", name)
	}
	if r.stacks[name] != nil {
		return nil, fmt.Errorf("stack %s already exists", name)
	}
	id := r.gateway.ARN("cloudformation", "stack/"+name+"/"+r.gateway.UUID())
	return &Stack{Name: name, ID: id, current: newRevision(nil)}, nil
}

func (r *Runner) updatable(name string) (*Stack, error) {
	s, err := r.find(name)
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]Status{CreateComplete, UpdateComplete, UpdateRollbackComplete, ImportComplete, ImportRollbackComplete}, s.Status) {
		return nil, fmt.Errorf("stack %s is %s and cannot be updated", name, s.Status)
	}
	return s, nil
}

// newPlan makes the checks that CloudFormation makes before it starts an operation on the stack that find gives.
func (r *Runner) newPlan(find func(name string) (*Stack, error), name string, in Input) (*plan, error) {
	s, err := find(name)
	if err != nil {
		return nil, err
	}
	p := &plan{revision: newRevision(in.Tags), runner: r, stack: s, declared: map[string]Resource{}}
	p.scope, err = in.Template.Bind(template.Environment{
		Region: r.gateway.Region, AccountID: r.gateway.AccountID, StackName: s.Name, StackID: s.ID,
		Parameters: in.Parameters, Store: r.storeFor(s, in), Note: r.note, Import: p.importValue, Attribute: p.attribute,
		StackOutput: r.StackOutput,
	})
	if err != nil {
		return nil, err
	}
	p.template = p.scope.Template()
	p.body, p.nested = p.template.Processed(), in.Nested
	p.original, p.parameters = in.Template.Body, p.scope.Parameters()
	for _, note := range p.template.Notes {
		r.note(in.Template.File + ": " + note)
	}
	for _, declaration := range p.scope.Resources() {
		if err := p.declare(declaration); err != nil {
			return nil, err
		}
	}
	p.noteInert()
	return p, nil
}

func (p *plan) declare(d *template.Resource) error {
	r := Resource{LogicalID: d.ID, Type: d.Type, tags: p.tags}
	r.metadata = func() (map[string]any, error) { return p.scope.Metadata(d) }
	s, ours := template.SchemaOf(d.Type)
	if ours && p.runner.options.Custom {
		r.Type = "Custom::" + s.Name
	}
	if template.IsStack(d.Type) {
		r.Type = template.StackType
		r.find = func(properties map[string]any) (*project.Stack, error) {
			return p.nested.Find(d.ID, fmt.Sprint(properties[d.LocationProperty()]))
		}
	}
	if old := p.stack.current.resources[d.ID]; old != nil && old.Type != r.Type {
		return fmt.Errorf("an update cannot change the type of %s from %s to %s: give it a new logical id", d.ID, old.Type, r.Type)
	}
	var errs [4]error
	p.needs[d.ID], errs[0] = p.scope.Dependencies(d)
	r.deletionPolicy, errs[1] = p.scope.Policy(d, "DeletionPolicy")
	r.replacePolicy, errs[2] = p.scope.Policy(d, "UpdateReplacePolicy")
	errs[3] = p.checkPolicies(d)
	p.order, p.declared[d.ID] = append(p.order, d.ID), r
	return cmp.Or(errs[:]...)
}

func (p *plan) noteInert() {
	for _, id := range p.order {
		typeName := p.declared[id].Type
		if _, ours := template.SchemaOf(typeName); ours || native.Models(typeName) || template.IsStack(typeName) {
			continue
		}
		p.runner.noteInert(typeName)
		if group := p.groupNamedBy(id); group != "" && (template.IsCustom(typeName) || typeName == "AWS::CloudFormation::CustomResource") {
			p.runner.note(fmt.Sprintf("The function of the custom resource %s is not run. Whatever it does to the group %s, "+
				"such as deleting it by force, is missing here.", id, group))
		}
	}
}

// groupNamedBy returns a group that a resource or its function refers to, or "".
func (p *plan) groupNamedBy(id string) string {
	named := slices.Clone(p.needs[id])
	for _, need := range p.needs[id] {
		if p.declared[need].Type == "AWS::Lambda::Function" {
			named = append(named, p.needs[need]...)
		}
	}
	for _, need := range named {
		if strings.HasSuffix(p.declared[need].Type, "::AutoScalingGroup") {
			return need
		}
	}
	return ""
}

// noteInert keeps one note for the inert types of all stacks.
func (r *Runner) noteInert(typeName string) {
	if slices.Contains(r.inert, typeName) {
		return
	}
	if r.inert = append(r.inert, typeName); len(r.inert) == 1 {
		r.inertNote, r.notes = len(r.notes), append(r.notes, "")
	}
	slices.Sort(r.inert)
	r.notes[r.inertNote] = "These types are inert stand-ins: " + strings.Join(r.inert, ", ") + "."
}

// resolve evaluates a resource whose dependencies are complete. It returns the resource even with an error.
func (p *plan) resolve(id string) (*Resource, error) {
	r, declaration := p.declared[id], p.template.Resource(id)
	var err error
	if r.Properties, err = p.scope.Properties(declaration); err == nil && r.Type != declaration.Type && template.IsCustom(r.Type) {
		r.Properties["ServiceToken"] = p.runner.serviceToken()
	}
	if err == nil {
		err = p.resolvePolicies(&r, declaration)
	}
	return &r, err
}

func (p *plan) attribute(id, name string) (any, error) {
	r := p.resources[id]
	switch {
	case r == nil:
		return nil, fmt.Errorf("%s is not in the stack, because its condition is false", id)
	case name == "":
		return r.PhysicalID, nil
	}
	return p.runner.provider(r.Type).attribute(context.Background(), job{stack: p.stack, resource: r}, name)
}

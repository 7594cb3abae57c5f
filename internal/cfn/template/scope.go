package template

import (
	"slices"
	"strings"
)

// Environment is what a template's functions read from outside it.
type Environment struct {
	Region, AccountID  string
	StackName, StackID string
	// Parameters override the template's defaults. A name that the template lacks is refused.
	Parameters map[string]string
	// Store holds SSM parameters and secrets by name. Any other gets a stand-in value, with a note.
	Store map[string]string
	// Import returns the value of another stack's export.
	Import func(name string) (string, error)
	// StackOutput returns an output of another stack, exported or not.
	StackOutput func(stack, output string) (string, error)
	// Attribute returns an attribute of a deployed resource, or its Ref when the name is empty.
	// The value is a string or a []string.
	Attribute func(id, name string) (any, error)
	// Note, when set, is told of every stand-in value.
	Note func(string)
}

// Scope is a template with its parameters and conditions settled. Its errors are of type Problem.
type Scope struct {
	template   *Template
	env        Environment
	parameters map[string]*node
	conditions map[string]truth
	// static is set for validation, where whatever needs a deployment evaluates to unknown.
	static bool
	// assume is what a comparison with an unknown value counts as.
	assume truth
	// budget is the number of bytes that functions may still produce.
	budget int
	// standIns names the parameters whose values are made up.
	standIns map[string]bool
	// lookups holds the imports and dynamic references that have been read.
	lookups map[string]bool
	// properties keeps what the checks between resources have evaluated.
	properties map[*Resource]*node
	// readGiven is set when a rule reads a parameter that was given a value.
	readGiven bool
}

// Output is one evaluated entry of the Outputs section. Export is empty when it is not exported.
type Output struct{ Name, Value, Export string }

// Bind settles the template's parameters and conditions. The error is of type Problems.
func (t *Template) Bind(env Environment) (*Scope, error) {
	s := t.newScope(env)
	problems := s.bindParameters()
	if len(problems) == 0 {
		problems = t.ruleProblems(env.Parameters, true)
	}
	if len(problems) == 0 {
		s.template, problems = t.expandIn(s)
	}
	if len(problems) == 0 {
		problems = s.settleConditions()
	}
	if len(problems) > 0 {
		return nil, problems.sorted()
	}
	return s, nil
}

func (t *Template) newScope(env Environment) *Scope {
	return &Scope{template: t, env: env, parameters: map[string]*node{}, conditions: map[string]truth{},
		budget: 16 * MaxBytes, standIns: map[string]bool{}, lookups: map[string]bool{}, properties: map[*Resource]*node{}}
}

// staticScope is for before any deployment. Its parameters are still to be bound.
func (t *Template) staticScope(parameters map[string]string) *Scope {
	s := t.newScope(Environment{Parameters: parameters})
	s.static = true
	return s
}

// blindScope is a static scope that knows no parameter's value.
func (t *Template) blindScope() *Scope {
	s := t.staticScope(nil)
	for _, p := range t.parameters {
		s.parameters[p.name] = unknownNode(p.line)
	}
	return s
}

// Template returns the template as these parameters make it: its loops may depend on them.
func (s *Scope) Template() *Template { return s.template }

func (s *Scope) note(text string) {
	if s.env.Note != nil {
		s.env.Note(text)
	}
}

// Resources lists the resources whose condition holds, in the order of the file.
func (s *Scope) Resources() []*Resource {
	return slices.DeleteFunc(slices.Clone(s.template.Resources), func(r *Resource) bool { return !s.holds(r.condition) })
}

func (s *Scope) holds(condition string) bool {
	return condition == "" || s.conditions[condition] == yes
}

// Dependencies lists the resources that must be complete before r is touched.
func (s *Scope) Dependencies(r *Resource) ([]string, error) {
	ids := s.template.needs(r, s.holds)
	for _, id := range ids {
		if condition := s.template.byID[id].condition; !s.holds(condition) {
			return nil, s.template.place("Resources."+r.ID,
				fault(r.Line, "it needs %s, which is not created because the condition %s is false", id, condition))
		}
	}
	return ids, nil
}

// Properties evaluates a resource's properties, once its dependencies are complete. Every scalar is a string.
func (s *Scope) Properties(r *Resource) (map[string]any, error) { return s.section(r, "Properties") }

// Metadata is Properties for the resource's Metadata.
func (s *Scope) Metadata(r *Resource) (map[string]any, error) { return s.section(r, "Metadata") }

func (s *Scope) section(r *Resource, name string) (map[string]any, error) {
	n, err := s.eval(r.body.get(name))
	if err != nil {
		return nil, s.template.place("Resources."+r.ID+"."+name, err)
	}
	if !n.is(object) {
		return map[string]any{}, nil
	}
	properties, _ := n.plain().(map[string]any)
	return properties, nil
}

// Has reports whether the resource has an attribute such as UpdatePolicy.
func (r *Resource) Has(attribute string) bool { return !r.body.get(attribute).absent() }

// Policy evaluates a resource's DeletionPolicy or UpdateReplacePolicy. The default is Delete.
func (s *Scope) Policy(r *Resource, attribute string) (string, error) {
	allowed := []string{"Delete", "Retain", "Snapshot"}
	if attribute == "DeletionPolicy" {
		allowed = append(allowed, "RetainExceptOnCreate")
	}
	n, err := s.eval(r.body.get(attribute))
	switch {
	case err != nil:
	case n.absent(), n.is(unknown):
		return "Delete", nil
	case slices.Contains(allowed, n.text):
		return n.text, nil
	default:
		err = fault(n.line, "must be one of %s", strings.Join(allowed, ", "))
	}
	return "", s.template.place("Resources."+r.ID+"."+attribute, err)
}

// Outputs evaluates the outputs whose condition holds.
func (s *Scope) Outputs() ([]Output, error) {
	var outputs []Output
	for _, o := range s.template.outputs {
		if !s.holds(o.condition) {
			continue
		}
		value, err := s.evalAs(scalar, o.value, "an output")
		export := textNode(0, "")
		if err == nil && o.export != nil {
			export, err = s.evalAs(scalar, o.export, "an export's name")
		}
		if err != nil {
			return nil, s.template.place("Outputs."+o.name, err)
		}
		outputs = append(outputs, Output{o.name, value.text, export.text})
	}
	return outputs, nil
}

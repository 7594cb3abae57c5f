package template

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// StackType is the type of a nested stack.
	StackType = "AWS::CloudFormation::Stack"
	// applicationType is SAM's, which its transform turns into a StackType.
	applicationType = "AWS::Serverless::Application"
	// OutputPrefix starts each attribute of a nested stack.
	OutputPrefix = "Outputs."
)

// IsStack reports whether a resource of this type is a nested stack.
func IsStack(typeName string) bool { return typeName == StackType || typeName == applicationType }

// LocationProperty names the property that says where a nested stack's template is.
func (r *Resource) LocationProperty() string {
	if r.Type == applicationType {
		return "Location"
	}
	return "TemplateURL"
}

// Nesting is what a template says of one nested stack, as far as that is known before deployment.
type Nesting struct {
	*Resource
	// LeftOut is set when its condition is false.
	LeftOut bool
	// Locations has the path or URL of its template, or two where an undecided condition chooses. A part that only a
	// deployment can tell stands as ${Name}. It is empty when the property is missing or is not text.
	Locations []string
	// AssetPath is the file that the CDK has made the URL from, or "".
	AssetPath string
	// Passed has the parameters that it is given.
	Passed []Passed

	file       string
	properties *node
}

// Passed is one parameter that a template gives a nested stack.
type Passed struct {
	Name, Value string
	Line        int
	// Known is false for a value that only a deployment can tell.
	Known bool
	// List is set for a value that is a list, which Value joins with commas.
	List bool
}

// Nestings returns the template's nested stacks under these parameters. It leaves every fault to Validate.
func (t *Template) Nestings(parameters map[string]string) []Nesting {
	var nestings []Nesting
	var guesses []*Scope
	for _, r := range t.Resources {
		if !IsStack(r.Type) {
			continue
		}
		if guesses == nil {
			guesses = []*Scope{t.guess(parameters, yes), t.guess(parameters, no)}
		}
		nestings = append(nestings, t.nesting(r, guesses))
	}
	return nestings
}

func (t *Template) guess(parameters map[string]string, assume truth) *Scope {
	s := t.staticScope(parameters)
	s.assume = assume
	_, _ = s.bindParameters(), s.settleConditions()
	return s
}

func (t *Template) nesting(r *Resource, guesses []*Scope) Nesting {
	n := Nesting{Resource: r, file: t.File, properties: r.body.get("Properties")}
	if asset := r.body.get("Metadata").get("aws:asset:path"); asset.is(scalar) {
		n.AssetPath = asset.text
	}
	n.LeftOut = !guesses[0].holds(r.condition) && !guesses[1].holds(r.condition)
	var passed [][]Passed
	for _, s := range guesses {
		if location := s.sketch(n.properties.get(r.LocationProperty())); location != "" && !slices.Contains(n.Locations, location) {
			n.Locations = append(n.Locations, location)
		}
		passed = append(passed, s.passed(s.chosen(n.properties.get("Parameters"))))
	}
	// A value is known only if both guesses give it.
	for _, p := range slices.Concat(passed...) {
		if !slices.ContainsFunc(n.Passed, func(other Passed) bool { return other.Name == p.Name }) {
			p.Known = p.Known && !n.LeftOut && slices.Contains(passed[0], p) && slices.Contains(passed[1], p)
			n.Passed = append(n.Passed, p)
		}
	}
	return n
}

func (s *Scope) passed(parameters *node) []Passed {
	var all []Passed
	for _, f := range parameters.entries() {
		value, err := s.eval(f.value)
		if isFunction(f.name) || err == nil && value.absent() {
			continue
		}
		p := Passed{Name: f.name, Line: f.line, Known: err == nil && !hasUnknown(value), List: value.is(list)}
		if p.Known {
			p.Value = ParameterText(value.plain())
		}
		all = append(all, p)
	}
	return all
}

// ParameterText gives an evaluated value as a nested stack's parameter: a list is joined with commas.
func ParameterText(value any) string {
	items, isList := value.([]any)
	if !isList {
		return fmt.Sprint(value)
	}
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ",")
}

// sketch evaluates a text as far as it can, and writes ${Name} for each part that it cannot.
func (s *Scope) sketch(n *node) string {
	n = s.chosen(n)
	value, err := s.eval(n)
	if err == nil && value.is(scalar) {
		return value.text
	}
	switch name, argument := n.call(); {
	case err == nil && !value.is(unknown):
		return ""
	case err != nil:
	case name == "Ref":
		return "${" + argument.text + "}"
	case name == "Fn::Sub":
		text, variables := subParts(argument)
		return subVariable.ReplaceAllStringFunc(text, func(written string) string {
			if value, err := s.variable(n.line, written[2:len(written)-1], variables); err == nil && value.is(scalar) {
				return value.text
			}
			return written
		})
	case name == "Fn::Join" && argument.items[1].is(list):
		var parts []string
		for _, item := range argument.items[1].items {
			parts = append(parts, s.sketch(item))
		}
		return strings.Join(parts, s.sketch(argument.items[0]))
	}
	return "${...}"
}

// Problem places a fault at one of the nested stack's properties, or at the resource if it lacks that.
func (n Nesting) Problem(property, cause string) Problem {
	line := n.Line
	if f, ok := n.properties.field(property); ok {
		line = f.line
	}
	return Problem{File: n.file, Line: line, Path: "Resources." + n.ID + ".Properties." + property, Cause: cause}
}

// Passes reports whether the nested stack may be given this parameter.
func (n Nesting) Passes(name string) bool {
	return slices.ContainsFunc(n.Passed, func(p Passed) bool { return p.Name == name })
}

// ParameterProblems compares what the nested stack is given with what its template declares.
func (n Nesting) ParameterProblems(child *Template) Problems {
	var problems Problems
	var declared []string
	for _, p := range child.parameters {
		if declared = append(declared, p.name); p.body.get("Default") == nil && !n.Passes(p.name) {
			problems = append(problems, n.Problem("Parameters", fmt.Sprintf("%s needs the parameter %s, which has no default", child.File, p.name)))
		}
	}
	for _, p := range n.Passed {
		if !slices.Contains(declared, p.Name) {
			problem := n.Problem("Parameters."+p.Name, child.File+" has no such parameter"+suggest(p.Name, declared))
			problem.Line = p.Line
			problems = append(problems, problem)
		}
	}
	return problems
}

// WithoutDefaults returns the template with no default for these parameters, so that Validate takes them for unknown.
func (t *Template) WithoutDefaults(names []string) *Template {
	bare := *t
	bare.parameters = slices.Clone(t.parameters)
	for i, p := range t.parameters {
		if slices.Contains(names, p.name) {
			copied, body := *p, *p.body
			body.fields = slices.DeleteFunc(slices.Clone(body.fields), func(f field) bool { return f.name == "Default" })
			copied.body, bare.parameters[i] = &body, &copied
		}
	}
	return &bare
}

// OutputProblems finds each Fn::GetAtt of an output that a nested stack lacks. nested has the templates that each
// logical id may stand for.
func (t *Template) OutputProblems(nested map[string][]*Template) Problems {
	var problems Problems
	t.walkAll(walker{reference: func(ref reference) {
		children := nested[ref.target]
		if len(children) == 0 || ref.attribute == "" || len(problems) >= maxProblems {
			return
		}
		var attributes []string
		for _, child := range children {
			for _, o := range child.outputs {
				attributes = append(attributes, OutputPrefix+o.name)
			}
		}
		if !slices.ContainsFunc(attributes, func(a string) bool { return a == ref.attribute || Becomes(a, ref.attribute) }) {
			meant := OutputPrefix + strings.TrimPrefix(ref.attribute, OutputPrefix)
			problems = append(problems, Problem{File: t.File, Line: ref.line, Path: ref.path,
				Cause: fmt.Sprintf("%s (%s) has no attribute %s%s", ref.target, children[0].File, ref.attribute, suggest(meant, attributes))})
		}
	}})
	return problems
}

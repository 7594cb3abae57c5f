package template

import (
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// Check finds what is wrong with the properties of one of this project's types, without calling AWS.
type Check func(typeName string, properties map[string]any) []schema.Problem

// Validate returns the faults that show before deployment, in the order of their lines. Parameters, which may be nil,
// override the template's defaults. What only a deployment can tell, such as a Ref or a parameter with no value, is
// never a fault, and both branches of a Fn::If are checked against the schema.
func (t *Template) Validate(check Check, parameters map[string]string) Problems {
	expanded, problems := t.Expand(parameters)
	if len(problems) == 0 {
		problems = expanded.validate(check, parameters)
	}
	return t.hideValues(problems, parameters)
}

func (t *Template) validate(check Check, parameters map[string]string) Problems {
	v := validator{Template: t, check: check}
	problems := t.ruleProblems(parameters, false)
	for i, assume := range []truth{yes, no} {
		v.given[i], v.blind[i] = t.staticScope(parameters), t.blindScope()
		v.given[i].assume, v.blind[i].assume = assume, assume
		problems = slices.Concat(problems, v.given[i].bindParameters(), v.given[i].settleConditions(),
			v.blind[i].settleConditions())
	}
	for _, r := range t.Resources {
		problems = slices.Concat(problems, v.definition(r), v.retainedKey(r), v.properties(r))
	}
	problems = append(problems, always(v.given, func(s *Scope) Problems {
		_, err := s.Outputs()
		return t.asProblems("", err)
	})...)
	problems = slices.Concat(problems, always(v.given, (*Scope).clusterProblems), always(v.given, (*Scope).scaleInProblems))
	t.walkAll(walker{reference: func(ref reference) { problems = append(problems, t.checkAttribute(ref)...) }})
	return problems.sorted()
}

// validator holds the template under two opposite guesses at its undecided conditions: with the parameters' values,
// and blind to them.
type validator struct {
	*Template
	check        Check
	given, blind [2]*Scope
}

// always keeps the problems that show under both guesses.
func always[T any](guesses [2]T, find func(T) Problems) Problems {
	first := find(guesses[0])
	if len(first) == 0 {
		return nil
	}
	second := map[Problem]bool{}
	for _, p := range find(guesses[1]) {
		second[p] = true
	}
	return slices.DeleteFunc(first, func(p Problem) bool { return !second[p] })
}

// definition checks what stands beside a resource's properties.
func (v validator) definition(r *Resource) Problems {
	var problems Problems
	path := "Resources." + r.ID
	for _, attribute := range []string{"DeletionPolicy", "UpdateReplacePolicy"} {
		_, err := v.given[0].Policy(r, attribute)
		problems = append(problems, v.asProblems("", err)...)
	}
	if _, ours := SchemaOf(r.Type); !ours {
		if meant := misspeltCustom(r.Type); meant != "" {
			problems = append(problems, Problem{v.File, r.body.get("Type").line, path + ".Type",
				r.Type + " is not one of this project's types; did you mean " + meant + "?"})
		}
		return problems
	}
	for _, f := range r.body.fields {
		if instead := map[string]string{"UpdatePolicy": "RollingUpdate", "CreationPolicy": "Readiness"}[f.name]; instead != "" {
			problems = append(problems, Problem{v.File, f.line, path + "." + f.name,
				"CloudFormation supports this on its own types only; a group has the property " + instead + " instead"})
		}
	}
	return problems
}

func (v validator) properties(r *Resource) Problems {
	scopes := v.given
	if len(v.conditions) == 0 { // There is nothing to guess at.
		return v.inspect(scopes[0], r, v.check, false)
	}
	if !scopes[0].holds(r.condition) && !scopes[1].holds(r.condition) {
		scopes = v.blind // The parameters' values are not meant for a resource that they leave out.
	}
	problems := always(scopes, func(s *Scope) Problems { return v.inspect(s, r, v.check, false) })
	if s, ours := SchemaOf(r.Type); ours {
		// Rules across properties are left out here: the guessed branches may never be taken together.
		schemaOnly := func(_ string, properties map[string]any) []schema.Problem { return s.Validate(properties) }
		problems = slices.Concat(problems, v.inspect(v.blind[0], r, schemaOnly, true), v.inspect(v.blind[1], r, schemaOnly, true))
	}
	return problems
}

// inspect evaluates a resource in one scope and checks the result.
func (v validator) inspect(scope *Scope, r *Resource, check Check, branchesOnly bool) Problems {
	path := "Resources." + r.ID + ".Properties"
	n, err := scope.eval(r.body.get("Properties"))
	s, ours := SchemaOf(r.Type)
	if err != nil && !branchesOnly {
		return v.asProblems(path, err)
	}
	if err != nil || !ours || n.is(unknown) {
		return nil
	}
	start := r.Line
	if f, ok := r.body.field("Properties"); ok {
		start = f.line
	}
	find := func(first bool) Problems {
		var problems Problems
		for _, p := range checkOurs(s, r.Type, (&filler{first: first}).object(n, s.Root), check) {
			if at := locate(n, start, p.Path); (!at.unknown || misplaced(s, p.Path)) && (at.chosen || !branchesOnly) {
				problems = append(problems, Problem{v.File, at.line, path + at.path, p.Cause})
			}
		}
		return problems
	}
	if !hasUnknown(n) {
		return find(true)
	}
	return always([2]bool{true, false}, find)
}

// misplaced reports whether a path names a property that is wrong whatever its value.
func misplaced(s *schema.Schema, path []string) bool {
	names := slices.DeleteFunc(slices.Clone(path), func(part string) bool { return strings.Trim(part, "0123456789") == "" })
	return s.At(names) == nil || len(names) > 0 && slices.Contains(s.ReadOnly, names[0])
}

func checkOurs(s *schema.Schema, typeName string, properties map[string]any, check Check) []schema.Problem {
	var problems []schema.Problem
	if IsCustom(typeName) {
		if properties["ServiceToken"] == nil {
			problems = append(problems, schema.Problem{Path: []string{"ServiceToken"}, Cause: "is required"})
		}
		delete(properties, "ServiceToken")
		delete(properties, "ServiceTimeout")
	}
	for _, name := range s.ReadOnly {
		if _, ok := properties[name]; ok {
			problems = append(problems, schema.Problem{Path: []string{name}, Cause: "is read-only: get it with Fn::GetAtt"})
			delete(properties, name)
		}
	}
	return append(problems, check(typeName, properties)...)
}

func (t *Template) checkAttribute(ref reference) Problems {
	r := t.byID[ref.target]
	if r == nil || ref.attribute == "" {
		return nil
	}
	s, ours := SchemaOf(r.Type)
	if !ours {
		return nil
	}
	if cause := AttributeFault(s, ref.attribute); cause != "" {
		return Problems{{t.File, ref.line, ref.path, ref.target + " " + cause}}
	}
	return nil
}

// AttributeFault says why Fn::GetAtt cannot name this attribute of a type, or returns "". Only read-only properties,
// and the members of those that are maps, are attributes.
func AttributeFault(s *schema.Schema, attribute string) string {
	name, _, nested := strings.Cut(attribute, ".")
	cause := "has no attribute " + attribute
	switch {
	case slices.Contains(s.ReadOnly, name) && (!nested || s.Root.Property(name).Type == "object"):
		return ""
	case len(s.Identifier) == 1 && s.Identifier[0] == name:
		return cause + "; Ref gives its name"
	case len(s.ReadOnly) == 0:
		return cause + ", nor any other"
	}
	return cause + "; it has " + strings.Join(s.ReadOnly, ", ")
}

// location is where a property path leads in the file.
type location struct {
	line int
	path string
	// unknown and chosen tell whether the path met an unknown value, or a branch of a Fn::If.
	unknown, chosen bool
}

// locate follows a path as far as the template has it, so a missing property gets the line of its parent.
func locate(n *node, line int, path []string) location {
	at := location{line: line, chosen: n != nil && n.chosen}
	for _, part := range path {
		if index, err := strconv.Atoi(part); err == nil && n.is(list) && index >= 0 && index < len(n.items) {
			n = n.items[index]
			at.line, at.path = n.line, at.path+"["+part+"]"
		} else {
			f, found := n.field(part)
			if n, at.path = f.value, at.path+"."+part; found {
				at.line = f.line
			}
		}
		if n != nil {
			at.unknown, at.chosen = at.unknown || n.kind == unknown, at.chosen || n.chosen
		}
	}
	return at
}

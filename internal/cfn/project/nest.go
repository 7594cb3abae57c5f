package project

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
)

// Read reads the nested stacks, and validates every template under the values that it is known to get. The root takes
// the given parameters that it declares. The others replace the defaults of nested templates, where no parent passes them.
func (r *Root) Read(check template.Check, given map[string]string) (*Stack, template.Problems) {
	parameters := declared(r.Template, r.Parameters)
	maps.Copy(parameters, declared(r.Template, given))
	root := &Stack{Template: r.Template, Parameters: parameters, known: parameters}
	root.expand()
	n := &nester{assets: r.assets, defaults: maps.Clone(given), loaded: map[string]*template.Template{}}
	maps.DeleteFunc(n.defaults, func(name, _ string) bool { return r.Template.HasParameter(name) })
	n.descend(root, nil, false)
	if n.excess != nil {
		return nil, template.Problems{*n.excess}
	}
	var problems template.Problems
	done := map[string]bool{}
	for _, s := range root.All() {
		if key := fmt.Sprintf("%q %q %q", s.Template.File, s.known, s.undecided); !done[key] {
			done[key], problems = true, append(problems, s.static.Validate(check, s.known)...)
		}
	}
	if problems = Distinct(append(problems, n.problems...)); len(problems) > 0 {
		return nil, problems
	}
	return root, nil
}

// Distinct drops the repetitions that come of a template that is nested several times.
func Distinct[S ~[]E, E comparable](items S) S {
	seen := map[E]bool{}
	return slices.DeleteFunc(items, func(item E) bool {
		repeated := seen[item]
		seen[item] = true
		return repeated
	})
}

func declared(t *template.Template, values map[string]string) map[string]string {
	own := map[string]string{}
	for name, value := range values {
		if t.HasParameter(name) {
			own[name] = value
		}
	}
	return own
}

// nester reads the stacks below one root.
type nester struct {
	assets, defaults map[string]string
	// loaded has each file's template, or nil for one with a fault.
	loaded   map[string]*template.Template
	problems template.Problems

	stacks, resources, bytes int
	// excess ends the reading.
	excess *template.Problem
}

// descend reads what a stack nests. above has the files that lead to it. leftOut is set below a false condition.
func (n *nester) descend(s *Stack, above []string, leftOut bool) {
	trail := append(slices.Clip(above), s.Template.Path())
	templates := map[string][]*template.Template{}
	s.Nested = Nested{}
	for _, nesting := range s.static.Nestings(s.known) {
		nesting.LeftOut = nesting.LeftOut || leftOut
		if len(nesting.Locations) == 0 {
			n.unread(s, nesting, errors.New("must be the path or URL of a template; save an application from the "+
				"Serverless Application Repository as a file, and give its path"))
		}
		for _, location := range nesting.Locations {
			child, err := n.child(nesting, location, trail)
			switch {
			case n.excess != nil:
				return
			case err != nil:
				n.unread(s, nesting, err)
			case child != nil:
				s.Nested[nesting.ID], templates[nesting.ID] = append(s.Nested[nesting.ID], child), append(templates[nesting.ID], child.static)
				s.noteParameters(nesting, child)
			}
		}
	}
	if len(templates) > 0 {
		n.problems = append(n.problems, s.static.OutputProblems(templates)...)
	}
}

// unread is a fault, unless the nested stack would not be created.
func (n *nester) unread(s *Stack, nesting template.Nesting, cause error) {
	if nesting.LeftOut {
		s.Notes = append(s.Notes, fmt.Sprintf("%s is left out by a condition, and was not read: %v.", nesting.ID, cause))
		return
	}
	n.problems = append(n.problems, nesting.Problem(nesting.LocationProperty(), cause.Error()))
}

func (s *Stack) noteParameters(nesting template.Nesting, child *Stack) {
	for _, p := range nesting.Passed {
		if p.List {
			s.Notes = append(s.Notes, fmt.Sprintf("The list that %s gets as %s is joined with commas. CloudFormation takes only text there: use Fn::Join.", nesting.ID, p.Name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(child.Parameters)) {
		s.Notes = append(s.Notes, fmt.Sprintf("The value given for %s replaces the default in %s. In AWS, this template would have to pass it.", name, child.Template.File))
	}
}

// child returns nil and no error for a template with faults of its own.
func (n *nester) child(nesting template.Nesting, location string, trail []string) (*Stack, error) {
	file, err := n.locate(location, nesting.AssetPath, trail)
	if err != nil {
		return nil, err
	}
	if at := indexOfFile(trail, file); at >= 0 {
		return nil, fmt.Errorf("a stack cannot include itself: %s", strings.Join(append(slices.Clip(trail[at:]), file), " -> "))
	}
	t := n.load(file)
	if t == nil {
		return nil, nil
	}
	child := n.bind(t, nesting)
	if cause := n.count(child.static, len(trail)); cause != "" {
		n.excess = new(nesting.Problem(nesting.LocationProperty(), cause))
		return nil, nil
	}
	if len(nesting.Locations) == 1 { // Of two templates, each may get parameters of its own.
		n.problems = append(n.problems, nesting.ParameterProblems(t)...)
	}
	child.location = location
	n.descend(child, trail, nesting.LeftOut)
	return child, nil
}

func (n *nester) bind(t *template.Template, nesting template.Nesting) *Stack {
	s := &Stack{Template: t, Parameters: declared(t, n.defaults)}
	maps.DeleteFunc(s.Parameters, func(name, _ string) bool { return nesting.Passes(name) })
	s.known = maps.Clone(s.Parameters)
	for _, p := range nesting.Passed {
		if p.Known && t.HasParameter(p.Name) {
			s.known[p.Name] = p.Value
		} else {
			s.undecided = append(s.undecided, p.Name)
		}
	}
	s.expand()
	return s
}

// expand follows the template's loops as far as the known values go. Validation reports any fault.
func (s *Stack) expand() {
	s.static = s.Template.WithoutDefaults(s.undecided)
	if expanded, problems := s.static.Expand(s.known); len(problems) == 0 {
		s.static = expanded
	}
}

func (n *nester) load(file string) *template.Template {
	t, tried := n.loaded[file]
	if !tried {
		var err error
		if t, err = template.Load(file); err != nil {
			n.problems = append(n.problems, template.ProblemsOf(file, err)...)
		}
		n.loaded[file] = t
	}
	return t
}

// count adds a nested stack, and names the limit that it passes, if any.
func (n *nester) count(t *template.Template, depth int) string {
	n.stacks, n.resources, n.bytes = n.stacks+1, n.resources+len(t.Resources), n.bytes+len(t.Processed())
	switch {
	case depth > MaxDepth:
		return fmt.Sprintf("stacks are nested more than %d levels deep", MaxDepth)
	case n.stacks > MaxStacks:
		return fmt.Sprintf("there are more than %d nested stacks in all", MaxStacks)
	case n.resources > MaxResources:
		return fmt.Sprintf("the nested stacks have more than %d resources in all", MaxResources)
	case n.bytes > maxBytes:
		return fmt.Sprintf("the nested stacks have more than %d MB of templates in all", maxBytes/template.MaxBytes)
	}
	return ""
}

// indexOfFile sees through links and other spellings of a path.
func indexOfFile(files []string, file string) int {
	info, err := os.Stat(file)
	return slices.IndexFunc(files, func(other string) bool {
		otherInfo, otherErr := os.Stat(other)
		return err == nil && otherErr == nil && os.SameFile(info, otherInfo)
	})
}

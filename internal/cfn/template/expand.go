package template

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	loopPrefix = "Fn::ForEach::"
	// unknownName stands for the name of a condition that only a deployment can tell.
	unknownName = "(unknown)"
)

// expander applies the AWS::LanguageExtensions transform (CloudFormation Template Reference, "Fn::ForEach" and
// "AWS::LanguageExtensions transform"). What it makes keeps the lines of the fragment that it came from.
type expander struct {
	*parser
	scope *Scope
	// items holds the current item of each loop that is being expanded, by its identifier.
	items map[string]*node
	// budget is the size that the template may still grow by.
	budget int
	// guessed is set once a collection or a name has turned out to be unknown.
	guessed bool
	// openLoops names the loops whose collection is unknown.
	openLoops []string
}

// Expand returns the template as these parameters and its defaults make it, before any deployment. A loop over a list
// that is still unknown gives its fragment once. The result binds and validates just as the template itself does.
func (t *Template) Expand(parameters map[string]string) (*Template, Problems) {
	if t.source == nil {
		return t, nil
	}
	s := t.staticScope(parameters)
	if problems := s.bindParameters(); len(problems) > 0 {
		return nil, problems.sorted()
	}
	return t.expandIn(s)
}

func (t *Template) expandIn(s *Scope) (*Template, Problems) {
	if t.source == nil {
		return t, nil
	}
	p := newParser(Template{File: t.File, Body: t.Body, Notes: slices.Clone(t.Notes), head: t.head})
	for _, loop := range p.expand(s) {
		p.Unchecked = append(p.Unchecked, loop+" runs over a list that has no value before deployment: its fragment is checked once.")
	}
	return p.finish()
}

// expand reads the sections that may have loops, and names the loops that it could not follow.
func (p *parser) expand(s *Scope) (openLoops []string) {
	own := *s
	own.template, own.conditions = p.Template, map[string]truth{}
	e := &expander{parser: p, scope: &own, items: map[string]*node{}, budget: 2 * MaxBytes}
	root := e.section(p.source, "Conditions")
	// Collections and names may use conditions, which must be sound before they are evaluated.
	if p.addConditions(root); len(p.problems) == 0 {
		p.checkConditions()
	}
	if root = e.section(e.section(root, "Resources"), "Outputs"); len(p.problems) == 0 {
		p.addContents(root)
	}
	p.processed, p.guessed = root, e.guessed
	return e.openLoops
}

func (e *expander) section(root *node, name string) *node {
	if len(e.problems) > 0 || root.get(name).absent() {
		return root
	}
	expanded, err := e.rewrite(root.get(name))
	if err == nil {
		expanded, err = e.attributes(name, expanded)
	}
	if err != nil {
		e.problems = append(e.problems, e.place(name, err))
		return root
	}
	return root.with(name, expanded)
}

func (e *expander) spend(line, size int) error {
	if e.budget -= size; e.budget < 0 {
		return fault(line, "Fn::ForEach expands the template past CloudFormation's limit of 1 MB")
	}
	return nil
}

func (e *expander) rewrite(n *node) (*node, error) {
	if err := e.spend(n.line, 1+len(n.text)); err != nil {
		return nil, err
	}
	switch n.kind {
	case scalar:
		return e.text(n)
	case list:
		result := &node{kind: list, line: n.line, items: make([]*node, len(n.items))}
		for i, item := range n.items {
			var err error
			if result.items[i], err = e.rewrite(item); err != nil {
				return nil, err
			}
		}
		return result, nil
	case object:
		result := &node{kind: object, line: n.line}
		if err := e.addFields(result, keys{}, n.fields); err != nil {
			return nil, err
		}
		return e.function(result)
	default:
		return n, nil
	}
}

func (e *expander) text(n *node) (*node, error) {
	switch text, known, err := e.replace(n.line, n.text); {
	case err != nil || !known:
		return unknownNode(n.line), err
	case text != n.text:
		return textNode(n.line, text), nil
	}
	return n, nil
}

func (e *expander) addFields(into *node, seen keys, fields []field) error {
	for _, f := range fields {
		if strings.HasPrefix(f.name, loopPrefix) {
			if err := e.loop(into, seen, f); err != nil {
				return err
			}
			continue
		}
		name, _, err := e.replace(f.line, f.name)
		if err == nil && seen[name] != 0 {
			err = fault(f.line, "Fn::ForEach gives the key %q twice", name)
		}
		if err := cmp.Or(err, seen.add(name, f.line), e.spend(f.line, len(f.name))); err != nil {
			return err
		}
		value, err := e.rewrite(f.value)
		if err != nil {
			return err
		}
		into.fields = append(into.fields, field{name, f.line, value})
	}
	return nil
}

func (e *expander) loop(into *node, seen keys, f field) error {
	parts := f.value.items
	if len(parts) != 3 || !parts[0].is(scalar) || parts[0].text == "" || !parts[2].is(object) {
		return fault(f.line, "%s takes [identifier, list, {key: value}]", f.name)
	}
	items, err := e.collection(f.name, parts[1])
	if err != nil {
		return err
	}
	identifier := parts[0].text
	outer := e.items[identifier]
	defer func() { e.items[identifier] = outer }()
	for _, item := range items {
		e.items[identifier] = item
		if err := cmp.Or(e.spend(f.line, 1), e.addFields(into, seen, parts[2].fields)); err != nil {
			return err
		}
	}
	return nil
}

func (e *expander) collection(loop string, written *node) ([]*node, error) {
	written, err := e.rewrite(written)
	if err != nil {
		return nil, err
	}
	values, err := e.value(written, "the list of "+loop)
	switch {
	case err != nil:
		return nil, err
	case hasUnknown(values):
		if e.guessed = true; len(e.openLoops) < maxProblems && !slices.Contains(e.openLoops, loop) {
			e.openLoops = append(e.openLoops, loop)
		}
		return []*node{unknownNode(written.line)}, nil
	case !values.is(list) || slices.ContainsFunc(values.items, func(item *node) bool { return !item.is(scalar) }):
		return nil, fault(written.line, "%s runs over a list of strings, such as a CommaDelimitedList parameter", loop)
	}
	return values.items, nil
}

// placeholderItem takes the place of an unknown item in a key.
const placeholderItem = "EachItem"

var (
	placeholder     = regexp.MustCompile(`[$&]\{[^${}]+\}`)
	notAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]+`)
)

// replace puts the current items in the place of ${Identifier}, and their letters and digits in that of &{Identifier}.
func (e *expander) replace(line int, text string) (result string, known bool, err error) {
	if known = true; len(e.items) == 0 || !strings.Contains(text, "{") {
		return text, known, nil
	}
	result = placeholder.ReplaceAllStringFunc(text, func(written string) string {
		item := e.items[written[2:len(written)-1]]
		if item == nil || err != nil {
			return written
		}
		switch err = e.spend(line, len(item.text)); {
		case item.is(unknown):
			known = false
			return placeholderItem
		case written[0] == '&':
			return notAlphanumeric.ReplaceAllString(item.text, "")
		}
		return item.text
	})
	return result, known, err
}

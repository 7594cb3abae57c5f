package template

import (
	"slices"
	"strings"
)

// Unconstrained returns the template without its rules and without the constraints of some parameters, for values that
// only stand for ones that have met them.
func (t *Template) Unconstrained(names []string) *Template {
	if len(names) == 0 {
		return t
	}
	loose := *t
	loose.parameters, loose.rules = slices.Clone(t.parameters), nil
	for i, p := range loose.parameters {
		if !slices.Contains(names, p.name) {
			continue
		}
		body := *p.body
		body.fields = slices.DeleteFunc(slices.Clone(body.fields), func(f field) bool { return f.name != "Default" && f.name != "NoEcho" })
		loose.parameters[i] = &parameter{name: p.name, typeName: strings.Replace(p.typeName, "Number", "String", 1), line: p.line, body: &body}
	}
	return &loose
}

// Texts returns every key and scalar that the template spells out.
func (t *Template) Texts() []string {
	var texts []string
	var visit func(n *node)
	visit = func(n *node) {
		if n.is(scalar) {
			texts = append(texts, n.text)
		}
		for _, item := range n.items {
			visit(item)
		}
		for _, f := range n.fields {
			texts = append(texts, f.name)
			visit(f.value)
		}
	}
	if root, err := newParser(Template{}).decode([]byte(t.Processed())); err == nil {
		visit(root)
	}
	return texts
}

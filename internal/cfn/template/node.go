package template

import (
	"slices"
	"strings"
)

type kind uint8

const (
	null kind = iota
	scalar
	list
	object
	// unknown stands for a value that only a deployment can tell.
	unknown
)

// node is a value and the line it came from. Scalars are kept as text, as CloudFormation hands them to a handler,
// and short intrinsics are kept in their long form. Nodes are never changed once built, so they can be shared.
type node struct {
	kind kind
	// chosen marks the branch that a Fn::If picked during validation.
	chosen bool
	// bare marks a scalar without quotes, which may be a number or a boolean.
	bare   bool
	line   int
	text   string
	items  []*node
	fields []field
}

type field struct {
	name  string
	line  int
	value *node
}

func textNode(line int, text string) *node { return &node{kind: scalar, line: line, text: text} }

func listNode(line int, texts []string) *node {
	n := &node{kind: list, line: line, items: make([]*node, len(texts))}
	for i, text := range texts {
		n.items[i] = textNode(line, text)
	}
	return n
}

func unknownNode(line int) *node { return &node{kind: unknown, line: line} }

func (n *node) is(k kind) bool { return n != nil && n.kind == k }

// absent reports whether the value was left out or left empty.
func (n *node) absent() bool { return n == nil || n.kind == null }

func (n *node) field(name string) (field, bool) {
	for _, f := range n.entries() {
		if f.name == name {
			return f, true
		}
	}
	return field{}, false
}

func (n *node) get(name string) *node {
	f, _ := n.field(name)
	return f.value
}

// with returns a copy of a mapping in which a key that it has holds another value.
func (n *node) with(name string, value *node) *node {
	result := &node{kind: object, line: n.line, fields: slices.Clone(n.fields)}
	for i, f := range result.fields {
		if f.name == name {
			result.fields[i].value = value
		}
	}
	return result
}

func (n *node) entries() []field {
	if n == nil {
		return nil
	}
	return n.fields
}

func (n *node) names() []string {
	names := make([]string, 0, len(n.entries()))
	for _, f := range n.entries() {
		names = append(names, f.name)
	}
	return names
}

// call returns the name and the argument of an intrinsic function, and no name for any other value.
func (n *node) call() (name string, argument *node) {
	if !n.is(object) || len(n.fields) != 1 || !isFunction(n.fields[0].name) {
		return "", nil
	}
	return n.fields[0].name, n.fields[0].value
}

func isFunction(name string) bool { return name == "Ref" || strings.HasPrefix(name, "Fn::") }

// plain converts to strings, []any and map[string]any.
func (n *node) plain() any {
	switch {
	case n.absent():
		return nil
	case n.kind == list:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.plain()
		}
		return items
	case n.kind == object:
		fields := make(map[string]any, len(n.fields))
		for _, f := range n.fields {
			fields[f.name] = f.value.plain()
		}
		return fields
	default:
		return n.text
	}
}

// size is roughly the number of bytes that the value takes when written out.
func (n *node) size() int {
	total := 1 + len(n.text)
	for _, item := range n.items {
		total += item.size()
	}
	for _, f := range n.fields {
		total += len(f.name) + f.value.size()
	}
	return total
}

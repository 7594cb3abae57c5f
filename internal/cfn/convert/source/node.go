package source

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Node is a value as it was when it was looked up, or the absence of one. Reading sees through aliases and merges.
// Editing finds the value again by its path.
type Node struct {
	Path []string

	doc            *Doc
	v              *version
	y, key, parent *yaml.Node
	// argument is set on what follows a short tag, which is the same YAML node as the call.
	argument bool
	// borrowed says that the way here led through an alias or a merge, and lent that it led through their anchor.
	borrowed, lent bool
}

func (n Node) child(name string, key, y, parent *yaml.Node) Node {
	c := Node{Path: append(slices.Clip(n.Path), name), doc: n.doc, v: n.v, y: y, key: key, parent: parent}
	c.borrowed = n.borrowed || parent != n.y
	if y != nil && y.Alias != nil {
		c.y, c.borrowed = y.Alias, true
	}
	c.lent = n.lent || n.v.shared[c.y]
	return c
}

// Exists is false for a value that is missing or null.
func (n Node) Exists() bool { return n.y != nil && n.y.Tag != "!!null" }

// Borrowed reports whether the value is written elsewhere, under an anchor.
func (n Node) Borrowed() bool { return n.borrowed }

// Name is the value's key, or its index.
func (n Node) Name() string { return n.Path[len(n.Path)-1] }

// LineOf returns the line of as much of a path as there is, or 0.
func (n Node) LineOf(path []string) (line int) {
	for _, name := range path {
		if n = n.Get(name); n.y != nil {
			line = cmp.Or(n.key, n.y).Line
		}
	}
	return line
}

func (n Node) is(kind yaml.Kind) bool {
	name, _ := n.Call()
	return n.Exists() && n.y.Kind == kind && name == ""
}

// IsMap is false for a function, as are IsList and IsText.
func (n Node) IsMap() bool { return n.is(yaml.MappingNode) }

// IsList reports whether the value is a list.
func (n Node) IsList() bool { return n.is(yaml.SequenceNode) }

// IsText reports whether the value is a scalar.
func (n Node) IsText() bool { return n.is(yaml.ScalarNode) }

// Text returns a scalar, and "" for anything else.
func (n Node) Text() string {
	if n.IsText() {
		return n.y.Value
	}
	return ""
}

func (n Node) tag() string {
	if n.y == nil || n.argument || strings.HasPrefix(n.y.Tag, "!!") {
		return ""
	}
	return strings.TrimPrefix(n.y.Tag, "!")
}

// Call returns the long name and the argument of a function in either form, and no name for any other value.
func (n Node) Call() (string, Node) {
	if name := n.tag(); name != "" {
		if n.argument = true; name != "Ref" && name != "Condition" {
			name = "Fn::" + name
		}
		return name, n
	}
	if n.y != nil && n.y.Kind == yaml.MappingNode && len(n.y.Content) == 2 {
		key := n.y.Content[0]
		if key.Value == "Ref" || strings.HasPrefix(key.Value, "Fn::") && !strings.HasPrefix(key.Value, "Fn::ForEach") {
			return key.Value, n.child(key.Value, key, n.y.Content[1], n.y)
		}
	}
	return "", Node{}
}

// Children returns the values of a mapping, or the items of a list.
func (n Node) Children() []Node {
	var all []Node
	switch {
	case n.y == nil:
	case n.y.Kind == yaml.SequenceNode:
		for i, item := range n.y.Content {
			all = append(all, n.child(strconv.Itoa(i), nil, item, n.y))
		}
	case n.y.Kind == yaml.MappingNode:
		n.collect(n.y, map[string]bool{}, &all)
	}
	return all
}

// collect lets a mapping's own keys win over those that it merges.
func (n Node) collect(from *yaml.Node, seen map[string]bool, all *[]Node) {
	if from.Alias != nil {
		from = from.Alias
	}
	var merged []*yaml.Node
	for i := 0; i+1 < len(from.Content); i += 2 {
		switch key, value := from.Content[i], from.Content[i+1]; {
		case key.Tag == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case key.Tag == "!!merge":
			merged = []*yaml.Node{value}
		case !seen[key.Value]:
			seen[key.Value], *all = true, append(*all, n.child(key.Value, key, value, from))
		}
	}
	for _, other := range merged {
		n.collect(other, seen, all)
	}
}

// Get follows keys and indexes.
func (n Node) Get(path ...string) Node {
	for _, name := range path {
		children := n.Children()
		if at := slices.IndexFunc(children, func(c Node) bool { return c.Name() == name }); at >= 0 {
			n = children[at]
		} else {
			n = n.child(name, nil, nil, n.y)
		}
	}
	return n
}

// Now returns the value at the same path after the edits so far.
func (n Node) Now() Node { return n.doc.Root().Get(n.Path...) }

// Walk visits the value and all within it, a function's argument too.
func (n Node) Walk(visit func(Node)) {
	visit(n)
	if name, argument := n.Call(); name != "" {
		argument.Walk(visit)
		return
	}
	for _, c := range n.Children() {
		c.Walk(visit)
	}
}

// Plain returns the value as strings, []any and map[string]any, with functions in their long form.
func (n Node) Plain() any {
	name, argument := n.Call()
	switch {
	case name == "Fn::GetAtt" && argument.IsText():
		id, attribute, _ := strings.Cut(argument.Text(), ".")
		return map[string]any{name: []any{id, attribute}}
	case name != "":
		return map[string]any{name: argument.Plain()}
	case n.IsMap():
		members := map[string]any{}
		for _, c := range n.Children() {
			members[c.Name()] = c.Plain()
		}
		return members
	case n.IsList():
		items := []any{}
		for _, c := range n.Children() {
			items = append(items, c.Plain())
		}
		return items
	case n.Exists():
		return n.Text()
	}
	return nil
}

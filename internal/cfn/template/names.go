package template

import (
	"cmp"
	"slices"
	"strings"
)

// function settles what a function names, which under AWS::LanguageExtensions may be a loop's item or another function.
func (e *expander) function(n *node) (result *node, err error) {
	name, argument := n.call()
	if other := n.get("Condition"); len(n.fields) == 1 && !e.conditionsRead && other != nil {
		other, err = e.conditionName(other)
		return n.with("Condition", other), err
	}
	switch {
	case name == "":
		return n, nil
	case name == "Ref" && e.items[argument.text] != nil:
		item := *e.items[argument.text]
		item.line = n.line
		return &item, e.spend(n.line, len(item.text))
	case name == "Ref", name == "Fn::GetAtt" && !argument.is(list):
		argument, err = e.name(argument)
	case name == "Fn::GetAtt" && len(argument.items) == 2:
		var target *node
		target, err = e.name(argument.items[0])
		argument = &node{kind: list, line: argument.line, items: []*node{target, argument.items[1]}}
	}
	if err != nil || checkShape(name, argument) != nil && hasUnknown(argument) {
		return unknownNode(n.line), err
	}
	return n.with(name, argument), nil
}

// attributes settles the attributes of resources and outputs that are plain text without the transform.
func (e *expander) attributes(section string, entries *node) (*node, error) {
	if section == "Conditions" || !entries.is(object) {
		return entries, nil
	}
	result := &node{kind: object, line: entries.line, fields: slices.Clone(entries.fields)}
	for i, entry := range entries.fields {
		for _, f := range entry.value.entries() {
			settle := map[string]func(*node) (*node, error){"Condition": e.conditionName, "DependsOn": e.dependencies}[f.name]
			if settle == nil {
				continue
			}
			value, err := settle(f.value)
			if err != nil {
				return nil, e.place(section+"."+entry.name+"."+f.name, err)
			}
			result.fields[i].value = result.fields[i].value.with(f.name, value)
		}
	}
	return result, nil
}

func (e *expander) conditionName(n *node) (*node, error) {
	name, err := e.name(n)
	if name.is(unknown) {
		return textNode(n.line, unknownName), err
	}
	return name, err
}

func (e *expander) dependencies(n *node) (*node, error) {
	value, err := e.value(n, "DependsOn")
	if err != nil || value.absent() || value.is(unknown) {
		e.guessed = e.guessed || value.is(unknown)
		return &node{line: n.line}, err
	}
	if hasUnknown(value) {
		e.guessed = true
		return &node{kind: list, line: n.line, items: slices.DeleteFunc(slices.Clone(value.items), hasUnknown)}, nil
	}
	return value, nil
}

func (e *expander) name(n *node) (*node, error) {
	if function, _ := n.call(); function == "" {
		return n, nil
	}
	value, err := e.value(n, "a name")
	if err == nil && !value.is(scalar) && !value.is(unknown) {
		err = fault(n.line, "a name must be a string")
	}
	if err != nil {
		return n, err
	}
	e.guessed = e.guessed || value.is(unknown)
	return &node{kind: value.kind, line: n.line, text: value.text}, nil
}

// value evaluates what the transform must know before any resource exists.
func (e *expander) value(n *node, what string) (*node, error) {
	var err error
	walker{
		call: func(_, name string, argument *node) {
			err = cmp.Or(err, checkShape(name, argument))
			if name == "Fn::ImportValue" || name == "Fn::GetStackOutput" || name == "Fn::If" && !e.conditionsRead {
				err = cmp.Or(err, fault(argument.line, "%s cannot use %s, which is not known yet when the transform runs", what, name))
			}
		},
		reference: func(ref reference) {
			if ref.getAtt || !e.HasParameter(ref.target) && !slices.Contains(pseudoParameters, ref.target) {
				err = cmp.Or(err, fault(ref.line, "%s can refer only to parameters, and %q is none", what, ref.target))
			}
		},
	}.walk("", n)
	if err != nil {
		return nil, err
	}
	return e.scope.eval(n)
}

// mayBeMade reports whether a loop that could not be followed may make a resource or a condition of this name.
func (t *Template) mayBeMade(name string) bool {
	return t.source != nil && (name == unknownName || slices.ContainsFunc(t.open, func(made string) bool { return Becomes(made, name) }))
}

// Becomes reports whether a name that a loop over an unknown list has made may stand for this one.
func Becomes(made, name string) bool {
	before, after, open := strings.Cut(made, placeholderItem)
	if at := strings.LastIndex(after, placeholderItem); at >= 0 {
		after = after[at+len(placeholderItem):]
	}
	return open && strings.HasPrefix(name, before) && strings.HasSuffix(name[len(before):], after)
}

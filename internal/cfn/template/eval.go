package template

import (
	"cmp"
	"regexp"
	"strings"
)

// eval resolves the functions and dynamic references in a value. It returns nil for AWS::NoValue.
func (s *Scope) eval(n *node) (*node, error) {
	if n.absent() {
		return n, nil
	}
	if name, argument := n.call(); name != "" {
		result, err := s.apply(name, argument)
		if err != nil || result == nil {
			return nil, err
		}
		// Nested substitutions double their text at each level, and could fill the memory from a small file.
		if err := s.spend(n.line, result.size()); err != nil {
			return nil, err
		}
		return s.dynamic(result)
	}
	switch n.kind {
	case list:
		return s.evalList(n)
	case object:
		return s.evalObject(n)
	default:
		return s.dynamic(n)
	}
}

func (s *Scope) spend(line, size int) error {
	if s.budget -= size; s.budget < 0 {
		return fault(line, "functions expand the template far past CloudFormation's limit of 1 MB")
	}
	return nil
}

func (s *Scope) evalList(n *node) (*node, error) {
	result := &node{kind: list, line: n.line, items: make([]*node, 0, len(n.items))}
	for _, item := range n.items {
		value, err := s.eval(item)
		if err != nil {
			return nil, err
		}
		if value != nil {
			result.items = append(result.items, value)
		}
	}
	return result, nil
}

func (s *Scope) evalObject(n *node) (*node, error) {
	result := &node{kind: object, line: n.line, fields: make([]field, 0, len(n.fields))}
	for _, f := range n.fields {
		value, err := s.eval(f.value)
		if err != nil {
			return nil, err
		}
		if value != nil {
			result.fields = append(result.fields, field{f.name, f.line, s.fitted(f, value)})
		}
	}
	return result, nil
}

// evalAs evaluates a value that must come out as text or as a list, unless it is unknown.
func (s *Scope) evalAs(want kind, n *node, what string) (*node, error) {
	value, err := s.eval(n)
	if name, argument := n.call(); name == "Fn::GetAtt" {
		id, _ := getAttParts(argument)
		value = s.inertAs(want, id, value)
	}
	switch {
	case err != nil:
		return nil, err
	case value.is(want), value.is(unknown):
		return value, nil
	case want == list:
		return nil, fault(n.line, "%s must be a list", what)
	default:
		return nil, fault(n.line, "%s must be a string", what)
	}
}

var dynamicReference = regexp.MustCompile(`\{\{resolve:(ssm|ssm-secure|secretsmanager):([^{}]+)\}\}`)

// dynamic replaces the {{resolve:...}} references in a string.
func (s *Scope) dynamic(n *node) (result *node, err error) {
	if !strings.Contains(n.text, "{{resolve:") || !dynamicReference.MatchString(n.text) {
		return n, nil
	}
	if s.static {
		return unknownNode(n.line), nil
	}
	result = textNode(n.line, dynamicReference.ReplaceAllStringFunc(n.text, func(text string) string {
		if err = cmp.Or(err, s.lookUp(n.line, text)); err != nil {
			return ""
		}
		what, match := "SSM parameter", dynamicReference.FindStringSubmatch(text)
		if match[1] == "secretsmanager" {
			what = "secret"
		}
		value := s.stored(what, match[2], "String")
		err = s.spend(n.line, len(value))
		return value
	}))
	return result, err
}

func (s *Scope) lookUp(line int, name string) error {
	if s.lookups[name] = true; len(s.lookups) > maxLookups {
		return fault(line, "the template has more than %d different imports and dynamic references", maxLookups)
	}
	return nil
}

package template

import (
	"reflect"
	"slices"
)

// truth is three-valued, because a condition may rest on a parameter that has no value before deployment.
type truth int8

const (
	no        truth = -1
	undecided truth = 0
	yes       truth = 1
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

func (s *Scope) settleConditions() Problems {
	var problems Problems
	for _, name := range s.template.conditionNames() {
		if _, err := s.condition(name); err != nil {
			problems = append(problems, s.template.place("", err))
		}
	}
	return problems
}

func (s *Scope) condition(name string) (truth, error) {
	if value, ok := s.conditions[name]; ok {
		return value, nil
	}
	if s.template.conditions[name] == nil {
		if s.template.mayBeMade(name) {
			return s.assume, nil
		}
		return undecided, fault(0, "there is no condition %q", name)
	}
	value, err := s.test(s.template.conditions[name])
	s.conditions[name] = value
	if err != nil {
		return undecided, s.template.place("Conditions."+name, err)
	}
	return value, nil
}

func (s *Scope) test(n *node) (truth, error) {
	if other := n.get("Condition"); other != nil && len(n.fields) == 1 {
		return s.condition(other.text)
	}
	switch name, argument := n.call(); name {
	case "Fn::Equals":
		return s.equals(argument.items[0], argument.items[1])
	case "Fn::Not":
		value, err := s.test(argument.items[0])
		return -value, err
	case "Fn::And", "Fn::Or":
		return s.combine(name, argument.items)
	}
	value, err := s.eval(n)
	switch {
	case err != nil || value.is(unknown):
		return s.assume, err
	case value.is(scalar) && (value.text == "true" || value.text == "false"):
		return truthOf(value.text == "true"), nil
	}
	return undecided, fault(n.line, "a condition is made of Fn::Equals, Fn::Not, Fn::And, Fn::Or and Condition")
}

func (s *Scope) combine(name string, operands []*node) (truth, error) {
	values := make([]truth, len(operands))
	for i, operand := range operands {
		var err error
		if values[i], err = s.test(operand); err != nil {
			return undecided, err
		}
	}
	if name == "Fn::And" {
		return slices.Min(values), nil
	}
	return slices.Max(values), nil
}

func (s *Scope) equals(a, b *node) (truth, error) {
	left, err := s.eval(a)
	if err != nil {
		return undecided, err
	}
	right, err := s.eval(b)
	if err != nil {
		return undecided, err
	}
	if hasUnknown(left) || hasUnknown(right) {
		return s.assume, nil
	}
	return truthOf(reflect.DeepEqual(left.plain(), right.plain())), nil
}

func hasUnknown(n *node) bool {
	return n != nil && (n.kind == unknown || slices.ContainsFunc(n.items, hasUnknown) ||
		slices.ContainsFunc(n.fields, func(f field) bool { return hasUnknown(f.value) }))
}

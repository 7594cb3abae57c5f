package template

import (
	"regexp"
	"strings"
)

var subVariable = regexp.MustCompile(`\$\{([^}]*)\}`)

func subParts(argument *node) (text string, variables map[string]*node) {
	if argument.is(scalar) {
		return argument.text, nil
	}
	variables = map[string]*node{}
	for _, f := range argument.items[len(argument.items)-1].fields {
		variables[f.name] = f.value
	}
	return argument.items[0].text, variables
}

func (s *Scope) sub(argument *node) (*node, error) {
	text, variables := subParts(argument)
	var result strings.Builder
	values, known, end := map[string]*node{}, true, 0
	for _, match := range subVariable.FindAllStringSubmatchIndex(text, -1) {
		name := text[match[2]:match[3]]
		if values[name] == nil {
			var err error
			if values[name], err = s.variable(argument.line, name, variables); err != nil {
				return nil, err
			}
		}
		if err := s.spend(argument.line, len(values[name].text)); err != nil {
			return nil, err
		}
		result.WriteString(text[end:match[0]])
		result.WriteString(values[name].text)
		known, end = known && values[name].is(scalar), match[1]
	}
	if !known {
		return unknownNode(argument.line), nil
	}
	return textNode(argument.line, result.String()+text[end:]), nil
}

func (s *Scope) variable(line int, written string, variables map[string]*node) (value *node, err error) {
	name := strings.TrimSpace(written)
	switch target, attribute, dotted := strings.Cut(name, "."); {
	case strings.HasPrefix(name, "!"):
		value = textNode(line, "${"+strings.Replace(written, "!", "", 1)+"}")
	case variables[name] != nil:
		value, err = s.eval(variables[name])
	case dotted:
		value, err = s.attribute(line, target, attribute)
		value = s.inertAs(scalar, target, value)
	default:
		value, err = s.ref(line, name)
	}
	switch {
	case err != nil:
		return nil, err
	case value == nil:
		return textNode(line, ""), nil
	case !value.is(scalar) && !value.is(unknown):
		return nil, fault(line, "${%s} in Fn::Sub must be a string; join a list first", name)
	}
	return value, nil
}

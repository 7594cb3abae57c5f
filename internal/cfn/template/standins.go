package template

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/standin"
)

func (s *Scope) account() standin.Account {
	return standin.Account{Region: s.env.Region, ID: s.env.AccountID}
}

// stored returns the value of an SSM parameter or a secret, or announces a stand-in for it.
func (s *Scope) stored(what, name, typeName string) string {
	if value, ok := s.env.Store[name]; ok {
		return value
	}
	value := s.account().Typed(name, typeName)
	s.note(fmt.Sprintf("The %s %s is not read: the stand-in %s is used.", what, name, value))
	return value
}

// standInFor makes up a value that meets the parameter's constraints, where one can be found.
func (s *Scope) standInFor(p *parameter) string {
	value := s.account().Typed(p.name, p.typeName)
	candidates := []string{value}
	if allowed := p.body.get("AllowedValues"); allowed.is(list) && len(allowed.items) > 0 {
		candidates = append(candidates, allowed.items[0].text)
	}
	if p.pattern != nil {
		if tree, err := syntax.Parse(p.pattern.String(), syntax.Perl); err == nil {
			candidates = append(candidates, example(tree, 1), example(tree, 8))
		}
	}
	// The constraints of an SSM parameter are about its name.
	if at := slices.IndexFunc(candidates, func(c string) bool { return p.check(c) == nil }); at >= 0 && !p.isStored() {
		value = candidates[at]
	}
	s.note(fmt.Sprintf("Parameter %s has no value: the stand-in %s is used.", p.name, value))
	return value
}

// example writes a text that matches a pattern, with so many rounds of each open repetition.
func example(pattern *syntax.Regexp, rounds int) string {
	switch pattern.Op {
	case syntax.OpLiteral:
		return string(pattern.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		return character(pattern.Rune)
	case syntax.OpAlternate, syntax.OpCapture, syntax.OpQuest:
		return example(pattern.Sub[0], rounds)
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		count := max(pattern.Min, rounds)
		if pattern.Op == syntax.OpRepeat && pattern.Max >= 0 {
			count = min(count, pattern.Max)
		}
		one := example(pattern.Sub[0], rounds)
		return strings.Repeat(one, min(count, maxValueBytes/max(len(one), 1)))
	default:
		var text strings.Builder
		for i := 0; i < len(pattern.Sub) && text.Len() <= maxValueBytes; i++ {
			text.WriteString(example(pattern.Sub[i], rounds))
		}
		return text.String()
	}
}

// character picks one from pairs of a first and a last one, a letter or a digit if it can.
func character(ranges []rune) string {
	for _, r := range "a1A" {
		for pair := range slices.Chunk(ranges, 2) {
			if pair[0] <= r && r <= pair[1] {
				return string(r)
			}
		}
	}
	return string(ranges[:min(len(ranges), 1)])
}

// beyond continues a made-up list for a Fn::Select past its end: the real one is as long as the template takes it to be.
func (s *Scope) beyond(written, values *node, index int) (*node, bool) {
	if s.static || index < 0 || len(values.items) == 0 || written.is(list) {
		return nil, false
	}
	first := values.items[0].text
	text, ok := standin.Item(first, index)
	if !ok || !s.madeUp(written) && !slices.ContainsFunc(values.items, func(n *node) bool { return standin.Is(n.text) }) {
		return nil, false
	}
	s.note(fmt.Sprintf("Fn::Select on line %d of %s takes more of a made-up list than it has: the stand-in %s is used.",
		written.line, s.template.File, text))
	return textNode(written.line, text), true
}

// fitted keeps a made-up word out of a property such as MinSize.
func (s *Scope) fitted(written field, value *node) *node {
	text, ok := standin.Fit(value.text, written.name)
	if !ok || value == written.value {
		return value
	}
	s.note(fmt.Sprintf("As %s, %s is taken for %s.", written.name, value.text, text))
	return textNode(value.line, text)
}

// inertAs turns an attribute of an inert resource, whose kind is only a guess, into the one that its place needs.
func (s *Scope) inertAs(want kind, id string, value *node) *node {
	switch r := s.template.byID[id]; {
	case r == nil || BearsOnCapacity(r.Type):
	case want == list && value.is(scalar):
		return listNode(value.line, strings.Split(value.text, ","))
	case want == scalar && value.is(list):
		texts := make([]string, len(value.items))
		for i, item := range value.items {
			texts[i] = item.text
		}
		return textNode(value.line, strings.Join(texts, ","))
	}
	return value
}

// madeUp reports whether a value comes from the Region's zones, an inert resource or a parameter with a stand-in.
func (s *Scope) madeUp(n *node) (found bool) {
	walker{
		branch: s.holds,
		call:   func(_, name string, _ *node) { found = found || name == "Fn::GetAZs" },
		reference: func(ref reference) {
			r := s.template.byID[ref.target]
			found = found || s.standIns[ref.target] || r != nil && !BearsOnCapacity(r.Type)
		},
	}.walk("", n)
	return found
}

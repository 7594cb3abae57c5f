package dynamo

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// condition is an expression without brackets: alternatives joined by OR, each of terms joined by AND.
type condition [][]term

// term is a comparison or a function of a top-level attribute.
type term struct {
	operator, attribute string
	value               types.AttributeValue
}

func (c condition) holdFor(item Item) bool {
	fails := func(t term) bool { return !t.holdsFor(item[t.attribute]) }
	return len(c) == 0 || slices.ContainsFunc(c, func(all []term) bool { return !slices.ContainsFunc(all, fails) })
}

func (t term) holdsFor(value types.AttributeValue) bool {
	order, ok := compare(value, t.value)
	switch t.operator {
	case "attribute_exists":
		return value != nil
	case "attribute_not_exists":
		return value == nil
	case "<>":
		return !ok || order != 0
	}
	return ok && strings.Contains(t.operator, []string{"<", "=", ">"}[order+1])
}

var (
	orWord  = regexp.MustCompile(`(?i)\sOR\s`)
	andWord = regexp.MustCompile(`(?i)\sAND\s`)
	// The forms of a term capture the operator, the attribute and the value under the same names.
	termForms = []*regexp.Regexp{
		regexp.MustCompile(`^(?P<attribute>#?\w+)\s*(?P<operator>=|<>|<=?|>=?)\s*(?P<value>:\w+)$`),
		regexp.MustCompile(`^(?P<operator>attribute_exists|attribute_not_exists)\s*\(\s*(?P<attribute>#?\w+)\s*\)(?P<value>)$`),
	}
)

// placeholders resolves an expression's #names and :values, and remembers which it has used.
type placeholders struct {
	names  map[string]string
	values Item
	used   map[string]bool
}

func parseCondition(expression string, names map[string]string, values Item) (condition, error) {
	if names != nil && len(names) == 0 || values != nil && len(values) == 0 {
		return nil, invalid("ExpressionAttributeNames and ExpressionAttributeValues must not be empty")
	}
	if err := checkValues(values); err != nil {
		return nil, err
	}
	p := placeholders{names, values, map[string]bool{}}
	c, err := p.parse(expression)
	if err == nil && len(p.used) != len(names)+len(values) {
		return nil, invalid("Value provided in ExpressionAttributeNames or ExpressionAttributeValues unused in expressions")
	}
	return c, err
}

func (p placeholders) parse(expression string) (c condition, err error) {
	alternatives, err := split(expression)
	if err != nil {
		return nil, err
	}
	for _, sources := range alternatives {
		terms := make([]term, len(sources))
		for i, s := range sources {
			if terms[i], err = p.resolve(s.operator, s.attribute, s.value); err != nil {
				return nil, err
			}
		}
		c = append(c, terms)
	}
	return c, nil
}

// source is a term with its placeholders unresolved.
type source struct{ operator, attribute, value string }

// splits caches split: a client sends the same few expressions over and over.
var splits sync.Map

func split(expression string) (alternatives [][]source, err error) {
	if cached, ok := splits.Load(expression); ok || expression == "" {
		alternatives, _ = cached.([][]source)
		return alternatives, nil
	}
	for _, alternative := range orWord.Split(expression, -1) {
		var sources []source
		for _, text := range andWord.Split(alternative, -1) {
			s, err := parseTerm(strings.TrimSpace(text))
			if err != nil {
				return nil, err
			}
			sources = append(sources, s)
		}
		alternatives = append(alternatives, sources)
	}
	splits.Store(expression, alternatives)
	return alternatives, nil
}

func parseTerm(text string) (source, error) {
	for _, form := range termForms {
		if match := form.FindStringSubmatch(text); match != nil {
			part := func(name string) string { return match[form.SubexpIndex(name)] }
			return source{part("operator"), part("attribute"), part("value")}, nil
		}
	}
	return source{}, cloud.NotModelled("the DynamoDB expression %q", text)
}

func (p placeholders) resolve(operator, attribute, value string) (term, error) {
	t := term{operator: operator, attribute: attribute}
	if strings.HasPrefix(attribute, "#") {
		p.used[attribute] = true
		if t.attribute = p.names[attribute]; t.attribute == "" {
			return t, invalid("An expression attribute name used in the document path is not defined; attribute name: %s", attribute)
		}
	}
	if value == "" {
		return t, nil
	}
	p.used[value] = true
	if t.value = p.values[value]; t.value == nil {
		return t, invalid("An expression attribute value used in expression is not defined; attribute value: %s", value)
	}
	if _, ok := compare(t.value, t.value); !ok {
		return t, cloud.NotModelled("%s with the value given as %s", operator, value)
	}
	return t, nil
}

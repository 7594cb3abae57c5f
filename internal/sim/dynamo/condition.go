package dynamo

import (
	"regexp"
	"slices"
	"strings"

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
	case "begins_with":
		return ok && strings.HasPrefix(text(value), text(t.value))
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
		regexp.MustCompile(`^(?P<operator>begins_with)\s*\(\s*(?P<attribute>#?\w+)\s*,\s*(?P<value>:\w+)\s*\)$`),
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
	if expression == "" {
		return nil, nil
	}
	for _, alternative := range orWord.Split(expression, -1) {
		sources := andWord.Split(alternative, -1)
		terms := make([]term, len(sources))
		for i, source := range sources {
			if terms[i], err = p.parseTerm(strings.TrimSpace(source)); err != nil {
				return nil, err
			}
		}
		c = append(c, terms)
	}
	return c, nil
}

func (p placeholders) parseTerm(source string) (term, error) {
	for _, form := range termForms {
		if match := form.FindStringSubmatch(source); match != nil {
			part := func(name string) string { return match[form.SubexpIndex(name)] }
			return p.resolve(part("operator"), part("attribute"), part("value"))
		}
	}
	return term{}, cloud.NotModelled("the DynamoDB expression %q", source)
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
	if _, ok := compare(t.value, t.value); !ok || operator == "begins_with" && text(t.value) == "" {
		return t, cloud.NotModelled("%s with the value given as %s", operator, value)
	}
	return t, nil
}

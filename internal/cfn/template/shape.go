package template

import (
	"maps"
	"slices"
	"strings"
)

// shape says how many arguments a function takes. A function with none listed takes one bare value.
type shape struct {
	least, most int
	usage       string
}

var shapes = map[string]shape{
	"Ref":                {usage: "the name of a resource or parameter"},
	"Fn::GetAtt":         {usage: "Resource.Attribute or [Resource, Attribute]"},
	"Fn::Sub":            {usage: "a string, or [string, {variable: value}]"},
	"Fn::GetStackOutput": {usage: "{StackName: name, OutputName: name}"},
	"Fn::Base64":         {},
	"Fn::GetAZs":         {},
	"Fn::ImportValue":    {},
	"Fn::Length":         {},
	"Fn::ToJsonString":   {},
	"Fn::Join":           {2, 2, "[delimiter, list]"},
	"Fn::Split":          {2, 2, "[delimiter, string]"},
	"Fn::Select":         {2, 2, "[index, list]"},
	"Fn::Cidr":           {3, 3, "[block, count, host bits]"},
	"Fn::FindInMap":      {3, 4, "[mapping, key, key], and then {DefaultValue: value} if you wish"},
	"Fn::If":             {3, 3, "[condition name, value if true, value if false]"},
	"Fn::Equals":         {2, 2, "[value, value]"},
	"Fn::Not":            {1, 1, "[condition]"},
	"Fn::And":            {2, 10, "a list of 2 to 10 conditions"},
	"Fn::Or":             {2, 10, "a list of 2 to 10 conditions"},
}

// checkShape refuses a function that is unknown or has the wrong arguments. Evaluation relies on it.
func checkShape(name string, argument *node) error {
	s, known := shapes[name]
	switch {
	case !known && strings.EqualFold(name, "Fn::Ref"):
		return fault(argument.line, "unknown function %s; did you mean Ref?", name)
	case !known:
		return fault(argument.line, "unknown function %s%s", name, suggest(name, slices.Sorted(maps.Keys(shapes))))
	case s.most > 0 && (len(argument.items) < s.least || len(argument.items) > s.most), !wellFormed(name, argument):
		return fault(argument.line, "%s takes %s", name, s.usage)
	}
	return nil
}

func wellFormed(name string, argument *node) bool {
	items := argument.items
	switch name {
	case "Ref":
		return argument.is(scalar)
	case "Fn::GetStackOutput":
		return argument.get("StackName") != nil && argument.get("OutputName") != nil
	case "Fn::FindInMap":
		return len(items) == 3 || len(items[3].fields) == 1 && items[3].get("DefaultValue") != nil
	case "Fn::If":
		return items[0].is(scalar)
	case "Fn::GetAtt":
		_, attribute := getAttParts(argument)
		return attribute.is(object) || attribute.is(scalar) && attribute.text != ""
	case "Fn::Sub":
		return argument.is(scalar) || len(items) == 1 && items[0].is(scalar) ||
			len(items) == 2 && items[0].is(scalar) && items[1].is(object)
	}
	return true
}

// getAttParts reads both spellings of Fn::GetAtt. The attribute is nil when the argument is malformed.
func getAttParts(argument *node) (target string, attribute *node) {
	if argument.is(scalar) {
		target, name, _ := strings.Cut(argument.text, ".")
		return target, textNode(argument.line, name)
	}
	if len(argument.items) != 2 || !argument.items[0].is(scalar) {
		return "", nil
	}
	return argument.items[0].text, argument.items[1]
}

package template

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var pseudoParameters = []string{"AWS::AccountId", "AWS::NotificationARNs", "AWS::NoValue", "AWS::Partition",
	"AWS::Region", "AWS::StackId", "AWS::StackName", "AWS::URLSuffix"}

// apply evaluates one function whose shape has been checked.
func (s *Scope) apply(name string, argument *node) (*node, error) {
	switch name {
	case "Ref":
		return s.ref(argument.line, argument.text)
	case "Fn::GetAtt":
		return s.getAtt(argument)
	case "Fn::Sub":
		return s.sub(argument)
	case "Fn::If":
		return s.choose(argument)
	case "Fn::Join":
		return s.join(argument)
	case "Fn::Select":
		return s.selectItem(argument)
	case "Fn::FindInMap":
		return s.findInMap(argument)
	case "Fn::GetStackOutput":
		return s.stackOutput(argument)
	case "Fn::Length", "Fn::ToJsonString":
		return s.describe(name, argument)
	case "Fn::Split", "Fn::Cidr":
		return s.applyToTexts(name, argument.line, argument.items...)
	case "Fn::GetAZs":
		if argument.absent() {
			argument = textNode(argument.line, "")
		}
		fallthrough
	case "Fn::Base64", "Fn::ImportValue":
		return s.applyToTexts(name, argument.line, argument)
	}
	return nil, fault(argument.line, "%s can only be used in the Conditions section", name)
}

// texts evaluates arguments that must all be strings. It returns none when one of them is unknown.
func (s *Scope) texts(name string, arguments ...*node) ([]string, error) {
	texts, known := make([]string, len(arguments)), true
	for i, argument := range arguments {
		value, err := s.evalAs(scalar, argument, "an argument of "+name)
		if err != nil {
			return nil, err
		}
		texts[i], known = value.text, known && value.is(scalar)
	}
	if !known {
		return nil, nil
	}
	return texts, nil
}

func (s *Scope) applyToTexts(name string, line int, arguments ...*node) (*node, error) {
	texts, err := s.texts(name, arguments...)
	switch {
	case texts == nil:
		return unknownNode(line), err
	case name == "Fn::Base64":
		return textNode(line, base64.StdEncoding.EncodeToString([]byte(texts[0]))), nil
	case name == "Fn::Cidr":
		return cidr(line, texts[0], texts[1], texts[2])
	case name == "Fn::Split" && texts[0] == "":
		return nil, fault(line, "Fn::Split needs a delimiter")
	case name == "Fn::Split":
		return s.split(line, texts[0], texts[1])
	case s.static:
		return unknownNode(line), nil
	case name == "Fn::GetAZs":
		region := cmp.Or(texts[0], s.env.Region)
		return listNode(line, []string{region + "a", region + "b", region + "c"}), nil
	}
	if err := s.lookUp(line, texts[0]); err != nil {
		return nil, err
	}
	value, err := s.env.Import(texts[0])
	if err != nil {
		return nil, fault(line, "%v", err)
	}
	return textNode(line, value), nil
}

func (s *Scope) split(line int, delimiter, text string) (*node, error) {
	const itemCost = 16
	count := strings.Count(text, delimiter) + 1
	if count > maxItems {
		return nil, fault(line, "Fn::Split gives more than %d items", maxItems)
	}
	return listNode(line, strings.Split(text, delimiter)), s.spend(line, count*itemCost)
}

// stackOutput looks in the one simulated account, whatever Region or role the function names.
func (s *Scope) stackOutput(argument *node) (*node, error) {
	names, err := s.texts("Fn::GetStackOutput", argument.get("StackName"), argument.get("OutputName"))
	if names == nil || s.static {
		return unknownNode(argument.line), err
	}
	if err := s.lookUp(argument.line, names[0]+"."+names[1]); err != nil {
		return nil, err
	}
	value, err := s.env.StackOutput(names[0], names[1])
	if err != nil {
		return nil, fault(argument.line, "%v", err)
	}
	return textNode(argument.line, value), nil
}

func (s *Scope) ref(line int, name string) (*node, error) {
	if value, ok := s.parameters[name]; ok {
		return &node{kind: value.kind, line: line, text: value.text, items: value.items}, nil
	}
	switch {
	case name == "AWS::NoValue":
		return nil, nil
	case s.static || !strings.HasPrefix(name, "AWS::"):
		return s.attribute(line, name, "")
	case name == "AWS::NotificationARNs":
		return listNode(line, nil), nil
	}
	return textNode(line, map[string]string{
		"AWS::AccountId": s.env.AccountID, "AWS::Region": s.env.Region, "AWS::StackId": s.env.StackID,
		"AWS::StackName": s.env.StackName, "AWS::Partition": "aws", "AWS::URLSuffix": "amazonaws.com",
	}[name]), nil
}

func (s *Scope) getAtt(argument *node) (*node, error) {
	target, attribute := getAttParts(argument)
	names, err := s.texts("Fn::GetAtt", attribute)
	if names == nil {
		return unknownNode(argument.line), err
	}
	return s.attribute(argument.line, target, names[0])
}

func (s *Scope) attribute(line int, id, name string) (*node, error) {
	if s.static {
		return unknownNode(line), nil
	}
	if s.template.madeBySAM(id) {
		return textNode(line, s.account().Typed(id+name, "String")), nil
	}
	value, err := s.env.Attribute(id, name)
	if err != nil {
		return nil, fault(line, "%v", err)
	}
	if texts, ok := value.([]string); ok {
		return listNode(line, texts), nil
	}
	return textNode(line, fmt.Sprint(value)), nil
}

func (s *Scope) choose(argument *node) (*node, error) {
	holds, err := s.condition(argument.items[0].text)
	if holds == undecided {
		return unknownNode(argument.line), err
	}
	value, err := s.eval(pick(holds == yes, argument))
	if value == nil || !s.static {
		return value, err
	}
	marked := *value
	marked.chosen = true
	return &marked, err
}

func (s *Scope) join(argument *node) (*node, error) {
	values, err := s.evalAs(list, argument.items[1], "the second argument of Fn::Join")
	if err != nil {
		return nil, err
	}
	delimiter, err := s.texts("Fn::Join", argument.items[0])
	if delimiter == nil || hasUnknown(values) {
		return unknownNode(argument.line), err
	}
	texts := make([]string, len(values.items))
	for i, item := range values.items {
		if !item.is(scalar) {
			return nil, fault(item.line, "Fn::Join can only join strings")
		}
		texts[i] = item.text
	}
	if err := s.spend(argument.line, len(delimiter[0])*len(texts)); err != nil {
		return nil, err
	}
	return textNode(argument.line, strings.Join(texts, delimiter[0])), nil
}

func (s *Scope) selectItem(argument *node) (*node, error) {
	values, err := s.evalAs(list, argument.items[1], "the second argument of Fn::Select")
	if err != nil {
		return nil, err
	}
	position, err := s.texts("Fn::Select", argument.items[0])
	if position == nil || values.is(unknown) {
		return unknownNode(argument.line), err
	}
	index, err := wholeNumber(position[0])
	if err != nil || index < 0 || index >= len(values.items) {
		if item, ok := s.beyond(argument.items[1], values, index); ok && err == nil {
			return item, nil
		}
		return nil, fault(argument.line, "Fn::Select cannot take item %s of a list of %d", position[0], len(values.items))
	}
	return values.items[index], nil
}

// wholeNumber also reads 2.0, as programs that have only floats write it.
func wholeNumber(text string) (int, error) { return strconv.Atoi(strings.TrimSuffix(text, ".0")) }

func (s *Scope) findInMap(argument *node) (*node, error) {
	keys, err := s.texts("Fn::FindInMap", argument.items[:3]...)
	if keys == nil {
		return unknownNode(argument.line), err
	}
	n := s.template.mappings
	for depth, key := range keys {
		// An unquoted key such as True is a boolean, like the value that looks it up.
		i := slices.IndexFunc(n.entries(), func(f field) bool { return f.name == key || yamlBoolean(f.name) == key })
		if i >= 0 {
			n = n.fields[i].value
			continue
		}
		if fallback := argument.items[len(argument.items)-1].get("DefaultValue"); fallback != nil {
			return s.eval(fallback)
		}
		return nil, fault(argument.line, "%s has no key %q%s",
			strings.Join(append([]string{"Mappings"}, keys[:depth]...), "."), key, suggest(key, n.names()))
	}
	return n, nil
}

// describe evaluates the two functions of the AWS::LanguageExtensions transform that leave the template's structure alone.
func (s *Scope) describe(name string, argument *node) (*node, error) {
	value, err := s.eval(argument)
	switch {
	case err != nil || value.is(unknown) || name == "Fn::ToJsonString" && hasUnknown(value):
		return unknownNode(argument.line), err
	case name == "Fn::ToJsonString":
		return textNode(argument.line, value.json()), nil
	case !value.is(list):
		return nil, fault(argument.line, "the argument of Fn::Length must be a list")
	}
	return &node{kind: scalar, bare: true, line: argument.line, text: strconv.Itoa(len(value.items))}, nil
}

package template

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

const storedPrefix = "AWS::SSM::Parameter::Value<"

type parameter struct {
	name, typeName string
	line           int
	body           *node
	// pattern is nil when there is none, or when it uses Java syntax that Go lacks.
	pattern *regexp.Regexp
}

var parameterType = regexp.MustCompile(
	`^(String|Number|CommaDelimitedList|AWS::[\w:]+|List<(String|Number|AWS::[\w:]+)>|` + storedPrefix + `.+>)$`)

func (p *parser) addParameter(f field) {
	path := "Parameters." + f.name
	p.onlyKeys(f.value, path, "Type", "Default", "Description", "AllowedValues", "AllowedPattern", "MinLength",
		"MaxLength", "MinValue", "MaxValue", "NoEcho", "ConstraintDescription")
	declared := &parameter{name: f.name, typeName: p.word(f.value, path, "Type"), line: f.line, body: f.value}
	if !parameterType.MatchString(declared.typeName) {
		p.refuse(f.line, path+".Type", "%q is not a parameter type, such as String, Number or CommaDelimitedList",
			declared.typeName)
	}
	if pattern := p.word(f.value, path, "AllowedPattern"); pattern != "" {
		var err error
		if declared.pattern, err = regexp.Compile(`^(?:` + pattern + `)$`); err != nil {
			p.note(fmt.Sprintf("The AllowedPattern of %s is not checked: %v.", f.name, err))
		}
	}
	if value := f.value.get("Default"); !value.absent() && !value.is(scalar) {
		p.refuse(value.line, path+".Default", "must be plain text; write a list as a,b,c")
	}
	p.parameters = append(p.parameters, declared)
}

func (p *parameter) isStored() bool { return strings.HasPrefix(p.typeName, storedPrefix) }

func (p *parameter) isList() bool { return strings.Contains(p.typeName, "List") }

func (p *parameter) split(value string) []string {
	if !p.isList() {
		return []string{value}
	}
	items := strings.Split(value, ",")
	for i := range items {
		items[i] = strings.TrimSpace(items[i])
	}
	return items
}

// check applies the parameter's constraints to a value, or to each item of a list.
func (p *parameter) check(value string) error {
	if len(value) > maxValueBytes {
		return fault(p.line, "the value is longer than CloudFormation's limit of %d bytes", maxValueBytes)
	}
	items := p.split(value)
	if p.isStored() {
		items = []string{value}
	}
	for _, item := range items {
		cause := p.violation(item)
		if cause == "" {
			continue
		}
		if description := p.body.get("ConstraintDescription"); description.is(scalar) {
			cause += " (" + description.text + ")"
		}
		if p.body.get("NoEcho").says("true") {
			return fault(p.line, "the value %s", cause)
		}
		return fault(p.line, "%q %s", item, cause)
	}
	return nil
}

func (p *parameter) violation(value string) string {
	if allowed := p.body.get("AllowedValues"); allowed.is(list) {
		if !slices.ContainsFunc(allowed.items, func(n *node) bool { return n.text == value }) {
			return fmt.Sprintf("is not one of the AllowedValues %v", allowed.plain())
		}
	}
	if p.pattern != nil && !p.pattern.MatchString(value) {
		return "does not match the AllowedPattern " + p.body.get("AllowedPattern").text
	}
	if p.typeName != "Number" && p.typeName != "List<Number>" {
		return p.outside("Length", float64(utf8.RuneCountInString(value)))
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil || strings.ContainsAny(value, "nNxX_") { // ParseFloat also reads NaN, Inf and hexadecimal.
		return "is not a number"
	}
	return p.outside("Value", number)
}

func (p *parameter) outside(measure string, value float64) string {
	if limit, ok := p.bound("Min" + measure); ok && value < limit {
		return fmt.Sprintf("is under the Min%s of %v", measure, limit)
	}
	if limit, ok := p.bound("Max" + measure); ok && value > limit {
		return fmt.Sprintf("is over the Max%s of %v", measure, limit)
	}
	return ""
}

func (p *parameter) bound(name string) (float64, bool) {
	n := p.body.get(name)
	if !n.is(scalar) {
		return 0, false
	}
	limit, err := strconv.ParseFloat(n.text, 64)
	return limit, err == nil
}

// bindParameters gives every parameter its value, and returns what is wrong with them.
func (s *Scope) bindParameters() Problems {
	var problems Problems
	for _, name := range slices.Sorted(maps.Keys(s.env.Parameters)) {
		if !s.template.HasParameter(name) {
			problems = append(problems, s.template.place("Parameters", fault(0, "the template has no parameter %q", name)))
		}
	}
	for _, p := range s.template.parameters {
		value, err := s.parameterValue(p)
		if err != nil {
			problems = append(problems, s.template.place("Parameters."+p.name, err))
			value = unknownNode(p.line)
		}
		s.parameters[p.name] = value
	}
	return problems
}

func (s *Scope) parameterValue(p *parameter) (*node, error) {
	value, given := s.env.Parameters[p.name]
	if fallback := p.body.get("Default"); !given && fallback != nil {
		value, given = fallback.text, true
	}
	if given {
		if err := p.check(value); err != nil {
			return nil, err
		}
	}
	switch {
	case s.static && (!given || p.isStored()):
		return unknownNode(p.line), nil
	case given && p.isStored():
		_, held := s.env.Store[value]
		value, s.standIns[p.name] = s.stored("SSM parameter", value, p.typeName), !held
	case !given && strings.Contains(p.typeName, "AWS::"):
		value, s.standIns[p.name] = s.standInFor(p), true
	case !given:
		return nil, fault(p.line, "has no default, and was given no value")
	}
	if p.isList() {
		return listNode(p.line, p.split(value)), nil
	}
	return textNode(p.line, value), nil
}

// hideValues takes the values of NoEcho parameters out of messages. A short one is only looked for between quotes.
func (t *Template) hideValues(problems Problems, given map[string]string) Problems {
	const short = 6
	var pairs []string
	for _, p := range t.parameters {
		if value := given[p.name]; value != "" && p.body.get("NoEcho").says("true") {
			if pairs = append(pairs, strconv.Quote(value), "****"); len(value) >= short {
				pairs = append(pairs, value, "****")
			}
		}
	}
	hide := strings.NewReplacer(pairs...)
	for i, p := range problems {
		problems[i].Path, problems[i].Cause = hide.Replace(p.Path), hide.Replace(p.Cause)
	}
	return problems
}

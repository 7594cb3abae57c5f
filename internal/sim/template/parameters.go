package template

import (
	"fmt"
	"hash/fnv"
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
		if hidden := p.body.get("NoEcho"); hidden.is(scalar) && strings.EqualFold(hidden.text, "true") {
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
		value = s.stored("SSM parameter", value, p.typeName)
	case !given && strings.Contains(p.typeName, "AWS::"):
		value = standIn(p.name, p.typeName, s.env.Region)
		s.note(fmt.Sprintf("Parameter %s has no value: the stand-in %s is used.", p.name, value))
	case !given:
		return nil, fault(p.line, "has no default, and was given no value")
	}
	if p.isList() {
		return listNode(p.line, p.split(value)), nil
	}
	return textNode(p.line, value), nil
}

// stored returns the value of an SSM parameter or a secret, or announces a stand-in for it.
func (s *Scope) stored(what, name, typeName string) string {
	if value, ok := s.env.Store[name]; ok {
		return value
	}
	value := standIn(name, typeName, s.env.Region)
	s.note(fmt.Sprintf("The %s %s is not read: the stand-in %s is used.", what, name, value))
	return value
}

var imageName = regexp.MustCompile(`(?i)image|(^|[^a-z])ami([^a-z]|$)`)

// standIn makes up a value of the right form. It depends on the name alone, so a new name is a new value.
func standIn(name, typeName, region string) string {
	one := func(seed, zone string) string {
		hash := fnv.New64a()
		hash.Write([]byte(seed))
		id := fmt.Sprintf("0%016x", hash.Sum64())
		for _, form := range [][2]string{{"Image::Id", "ami-"}, {"Subnet::Id", "subnet-"}, {"VPC::Id", "vpc-"},
			{"SecurityGroup::Id", "sg-"}, {"Instance::Id", "i-"}, {"Volume::Id", "vol-"}} {
			if strings.Contains(typeName, form[0]) {
				return form[1] + id
			}
		}
		switch {
		case strings.Contains(typeName, "AvailabilityZone"):
			return region + zone
		case imageName.MatchString(name):
			return "ami-" + id
		}
		return "stand-in-" + id[:8]
	}
	if strings.Contains(typeName, "List") {
		return one(name, "a") + "," + one(name+"/2", "b")
	}
	return one(name, "a")
}

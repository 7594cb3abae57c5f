package template

import (
	"cmp"
	"slices"
)

// accountLookups are the rule functions that read the account (CloudFormation Template Reference, "Rule functions").
var accountLookups = []string{"Fn::RefAll", "Fn::ValueOf", "Fn::ValueOfAll"}

// ruleArguments has the least and the most arguments of each function that gives a rule's truth.
var ruleArguments = map[string][2]int{
	"Fn::And": {1, 10}, "Fn::Or": {1, 10}, "Fn::Not": {1, 1}, "Fn::If": {3, 3}, "Fn::Equals": {2, 2},
	"Fn::Contains": {2, 2}, "Fn::EachMemberEquals": {2, 2}, "Fn::EachMemberIn": {2, 2},
}

func (p *parser) addRule(f field) {
	path := "Rules." + f.name
	p.onlyKeys(f.value, path, "RuleCondition", "Assertions")
	if !f.value.get("Assertions").is(list) {
		p.refuse(f.line, path, "a rule needs a list of Assertions")
		return
	}
	if _, err := p.blindScope().brokenAssertion(f.value); err != nil {
		p.refuse(cmp.Or(p.place("", err).Line, f.line), path, "%s", p.place("", err).Cause)
	}
	if _, found := f.value.find(func(name string) bool { return slices.Contains(accountLookups, name) }); found {
		p.note("What the rule " + f.name + " looks up in the account is not checked.")
	}
	p.rules = append(p.rules, f)
}

// ruleProblems evaluates the rules. A value that would be a stand-in breaks none. Unless deploying, a rule counts only
// when it reads a given parameter, since its purpose may be to refuse the defaults.
func (t *Template) ruleProblems(parameters map[string]string, deploying bool) Problems {
	if len(t.rules) == 0 {
		return nil
	}
	s := t.staticScope(parameters)
	_ = s.bindParameters() // The caller reports these, and a faulty value is unknown here.
	var problems Problems
	for _, rule := range t.rules {
		s.readGiven = false
		broken, err := s.brokenAssertion(rule.value)
		if broken != nil && (deploying || s.readGiven) {
			cause := "the parameters break this rule"
			if description := broken.get("AssertDescription"); description.is(scalar) {
				cause += ": " + description.text
			}
			err = fault(broken.line, "%s", cause)
		}
		problems = append(problems, t.asProblems("Rules."+rule.name, err)...)
	}
	return problems
}

func (s *Scope) brokenAssertion(rule *node) (broken *node, err error) {
	applies := yes
	if condition := rule.get("RuleCondition"); condition != nil {
		if applies, err = s.assert(condition); err != nil {
			return nil, err
		}
	}
	for _, assertion := range rule.get("Assertions").items {
		if assertion.get("Assert") == nil {
			return nil, fault(assertion.line, "an assertion needs an Assert")
		}
		holds, err := s.assert(assertion.get("Assert"))
		if err != nil {
			return nil, err
		}
		if applies == yes && holds == no {
			broken = cmp.Or(broken, assertion)
		}
	}
	return broken, nil
}

func (s *Scope) assert(n *node) (truth, error) {
	name, argument := n.call()
	count, known := ruleArguments[name]
	switch {
	case n.says("true"), n.says("false"):
		return truthOf(n.says("true")), nil
	case !known:
		return undecided, fault(n.line, "an assertion is made of rule functions, such as Fn::Equals and Fn::Contains")
	case len(argument.items) < count[0] || len(argument.items) > count[1]:
		return undecided, fault(n.line, "%s has the wrong number of arguments", name)
	case name != "Fn::And" && name != "Fn::Or" && name != "Fn::Not" && name != "Fn::If":
		return s.compare(name, argument.items[0], argument.items[1])
	case name == "Fn::If" && argument.items[0].is(scalar): // It names a condition, and rules come before those.
		return undecided, nil
	}
	values := make([]truth, len(argument.items))
	for i, operand := range argument.items {
		var err error
		if values[i], err = s.assert(operand); err != nil {
			return undecided, err
		}
	}
	switch name {
	case "Fn::Not":
		return -values[0], nil
	case "Fn::And":
		return slices.Min(values), nil
	case "Fn::Or":
		return slices.Max(values), nil
	}
	return max(min(values[0], values[1]), min(-values[0], values[2])), nil
}

func (s *Scope) compare(name string, a, b *node) (truth, error) {
	left, leftErr := s.operand(a)
	right, rightErr := s.operand(b)
	if err := cmp.Or(leftErr, rightErr); err != nil || left == nil || right == nil {
		return undecided, err
	}
	switch name {
	case "Fn::Equals":
		return truthOf(slices.Equal(left, right)), nil
	case "Fn::Contains":
		left, right = right, left
	}
	allowed := map[string]bool{}
	for _, text := range right {
		allowed[text] = true
	}
	return truthOf(!slices.ContainsFunc(left, func(text string) bool { return !allowed[text] })), nil
}

// operand returns a string or a list as a list, and nil for what is unknown.
func (s *Scope) operand(n *node) ([]string, error) {
	texts, known := []string{}, true
	switch name, argument := n.call(); {
	case n.is(scalar):
		return []string{n.text}, nil
	case name == "Ref" && s.parameters[argument.text] != nil:
		_, given := s.env.Parameters[argument.text]
		s.readGiven = s.readGiven || given
		value := s.parameters[argument.text]
		if err := s.spend(n.line, value.size()); err != nil {
			return nil, err
		}
		return s.operand(value)
	case name == "Ref" && !slices.Contains(pseudoParameters, argument.text):
		return nil, fault(n.line, "there is no parameter %q", argument.text)
	case !n.is(list):
		return nil, nil
	}
	for _, item := range n.items {
		more, err := s.operand(item)
		if err != nil {
			return nil, err
		}
		texts, known = append(texts, more...), known && more != nil
	}
	if !known {
		return nil, nil
	}
	return texts, nil
}

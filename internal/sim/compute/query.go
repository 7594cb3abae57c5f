package compute

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// expression is a condition in the cluster query language (ECS Developer Guide, "Create expressions to define container
// instances for Amazon ECS tasks"). Comparisons joined by "and" and "or" are modelled; parentheses and ordering are not.
type expression func(*host) bool

var (
	orOperator  = regexp.MustCompile(`\s+(?:or|\|\|)\s+`)
	andOperator = regexp.MustCompile(`\s+(?:and|&&)\s+`)
	comparison  = regexp.MustCompile(`(?s)^\s*(attribute:[\w./-]+|ec2InstanceId|agentConnected|runningTasksCount|task:group)` +
		`\s*(==|!=|=~|!~|(?:not_equals|equals|not_exists|!?exists|not_in|!?in|not_matches|matches)\b)\s*(.*?)\s*$`)
)

func parseExpression(text string) (expression, error) {
	var alternatives [][]expression
	for _, alternative := range orOperator.Split(text, -1) {
		var terms []expression
		for _, term := range andOperator.Split(alternative, -1) {
			e, err := parseComparison(term)
			if err != nil {
				return nil, err
			}
			terms = append(terms, e)
		}
		alternatives = append(alternatives, terms)
	}
	return func(h *host) bool {
		return slices.ContainsFunc(alternatives, func(terms []expression) bool { return satisfies(h, terms) })
	}, nil
}

// instanceList returns the ids of an expression that is nothing but a list of them, without spaces. Those hosts can be
// looked up, where any other expression must be tried on every host.
func instanceList(text string) (ids []string, plain bool) {
	list, starts := strings.CutPrefix(text, "ec2InstanceId in [")
	list, ends := strings.CutSuffix(list, "]")
	if !starts || !ends || strings.ContainsAny(list, " \t\r\n\f") {
		return nil, false
	}
	ids = mapped(strings.Split(list, ","), unquote)
	return ids, !slices.Contains(ids, "")
}

func satisfies(h *host, all []expression) bool {
	return !slices.ContainsFunc(all, func(e expression) bool { return !e(h) })
}

func parseComparison(text string) (expression, error) {
	parts := comparison.FindStringSubmatch(text)
	if parts == nil {
		return nil, cloud.NotModelled("the cluster query %q", text)
	}
	subject, operator := parts[1], parts[2]
	negated := strings.HasPrefix(operator, "!") || strings.HasPrefix(operator, "not_")
	test, ok := parseTest(strings.TrimPrefix(strings.TrimPrefix(operator, "not_"), "!"), parts[3])
	if !ok {
		return nil, invalidParameter("The expression '%s' is invalid.", text)
	}
	return func(h *host) bool { return h.has(subject, test) != negated }, nil
}

func parseTest(operator, argument string) (func(string) bool, bool) {
	switch operator {
	case "exists":
		return func(string) bool { return true }, argument == ""
	case "in":
		if len(argument) < 2 || !slices.Contains([]string{"[]", "()"}, argument[:1]+argument[len(argument)-1:]) {
			return nil, false
		}
		set := map[string]bool{}
		for item := range strings.SplitSeq(argument[1:len(argument)-1], ",") {
			set[unquote(item)] = true
		}
		return func(value string) bool { return set[value] }, !set[""]
	case "=~", "~", "matches":
		pattern, err := regexp.Compile("^(?:" + unquote(argument) + ")$")
		return pattern.MatchString, err == nil
	}
	want := unquote(argument)
	return func(value string) bool { return value == want }, want != ""
}

func unquote(text string) string { return strings.Trim(text, " \t\r\n'\"") }

// has reports whether the host has a value for a subject that passes test.
func (h *host) has(subject string, test func(string) bool) bool {
	switch subject {
	case "ec2InstanceId":
		return test(h.instance.id)
	case "agentConnected":
		return test(strconv.FormatBool(h.cur.connected))
	case "runningTasksCount":
		return test(strconv.Itoa(h.cur.running))
	case "task:group":
		return slices.ContainsFunc(h.tasks, func(t *task) bool { return t.wanted() && test(t.group) })
	}
	value, ok := h.cur.attributes[strings.TrimPrefix(subject, "attribute:")]
	return ok && test(value)
}

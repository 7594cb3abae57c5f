// Package policy evaluates the statements of the roles in template.yml against the calls of a simulated account. It
// follows the IAM User Guide, "IAM JSON policy element reference", as far as those statements go.
package policy

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"cfn-ecs-capacity/internal/cfn/template"
)

// Statement allows actions on resources, under conditions by operator and key.
type Statement struct {
	Sid, Effect      string
	Action, Resource oneOrMore
	Condition        map[string]map[string]oneOrMore
}

type oneOrMore []string

func (list *oneOrMore) UnmarshalJSON(raw []byte) error {
	var one string
	if json.Unmarshal(raw, &one) == nil {
		*list = oneOrMore{one}
		return nil
	}
	return json.Unmarshal(raw, (*[]string)(list))
}

// Request is what IAM is asked.
type Request struct {
	Action, Resource string
	// Keys holds the condition keys that the request has.
	Keys map[string]string
}

// Role is the statements of a role's policies, attached and inline.
type Role []Statement

// Allows reports whether a statement allows the request.
func (role Role) Allows(r Request) bool {
	return slices.ContainsFunc(role, func(s Statement) bool { return s.allows(r) })
}

func (s Statement) allows(r Request) bool {
	if !matches(s.Action, r.Action) || !matches(s.Resource, r.Resource) {
		return false
	}
	for operator, keys := range s.Condition {
		for key, wanted := range keys {
			if value, present := r.Keys[key]; !operators[operator](wanted, value, present) {
				return false
			}
		}
	}
	return true
}

var operators = map[string]func(wanted []string, value string, present bool) bool{
	"Null": func(wanted []string, _ string, present bool) bool {
		return slices.Contains(wanted, fmt.Sprint(!present))
	},
	"StringEquals": func(wanted []string, value string, present bool) bool {
		return present && slices.Contains(wanted, value)
	},
	// A Request has one value for a key. A call with several is several requests.
	"ForAllValues:StringEquals": func(wanted []string, value string, present bool) bool {
		return !present || slices.Contains(wanted, value)
	},
	"ArnLike":    like,
	"StringLike": like,
}

func like(wanted []string, value string, present bool) bool { return present && matches(wanted, value) }

// wildcards works on a quoted pattern. The variable ${*} is an asterisk that stands for itself.
var wildcards = strings.NewReplacer(`\$\{\*\}`, `\*`, `\*`, `.*`, `\?`, `.`)

func matches(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if !strings.ContainsAny(pattern, "*?") {
			return pattern == text
		}
		return compiled(pattern).MatchString(text)
	})
}

// expressions caches compiled, which every call asks about every statement.
var expressions sync.Map

func compiled(pattern string) *regexp.Regexp {
	expression, ok := expressions.Load(pattern)
	if !ok {
		expression = regexp.MustCompile("^" + wildcards.Replace(regexp.QuoteMeta(pattern)) + "$")
		expressions.Store(pattern, expression)
	}
	return expression.(*regexp.Regexp)
}

type document struct {
	PolicyDocument struct{ Statement []Statement }
}

// Roles returns a template's roles by logical id. A Ref or an attribute of a resource counts as its logical id.
func Roles(t *template.Template, env template.Environment) (map[string]Role, error) {
	env.Attribute = func(id, _ string) (any, error) { return id, nil }
	scope, err := t.Bind(env)
	if err != nil {
		return nil, err
	}
	roles := map[string]Role{}
	for _, r := range scope.Resources() {
		if r.Type == "AWS::IAM::Role" {
			if roles[r.ID], err = readRole(t, scope, r); err != nil {
				return nil, fmt.Errorf("the role %s: %w", r.ID, err)
			}
		}
	}
	return roles, nil
}

func readRole(t *template.Template, scope *template.Scope, r *template.Resource) (Role, error) {
	declared, err := properties[struct {
		ManagedPolicyArns []string
		Policies          []document
	}](scope, r)
	if err != nil {
		return nil, err
	}
	var role Role
	for _, inline := range declared.Policies {
		role = append(role, inline.PolicyDocument.Statement...)
	}
	for _, id := range declared.ManagedPolicyArns {
		if t.Resource(id) == nil {
			return nil, fmt.Errorf("the policy %s is not in the template", id)
		}
		attached, err := properties[document](scope, t.Resource(id))
		if err != nil {
			return nil, err
		}
		role = append(role, attached.PolicyDocument.Statement...)
	}
	return role, role.checkModelled()
}

func (role Role) checkModelled() error {
	for _, s := range role {
		if s.Effect != "Allow" {
			return fmt.Errorf("the simulator does not model the effect %s", s.Effect)
		}
		for operator := range s.Condition {
			if operators[operator] == nil {
				return fmt.Errorf("the simulator does not model the operator %s", operator)
			}
		}
	}
	return nil
}

func properties[T any](scope *template.Scope, r *template.Resource) (decoded T, err error) {
	given, err := scope.Properties(r)
	if err != nil {
		return decoded, err
	}
	raw, err := json.Marshal(given)
	if err == nil {
		err = json.Unmarshal(raw, &decoded)
	}
	return decoded, err
}

package redact

import (
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
)

// Stack is what a stack has that may hold secrets. Redactor.Stacks replaces its template, and changes the texts in place.
type Stack struct {
	// Template is decoded JSON, or nil if it is not known.
	Template map[string]any
	// Resolved holds the values of the SSM parameters that Parameters names.
	Parameters, Resolved, Outputs map[string]*string
	// Nested is by logical id.
	Nested map[string]*Stack
}

func object(value any) map[string]any {
	members, _ := value.(map[string]any)
	return members
}

func (s *Stack) section(name string) map[string]any { return object(s.Template[name]) }

// Stacks redacts stacks, among which are the nested stacks of each.
func (r *Redactor) Stacks(stacks []*Stack) {
	nested := map[*Stack]bool{}
	for _, s := range stacks {
		for _, child := range s.Nested {
			nested[child] = true
		}
	}
	roots := slices.DeleteFunc(slices.Clone(stacks), func(s *Stack) bool { return nested[s] })
	secrets := map[*Stack]secrets{}
	for _, root := range roots {
		root.findSecrets(nil, secrets)
	}
	for _, s := range stacks {
		r.allowChoices(s, secrets[s])
	}
	for _, root := range roots {
		r.stack(root, secrets)
	}
}

// allowChoices lets a parameter keep a value that it is compared with or chosen from, so that conditions come out the same.
func (r *Redactor) allowChoices(s *Stack, secret secrets) {
	each(s.section("Conditions"), func(value any) {
		if name, argument := call(value); name == "Fn::Equals" && !secret.in(argument) {
			items, _ := argument.([]any)
			for _, item := range items {
				if object(item) == nil {
					r.Allow(fmt.Sprint(item))
				}
			}
		}
	})
	for name, declaration := range s.section("Parameters") {
		if !secret[name] {
			each(object(declaration)["AllowedValues"], func(choice any) { r.Allow(fmt.Sprint(choice)) })
		}
	}
}

// stack returns the uses of the stack's parameters, which its parent's values then have too.
func (r *Redactor) stack(s *Stack, all map[*Stack]secrets) map[string]use {
	w, secret, nested := r.walker(), all[s], map[string]map[string]use{}
	for id, child := range s.Nested {
		nested[id] = r.stack(child, all)
	}
	if s.Template == nil {
		for _, texts := range []map[string]*string{s.Parameters, s.Resolved, s.Outputs} {
			for _, text := range texts {
				*text = r.text(*text, use{secret: *text == masked})
			}
		}
		return nil
	}
	for name, text := range s.Outputs {
		*text = r.text(*text, use{named: true, secret: secret.in(s.section("Outputs")[name])})
	}
	result := map[string]any{}
	section := func(name string, redact func(name string, value any) any) {
		entries := map[string]any{}
		for key, value := range s.section(name) {
			entries[key] = redact(key, value)
		}
		if len(entries) > 0 {
			result[name] = entries
		}
	}
	section("Resources", func(id string, value any) any { return w.resource(value, nested[id]) })
	section("Outputs", func(_ string, value any) any { return w.output(value) })
	section("Conditions", func(_ string, value any) any { return w.condition(value, secret) })
	section("Hooks", func(_ string, value any) any { return w.value(value, always(use{})) })
	section("Mappings", w.mapping)
	section("Parameters", func(name string, value any) any { return w.parameter(s, name, object(value), secret[name]) })
	if transform, has := s.Template["Transform"]; has {
		result["Transform"] = w.value(transform, func(path []string) use { return use{keep: len(path) == 0 || path[0] == "Name"} })
	}
	s.Template = result
	return w.parameters
}

func (w *walker) resource(value any, nested map[string]use) any {
	body := object(value)
	typeName, is := body["Type"].(string)
	if !is {
		return w.value(value, always(use{}))
	}
	properties := propertiesOf(typeName)
	if template.IsStack(typeName) {
		properties = func(path []string) use {
			if len(path) > 1 && path[0] == "Parameters" {
				return nested[path[1]]
			}
			return use{}
		}
	}
	keep := always(use{keep: true})
	return w.members(body, map[string]rule{
		"Type": keep, "Condition": keep, "DependsOn": keep, "DeletionPolicy": keep, "UpdateReplacePolicy": keep,
		"UpdatePolicy": keep, "CreationPolicy": keep, "Properties": properties, "Metadata": metadata,
	})
}

// members leaves out those that have no rule.
func (w *walker) members(body map[string]any, rules map[string]rule) map[string]any {
	result := map[string]any{}
	for name, rule := range rules {
		if value, has := body[name]; has {
			result[name] = w.value(value, rule)
		}
	}
	return result
}

func (w *walker) output(value any) any {
	keep := always(use{keep: true})
	return w.members(object(value), map[string]rule{"Condition": keep, "Export": keep, "Value": always(use{named: true})})
}

// condition relies on allowChoices: equal texts have equal digests.
func (w *walker) condition(value any, secret secrets) any {
	name, argument := call(value)
	items, _ := argument.([]any)
	switch name {
	case "Fn::And", "Fn::Or", "Fn::Not":
		conditions := make([]any, len(items))
		for i, item := range items {
			conditions[i] = w.condition(item, secret)
		}
		return map[string]any{name: conditions}
	case "Fn::Equals":
		// Pieces that are put together do not have the digest of the whole.
		joined := !slices.ContainsFunc(items, func(item any) bool { return item == "" }) && slices.ContainsFunc(items, func(item any) bool {
			name, _ := call(item)
			return name == "Fn::Sub" || name == "Fn::Join"
		})
		u := use{named: !secret.in(argument)}
		// A piece that is no part of the text that it is compared with makes the two differ, and so does its digest.
		if at := slices.IndexFunc(items, func(item any) bool { return object(item) == nil }); u.named && joined && at >= 0 {
			u.within = []string{fmt.Sprint(items[at])}
		} else {
			u.keep = u.named && joined
		}
		return w.value(value, always(u))
	}
	return w.value(value, func(path []string) use { return use{named: true, keep: slices.Equal(path, []string{"Condition"})} })
}

func (w *walker) mapping(name string, value any) any {
	return w.value(value, func(path []string) use {
		keys, u := append([]string{name}, path...), use{}
		for _, l := range w.lookups {
			if len(keys) == len(l.keys) && slices.EqualFunc(l.keys[:], keys, func(wanted, key string) bool { return wanted == "" || wanted == key }) {
				u = u.and(l.use)
			}
		}
		return u
	})
}

// parameter redacts a parameter's value and its declaration. Its constraints go, which a digest would not meet.
func (w *walker) parameter(s *Stack, name string, declaration map[string]any, secret bool) any {
	typeName, _ := declaration["Type"].(string)
	u := w.parameters[name].and(use{})
	u.secret = u.secret && !u.keep // Beside a password, a cluster's name may go into a nested stack's NoEcho parameter.
	if strings.Contains(typeName, "List") {
		u = u.and(use{cuts: []string{","}})
	}
	w.parameters[name] = u.and(use{secret: isNoEcho(declaration)})
	u = u.and(use{secret: secret})
	// One of AWS's types holds an id, or the name of an SSM parameter.
	given := u.and(use{keep: strings.HasPrefix(typeName, "AWS::") || strings.HasPrefix(typeName, "List<AWS::")})
	result, changed := w.members(declaration, map[string]rule{"NoEcho": always(use{keep: true}), "Default": always(given)}), false
	if text := s.Parameters[name]; text != nil {
		*text = w.text(*text, given)
		changed = Has(*text)
	}
	if text := s.Resolved[name]; text != nil {
		*text = w.text(*text, u)
	}
	if choices, has := declaration["AllowedValues"]; has && !u.secret {
		result["AllowedValues"] = choices
	}
	if result["Type"] = typeName; changed || Has(fmt.Sprint(result["Default"])) {
		if result["Type"] = "String"; strings.Contains(typeName, "List") {
			result["Type"] = "CommaDelimitedList"
		}
		delete(result, "AllowedValues")
	}
	return result
}

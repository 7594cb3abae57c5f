package convert

import (
	"fmt"
	"slices"

	"cfn-ecs-capacity/internal/cfn/convert/source"
)

// test is a condition, or its opposite.
type test struct {
	name  string
	holds bool
}

// guard is the tests that must all pass.
type guard []test

// item is an item of a list that may depend on conditions.
type item struct {
	value source.Node
	when  guard
}

// items lists a list's items, through any Fn::If around it or them.
func (f *file) items(list source.Node, when guard) []item {
	var all []item
	for _, branch := range branches(list, when) {
		if !branch.value.IsList() {
			f.refuse(branch.value, "is a list that only a deployment can tell, and each provider needs a resource: write its items out, and deploy that first")
			continue
		}
		for _, value := range branch.value.Children() {
			all = append(all, branches(value, branch.when)...)
		}
	}
	return all
}

func branches(n source.Node, when guard) []item {
	name, argument := n.Call()
	switch {
	case !n.Exists() || refOf(n) == "AWS::NoValue":
		return nil
	case name != "Fn::If":
		return []item{{n, when}}
	}
	condition := argument.Get("0").Text()
	return append(branches(argument.Get("1"), append(slices.Clip(when), test{condition, true})),
		branches(argument.Get("2"), append(slices.Clip(when), test{condition, false}))...)
}

// always reports whether one of the guards is sure to pass.
func always(guards []guard) bool {
	return slices.ContainsFunc(guards, func(g guard) bool {
		return len(g) == 0 || len(g) == 1 && slices.ContainsFunc(guards, func(other guard) bool {
			return slices.Equal(other, guard{{g[0].name, !g[0].holds}})
		})
	})
}

// condition names a condition that holds when the outer one does and any guard passes. It adds one if it must.
func (f *file) condition(outer string, guards ...guard) string {
	if always(guards) {
		return outer
	}
	if only := guards[0]; len(guards) == 1 && len(only) == 1 && only[0].holds && (outer == "" || outer == only[0].name) {
		return only[0].name
	}
	key := fmt.Sprint(outer, guards)
	if f.conditions[key] == "" {
		var ways []any
		for _, g := range guards {
			if outer != "" {
				g = append(guard{{outer, true}}, g...)
			}
			ways = append(ways, g.expression())
		}
		f.conditions[key] = f.fresh("HasProvider")
		f.doc.Root().Get("Conditions", f.conditions[key]).Set(joined("Or", ways))
	}
	return f.conditions[key]
}

func (g guard) expression() any {
	var tests []any
	for _, t := range g {
		var one any = source.Call{Name: "Condition", Argument: t.name}
		if !t.holds {
			one = fn("Not", one)
		}
		tests = append(tests, one)
	}
	return joined("And", tests)
}

func joined(operator string, operands []any) any {
	if len(operands) == 1 {
		return operands[0]
	}
	return fn(operator, operands...)
}

// fillGaps writes a value wherever a Fn::If would leave a property out.
func (f *file) fillGaps(property source.Node, value any) {
	f.doc.Edit(func(b source.Batch) {
		property.Now().Walk(func(n source.Node) {
			if refOf(n) == "AWS::NoValue" && !slices.ContainsFunc(n.Path[len(property.Path):], isKey) {
				b.Replace(n, value)
			}
		})
	})
}

// isKey tells a mapping's key from the steps that lead to a branch of Fn::If.
func isKey(step string) bool { return step != "Fn::If" && step != "1" && step != "2" }

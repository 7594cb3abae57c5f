package convert

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/convert/source"
)

var subVariable = regexp.MustCompile(`\$\{([^!}][^}]*)\}`)

// refOf returns what a Ref names, and "" for any other value.
func refOf(n source.Node) string {
	if name, argument := n.Call(); name == "Ref" {
		return argument.Text()
	}
	return ""
}

func same(a, b source.Node) bool { return reflect.DeepEqual(a.Plain(), b.Plain()) }

// mention is a Ref, a GetAtt or a variable of a Sub.
type mention struct {
	// call is the function, and text the scalar in it that has the name.
	call, text source.Node
	// name is an id, or an id, a dot and an attribute.
	name  string
	inSub bool
}

func (m mention) id() string {
	id, _, _ := strings.Cut(m.name, ".")
	return id
}

func mentionsIn(value source.Node) []mention {
	var all []mention
	value.Walk(func(n source.Node) {
		name, text := n.Call()
		var second source.Node
		if text.IsList() {
			text, second = text.Get("0"), text.Get("1")
		}
		switch name {
		case "Ref", "Fn::GetAtt":
			all = append(all, mention{n, text, strings.TrimSuffix(text.Text()+"."+second.Text(), "."), false})
		case "Fn::Sub":
			for _, match := range subVariable.FindAllStringSubmatch(text.Text(), -1) {
				if variable := strings.TrimSpace(match[1]); !second.IsMap() || !second.Get(variable).Exists() {
					all = append(all, mention{n, text, variable, true})
				}
			}
		}
	})
	return all
}

func targetsIn(value source.Node) []string {
	var ids []string
	for _, m := range mentionsIn(value) {
		addOnce(&ids, m.id())
	}
	return ids
}

func dependsOn(r source.Node) []string {
	var ids []string
	r.Get("DependsOn").Walk(func(n source.Node) {
		if n.IsText() {
			ids = append(ids, n.Text())
		}
	})
	return ids
}

// reach returns what a resource of the source needs, directly or by way of others that pass.
func (f *file) reach(id string, pass func(id string) bool) []string {
	found := []string{id}
	for i := 0; i < len(found); i++ { //nolint:intrange // The list grows.
		r := f.written.Get("Resources", found[i])
		addOnce(&found, slices.DeleteFunc(append(targetsIn(r), dependsOn(r)...), func(other string) bool { return !pass(other) })...)
	}
	return found[1:]
}

// standIn gives the value that a Ref or a GetAtt had.
type standIn struct {
	value any
	// inSub is the same within Fn::Sub, or "" if that cannot say it.
	inSub string
}

func attribute(name string) standIn { return standIn{getAtt(name), "${" + name + "}"} }

// redirect rewrites every mention of what leaves.
func (a *adoption) redirect() {
	a.doc.Edit(func(b source.Batch) {
		for _, owner := range slices.Concat(a.resources().Children(), a.doc.Root().Get("Outputs").Children(), a.doc.Root().Get("Globals").Children()) {
			mentions := mentionsIn(owner)
			for _, m := range mentions {
				if a.kinds[m.id()] != 0 {
					a.redirectOne(b, owner, m, mentions)
				}
			}
		}
	})
}

func (a *adoption) redirectOne(b source.Batch, owner source.Node, m mention, all []mention) {
	stand, found := a.standIns[m.name]
	switch {
	case m.inSub && a.subText(m) != "":
		b.Respell(m.text, func(written string) string {
			return subVariable.ReplaceAllStringFunc(written, func(variable string) string {
				name := strings.TrimSpace(variable[2 : len(variable)-1])
				at := slices.IndexFunc(all, func(other mention) bool { return other.name == name && slices.Equal(other.text.Path, m.text.Path) })
				if at >= 0 && a.subText(all[at]) != "" {
					return a.subText(all[at])
				}
				return variable
			})
		})
	case found && !m.inSub:
		b.Replace(m.call, stand.value)
	case !found && a.renamed[m.id()] != "":
		b.Respell(m.text, func(written string) string { return strings.Replace(written, m.id(), a.renamed[m.id()], 1) })
	case a.kinds[m.id()] == cluster && m.name == m.id(): // A parameter takes its name.
	case owner.Path[0] == "Resources" && a.kinds[owner.Name()] == forceDelete:
	case found:
		a.refuse(m.call, "Fn::Sub cannot say what takes the place of ${%s}: give it as a variable of the Sub, and deploy that first", m.name)
	default:
		a.refuse(m.call, "nothing takes the place of %s once it is gone: remove this use of it, and deploy that first", m.name)
	}
}

func (a *adoption) subText(m mention) string {
	if stand, found := a.standIns[m.name]; found || a.renamed[m.id()] == "" {
		return stand.inSub
	}
	return "${" + a.renamed[m.id()] + strings.TrimPrefix(m.name, m.id()) + "}"
}

// waitsOf returns the new DependsOn of what is made of these resources. It has what they waited for, and the successors
// of whatever they named that now has a plain value in its place.
func (a *adoption) waitsOf(self string, parts ...string) []string {
	var ids []string
	for _, part := range parts {
		r := a.written.Get("Resources", part)
		named := slices.DeleteFunc(targetsIn(r), func(id string) bool { return a.kinds[id] != associations && a.kinds[id] != target })
		for _, id := range append(dependsOn(r), named...) {
			next, leaves := a.successors[id]
			if !leaves {
				next = []string{id}
			}
			// What waited for the first part cannot come before it.
			if part == parts[0] || !slices.Contains(a.reach(id, func(string) bool { return true }), parts[0]) {
				addOnce(&ids, next...)
			}
		}
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == self })
}

// setWaits edits a DependsOn as little as it can.
func setWaits(r source.Node, ids []string) {
	written := r.Now().Get("DependsOn")
	had := dependsOn(r.Now())
	switch {
	case slices.Equal(had, ids):
	case len(ids) == 0:
		written.Delete()
	case written.IsList() && !written.Borrowed():
		for _, id := range ids {
			if !slices.Contains(had, id) {
				written.InsertAfter("", id)
			}
		}
		for i, item := range slices.Backward(written.Children()) {
			if !slices.Contains(ids, had[i]) {
				item.Delete()
			}
		}
	default:
		written.SetAfter("Type", waits(ids))
	}
}

func waits(ids []string) any {
	if len(ids) == 1 {
		return ids[0]
	}
	var list source.List
	for _, id := range ids {
		list = append(list, id)
	}
	return list
}

package template

import (
	"slices"
	"strconv"
	"strings"
)

// reference is a Ref, a GetAtt, or a variable of a Sub.
type reference struct {
	target string
	// attribute is empty for a Ref, and for a GetAtt whose attribute is computed.
	attribute string
	getAtt    bool
	line      int
	path      string
}

// walker visits the functions in a value without evaluating them.
type walker struct {
	// branch, when set, picks the one branch of a Fn::If to visit.
	branch func(condition string) bool
	// call, when set, sees every function before its argument is visited.
	call      func(path, name string, argument *node)
	reference func(reference)
	// null, when set, sees every empty value that is not a function's whole argument.
	null func(path string, line int)
}

// longestPath keeps a huge key from being copied once for every value below it.
const longestPath = 500

func (w walker) walk(path string, n *node) {
	if n == nil {
		return
	}
	if path = path[:min(len(path), longestPath)]; n.kind == null && w.null != nil {
		w.null(path, n.line)
	}
	if name, argument := n.call(); name != "" {
		w.function(path, name, argument)
		return
	}
	for i, item := range n.items {
		if item.kind != scalar {
			w.walk(path+"["+strconv.Itoa(i)+"]", item)
		}
	}
	for _, f := range n.fields {
		if f.value.kind != scalar {
			w.walk(path+"."+f.name, f.value)
		}
	}
}

func (w walker) function(path, name string, argument *node) {
	if w.call != nil {
		w.call(path, name, argument)
	}
	if checkShape(name, argument) != nil {
		return
	}
	for _, ref := range referencesOf(name, argument) {
		ref.line, ref.path = argument.line, path
		w.reference(ref)
	}
	switch {
	case name == "Fn::If" && w.branch != nil:
		w.walk(path, pick(w.branch(argument.items[0].text), argument))
	case argument.is(list):
		for _, item := range argument.items {
			w.walk(path, item)
		}
	case !argument.absent():
		w.walk(path, argument)
	}
}

func pick(holds bool, argument *node) *node {
	if holds {
		return argument.items[1]
	}
	return argument.items[2]
}

// referencesOf lists what one well-formed function refers to, leaving out the functions inside it.
func referencesOf(name string, argument *node) []reference {
	switch name {
	case "Ref":
		return []reference{{target: argument.text}}
	case "Fn::GetAtt":
		target, attribute := getAttParts(argument)
		return []reference{{target: target, attribute: attribute.text, getAtt: true}}
	case "Fn::Sub":
		var refs []reference
		text, variables := subParts(argument)
		for _, match := range subVariable.FindAllStringSubmatch(text, -1) {
			if variable := strings.TrimSpace(match[1]); !strings.HasPrefix(variable, "!") && variables[variable] == nil {
				target, attribute, getAtt := strings.Cut(variable, ".")
				refs = append(refs, reference{target: target, attribute: attribute, getAtt: getAtt})
			}
		}
		return refs
	}
	return nil
}

// walkAll visits the values of every resource and output.
func (t *Template) walkAll(w walker) {
	for _, r := range t.Resources {
		r.walk(w)
	}
	for _, o := range t.outputs {
		w.walk("Outputs."+o.name+".Value", o.value)
		w.walk("Outputs."+o.name+".Export.Name", o.export)
	}
}

func (r *Resource) walk(w walker) {
	for _, f := range r.body.fields {
		if !f.value.absent() {
			w.walk("Resources."+r.ID+"."+f.name, f.value)
		}
	}
}

// needs lists the resources that r names, in no particular order.
func (t *Template) needs(r *Resource, branch func(string) bool) []string {
	ids := slices.DeleteFunc(slices.Clone(r.dependsOn), func(id string) bool { return t.byID[id] == nil })
	r.walk(walker{branch: branch, reference: func(ref reference) {
		if t.byID[ref.target] != nil {
			ids = append(ids, ref.target)
		}
	}})
	slices.Sort(ids)
	return slices.Compact(ids)
}

package template

import (
	"maps"
	"slices"
	"strings"
)

func (p *parser) checkReferences() {
	p.walkAll(walker{call: p.checkCall, reference: p.checkReference, null: func(path string, line int) {
		p.refuse(line, path, "has no value, and CloudFormation allows no null; leave it out or use AWS::NoValue")
	}})
	for _, r := range p.Resources {
		path := "Resources." + r.ID
		if r.condition != "" {
			p.checkConditionName(r.body.get("Condition").line, path+".Condition", r.condition)
		}
		for _, target := range dependsOn(r.body) {
			p.checkReference(reference{target: target.text, getAtt: true, line: target.line, path: path + ".DependsOn"})
		}
	}
	for _, o := range p.outputs {
		if o.condition != "" {
			p.checkConditionName(o.value.line, "Outputs."+o.name+".Condition", o.condition)
		}
	}
	p.checkConditions()
	if len(p.problems) > 0 {
		return
	}
	if ring := cycle(p.resourceIDs(), func(id string) []string { return p.needs(p.byID[id], nil) }); ring != nil {
		p.refuse(p.byID[ring[0]].Line, "Resources."+ring[0], "circular dependency: %s", strings.Join(ring, " -> "))
	}
}

func (t *Template) resourceIDs() []string {
	ids := make([]string, len(t.Resources))
	for i, r := range t.Resources {
		ids[i] = r.ID
	}
	return ids
}

func (p *parser) checkCall(path, name string, argument *node) {
	if p.full() {
		return
	}
	if err := checkShape(name, argument); err != nil {
		p.problems = append(p.problems, p.place(path, err))
		return
	}
	switch name {
	case "Fn::If":
		p.checkConditionName(argument.line, path, argument.items[0].text)
	case "Fn::Length", "Fn::ToJsonString":
		if !p.extended {
			p.refuse(argument.line, path, "%s", needsExtensions(name))
		}
	case "Fn::FindInMap":
		if m := argument.items[0]; m.is(scalar) && p.mappings.get(m.text) == nil {
			p.refuse(m.line, path, "there is no mapping %q%s", m.text, suggest(m.text, p.mappings.names()))
		}
	}
}

func (p *parser) checkReference(ref reference) {
	if p.full() || p.byID[ref.target] != nil || p.mayBeMade(ref.target) || p.madeBySAM(ref.target) {
		return
	}
	if ref.getAtt {
		p.refuse(ref.line, ref.path, "there is no resource %q%s", ref.target, suggest(ref.target, p.resourceIDs()))
		return
	}
	if p.HasParameter(ref.target) || slices.Contains(pseudoParameters, ref.target) {
		return
	}
	names := append(p.resourceIDs(), pseudoParameters...)
	for _, parameter := range p.parameters {
		names = append(names, parameter.name)
	}
	p.refuse(ref.line, ref.path, "there is no resource or parameter %q%s", ref.target, suggest(ref.target, names))
}

func (p *parser) checkConditionName(line int, path, name string) {
	if !p.full() && p.conditions[name] == nil && !p.mayBeMade(name) {
		p.refuse(line, path, "there is no condition %q%s", name, suggest(name, p.conditionNames()))
	}
}

func (t *Template) conditionNames() []string { return slices.Sorted(maps.Keys(t.conditions)) }

func (p *parser) checkConditions() {
	uses := map[string][]string{}
	for _, name := range p.conditionNames() {
		path := "Conditions." + name
		walker{call: p.checkCall, reference: func(ref reference) {
			if p.checkReference(ref); p.byID[ref.target] != nil {
				p.refuse(ref.line, path, "a condition cannot refer to the resource %s", ref.target)
			}
		}}.walk(path, p.conditions[name])
		for _, used := range conditionsIn(p.conditions[name]) {
			p.checkConditionName(used.line, path, used.text)
			uses[name] = append(uses[name], used.text)
		}
	}
	if ring := cycle(p.conditionNames(), func(name string) []string { return uses[name] }); ring != nil {
		p.refuse(p.conditions[ring[0]].line, "Conditions."+ring[0], "circular dependency: %s", strings.Join(ring, " -> "))
	}
}

// conditionsIn finds the names of the conditions that a condition is built on.
func conditionsIn(n *node) []*node {
	var found []*node
	for _, item := range n.items {
		found = append(found, conditionsIn(item)...)
	}
	for _, f := range n.fields {
		switch {
		case f.name == "Condition":
			found = append(found, f.value)
		case f.name == "Fn::If" && len(f.value.items) > 0:
			found = append(found, f.value.items[0])
		}
		found = append(found, conditionsIn(f.value)...)
	}
	return found
}

// cycle returns a ring of names, with its first repeated at the end, or nil when there is none.
func cycle(names []string, next func(string) []string) []string {
	var trail []string
	onTrail := map[string]bool{} // False for a name that is finished.
	var visit func(name string) []string
	visit = func(name string) []string {
		if open, seen := onTrail[name]; open {
			return append(trail[slices.Index(trail, name):], name)
		} else if seen {
			return nil
		}
		trail, onTrail[name] = append(trail, name), true
		for _, target := range next(name) {
			if ring := visit(target); ring != nil {
				return ring
			}
		}
		trail, onTrail[name] = trail[:len(trail)-1], false
		return nil
	}
	for _, name := range names {
		if ring := visit(name); ring != nil {
			return ring
		}
	}
	return nil
}

package template

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxProblems keeps a file that is wrong throughout from being slow to refuse.
const maxProblems = 100

type parser struct {
	*Template
	problems Problems
	// conditionsRead is set once the Conditions section is in place.
	conditionsRead bool
	// guessed is set when the expansion has met a value that only a deployment can tell.
	guessed bool
}

func newParser(t Template) *parser {
	t.byID, t.conditions = map[string]*Resource{}, map[string]*node{}
	return &parser{Template: &t}
}

func (p *parser) finish() (*Template, Problems) {
	if len(p.problems) == 0 {
		p.checkReferences()
	}
	if len(p.problems) > 0 {
		return nil, p.problems.sorted()
	}
	return p.Template, nil
}

func (p *parser) full() bool { return len(p.problems) >= maxProblems }

func (p *parser) refuse(line int, path, format string, args ...any) {
	if !p.full() {
		p.problems = append(p.problems, Problem{p.File, line, path, fmt.Sprintf(format, args...)})
	}
}

func (p *parser) note(text string) {
	if !slices.Contains(p.Notes, text) {
		p.Notes = append(p.Notes, text)
	}
}

func (p *parser) sections(root *node) {
	if !root.is(object) {
		p.refuse(0, "", "this is not a CloudFormation template: it must be a mapping with a Resources section")
		return
	}
	if p.addHead(root); len(p.problems) > 0 && root.get("Transform") != nil {
		return // A macro may well give the rest its meaning.
	}
	if !p.extended {
		p.addConditions(root)
		p.addContents(root)
		return
	}
	p.source = root
	if p.expand(p.blindScope()); !p.guessed {
		p.source = nil
	}
}

func (p *parser) addHead(root *node) {
	if p.transforms(root); len(p.problems) > 0 {
		return
	}
	sections := []string{"AWSTemplateFormatVersion", "Description", "Metadata", "Parameters", "Rules", "Mappings",
		"Conditions", "Transform", "Resources", "Outputs", "Hooks"}
	if p.serverless {
		sections = append(sections, "Globals")
	}
	for _, f := range root.fields {
		switch f.name {
		case "Conditions", "Resources", "Outputs": // Their turn comes after the loops.
		case "Metadata", "Globals":
			if _, found := f.value.find(isUnexpanded); found {
				p.note("A macro or a loop in the " + f.name + " section is not run: it has no bearing on capacity.")
			}
		default:
			if p.refuseUnexpanded(f.name, f) {
				return
			}
		}
	}
	p.onlyKeys(root, "", sections...)
	p.mappings = root.get("Mappings")
	for _, f := range p.section(root, "Parameters", maxParameters) {
		p.addParameter(f)
	}
	for _, f := range p.section(root, "Rules", maxKeys) {
		p.addRule(f)
	}
}

func (p *parser) addConditions(root *node) {
	for _, f := range p.section(root, "Conditions", maxKeys) {
		if !p.refuseUnexpanded("Conditions."+f.name, f) {
			p.conditions[f.name] = f.value
		}
	}
	p.conditionsRead = true
}

func (p *parser) addContents(root *node) {
	for _, f := range p.section(root, "Resources", MaxResources) {
		p.addResource(f)
	}
	for _, f := range p.section(root, "Outputs", maxOutputs) {
		p.addOutput(f)
	}
	if len(p.Resources) == 0 && len(p.problems) == 0 {
		p.refuse(root.line, "Resources", "a template needs at least one resource")
	}
}

var logicalID = regexp.MustCompile(`^[A-Za-z0-9]{1,255}$`)

// section returns the entries of a top-level section that are mappings with a valid name.
func (p *parser) section(root *node, name string, limit int) []field {
	f, _ := root.field(name)
	switch {
	case f.value.absent():
		return nil
	case !f.value.is(object):
		p.refuse(f.line, name, "must be a mapping of names to definitions")
		return nil
	case len(f.value.fields) > limit:
		p.refuse(f.line, name, "there are %d, and CloudFormation allows %d in a template", len(f.value.fields), limit)
		return nil
	}
	var entries []field
	for _, entry := range f.value.fields {
		switch path := name + "." + entry.name; {
		case isUnexpanded(entry.name):
			p.refuseUnexpanded(path, entry)
		case name != "Conditions" && name != "Rules" && !logicalID.MatchString(entry.name):
			p.refuse(entry.line, path, "a name must be 1 to 255 letters and digits")
		case name != "Conditions" && !entry.value.is(object):
			p.refuse(entry.line, path, "must be a mapping; check the indentation")
		default:
			if entries = append(entries, entry); name != "Outputs" && strings.Contains(entry.name, placeholderItem) {
				p.open = append(p.open, entry.name)
			}
		}
	}
	return entries
}

func (p *parser) onlyKeys(n *node, path string, allowed ...string) {
	for _, f := range n.fields {
		if !p.full() && !slices.Contains(allowed, f.name) {
			p.refuse(f.line, path, "unknown key %q%s", f.name, suggest(f.name, allowed))
		}
	}
}

// word returns a field that must be literal text, or "" when it is absent.
func (p *parser) word(n *node, path, name string) string {
	value := n.get(name)
	if value.absent() {
		return ""
	}
	if !value.is(scalar) {
		p.refuse(value.line, path+"."+name, "must be plain text")
	}
	return value.text
}

func (p *parser) addResource(f field) {
	path, body := "Resources."+f.name, p.withoutMacros(f.name, f.value)
	if p.refuseUnexpanded(path, field{f.name, f.line, body}) {
		return
	}
	p.onlyKeys(body, path, "Type", "Properties", "DependsOn", "Condition", "Metadata", "DeletionPolicy",
		"UpdateReplacePolicy", "UpdatePolicy", "CreationPolicy", "Version", "Description", "Connectors", "IgnoreGlobals")
	r := &Resource{ID: f.name, Type: p.word(body, path, "Type"), Line: f.line, body: body,
		condition: p.word(body, path, "Condition")}
	if r.Type == "" {
		p.refuse(f.line, path, "a resource needs a Type")
	} else if cause := cmp.Or(unplayable(r.Type), typeFault(r.Type)); cause != "" {
		p.refuse(body.get("Type").line, path+".Type", "%s", cause)
	}
	if properties := body.get("Properties"); !properties.absent() && !properties.is(object) {
		p.refuse(properties.line, path+".Properties", "must be a mapping")
	}
	if p.HasParameter(r.ID) {
		p.refuse(f.line, path, "a parameter has the same name")
	}
	for _, target := range dependsOn(body) {
		if !target.is(scalar) {
			p.refuse(target.line, path+".DependsOn", "must be a logical id or a list of them, without functions")
		}
		r.dependsOn = append(r.dependsOn, target.text)
	}
	p.Resources = append(p.Resources, r)
	p.byID[r.ID] = r
}

func dependsOn(body *node) []*node { return oneOrMany(body.get("DependsOn")) }

func (p *parser) addOutput(f field) {
	path, body := "Outputs."+f.name, f.value
	if p.refuseUnexpanded(path, f) {
		return
	}
	p.onlyKeys(body, path, "Value", "Description", "Export", "Condition")
	o := &output{name: f.name, condition: p.word(body, path, "Condition"), value: body.get("Value"),
		export: body.get("Export").get("Name")}
	if o.value.absent() {
		p.refuse(f.line, path, "an output needs a Value")
	}
	if body.get("Export") != nil && o.export.absent() {
		p.refuse(f.line, path+".Export", "an export needs a Name")
	}
	p.outputs = append(p.outputs, o)
}

package template

import (
	"fmt"
	"slices"
	"strings"
)

const (
	languageExtensions = "AWS::LanguageExtensions"
	serverless         = "AWS::Serverless-2016-10-31"
	macroCall          = "Fn::Transform"

	giveProcessed = "give the processed template, from aws cloudformation get-template --template-stage Processed"
	giveNoHook    = "a CodeDeploy blue/green hook replaces a service's tasks, and cannot be played: give a copy without " +
		"the hook, its transform and its task sets, in which the service has a TaskDefinition"
)

// BearsOnCapacity reports whether a resource of this type can start, end or place a host or a task.
func BearsOnCapacity(typeName string) bool {
	_, ours := SchemaOf(typeName)
	return ours || slices.ContainsFunc([]string{
		"AWS::ECS::", "AWS::AutoScaling::", "AWS::ApplicationAutoScaling::", "AWS::CodeDeploy::", "AWS::EC2::LaunchTemplate",
		"AWS::CloudWatch::Alarm", "AWS::CloudFormation::Stack", "AWS::Serverless::Application",
	}, func(prefix string) bool { return strings.HasPrefix(typeName, prefix) })
}

// unplayable says why a type that stands for other resources cannot be read, or returns "".
func unplayable(typeName string) string {
	switch {
	case strings.HasSuffix(typeName, "::MODULE"):
		return "a module can hold any resource, and is not read: " + giveProcessed
	case typeName == "AWS::CloudFormation::StackSet", typeName == "AWS::ServiceCatalog::CloudFormationProvisionedProduct":
		return "it deploys another template, which can hold any resource and is not read: give that template as a file " +
			"of its own, and a copy of this one without the resource"
	}
	return ""
}

func unknownMacro(name string) string {
	if name == includeMacro {
		return "AWS::Include can bring in anything, and is read only from a file: make its Location a path, or " + giveProcessed
	}
	return fmt.Sprintf("the macro %s can change anything, and runs only in AWS: %s", name, giveProcessed)
}

func macroName(n *node) string {
	if n.is(object) {
		n = n.get("Name")
	}
	if !n.is(scalar) {
		return "without a Name"
	}
	return n.text
}

// oneOrMany reads what may be written as one value or as a list of them.
func oneOrMany(n *node) []*node {
	switch {
	case n.absent():
		return nil
	case n.is(list):
		return n.items
	default:
		return []*node{n}
	}
}

func (p *parser) transforms(root *node) {
	for _, n := range oneOrMany(root.get("Transform")) {
		switch name := macroName(n); {
		case name == languageExtensions:
			p.extended = true
		case name == serverless:
			p.serverless = true
			p.note("SAM's transform is not applied: its functions, APIs and tables, and what it makes for them, are inert.")
		case strings.HasPrefix(name, "AWS::SecretsManager-"):
			p.note(name + " is not applied: it only adds functions that rotate secrets.")
		case name == "AWS::CodeDeployBlueGreen":
			p.refuse(n.line, "Transform", giveNoHook)
		default:
			p.refuse(n.line, "Transform", "%s%s", unknownMacro(name), suggest(name, []string{languageExtensions, serverless}))
		}
	}
	for _, hook := range root.get("Hooks").entries() {
		p.refuse(hook.line, "Hooks."+hook.name, giveNoHook)
	}
}

// madeBySAM reports whether SAM's transform may add a resource of this name (AWS SAM Developer Guide, "Generated
// CloudFormation resources"): most start with the logical id of the resource that they serve.
func (t *Template) madeBySAM(name string) bool {
	if !t.serverless || t.byID[name] != nil || t.HasParameter(name) {
		return false
	}
	return strings.HasPrefix(name, "Serverless") || name == "CodeDeployServiceRole" || slices.ContainsFunc(t.Resources, func(r *Resource) bool {
		return strings.HasPrefix(r.Type, "AWS::Serverless::") && !BearsOnCapacity(r.Type) && strings.HasPrefix(name, r.ID)
	})
}

// find returns the first field, at any depth, whose name is wanted.
func (n *node) find(wanted func(name string) bool) (field, bool) {
	for _, item := range n.items {
		if f, ok := item.find(wanted); ok {
			return f, true
		}
	}
	for _, f := range n.fields {
		if wanted(f.name) {
			return f, true
		}
		if inner, ok := f.value.find(wanted); ok {
			return inner, true
		}
	}
	return field{}, false
}

func isMacroCall(name string) bool { return name == macroCall }

func isUnexpanded(name string) bool {
	return isMacroCall(name) || strings.HasPrefix(name, "Fn::ForEach")
}

// unexpanded says why a macro or a loop is still in the template.
func unexpanded(f field, extended bool) string {
	switch {
	case isMacroCall(f.name):
		return unknownMacro(macroName(f.value))
	case !strings.HasPrefix(f.name, loopPrefix):
		return "a loop needs a name, as in Fn::ForEach::Pools"
	case extended:
		return "Fn::ForEach can only be used in the Conditions, Resources and Outputs sections"
	}
	return needsExtensions("Fn::ForEach")
}

func needsExtensions(function string) string {
	return function + " needs Transform: " + languageExtensions + " at the top of the template"
}

// refuseUnexpanded looks through a whole value, since a macro or a loop may stand beside other keys.
func (p *parser) refuseUnexpanded(path string, in field) bool {
	f, found := in, isUnexpanded(in.name)
	if !found {
		f, found = in.value.find(isUnexpanded)
	}
	if found {
		p.refuse(f.line, path, "%s", unexpanded(f, p.extended))
	}
	return found
}

// withoutMacros leaves out the properties and metadata of an inert resource that a macro would make. A macro reaches
// only its own siblings and what is below them (CloudFormation User Guide, "Macro scope").
func (p *parser) withoutMacros(id string, body *node) *node {
	if typeName := body.get("Type"); !typeName.is(scalar) || BearsOnCapacity(typeName.text) {
		return body
	}
	for _, attribute := range []string{"Properties", "Metadata"} {
		block := body.get(attribute)
		if !block.is(object) {
			continue
		}
		kept := slices.DeleteFunc(slices.Clone(block.fields), func(f field) bool {
			_, found := f.value.find(isMacroCall)
			return found || isMacroCall(f.name)
		})
		if len(kept) < len(block.fields) {
			p.note(fmt.Sprintf("A macro in the %s of %s is not run: the resource has no bearing on capacity.", attribute, id))
			body = body.with(attribute, &node{kind: object, line: block.line, fields: kept})
		}
	}
	return body
}

package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/convert"
	"cfn-ecs-capacity/internal/cfn/convert/source"
	"cfn-ecs-capacity/internal/cfn/template"
)

// compare returns the first place where a source, or the output made of it, is not the deployed template.
func (m *migration) compare(outputs []convert.Output) error {
	for _, p := range m.root.all() {
		if p.deployed == nil {
			continue
		}
		text := p.File.Text
		if at := slices.IndexFunc(outputs, func(o convert.Output) bool { return o.Of == p.File }); at >= 0 {
			text = outputs[at].Text
		}
		given, err := source.Parse(text)
		if err != nil {
			return fmt.Errorf("%s: %w", p.File.Path, err)
		}
		path, differs := m.difference(meaning(cmp.Or(p.deployed.Original, string(p.deployed.Template))), meaning(text), nil)
		if !differs {
			continue
		}
		cause := "differs from the deployed template of " + p.deployed.Name + ", and a migration must change nothing else: deploy " +
			"this source first, or give the one that is deployed"
		if p.deployed.Original == "" && given.Root().Get("Transform").Exists() {
			cause += ". If a transform is the cause, leave out --from: a snapshot has only its result"
		}
		return template.Problems{{File: p.File.Path, Line: given.Root().LineOf(path), Path: strings.Join(path, "."), Cause: cause}}
	}
	return nil
}

func object(value any) map[string]any {
	members, _ := value.(map[string]any)
	return members
}

// meaning returns what a deployment acts on and a snapshot keeps. Of a nested stack that leaves out where its template is.
func meaning(text string) map[string]any {
	data, _ := template.ToJSON([]byte(text)) // It has been parsed before.
	doc, err := source.Parse(string(data))
	if err != nil {
		return nil
	}
	root := only(doc.Root().Plain(), "Parameters", "Mappings", "Conditions", "Resources", "Outputs", "Hooks", "Globals")
	maps.DeleteFunc(root, func(_ string, section any) bool { return object(section) != nil && len(object(section)) == 0 })
	for name, p := range object(root["Parameters"]) {
		kept := only(p, "Default")
		kept["Type"] = strconv.FormatBool(fromSSM(fmt.Sprint(object(p)["Type"])))
		object(root["Parameters"])[name] = kept
	}
	for _, o := range object(root["Outputs"]) {
		delete(object(o), "Description")
	}
	for id, r := range object(root["Resources"]) {
		if template.IsStack(fmt.Sprint(object(r)["Type"])) {
			kept := only(r, "Condition", "DependsOn", "DeletionPolicy")
			kept["Properties"] = only(object(r)["Properties"], "Parameters")
			object(root["Resources"])[id] = kept
		}
	}
	return root
}

func fromSSM(typeName string) bool { return strings.HasPrefix(typeName, "AWS::SSM::Parameter::Value") }

func only(value any, names ...string) map[string]any {
	kept := map[string]any{}
	for _, name := range names {
		if member := object(value)[name]; member != nil {
			kept[name] = member
		}
	}
	return kept
}

// unescaped is text as Fn::Sub gives it, which is what a snapshot has digests of.
var unescaped = strings.NewReplacer("${!", "${")

func (m *migration) difference(held, given any, path []string) ([]string, bool) {
	members := func(value any) map[string]any {
		items, isList := value.([]any)
		if !isList {
			return object(value)
		}
		indexed := map[string]any{}
		for i, item := range items {
			indexed[strconv.Itoa(i)] = item
		}
		return indexed
	}
	a, b := members(held), members(given)
	if a == nil || b == nil {
		text, isText := given.(string)
		return path, !m.inv.Same(held, given) && (!isText || !m.inv.Same(held, unescaped.Replace(text)))
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(b)), missing(a, b)) {
		if at, differs := m.difference(a[name], b[name], append(slices.Clip(path), name)); differs {
			return at, true
		}
	}
	return nil, false
}

func missing(a, b map[string]any) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a)), func(name string) bool { return b[name] != nil })
}

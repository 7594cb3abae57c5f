package scenario

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"cfn-ecs-capacity/internal/cfn/template"
)

// Template is the Resources section of a YAML template, as a list of layers. Each layer is merged into those before
// it: maps key by key, null removing the key, and any other value replacing the old one. Methods return a new Template.
//
// Resources name their cluster with !Ref Cluster. In a template with no such resource that is a parameter, whose value
// is "shop".
type Template struct {
	layers []string
	tags   map[string]string
}

// resources returns a template of the resources in a YAML map. The text is a format for the arguments.
func resources(format string, args ...any) Template {
	return Template{layers: []string{fmt.Sprintf(format, args...)}}
}

// join returns one template with the resources of all.
func join(parts ...Template) Template { return Template{}.With(parts...) }

// With adds the resources of other templates.
func (t Template) With(others ...Template) Template {
	t.layers = slices.Clone(t.layers)
	for _, other := range others {
		t.layers = append(t.layers, other.layers...)
	}
	return t
}

// Set merges properties, given as the inside of a YAML flow map, into a resource. The text is a format.
func (t Template) Set(id, format string, args ...any) Template {
	return t.With(resources("%s: {Properties: {%s}}", id, fmt.Sprintf(format, args...)))
}

// Attribute is Set for what stands beside Properties, such as DependsOn.
func (t Template) Attribute(id, format string, args ...any) Template {
	return t.With(resources("%s: {%s}", id, fmt.Sprintf(format, args...)))
}

// Without removes resources.
func (t Template) Without(ids ...string) Template {
	for _, id := range ids {
		t = t.With(resources("%s: null", id))
	}
	return t
}

// Tagged sets the tags of the stack.
func (t Template) Tagged(tags map[string]string) Template {
	t.tags = tags
	return t
}

// parsed spares the many runs of a sweep from parsing the same layers again.
var parsed sync.Map

func (t Template) parse() (*template.Template, error) {
	key := strings.Join(t.layers, "\x00")
	cached, _ := parsed.LoadOrStore(key, sync.OnceValues(func() (*template.Template, error) {
		text, err := t.render()
		if err != nil {
			return nil, err
		}
		return template.Parse("scenario.yml", text)
	}))
	return cached.(func() (*template.Template, error))()
}

func (t Template) render() ([]byte, error) {
	all := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
	for _, layer := range t.layers {
		var doc yaml.Node
		if err := yaml.Unmarshal([]byte(layer), &doc); err != nil {
			return nil, fmt.Errorf("%w in: %s", err, layer)
		}
		merge(all, doc.Content[0])
	}
	sections := map[string]any{"Resources": all}
	if keyIndex(all, "Cluster") < 0 {
		sections["Parameters"] = map[string]any{"Cluster": map[string]string{"Type": "String", "Default": shop}}
	}
	return yaml.Marshal(sections)
}

func merge(into, layer *yaml.Node) {
	for pair := range slices.Chunk(layer.Content, 2) {
		value, at := pair[1], keyIndex(into, pair[0].Value)
		switch {
		case value.Tag == "!!null":
			if at >= 0 {
				into.Content = slices.Delete(into.Content, at, at+2)
			}
		case at < 0:
			into.Content = append(into.Content, pair...)
		case value.Tag == "!!map" && into.Content[at+1].Tag == "!!map":
			merge(into.Content[at+1], value)
		default:
			into.Content[at+1] = value
		}
	}
}

func keyIndex(mapping *yaml.Node, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

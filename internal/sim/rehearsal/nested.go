package rehearsal

import (
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
)

// stackPreview is one stack, nested or not, before it exists.
type stackPreview struct {
	file   string
	scope  *template.Scope
	env    template.Environment
	nested project.Nested
	// exports are those of all stacks so far.
	outputs, exports map[string]string
	// children has the nested stacks that have been looked at. One is nil if it cannot do without what is not known.
	children map[string]*stackPreview
}

func newPreview(t *template.Template, nested project.Nested, env template.Environment, exports map[string]string) (p *stackPreview, err error) {
	p = &stackPreview{file: t.File, nested: nested, outputs: map[string]string{}, exports: exports, children: map[string]*stackPreview{}}
	env.Attribute = p.attribute
	p.env = env
	if p.scope, err = t.Bind(env); err != nil {
		return nil, err
	}
	outputs, _ := p.scope.Outputs() // The deployment reports any fault, here and below.
	for _, o := range outputs {
		p.outputs[o.Name], exports[o.Export] = o.Value, o.Value
	}
	return p, nil
}

// attribute knows the outputs of nested stacks, by which a size or a cluster's name may reach another.
func (p *stackPreview) attribute(id, name string) (any, error) {
	if output, ok := strings.CutPrefix(name, template.OutputPrefix); ok && p.child(id) != nil {
		return p.child(id).outputs[output], nil
	}
	return "", nil
}

func (p *stackPreview) child(id string) *stackPreview {
	child, seen := p.children[id]
	if seen || len(p.nested[id]) == 0 {
		return child
	}
	p.children[id] = nil
	at := slices.IndexFunc(p.scope.Resources(), func(r *template.Resource) bool { return r.ID == id })
	if at < 0 {
		return nil
	}
	r := p.scope.Resources()[at]
	properties, _ := p.scope.Properties(r)
	found, err := p.nested.Find(id, fmt.Sprint(properties[r.LocationProperty()]))
	if err != nil {
		return nil
	}
	env := p.env
	env.Parameters = found.With(properties)
	p.children[id], _ = newPreview(found.Template, found.Nested, env, p.exports)
	return p.children[id]
}

func (p *stackPreview) resources() []simulatedResource {
	var resources []simulatedResource
	for _, r := range p.scope.Resources() {
		switch {
		case previewed(r.Type):
			properties, _ := p.scope.Properties(r) // Nil when they need more than is known.
			dependencies, _ := p.scope.Dependencies(r)
			resources = append(resources, simulatedResource{r, p.file, properties, dependencies})
		case p.child(r.ID) != nil:
			resources = append(resources, p.child(r.ID).resources()...)
		default:
			resources = append(resources, unevaluated(p.nested[r.ID])...)
		}
	}
	return resources
}

// unevaluated lists the simulated resources of nested stacks, without their properties.
func unevaluated(stacks []*project.Stack) []simulatedResource {
	var resources []simulatedResource
	for _, top := range stacks {
		for _, s := range top.All() {
			for _, r := range s.Template.Resources {
				if previewed(r.Type) {
					resources = append(resources, simulatedResource{Resource: r, file: s.Template.File})
				}
			}
		}
	}
	return resources
}

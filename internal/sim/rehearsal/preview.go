package rehearsal

import (
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/native"
)

// simulatedResource is a resource that acts on the simulator or would in AWS, as far as it is known before its stack exists.
type simulatedResource struct {
	*template.Resource
	file         string
	properties   map[string]any
	dependencies []string
}

// preview evaluates a deployment's simulated resources, nested ones too. What only a deployed resource could tell is empty.
// exports has those of the deployments before it, and gets its own.
func (d Deployment) preview(env template.Environment, exports map[string]string) ([]simulatedResource, error) {
	outside := env.Import
	env.Import = func(name string) (string, error) {
		if value, ok := exports[name]; ok {
			return value, nil
		}
		return outside(name)
	}
	env.StackName, env.Parameters = d.Stack, d.Input.Parameters
	p, err := newPreview(d.Input.Template, d.Input.Nested, env, exports)
	if err != nil {
		return nil, NotTried(template.ProblemsOf(d.Input.Template.File, err))
	}
	return p.resources(), nil
}

// previewAll previews deployments without looking at other stacks, and refuses what is too large or cannot be played.
func (t *trial) previewAll(deployments []Deployment) ([]simulatedResource, error) {
	env := t.environment()
	env.Import = func(name string) (string, error) { return t.Values[name], nil }
	env.StackOutput = func(string, string) (string, error) { return "", nil }
	var all []simulatedResource
	exports := map[string]string{}
	for _, d := range deployments {
		resources, err := d.preview(env, exports)
		if err != nil {
			return nil, err
		}
		if problems := append(oversized(resources), t.noteUnplayed(resources)...); len(problems) > 0 {
			return nil, NotTried(problems)
		}
		all = append(all, resources...)
	}
	return all, nil
}

func (t *trial) environment() template.Environment {
	return template.Environment{
		Region: t.Gateway.Region, AccountID: t.Gateway.AccountID, Store: t.Values,
		Import: t.Stacks.ImportValue, StackOutput: t.Stacks.StackOutput,
	}
}

// Simulated reports whether a type acts on the simulator. Any other is an inert stand-in.
func Simulated(typeName string) bool {
	_, ours := template.SchemaOf(typeName)
	return ours || native.Models(typeName)
}

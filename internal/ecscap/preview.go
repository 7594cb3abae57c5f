package ecscap

import (
	"strconv"

	"cfn-ecs-capacity/internal/sim/template"
)

// mostHosts keeps a mistyped size from filling the memory with simulated instances.
const mostHosts = 10_000

// simulatedResource is a resource that acts on the simulator, as far as it is known before its stack exists.
type simulatedResource struct {
	*template.Resource
	properties map[string]any
}

// preview evaluates a deployment's simulated resources. What only a deployed resource could tell is empty.
func (d deployment) preview(env template.Environment) ([]simulatedResource, error) {
	env.StackName, env.Parameters = d.stack, d.input.Parameters
	env.Attribute = func(string, string) (any, error) { return "", nil }
	scope, err := d.input.Template.Bind(env)
	if err != nil {
		return nil, notTried(asProblems(d.input.Template.File, err))
	}
	var resources []simulatedResource
	for _, r := range scope.Resources() {
		if simulated(r.Type) {
			properties, _ := scope.Properties(r) // Nil when they need more than is known. The deployment reports any fault.
			resources = append(resources, simulatedResource{r, properties})
		}
	}
	return resources, nil
}

// previewAll previews deployments without looking at other stacks, and refuses what is too large to simulate.
func (t *trial) previewAll(deployments []deployment) ([]simulatedResource, error) {
	env := t.environment()
	env.Import = func(name string) (string, error) { return t.values[name], nil }
	env.StackOutput = func(string, string) (string, error) { return "", nil }
	var all []simulatedResource
	for _, d := range deployments {
		resources, err := d.preview(env)
		if err != nil {
			return nil, err
		}
		if problems := oversized(d.input.Template.File, resources); len(problems) > 0 {
			return nil, notTried(problems)
		}
		all = append(all, resources...)
	}
	return all, nil
}

func (t *trial) environment() template.Environment {
	return template.Environment{
		Region: t.Gateway.Region, AccountID: t.Gateway.AccountID, Store: t.values,
		Import: t.stacks.ImportValue, StackOutput: t.stacks.StackOutput,
	}
}

func oversized(file string, resources []simulatedResource) template.Problems {
	var problems template.Problems
	for _, r := range resources {
		for _, name := range []string{"MinSize", "DesiredCapacity"} {
			text, _ := r.properties[name].(string)
			if size, _ := strconv.ParseFloat(text, 64); size > mostHosts {
				problems = append(problems, template.Problem{
					File: file, Line: r.Line, Path: "Resources." + r.ID + ".Properties." + name,
					Cause: text + " hosts are more than the " + strconv.Itoa(mostHosts) + " that try simulates",
				})
			}
		}
	}
	return problems
}

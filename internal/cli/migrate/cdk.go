package migrate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/inventory"
)

// synthesised reports whether the CDK made a stack. Each of these signs can be turned off, and a snapshot keeps them all.
func synthesised(s *inventory.Stack) bool {
	return bytes.Contains(s.Template, []byte(`"aws:cdk:path"`)) ||
		slices.ContainsFunc(s.Resources, func(r inventory.Resource) bool { return r.Type == "AWS::CDK::Metadata" }) ||
		slices.ContainsFunc(s.Parameters, func(p inventory.Parameter) bool { return p.Key == "BootstrapVersion" && p.Resolved != "" })
}

// adoption is the Adoption construct that one stack needs.
type adoption struct {
	stack  string
	groups []inventory.Resource
}

func (m *migration) adoptions() []adoption {
	var all []adoption
	for _, s := range m.stacks {
		a, associated := adoption{stack: s.Name}, false
		for _, r := range s.Resources {
			associated = associated || r.Type == "AWS::ECS::ClusterCapacityProviderAssociations"
			if g := m.inv.Group(r.PhysicalID); g != nil && r.Type == "AWS::AutoScaling::AutoScalingGroup" && clusterOf(m.inv, g) != "" {
				a.groups = append(a.groups, r)
			}
		}
		if associated || len(a.groups) > 0 {
			all = append(all, a)
		}
	}
	return all
}

// printCDK prints what to add to the app, whose next deployment would undo edited templates.
func (m *migration) printCDK(w io.Writer) {
	adoptions := m.adoptions()
	if len(adoptions) == 0 {
		m.printNothing(w, nil)
		return
	}
	console.PrintWrapped(w, "", "The CDK has synthesised "+m.root.deployed.Name+", so no template was written. Add the package "+
		"cdk-ecs-capacity to the app, keep its constructs as they are, and deploy these two steps one after the other. They were not "+
		"rehearsed: docs/cdk.md says how.")
	if namespace := m.namespace(); namespace != "Org" {
		fmt.Fprintf(w, "\nIn the context of cdk.json:\n\n    \"cdk-ecs-capacity:namespace\": %s\n", quoted(namespace))
	}
	for _, step := range []struct{ title, name string }{{"Step 1: add this", "RETAIN"}, {"Step 2: change it to this, and keep it", "ADOPT"}} {
		for _, a := range adoptions {
			fmt.Fprintf(w, "\n%s, in the constructor of the stack %s.\n", step.title, a.stack)
			a.printTypeScript(w, step.name)
			a.printPython(w, step.name)
		}
	}
}

func (m *migration) namespace() string {
	if m.Custom {
		return "Custom"
	}
	return m.Org
}

func (a adoption) printTypeScript(w io.Writer, step string) {
	fmt.Fprint(w, "\n```ts\nimport { Adoption, AdoptionStep } from \"cdk-ecs-capacity\";\n\n")
	fmt.Fprintf(w, "new Adoption(this, \"Adoption\", {\n  step: AdoptionStep.%s,\n  groups: [\n", step)
	for _, g := range a.groups {
		fmt.Fprintf(w, "    { logicalId: %s, autoScalingGroupName: %s },\n", quoted(g.LogicalID), quoted(g.PhysicalID))
	}
	fmt.Fprint(w, "  ],\n});\n```\n")
}

func (a adoption) printPython(w io.Writer, step string) {
	fmt.Fprint(w, "\n```python\nfrom cdk_ecs_capacity import AdoptedGroup, Adoption, AdoptionStep\n\n")
	fmt.Fprintf(w, "Adoption(self, \"Adoption\", step=AdoptionStep.%s, groups=[\n", step)
	for _, g := range a.groups {
		fmt.Fprintf(w, "    AdoptedGroup(logical_id=%s, auto_scaling_group_name=%s),\n", quoted(g.LogicalID), quoted(g.PhysicalID))
	}
	fmt.Fprint(w, "])\n```\n")
}

// quoted returns a JSON string, which TypeScript and Python both read as the same text.
func quoted(text string) string {
	literal, _ := json.Marshal(text) // A string always encodes.
	return string(literal)
}

// Package convert writes the two templates that move a stack from AWS's types to this project's. The first retains what
// is to be taken over, and the second adopts it under new logical ids. It works on text and on facts that it is given.
package convert

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/convert/source"
	"cfn-ecs-capacity/internal/cfn/template"
)

// The native types.
const (
	groupType        = "AWS::AutoScaling::AutoScalingGroup"
	providerType     = "AWS::ECS::CapacityProvider"
	associationsType = "AWS::ECS::ClusterCapacityProviderAssociations"
	clusterType      = "AWS::ECS::Cluster"
	targetType       = "AWS::ApplicationAutoScaling::ScalableTarget"
	policyType       = "AWS::ApplicationAutoScaling::ScalingPolicy"
)

// File is a template. Several stacks may share one.
type File struct {
	// Path is for messages, and Name is what its outputs are called, without an extension. Names must differ.
	Path, Name string
	// Text is UTF-8, and a template that parses.
	Text string
}

// Stack is a stack with those that it nests, by logical id.
type Stack struct {
	File *File
	// Resources is what the deployed stack holds. It is nil for a nested stack that a condition leaves out.
	Resources  map[string]Resource
	Parameters map[string]string
	Nested     map[string]*Stack
}

// Resource is a deployed resource.
type Resource struct{ Type, PhysicalID string }

// Live is what the account holds, by physical id.
type Live struct {
	// Groups are those whose hosts are known to join a cluster, and Providers those that a group backs.
	Groups    map[string]Group
	Providers map[string]Provider
	// Images has the image of each launch template's latest version, and of each launch configuration.
	Images map[string]string
}

// Group is an Auto Scaling group.
type Group struct {
	Cluster   string
	Protected bool
}

// Provider is a capacity provider. Its switches are ENABLED or DISABLED.
type Provider struct{ Group, Scaling, Protection, Draining string }

// Options choose between ways to convert.
type Options struct {
	// Org is the first part of the types' names. Custom takes the Custom:: resources instead.
	Org    string
	Custom bool
	// TagOutside leaves the groups' properties alone in step 1, so that CloudFormation does not update them.
	TagOutside bool
}

// Output is a template to write. Its path has slashes, and is relative to the folder of all outputs.
type Output struct {
	Of         *File
	Path, Text string
}

// Plan is a migration.
type Plan struct {
	// Prepare and Adopt are the templates of steps 1 and 2, the root's first. Both are empty if there is nothing to convert.
	Prepare, Adopt []Output
	// Prepared says that the source is a step 1 already.
	Prepared bool
	// Untagged names the groups that the roles must reach, and that step 1 does not tag.
	Untagged []string
	// Types are the types that step 2 uses.
	Types []string
	// Changes has a line for each resource that goes, and Notes what else its owner should know.
	Changes, Notes []string

	files []*file
}

// conversion is one step being written.
type conversion struct {
	Options
	live     Live
	plan     *Plan
	files    []*file
	problems template.Problems
}

// Convert plans a migration. The error is of type template.Problems, with places in the sources.
func Convert(root *Stack, live Live, options Options) (*Plan, error) {
	options.Org = cmp.Or(options.Org, "Org")
	plan := &Plan{Prepared: true}
	for step, write := range []func(*file){(*file).prepare, (*file).adopt} {
		c := &conversion{Options: options, live: live, plan: plan}
		if err := c.open(root, nil, ""); err != nil {
			return nil, err
		}
		if !c.choose() && len(c.problems) == 0 {
			return &Plan{Notes: plan.Notes}, nil
		}
		outputs := c.run(strconv.Itoa(step+1), write)
		switch plan.files = c.files; {
		case len(c.problems) > 0:
			return nil, c.problems
		case step == 0:
			plan.Prepare = outputs
		default:
			plan.Adopt = outputs
		}
	}
	return plan, nil
}

func (c *conversion) run(step string, write func(*file)) []Output {
	for _, f := range c.files {
		if len(c.problems) == 0 && len(f.uses) > 0 {
			write(f)
		}
	}
	var outputs []Output
	for _, f := range c.files {
		f.relocate(step)
		if fault := f.doc.Err(); fault != nil {
			f.refuseAt(fault.Path, fault.Cause)
		}
		outputs = append(outputs, Output{f.File, f.path(step), f.doc.Text()})
	}
	return outputs
}

// Place moves a fault of an output to the place in the source that it comes from.
func (p *Plan) Place(of *File, problem template.Problem) template.Problem {
	f := p.files[slices.IndexFunc(p.files, func(f *file) bool { return f.File == of })]
	path := strings.FieldsFunc(problem.Path, func(r rune) bool { return strings.ContainsRune(".[]", r) })
	if len(path) > 1 {
		path[1] = cmp.Or(f.origin[path[1]], path[1])
	}
	return f.problem(path, problem.Cause)
}

func (c *conversion) typeName(name string) string {
	full := c.Org + "::ECS::" + name
	if c.Custom {
		full = "Custom::" + name
	}
	addOnce(&c.plan.Types, full)
	return full
}

func addOnce(list *[]string, items ...string) {
	for _, item := range items {
		if !slices.Contains(*list, item) {
			*list = append(*list, item)
		}
	}
}

func ref(id string) source.Call { return source.Call{Name: "Ref", Argument: id} }

func fn(name string, arguments ...any) source.Call {
	return source.Call{Name: "Fn::" + name, Argument: source.List(arguments)}
}

func getAtt(attribute string) source.Call {
	return source.Call{Name: "Fn::GetAtt", Argument: attribute}
}

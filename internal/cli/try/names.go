package try

import (
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/cli/input"
)

var stackNameForm = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]{0,127}$`)

// name gives each template's stack a name. An assembly's stacks keep theirs.
func (o *options) name(with, own, dependents []*project.Project) error {
	name, err := o.ownName(own)
	if err != nil {
		return err
	}
	taken := append(input.StackNames(slices.Concat(with, own, dependents)), name)
	nameAfterFiles := func(projects []*project.Project) {
		for _, p := range projects {
			if !p.Assembly {
				p.Roots[0].Name = input.StackName(p.Path, taken)
				taken = append(taken, p.Roots[0].Name)
			}
		}
	}
	nameAfterFiles(with)
	if name == "" {
		name = input.UnreservedStackName(own[0].Path, taken)
		taken = append(taken, name)
	}
	nameAfterFiles(dependents)
	for _, p := range own {
		if !p.Assembly {
			p.Roots[0].Name = name
		}
	}
	for _, p := range own {
		if err := input.CheckDistinct(slices.Concat(with, dependents, []*project.Project{p})); err != nil {
			return err
		}
	}
	return nil
}

// ownName returns the stack that the templates among the files are of, or "" if nothing says. Beside an assembly, that
// is one of the assembly's.
func (o *options) ownName(own []*project.Project) (string, error) {
	names := project.Distinct(input.StackNames(own))
	templates := slices.ContainsFunc(own, func(p *project.Project) bool { return !p.Assembly })
	switch {
	case !templates && o.stackName != "":
		return "", console.Usagef("--stack-name is for a template: the stacks of an assembly have their own names")
	case !templates || len(names) == 0 || slices.Contains(names, o.stackName):
		return o.stackName, nil
	case len(names) == 1 && o.stackName == "":
		return names[0], nil
	}
	return "", console.Usagef("say with --stack-name which stack of the assembly the template is: %s", strings.Join(names, ", "))
}

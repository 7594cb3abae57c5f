package serve

import (
	"maps"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cli/input"
	"cfn-ecs-capacity/internal/sim/rehearsal"
	"cfn-ecs-capacity/internal/sim/stack"
)

// plan reads and checks every template, so that nothing is created when one is faulty.
func (s *server) plan(files []string) (rehearsal.Plan, error) {
	plan := rehearsal.Plan{Values: map[string]string{}}
	projects, err := open(files)
	if err == nil {
		err = s.file.AddTo(s.given)
	}
	if err != nil {
		return plan, err
	}
	s.file.ApplyTo(projects)
	plan.Notes = s.file.Notes
	var read []*project.Stack
	for _, p := range projects {
		maps.Copy(plan.Values, p.Store)
		for _, root := range p.Roots {
			top, problems := input.Read(root, s.given)
			if len(problems) > 0 {
				return plan, problems
			}
			in := stack.Input{Template: top.Expanded(), Parameters: top.Parameters, Tags: root.Tags, Nested: top.Nested}
			plan.Deployments = append(plan.Deployments, rehearsal.Deployment{Stack: root.Name, Source: top.Template.File, Input: in})
			read = append(read, top)
		}
	}
	maps.Copy(plan.Values, s.values)
	return plan, s.given.CheckTaken(read)
}

// open names each template's stack after its file. An assembly's stacks keep their names.
func open(files []string) ([]*project.Project, error) {
	var projects []*project.Project
	for _, file := range files {
		p, problems := project.Open(file)
		if len(problems) > 0 {
			return nil, problems
		}
		projects = append(projects, p)
	}
	for _, p := range projects {
		if !p.Assembly {
			p.Roots[0].Name = input.UnreservedStackName(p.Path, input.StackNames(projects))
		}
	}
	return projects, input.CheckDistinct(projects)
}

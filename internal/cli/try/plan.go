package try

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/cli/input"
	"cfn-ecs-capacity/internal/sim/rehearsal"
	"cfn-ecs-capacity/internal/sim/stack"
)

// plan reads and checks every template, so that nothing runs when one is faulty.
func (o *options) plan(files []string) error {
	if err := o.openSnapshot(files); err != nil || len(files) == 0 {
		return err
	}
	all, err := openAll(slices.Concat(o.with, files, o.dependents))
	if err != nil {
		return err
	}
	with, own, dependents := all[:len(o.with)], all[len(o.with):][:len(files)], all[len(o.with)+len(files):]
	if err := o.name(with, own, dependents); err != nil {
		return err
	}
	if err := o.placeInSnapshot(with, own, dependents); err != nil {
		return err
	}
	if err := o.file.AddTo(o.given); err != nil {
		return err
	}
	o.file.ApplyTo(own)
	o.Notes = append(o.Notes, o.file.Notes...)
	var read []*project.Stack
	for _, p := range slices.Concat(with, own[:1], dependents, own[1:]) {
		o.note(p, own)
		for _, root := range p.Roots {
			d, s, err := o.deployment(root, o.given)
			if err != nil {
				return err
			}
			d.Dependent = slices.Contains(dependents, p)
			o.Deployments, read = append(o.Deployments, d), append(read, s)
		}
	}
	if err := o.given.CheckTaken(read); err != nil {
		return err
	}
	if len(o.then) > 0 {
		err = o.planThen(own[len(own)-1])
	}
	o.Notes = project.Distinct(o.Notes)
	return err
}

func openAll(paths []string) ([]*project.Project, error) {
	var projects []*project.Project
	for _, path := range paths {
		p, problems := project.Open(path)
		if len(problems) > 0 {
			return nil, rehearsal.NotTried(problems)
		}
		projects = append(projects, p)
	}
	return projects, nil
}

// note takes in what a project says beside its templates.
func (o *options) note(p *project.Project, own []*project.Project) {
	for name, value := range p.Store {
		if _, given := o.Values[name]; !given {
			o.Values[name] = value
		}
	}
	for _, note := range p.Notes {
		o.Notes = append(o.Notes, p.Path+": "+note)
	}
	if at := slices.Index(own, p); at > 0 && p.Assembly {
		kept := input.StackNames([]*project.Project{p})
		for _, name := range input.StackNames(own[:at]) {
			if !slices.Contains(kept, name) {
				o.Notes = append(o.Notes, fmt.Sprintf("%s has no stack %s. Like cdk deploy, the trial leaves it as it is, until all are deleted.", p.Path, name))
			}
		}
	}
}

func (o *options) deployment(root *project.Root, given input.Parameters) (rehearsal.Deployment, *project.Stack, error) {
	s, problems := input.Read(root, given)
	if len(problems) > 0 {
		return rehearsal.Deployment{}, nil, rehearsal.NotTried(problems)
	}
	for _, one := range s.All() {
		for _, note := range one.Notes {
			o.Notes = append(o.Notes, one.Template.File+": "+note)
		}
	}
	in := stack.Input{Template: s.Expanded(), Parameters: s.Parameters, Tags: root.Tags, Nested: s.Nested}
	return rehearsal.Deployment{Stack: root.Name, Source: s.Template.File, Input: in, Needs: root.Needs}, s, nil
}

// planThen adds an update of each of the project's stacks that has a parameter of --then, with nothing else changed.
func (o *options) planThen(p *project.Project) error {
	given := maps.Clone(o.given)
	maps.Copy(given, o.then)
	keys := slices.Sorted(maps.Keys(o.then))
	unused := slices.Clone(keys)
	for _, root := range p.Roots {
		d, s, err := o.deployment(root, given)
		if err != nil {
			return err
		}
		if taken := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !s.Takes(key) }); len(taken) > 0 {
			d.Source += " with another " + strings.Join(taken, ", ") // Not the values: a parameter may be NoEcho.
			o.Deployments, unused = append(o.Deployments, d), slices.DeleteFunc(unused, s.Takes)
		}
	}
	if len(unused) > 0 {
		return console.Usagef("--then: %s has no parameter %q", p.Path, unused[0])
	}
	return nil
}

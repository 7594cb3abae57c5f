package try

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/inventory/redact"
)

func (o *options) setSnapshot(path string) error {
	if o.snapshot != "" || path == "" {
		return errors.New("give one file")
	}
	o.snapshot = path
	return nil
}

// openSnapshot reads the file of --from, and checks the flags that refer to it.
func (o *options) openSnapshot(files []string) (err error) {
	switch {
	case o.snapshot == "" && o.deleteAfter:
		return console.Usagef("--delete is for a stack of --from: any other is deleted anyway")
	case o.snapshot == "":
		return nil
	case o.Custom:
		return console.Usagef("--custom cannot go with --from: a deployed resource keeps its type")
	case len(files) == 0 && (o.stackName == "" || len(o.with)+len(o.dependents)+len(o.then)+len(o.given) > 0 || o.file.Path() != ""):
		return console.Usagef("with no template, --delete takes --stack-name, and no parameters or other stacks")
	}
	if o.From, err = inventory.Open(o.snapshot); err != nil {
		return err
	}
	if len(files) == 0 {
		o.Delete = []string{o.stackName}
	}
	if o.stackName == "" || o.From.Stack(o.stackName) != nil {
		return nil
	}
	var names []string
	for _, s := range o.From.Stacks {
		names = append(names, s.Name)
	}
	if near := schema.Suggestion(o.stackName, names); near != "" {
		return console.Usagef("the snapshot has no stack %s%s To create a stack beside it, pick a name that differs more", o.stackName, near)
	}
	if len(files) == 0 {
		return console.Usagef("the snapshot has no stack %s. It has: %s", o.stackName, strings.Join(names, ", "))
	}
	return nil
}

// placeInSnapshot settles which stacks are the snapshot's. A file's name alone never makes a template an update.
func (o *options) placeInSnapshot(with, own, dependents []*project.Project) error {
	if o.From == nil {
		return nil
	}
	for _, p := range slices.Concat(with, own, dependents) {
		isOwn := slices.Contains(own, p)
		named := p.Assembly || isOwn && (o.stackName != "" || slices.ContainsFunc(own, func(p *project.Project) bool { return p.Assembly }))
		for _, root := range p.Roots {
			switch held := o.From.Stack(root.Name); {
			case held == nil && isOwn:
				o.Notes = append(o.Notes, "The snapshot has no stack "+root.Name+", so it is created beside the others. --stack-name names one to update.")
			case held == nil:
			case !named && isOwn:
				return console.Usagef("the snapshot has a stack %s: give --stack-name %[1]s to update it, or another name to create a stack beside it", root.Name)
			case !named:
				return console.Usagef("the snapshot has a stack %s already: leave %s out, or rename the file to create another", root.Name, p.Path)
			default:
				o.update(root, held, isOwn)
			}
		}
	}
	if o.deleteAfter && len(o.Delete) == 0 {
		return console.Usagef("--delete is for a stack of the snapshot: name one with --stack-name")
	}
	return nil
}

// update has a template validated with the deployed values that are known, in place of its defaults.
func (o *options) update(root *project.Root, held *inventory.Stack, own bool) {
	kept := map[string]string{}
	for _, p := range held.Parameters {
		if !redact.Has(p.Value) {
			kept[p.Key] = p.Value
		}
	}
	maps.Copy(kept, root.Parameters)
	root.Parameters = kept
	if own {
		o.file.Deployed = true
	}
	if own && o.deleteAfter && !slices.Contains(o.Delete, root.Name) {
		o.Delete = append(o.Delete, root.Name)
	}
}

package input

import (
	"maps"
	"slices"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/cli/console"
)

// Read returns a stack with its nested stacks, or what is wrong with them before any deployment.
func Read(root *project.Root, given Parameters) (*project.Stack, template.Problems) {
	return root.Read(handlers.Check, given)
}

// CheckTaken refuses a parameter that has reached no template: the run would silently use another value in its place.
func (p Parameters) CheckTaken(roots []*project.Stack) error {
	var templates []*template.Template
	for _, root := range roots {
		for _, s := range root.All() {
			templates = append(templates, s.Template)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(p)) {
		at := slices.IndexFunc(templates, func(t *template.Template) bool { return t.HasParameter(key) })
		if at >= 0 && !slices.ContainsFunc(roots, func(s *project.Stack) bool { return s.Takes(key) }) {
			return console.Usagef("the parameter %q cannot be set: %s gets it from its parent", key, templates[at].File)
		}
	}
	return p.CheckDeclared(templates)
}

// Package project reads what a person deploys as a whole: a template with its nested stacks, or a CDK cloud assembly.
// It reads local files only.
package project

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
)

// The limits of one stack with all that it nests, and of one assembly. A few small files can include each other
// exponentially. A stack counts each time that it is included.
const (
	MaxDepth     = 20
	MaxStacks    = 500
	MaxResources = 10_000
	maxBytes     = 50 * template.MaxBytes
)

// Project is what one path holds.
type Project struct {
	Path string
	// Assembly is set for a CDK cloud assembly.
	Assembly bool
	// Roots are in the order of their dependencies. A template is one.
	Roots []*Root
	// Store has the SSM parameters that an assembly expects of a bootstrapped account.
	Store map[string]string
	Notes []string
}

// Root is a stack that is not nested, before its nested stacks have been read.
type Root struct {
	Template *template.Template
	// Name, Parameters and Tags are what an assembly gives the stack, and Needs names the stacks that come before it.
	Name             string
	Parameters, Tags map[string]string
	Needs            []string

	// assets maps the last part of an object's key to the file that the CDK uploads there.
	assets map[string]string
}

// Open reads a template, or an assembly by its folder or its manifest.json.
func Open(path string) (*Project, template.Problems) {
	if manifest := manifestAt(path); manifest != "" {
		return openAssembly(path, manifest)
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, template.Problems{{File: path, Cause: "is a directory, and has no " + manifestName + " as a CDK cloud assembly does"}}
	}
	t, err := template.Load(path)
	if err != nil {
		return nil, template.ProblemsOf(path, err)
	}
	return &Project{Path: path, Roots: []*Root{{Template: t}}}, nil
}

// Stack is a template with its parameters and the stacks that it nests.
type Stack struct {
	Template *template.Template
	// Parameters of a nested stack are those that it has beside what its parent passes.
	Parameters map[string]string
	Nested     Nested
	// Notes say what was accepted of its nested stacks, but is not as CloudFormation would have it.
	Notes []string

	// location is where the parent says that the template is.
	location string
	// static is the template as validation sees it, under the values that are known.
	static *template.Template
	known  map[string]string
	// undecided names the parameters whose values only a deployment can tell.
	undecided []string
}

// Nested maps a logical id to the stack that it stands for, or to two where an undecided condition chooses.
type Nested map[string][]*Stack

// Find returns a nested stack, given its location as a deployment has evaluated it.
func (n Nested) Find(logicalID, location string) (*Stack, error) {
	stacks := n[logicalID]
	if len(stacks) == 0 {
		for _, id := range slices.Sorted(maps.Keys(n)) {
			if template.Becomes(id, logicalID) {
				stacks = append(stacks, n[id]...)
			}
		}
	}
	for _, s := range stacks {
		if len(stacks) == 1 || s.isAt(location) {
			return s, nil
		}
	}
	return nil, fmt.Errorf("the template at %s has not been read, as only the deployment has told where it is: give its local path", withoutQuery(location))
}

// Expanded returns the template with what its loops make of the values that are known before deployment.
func (s *Stack) Expanded() *template.Template { return s.static }

// With returns a nested stack's parameters, given the evaluated properties of its resource.
func (s *Stack) With(properties map[string]any) map[string]string {
	parameters := maps.Clone(s.Parameters)
	passed, _ := properties["Parameters"].(map[string]any)
	for name, value := range passed {
		parameters[name] = template.ParameterText(value)
	}
	return parameters
}

func (s *Stack) isAt(location string) bool {
	tail := knownTail(s.location)
	return location == s.location || tail != s.location && strings.HasSuffix(location, tail)
}

// All returns the stack and then those that it nests, at any depth, by logical id.
func (s *Stack) All() []*Stack {
	all := []*Stack{s}
	for _, id := range slices.Sorted(maps.Keys(s.Nested)) {
		for _, child := range s.Nested[id] {
			all = append(all, child.All()...)
		}
	}
	return all
}

// Takes reports whether the stack, or one that it nests, has got this parameter from outside the templates.
func (s *Stack) Takes(name string) bool {
	return slices.ContainsFunc(s.All(), func(one *Stack) bool { _, given := one.Parameters[name]; return given })
}

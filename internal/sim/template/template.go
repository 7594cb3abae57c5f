// Package template loads CloudFormation templates in YAML and JSON, evaluates their intrinsic functions, and
// validates this project's resource types in them before any deployment.
package template

import (
	"errors"
	"io"
	"os"
	"slices"
)

// Template is a parsed template whose references all resolve. It never changes, so any number of stacks and
// goroutines may share one.
type Template struct {
	File string
	// Resources are in the order of the file.
	Resources []*Resource
	// Notes say what was accepted but is not played as CloudFormation would.
	Notes []string

	parameters []*parameter
	outputs    []*output
	byID       map[string]*Resource
	mappings   *node
	conditions map[string]*node
}

// Resource is one entry of the Resources section.
type Resource struct {
	ID, Type string
	// Line is the line of the logical id.
	Line int

	body      *node
	condition string
	dependsOn []string
}

type output struct {
	name, condition string
	value, export   *node
}

// Load reads and parses a file. Faults in the template are returned as Problems.
func Load(path string) (*Template, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse parses a template; file is the name to use in messages. The error is always of type Problems.
func Parse(file string, data []byte) (*Template, error) {
	p := parser{Template: &Template{File: file, byID: map[string]*Resource{}, conditions: map[string]*node{}}}
	root, err := decode(data, p.note)
	if err != nil {
		return nil, Problems{p.place("", err)}
	}
	p.sections(root)
	if len(p.problems) == 0 {
		p.checkReferences()
	}
	if len(p.problems) > 0 {
		return nil, p.problems.sorted()
	}
	return p.Template, nil
}

// Resource returns the resource with this logical id, or nil.
func (t *Template) Resource(id string) *Resource { return t.byID[id] }

// HasParameter reports whether the template declares the parameter.
func (t *Template) HasParameter(name string) bool {
	return slices.ContainsFunc(t.parameters, func(p *parameter) bool { return p.name == name })
}

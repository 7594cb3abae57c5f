// Package template loads CloudFormation templates in YAML and JSON, evaluates their intrinsic functions, and
// validates this project's resource types in them before any deployment.
package template

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Template is a parsed template whose references all resolve. It never changes, so any number of stacks and
// goroutines may share one.
type Template struct {
	File string
	// Body is the text of the template.
	Body string
	// Resources are in the order of the file. Where parameters decide which there are, see Expand and Scope.Template.
	Resources []*Resource
	// Notes say what was accepted but is not played as CloudFormation would.
	Notes []string
	// Unchecked says what Expand could not follow, though a deployment will.
	Unchecked []string

	head
	outputs    []*output
	byID       map[string]*Resource
	conditions map[string]*node
	// processed is the template after its transforms, or nil when they have changed nothing.
	processed *node
	// open has the names of resources and conditions that come from loops over unknown lists.
	open []string
}

// head is the part of a template that no loop changes.
type head struct {
	parameters []*parameter
	mappings   *node
	rules      []field
	// extended and serverless say whether it declares AWS::LanguageExtensions and SAM's transform.
	extended, serverless bool
	// source is the template before its loops, where the values of parameters decide what they make.
	source *node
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

// Load reads and parses a file, and the files that it includes. Faults in the template are returned as Problems.
func Load(path string) (*Template, error) {
	data, err := readFile(path, maxSavedBytes)
	if err != nil {
		return nil, err
	}
	return parse(path, data, true)
}

// readFile stops one byte after the limit.
func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	return data, errors.Join(err, file.Close())
}

// Parse parses a template; file is the name to use in messages. The error is always of type Problems.
func Parse(file string, data []byte) (*Template, error) { return parse(file, data, false) }

func parse(file string, data []byte, include bool) (*Template, error) {
	p := newParser(Template{File: file})
	root, err := p.decode(data)
	if written := root; err == nil && include {
		if root, err = (&includer{filepath.Dir(file), p.note, MaxBytes}).template(root); root != written {
			p.processed = root
		}
	}
	if err != nil {
		return nil, Problems{p.place("", err)}
	}
	p.sections(root)
	t, problems := p.finish()
	if len(problems) > 0 {
		return nil, problems
	}
	return t, nil
}

// Path is the file that the template was read from, which File may say more about.
func (t *Template) Path() string { return strings.TrimSuffix(t.File, bodySuffix) }

// Processed returns the text of the template after its loops and includes.
func (t *Template) Processed() string {
	if t.processed == nil {
		return t.Body
	}
	return t.processed.json()
}

// Default returns a parameter's default, if it has one.
func (t *Template) Default(name string) (string, bool) {
	for _, p := range t.parameters {
		if value := p.body.get("Default"); p.name == name && value != nil {
			return value.text, true
		}
	}
	return "", false
}

// Resource returns the resource with this logical id, or nil.
func (t *Template) Resource(id string) *Resource { return t.byID[id] }

// ParameterNames lists the parameters in the order of the file.
func (t *Template) ParameterNames() []string {
	names := make([]string, len(t.parameters))
	for i, p := range t.parameters {
		names[i] = p.name
	}
	return names
}

// HasParameter reports whether the template declares the parameter.
func (t *Template) HasParameter(name string) bool {
	return slices.ContainsFunc(t.parameters, func(p *parameter) bool { return p.name == name })
}

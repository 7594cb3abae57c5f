package schema

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
)

// Problem is one thing wrong with a resource's properties.
type Problem struct {
	// Path holds property names and array indexes, from the resource's Properties down.
	Path  []string
	Cause string
}

// String gives the path and the cause, as in "Tags[0].Key: is required".
func (p Problem) String() string {
	var path strings.Builder
	for i, part := range p.Path {
		if _, err := strconv.ParseUint(part, 10, 31); err == nil && i > 0 {
			path.WriteString("[" + part + "]")
			continue
		}
		if i > 0 {
			path.WriteByte('.')
		}
		path.WriteString(clip(part))
	}
	if path.Len() == 0 {
		return p.Cause
	}
	return path.String() + ": " + p.Cause
}

// Validate checks properties as a template gives them, and returns the problems sorted by path.
// Read-only properties are accepted, because a handler gets its own model back when it resumes.
func (s *Schema) Validate(props map[string]any) []Problem {
	typed := s.Typed(props)
	var failure *jsonschema.ValidationError
	if !errors.As(s.validator().Validate(typed), &failure) {
		return nil
	}
	problems := s.problems(failure, typed)
	for _, problem := range problems {
		restoreIndexes(problem.Path, props)
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(slices.Compare(a.Path, b.Path), cmp.Compare(a.Cause, b.Cause))
	})
	// An empty name breaks both its length and its pattern; one line a property is enough.
	return slices.CompactFunc(problems, func(a, b Problem) bool { return slices.Equal(a.Path, b.Path) })
}

func compile(data []byte) *jsonschema.Schema {
	const location = "embedded:///schema.json"
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	must(err)
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft7)
	must(compiler.AddResource(location, doc))
	compiled, err := compiler.Compile(location)
	must(err)
	return compiled
}

// problems flattens the validator's tree of errors into its leaves.
func (s *Schema) problems(failure *jsonschema.ValidationError, typed map[string]any) []Problem {
	var problems []Problem
	for _, cause := range failure.Causes {
		problems = append(problems, s.problems(cause, typed)...)
	}
	if len(failure.Causes) > 0 {
		return problems
	}
	path := failure.InstanceLocation
	node, value := locate(s.Root, typed, path)
	switch broken := failure.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		for _, name := range broken.Properties {
			problems = append(problems, Problem{slices.Concat(path, []string{name}), unknownProperty(node, name)})
		}
	case *kind.Required:
		for _, name := range broken.Missing {
			problems = append(problems, Problem{slices.Concat(path, []string{name}), "is required"})
		}
	default:
		problems = append(problems, Problem{slices.Clone(path), explain(broken, node, value)})
	}
	return problems
}

// locate follows a path that the validator reported, through the schema and the value together.
func locate(node *Node, value any, path []string) (*Node, any) {
	for _, part := range path {
		switch v := value.(type) {
		case map[string]any:
			node, value = node.Property(part), v[part]
		case []any:
			index, _ := strconv.Atoi(part)
			node, value = node.Element(), v[index]
		}
	}
	return node, value
}

// restoreIndexes makes a path count the null items that Typed dropped, so that it points into the template.
func restoreIndexes(path []string, value any) {
	for i, part := range path {
		switch v := value.(type) {
		case map[string]any:
			value = v[part]
		case []any:
			index, _ := strconv.Atoi(part)
			for at := 0; at <= index && at < len(v); at++ {
				if value = v[at]; value == nil {
					index++
				}
			}
			path[i] = strconv.Itoa(index)
		default:
			return
		}
	}
}

package template

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// yamlReader builds nodes from a YAML document, expanding aliases within a budget.
type yamlReader struct {
	note func(string)
	// budget is the size that the expanded document may still grow by.
	budget int
}

func decodeYAML(data []byte, note func(string)) (*node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var root *node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, yamlFault(err)
		}
		// Twice the limit, so that a template without aliases never runs out.
		r := yamlReader{note: note, budget: 2 * MaxBytes}
		n, err := r.value(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case n.absent():
		case root != nil:
			return nil, fault(document.Line, "a second YAML document starts here; a template is one document")
		default:
			root = n
		}
	}
}

var yamlPlace = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func yamlFault(err error) error {
	cause, line := err.Error(), 0
	if match := yamlPlace.FindStringSubmatch(cause); match != nil {
		cause = cause[len(match[0]):]
		line, _ = strconv.Atoi(match[1]) // Without a line number the fault is the whole file's.
	}
	if strings.Contains(cause, "exceeded max depth") {
		return tooDeep(line)
	}
	if strings.Contains(cause, "cannot start any token") {
		cause += " (indent with spaces, not tabs, and quote a value that starts with @, % or `)"
	}
	return fault(line, "the YAML is not well-formed: %s", cause)
}

func (r *yamlReader) value(y *yaml.Node, depth int) (*node, error) {
	if depth > maxDepth {
		return nil, tooDeep(y.Line)
	}
	if r.budget -= 1 + len(y.Value); r.budget < 0 {
		return nil, fault(y.Line, "YAML aliases expand the template past CloudFormation's limit of 1 MB")
	}
	if y.Kind == yaml.AliasNode {
		r.note("YAML aliases were expanded. CloudFormation itself refuses them: deploy through a tool that expands them.")
		return r.value(y.Alias, depth+1)
	}
	n, err := r.untagged(y, depth)
	if err != nil || !strings.HasPrefix(y.Tag, "!") || strings.HasPrefix(y.Tag, "!!") || y.Tag == "!" {
		return n, err
	}
	name := y.Tag[1:]
	if name != "Ref" && name != "Condition" {
		name = "Fn::" + name
	}
	return &node{kind: object, line: y.Line, fields: []field{{name, y.Line, n}}}, nil
}

func (r *yamlReader) untagged(y *yaml.Node, depth int) (*node, error) {
	switch y.Kind {
	case yaml.MappingNode:
		return r.object(y, depth)
	case yaml.SequenceNode:
		n := &node{kind: list, line: y.Line, items: make([]*node, len(y.Content))}
		for i, item := range y.Content {
			var err error
			if n.items[i], err = r.value(item, depth+1); err != nil {
				return nil, err
			}
		}
		return n, nil
	default:
		return yamlScalar(y), nil
	}
}

// yamlScalar keeps a scalar's text, so that 010 and 1.10 stay what was typed. Only booleans change their spelling.
func yamlScalar(y *yaml.Node) *node {
	switch {
	case y.Tag == "!!null":
		return &node{line: y.Line}
	case y.Style == 0:
		return &node{kind: scalar, bare: true, line: y.Line, text: yamlBoolean(y.Value)}
	default:
		return textNode(y.Line, y.Value)
	}
}

// yamlBoolean reads the booleans of YAML 1.1, the version that CloudFormation supports (CloudFormation User Guide,
// "CloudFormation template format"). Other text is returned as it is.
func yamlBoolean(text string) string {
	switch text {
	case "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return "true"
	case "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return "false"
	}
	return text
}

func (r *yamlReader) object(y *yaml.Node, depth int) (*node, error) {
	n, seen := &node{kind: object, line: y.Line}, keys{}
	var merged []*node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key := y.Content[i]
		if key.Kind != yaml.ScalarNode {
			return nil, fault(key.Line, "a key must be plain text; quote a value that starts with {{")
		}
		if err := seen.add(key.Value, key.Line); err != nil {
			return nil, err
		}
		r.budget -= len(key.Value)
		value, err := r.value(y.Content[i+1], depth+1)
		switch {
		case err != nil:
			return nil, err
		case key.Tag != "!!merge":
			n.fields = append(n.fields, field{key.Value, key.Line, value})
		case value.is(list):
			merged = value.items
		default:
			merged = []*node{value}
		}
	}
	return n, merge(n, merged, seen)
}

// merge applies a "<<" key: what the mapping says itself wins, then the earlier source.
func merge(into *node, sources []*node, seen keys) error {
	for _, source := range sources {
		if !source.is(object) {
			return fault(source.line, "<< can only merge mappings")
		}
		for _, f := range source.fields {
			if _, ok := seen[f.name]; !ok {
				seen[f.name] = f.line
				into.fields = append(into.fields, f)
			}
		}
	}
	return nil
}

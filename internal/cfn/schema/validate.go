package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Problem is one thing wrong with a resource's properties.
type Problem struct {
	// Path holds property names and array indexes, from the resource's Properties down.
	Path []string
	// Cause never repeats the value: it is logged, and CloudFormation may have resolved the value from a secret.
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

// Validate checks properties as a template gives them, and returns at most one problem for each value, in order of path.
// Read-only properties are accepted, because a handler gets its own model back when it resumes.
func (s *Schema) Validate(props map[string]any) []Problem {
	v := validator{schema: s}
	v.object(s.Root, props, nil)
	return v.problems
}

type validator struct {
	schema   *Schema
	problems []Problem
}

func (v *validator) report(path []string, cause string) {
	if cause != "" {
		v.problems = append(v.problems, Problem{slices.Clone(path), cause})
	}
}

// value takes the input unconverted, so that indexes count the nulls that Typed drops and point into the template.
func (v *validator) value(node *Node, value any, path []string) {
	switch given := value.(type) {
	case nil:
	case map[string]any:
		if node.is("object") {
			v.object(node, given, path)
		} else {
			v.report(path, wrongKind(node))
		}
	case []any:
		if node.is("array") {
			v.array(node, given, path)
		} else {
			v.report(path, wrongKind(node))
		}
	case string, bool, float64, json.Number:
		v.report(path, node.checkScalar(converter{}.value(node, given)))
	default:
		v.value(node, asJSON(given), path)
	}
}

func (v *validator) object(node *Node, object map[string]any, path []string) {
	names := slices.AppendSeq(slices.Clone(node.Required), maps.Keys(object))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		member, child := object[name], node.Property(name)
		switch path := append(path, name); {
		case member == nil && slices.Contains(node.Required, name):
			v.report(path, "is required")
		case member != nil && child == nil:
			v.report(path, cmp.Or(v.schema.refusal(path), unknownProperty(node, name)))
		default:
			v.value(child, member, path)
		}
	}
}

func (v *validator) array(node *Node, items []any, path []string) {
	count := 0
	for _, item := range items {
		if item != nil {
			count++
		}
	}
	v.report(path, checkCount(count, node.MinItems, node.MaxItems, "items"))
	for i, item := range items {
		v.value(node.Items, item, append(path, strconv.Itoa(i)))
	}
}

// checkScalar says which rule a converted value breaks, or returns "".
func (n *Node) checkScalar(value any) string {
	switch given := value.(type) {
	case string:
		if n.is("string") {
			return n.checkText(given)
		}
	case float64:
		if n.is("number") || n.is("integer") && given == math.Trunc(given) {
			return n.checkRange(given)
		}
	case bool:
		if n.is("boolean") {
			return ""
		}
	}
	return wrongKind(n)
}

func (n *Node) checkText(text string) string {
	if cause := checkCount(utf8.RuneCountInString(text), n.MinLength, n.MaxLength, "characters"); cause != "" {
		return cause
	}
	if n.Pattern != "" && !n.pattern().MatchString(text) {
		return mismatch(n, text)
	}
	return ""
}

func (n *Node) checkRange(number float64) string {
	switch {
	case n.Minimum != nil && number < *n.Minimum:
		return "must be at least " + show(*n.Minimum)
	case n.Maximum != nil && number > *n.Maximum:
		return "must be at most " + show(*n.Maximum)
	}
	return ""
}

func checkCount(count int, least, most *int, unit string) string {
	switch {
	case most != nil && count > *most:
		return fmt.Sprintf("has %d %s; the limit is %d", count, unit, *most)
	case least == nil || count >= *least:
		return ""
	case count == 0:
		return "must not be empty"
	}
	return fmt.Sprintf("must have at least %d %s, not %d", *least, unit, count)
}

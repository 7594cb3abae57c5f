package stack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
)

// Drift is a resource that is not as its template says.
type Drift struct {
	LogicalID, Type string
	// Native is set for a type that is not this project's.
	Native bool
	// Deleted is set when the resource no longer exists.
	Deleted     bool
	Differences []Difference
}

// Difference is one property that reads back otherwise.
type Difference struct {
	// Path is as in "Tags[0].Value".
	Path string
	// Expected and Actual are JSON, with null for what is absent.
	Expected, Actual string
}

// DetectDrift reads every resource of a stack and returns those that have drifted. As in CloudFormation, only the
// properties that the template sets are compared. Of a native type it compares existence, and the launch type,
// strategy and providers of a service or a cluster. A Custom:: resource of ours, which CloudFormation would skip, is
// read through the registry's entry point.
func (r *Runner) DetectDrift(name string) ([]Drift, error) {
	s, err := r.find(name)
	if err != nil {
		return nil, err
	}
	if s.Status.Busy() {
		return nil, fmt.Errorf("stack %s is %s: drift cannot be detected yet", name, s.Status)
	}
	var drifts []Drift
	for _, resource := range s.Resources() {
		if resource.gone || resource.PhysicalID == "" {
			continue
		}
		read := *resource // Detection leaves the stack's attributes as they were.
		differences, err := r.provider(resource.Type).differences(context.Background(), job{stack: s, resource: &read})
		deleted := errors.Is(err, errNotFound)
		if err != nil && !deleted {
			return nil, fmt.Errorf("read %s: %w", resource.LogicalID, err)
		}
		if _, ours := template.SchemaOf(resource.Type); deleted || len(differences) > 0 {
			drifts = append(drifts, Drift{resource.LogicalID, resource.Type, !ours, deleted, differences})
		}
	}
	return drifts, nil
}

// comparison compares what a template declares with what was read.
type comparison struct {
	// unordered tells whether the order of the list at a path of property names means nothing.
	unordered func(names []string) bool
}

func (c comparison) compare(names []string, path string, expected, actual any) []Difference {
	switch want := expected.(type) {
	case nil:
		return nil
	case map[string]any:
		if got, ok := actual.(map[string]any); ok {
			return c.compareObjects(names, path, want, got)
		}
	case []any:
		if got, ok := actual.([]any); ok && len(got) == len(want) {
			return c.compareLists(names, path, want, got)
		}
	default:
		if sameScalar(fmt.Sprint(want), actual) {
			return nil
		}
	}
	return []Difference{{path, string(encode(expected)), string(encode(actual))}}
}

func (c comparison) compareObjects(names []string, path string, want, got map[string]any) []Difference {
	var differences []Difference
	for _, name := range slices.Sorted(maps.Keys(want)) {
		differences = append(differences,
			c.compare(append(slices.Clip(names), name), strings.TrimPrefix(path+"."+name, "."), want[name], got[name])...)
	}
	return differences
}

func (c comparison) compareLists(names []string, path string, want, got []any) []Difference {
	left, unmatched := slices.Clone(got), make([]int, 0, len(want))
	for i, item := range want {
		match := -1
		if c.unordered(names) {
			match = slices.IndexFunc(left, func(other any) bool { return c.compare(names, "", item, other) == nil })
		}
		if match >= 0 {
			left = slices.Delete(left, match, match+1)
		} else {
			unmatched = append(unmatched, i)
		}
	}
	var differences []Difference
	for at, i := range unmatched {
		differences = append(differences, c.compare(names, path+"["+strconv.Itoa(i)+"]", want[i], left[at])...)
	}
	return differences
}

// sameScalar reads the template's text as the type of the live value. Text is compared exactly.
func sameScalar(want string, actual any) bool {
	switch got := actual.(type) {
	case string:
		return want == got
	case bool:
		return strings.EqualFold(want, strconv.FormatBool(got))
	case float64:
		number, err := strconv.ParseFloat(want, 64)
		return err == nil && number == got
	}
	return false
}

// encode takes values that came from JSON or from a template, which cannot fail.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("stack: encode %T: %v", value, err))
	}
	return data
}

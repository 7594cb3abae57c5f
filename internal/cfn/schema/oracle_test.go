package schema

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// oracles holds each published document as a general JSON Schema validator reads it.
var oracles = sync.OnceValue(func() map[string]*jsonschema.Schema {
	compiled := map[string]*jsonschema.Schema{}
	for _, name := range Names() {
		s, _ := For(name)
		doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(s.JSON))
		must(err)
		compiler := jsonschema.NewCompiler()
		compiler.DefaultDraft(jsonschema.Draft7)
		must(compiler.AddResource("embedded:///schema.json", doc))
		compiled[name] = compiler.MustCompile("embedded:///schema.json")
	}
	return compiled
})

func faultyPaths(failure *jsonschema.ValidationError) (paths []string) {
	for _, cause := range failure.Causes {
		paths = append(paths, faultyPaths(cause)...)
	}
	var members []string
	switch broken := failure.ErrorKind.(type) {
	case *kind.AdditionalProperties:
		members = broken.Properties
	case *kind.Required:
		members = broken.Missing
	default:
		if len(failure.Causes) == 0 {
			paths = append(paths, strings.Join(failure.InstanceLocation, "/"))
		}
	}
	for _, name := range members {
		paths = append(paths, strings.Join(slices.Concat(failure.InstanceLocation, []string{name}), "/"))
	}
	return paths
}

// requireSameVerdict requires both validators to find fault with exactly the same values.
func requireSameVerdict(t require.TestingT, s *Schema, typed map[string]any) {
	var want, got []string
	if failure, ok := errors.AsType[*jsonschema.ValidationError](oracles()[s.Name].Validate(typed)); ok {
		want = faultyPaths(failure)
	}
	for _, problem := range s.Validate(typed) {
		got = append(got, strings.Join(problem.Path, "/"))
	}
	slices.Sort(want)
	slices.Sort(got)
	require.Equal(t, slices.Compact(want), slices.Compact(got))
}

// nearly draws a value of about the node's shape, often at or just past one of its limits.
func nearly(t *rapid.T, node *Node) any {
	values := []any{"", "a", "é b", "arn:aws:ecs:eu-west-1:111122223333:cluster/a", "7", 0.5, 0.0, true, []any{}, map[string]any{"Other": 1.0}}
	switch {
	case rapid.IntRange(0, 9).Draw(t, "misshapen") == 9:
	case node.is("object"):
		return nearlyObject(t, node)
	case node.is("array"):
		lengths := []int{0, 1, 2}
		if node.MaxItems != nil {
			lengths = append(lengths, *node.MaxItems, *node.MaxItems+1)
		}
		return slices.Repeat([]any{nearly(t, node.Items)}, rapid.SampledFrom(lengths).Draw(t, "length"))
	}
	for _, choice := range node.Choices {
		values = append(values, strings.ToLower(choice), choice+"s")
	}
	for _, limit := range []*float64{node.Minimum, node.Maximum} {
		if limit != nil {
			values = append(values, *limit-1, *limit, *limit+1)
		}
	}
	if node.MaxLength != nil {
		values = append(values, strings.Repeat("é", *node.MaxLength), strings.Repeat("a", *node.MaxLength+1))
	}
	return rapid.SampledFrom(values).Draw(t, "value")
}

func nearlyObject(t *rapid.T, node *Node) map[string]any {
	object := map[string]any{}
	for _, property := range node.Properties {
		if rapid.Bool().Draw(t, property.Name) {
			object[property.Name] = nearly(t, property.Node)
		}
	}
	return object
}

func TestValidateAgreesWithAGeneralValidator(t *testing.T) {
	for _, name := range Names() {
		s := named(t, name)
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) { requireSameVerdict(t, s, s.Typed(nearlyObject(t, s.Root))) }))
	}
}

func TestAKeywordThatIsNotImplementedDoesNotLoad(t *testing.T) {
	var doc document
	err := strictDecoder([]byte(`{"properties":{"A":{"type":"array","items":{"type":"string","format":"uri"}}}}`)).Decode(&doc)
	require.ErrorContains(t, err, `unknown field "format"`)
	require.ErrorContains(t, (&Node{Type: "object"}).link(nil), "additionalProperties")
}

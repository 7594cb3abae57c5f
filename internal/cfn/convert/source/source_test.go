package source_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/convert/source"
)

func TestAnEditChangesOnlyItsPlace(t *testing.T) {
	add := func(root source.Node) { root.Get("A", "New").Set(source.Map{source.P("K", "yes")}) }
	drop := func(root source.Node) { root.Get("A", "B").Delete() }
	move := func(root source.Node) { root.Get("C", "D").InsertAfter("", root.Get("A").Pair()) }
	for name, c := range map[string]struct {
		edit     func(source.Node)
		from, to string
	}{
		"after a comment":      {add, "A:\n  B: 1 # one\n\nC: 2\n", "A:\n  B: 1 # one\n  New:\n    K: \"yes\"\n\nC: 2\n"},
		"after a block scalar": {add, "A:\n  B: !Sub |\n    x # y\n\n    x\nC: 2", "A:\n  B: !Sub |\n    x # y\n\n    x\n  New:\n    K: \"yes\"\nC: 2"},
		"after folded text":    {add, "A:\n  B: é a\n    a\nC: a", "A:\n  B: é a\n    a\n  New:\n    K: \"yes\"\nC: a"},
		"in flow":              {add, "A: {é: 'it''s }', B: [1, ]}\n", "A: {é: 'it''s }', B: [1, ], New: {K: \"yes\"}}\n"},
		"in an empty mapping":  {add, "A: {}\n", "A:\n  New:\n    K: \"yes\"\n"},
		"in JSON": {
			add, "{\n  \"A\": {\n    \"B\": \"\\ud83d\\ude00\\/\"\n  }\n}",
			"{\n  \"A\": {\n    \"B\": \"\\ud83d\\ude00\\/\",\n    \"New\": {\n      \"K\": \"yes\"\n    }\n  }\n}",
		},
		"with its comments": {drop, "A:\n  X: 1\n\n  # About B.\n  B:\n  - 1\n  - 2\n\n  # About Y.\n  Y: 1\n", "A:\n  X: 1\n\n  # About Y.\n  Y: 1\n"},
		"first in flow":     {drop, "A: {B: {X: 1}, Y: 2}", "A: {Y: 2}"},
		"last in JSON":      {drop, "{\"A\": {\n\t\"Y\": 2,\n\t\"B\": []\n}}", "{\"A\": {\n\t\"Y\": 2\n}}"},
		"the only one":      {drop, "A:\n  B: 1\nC: 2\n", "C: 2\n"},
		"a copy": {
			move, "# Head.\nA: # Side.\n  # In.\n  B: 010\nC:\n  D:\n    E: 1\n",
			"# Head.\nA: # Side.\n  # In.\n  B: 010\nC:\n  D:\n    E: 1\n    # Head.\n    A: # Side.\n      # In.\n      B: 010\n",
		},
		"a copy into flow": {move, "A:\n  - !Sub a${b}\nC: {D: {E: 1}}\n", "A:\n  - !Sub a${b}\nC: {D: {E: 1, A: [!Sub \"a${b}\"]}}\n"},
	} {
		for form, saved := range map[string]func(string) string{
			"LF":           func(text string) string { return text },
			"CRLF and BOM": func(text string) string { return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") },
		} {
			t.Run(name+", "+form, func(t *testing.T) {
				doc, err := source.Parse(saved(c.from))
				require.NoError(t, err)
				c.edit(doc.Root())
				require.Nil(t, doc.Err())
				assert.Equal(t, saved(c.to), doc.Text())
			})
		}
	}
}

func TestAnEditNeverReachesThroughAnAnchor(t *testing.T) {
	const text = "A: &a {X: 1, Y: 2}\nB: *a\nC: {<<: *a, Z: 3}\n"
	for _, path := range [][]string{{"A", "X"}, {"B", "X"}, {"C", "X"}} {
		doc, err := source.Parse(text)
		require.NoError(t, err)
		assert.Equal(t, "1", doc.Root().Get(path...).Text())

		doc.Root().Get(path...).Delete()

		assert.NotNil(t, doc.Err(), path)
		assert.Equal(t, text, doc.Text())
	}
}

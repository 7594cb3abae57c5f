package schema

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Typed returns a copy of props with nulls dropped and each scalar converted to its schema type where it can be.
// Numbers are float64. Spelling, order and whatever the schema does not know are kept.
func (s *Schema) Typed(props map[string]any) map[string]any {
	return converter{}.object(s.Root, props)
}

// Canonical is Typed, with each choice in its canonical spelling. It does not validate.
func (s *Schema) Canonical(props map[string]any) map[string]any {
	return converter{respell: true}.object(s.Root, props)
}

type converter struct{ respell bool }

func (c converter) object(node *Node, object map[string]any) map[string]any {
	out := make(map[string]any, len(object))
	for name, member := range object {
		if value := c.value(node.Property(name), member); value != nil {
			out[name] = value
		}
	}
	return out
}

func (c converter) array(node *Node, items []any) []any {
	out := make([]any, 0, len(items))
	for _, item := range items {
		if value := c.value(node.Element(), item); value != nil {
			out = append(out, value)
		}
	}
	return out
}

func (c converter) value(node *Node, value any) any {
	switch v := value.(type) {
	case nil:
		return nil
	case map[string]any:
		return c.object(node, v)
	case []any:
		return c.array(node, v)
	case string:
		return c.text(node, v)
	case bool:
		if node.is("string") {
			return strconv.FormatBool(v)
		}
		return v
	case float64:
		if node.is("string") || math.IsNaN(v) || math.IsInf(v, 0) {
			return strconv.FormatFloat(v, 'f', -1, 64)
		}
		return v
	case json.Number:
		// Where a string is wanted the digits stay as written: a float would round a long id.
		if number, ok := decimal(string(v)); ok && !node.is("string") {
			return number
		}
		return string(v)
	default:
		return c.value(node, asJSON(v))
	}
}

func (c converter) text(node *Node, text string) any {
	switch {
	case node.is("integer"), node.is("number"):
		if number, ok := decimal(text); ok {
			return number
		}
	case node.is("boolean"):
		if lower := strings.ToLower(text); lower == "true" || lower == "false" {
			return lower == "true"
		}
	case c.respell && node != nil:
		return node.respell(text)
	}
	return text
}

func (n *Node) is(kind string) bool { return n != nil && n.Type == kind }

func (n *Node) respell(text string) string {
	words := []string{text}
	if n.commaSeparated {
		words = strings.Split(text, ",")
	}
	for i, word := range words {
		for _, choice := range n.Choices {
			if strings.EqualFold(word, choice) {
				words[i] = choice
			}
		}
	}
	return strings.Join(words, ",")
}

// decimal reads base ten only, so "010" is ten. ParseFloat alone would also take 0x10p0, 1_0, Inf and NaN.
func decimal(text string) (float64, bool) {
	if strings.Trim(text, "0123456789+-.eE") != "" {
		return 0, false
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil
}

// asJSON turns what a YAML decoder or Go code may give (int, []string, time.Time) into plain JSON values.
func asJSON(value any) any {
	data, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	var plain any
	if err := decoder.Decode(&plain); err != nil {
		return fmt.Sprint(value)
	}
	return plain
}

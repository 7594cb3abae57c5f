package source

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A value to write is a string, an int, a bool, a Map, a List, a Call, or what Node.Copy returns.
type (
	// Map keeps its order.
	Map []Pair
	// List is a list of values.
	List []any
	// Call is a function by its long name. It is written in the form that the document uses.
	Call struct {
		Name     string
		Argument any
	}
	// Pair is a key with its value, and the comment lines above it.
	Pair struct {
		Key      string
		Value    any
		Comments []string
	}
)

// P returns a pair without comments.
func P(key string, value any) Pair { return Pair{Key: key, Value: value} }

// spelt is a scalar as the document has it, which may stand anywhere.
type spelt string

// copied is a value with the text that followed its key, whose lines had an indentation.
type copied struct {
	value        any
	text, indent string
}

var (
	plainText = regexp.MustCompile(`^[A-Za-z](?:[\w./-]|::\w)*$`)
	notText   = regexp.MustCompile(`(?i)^(y|n|yes|no|on|off|true|false|null)$`)
	plainCopy = regexp.MustCompile(`^-?\w(?:[\w./-]|::\w)*$`)
)

// Copy returns the value for writing elsewhere, with its spelling and the comments within it.
func (n Node) Copy() any {
	if n.key == nil || n.borrowed || n.argument || isFlow(n.parent) && !n.doc.json {
		return n.value()
	}
	to := n.v.end(n.y)
	if !n.doc.json {
		to = n.v.lineEnd(to)
	}
	text := n.v.text[n.v.skip(n.v.end(n.key), gap)+len(":") : to]
	indent := n.v.column(n.v.start(n.key))
	if n.doc.json {
		text = strings.TrimSpace(text)
		indent, _ = n.v.indent(n.v.start(n.key))
	}
	return copied{n.value(), strings.ReplaceAll(text, "\r", ""), indent}
}

// Pair returns a copy of the value with its key and its comments.
func (n Node) Pair() Pair { return Pair{n.Name(), n.Copy(), n.Comments()} }

// Comments returns the comment lines above the value's key.
func (n Node) Comments() []string {
	if n.key == nil {
		return nil
	}
	lines, _ := n.v.comments(n.v.start(n.key))
	return lines
}

func (n Node) value() any {
	name, argument := n.Call()
	switch {
	case name != "":
		return Call{name, argument.value()}
	case n.IsMap():
		pairs := Map{}
		for _, c := range n.Children() {
			pairs = append(pairs, P(c.Name(), c.value()))
		}
		return pairs
	case n.IsList():
		items := List{}
		for _, c := range n.Children() {
			items = append(items, c.value())
		}
		return items
	case !n.Exists():
		return spelt("null")
	}
	text := n.v.text[min(n.v.content(n.y), n.v.end(n.y)):n.v.end(n.y)]
	quoted := n.y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	if n.doc.json || plainCopy.MatchString(text) || quoted && !strings.Contains(text, "\n") {
		return spelt(text)
	}
	return n.y.Value
}

func (d *Doc) quote(text string) string {
	if !d.json && plainText.MatchString(text) && !notText.MatchString(text) {
		return text
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return strings.TrimSpace(out.String())
}

// inline writes a value on one line.
func (d *Doc) inline(value any) string {
	var parts []string
	switch v := value.(type) {
	case string:
		return d.quote(v)
	case copied:
		return d.inline(v.value)
	case Call:
		return d.call(v)
	case List:
		for _, item := range v {
			parts = append(parts, d.inline(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case Map:
		for _, p := range v {
			parts = append(parts, d.quote(p.Key)+": "+d.inline(p.Value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

// call takes the long form around another function, since a node has only one tag.
func (d *Doc) call(c Call) string {
	if _, nested := c.Argument.(Call); d.shortTags && !nested {
		return "!" + strings.TrimPrefix(c.Name, "Fn::") + " " + d.inline(c.Argument)
	}
	if text, is := c.Argument.(string); is && c.Name == "Fn::GetAtt" {
		id, attribute, _ := strings.Cut(text, ".")
		c.Argument = List{id, attribute}
	}
	return d.inline(Map{P(c.Name, c.Argument)})
}

// spread writes a pair, or an item, over several lines. The first is not indented.
func (d *Doc) spread(value any, indent string) string {
	p, isPair := value.(Pair)
	switch {
	case d.json && isPair:
		return d.quote(p.Key) + ": " + d.spreadJSON(p.Value, indent)
	case d.json:
		return d.spreadJSON(value, indent)
	case isPair:
		return strings.Join(append(slices.Clip(p.Comments), d.quote(p.Key)+":"+d.block(p.Value, indent)), "\n"+indent)
	}
	if pairs, is := value.(Map); is && len(pairs) > 0 {
		above := slices.Concat(pairs[0].Comments, []string{"- "})
		pairs = append(Map{P(pairs[0].Key, pairs[0].Value)}, pairs[1:]...)
		return strings.Join(above, "\n"+indent) + strings.Join(d.spreadAll(pairs, indent+"  "), "\n"+indent+"  ")
	}
	return "- " + d.inline(value)
}

func (d *Doc) spreadAll(value any, indent string) (lines []string) {
	switch v := value.(type) {
	case Map:
		for _, p := range v {
			lines = append(lines, d.spread(p, indent))
		}
	case List:
		for _, item := range v {
			lines = append(lines, d.spread(item, indent))
		}
	}
	return lines
}

// block writes what follows a key's colon.
func (d *Doc) block(value any, indent string) string {
	if c, is := value.(copied); is {
		return c.at(indent)
	}
	inner := "\n" + indent + d.unit
	if lines := d.spreadAll(value, indent+d.unit); len(lines) > 0 {
		return inner + strings.Join(lines, inner)
	}
	return " " + d.inline(value)
}

func (d *Doc) spreadJSON(value any, indent string) string {
	if c, is := value.(copied); is {
		return c.at(indent)
	}
	lines, inner, brackets := d.spreadAll(value, indent+d.unit), "\n"+indent+d.unit, "{}"
	if _, is := value.(List); is {
		brackets = "[]"
	}
	if len(lines) == 0 {
		return d.inline(value)
	}
	return brackets[:1] + inner + strings.Join(lines, ","+inner) + "\n" + indent + brackets[1:]
}

func (c copied) at(indent string) string {
	lines := strings.Split(c.text, "\n")
	for i, line := range lines[1:] {
		if rest, indented := strings.CutPrefix(line, c.indent); indented && line != "" {
			lines[i+1] = indent + rest
		}
	}
	return strings.Join(lines, "\n")
}

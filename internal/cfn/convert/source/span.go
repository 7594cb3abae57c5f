package source

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var (
	// properties are a node's tag and anchor.
	properties   = regexp.MustCompile(`^[!&][^\s,\[\]{}]*(?:[ \t]+[!&][^\s,\[\]{}]*)?`)
	gap          = regexp.MustCompile(`^(?:\s|#.*)*`)
	gapOrComma   = regexp.MustCompile(`^(?:[\s,:]|#.*)*`)
	doubleQuoted = regexp.MustCompile(`(?s)^"(?:[^"\\]|\\.)*"`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
)

func (v *version) skip(at int, pattern *regexp.Regexp) int {
	return at + len(pattern.FindString(v.text[at:]))
}

// start is where a node begins, with its tag and its anchor.
func (v *version) start(y *yaml.Node) int {
	if y.Line > len(v.lines) {
		return len(v.text)
	}
	at := v.lines[y.Line-1]
	for range y.Column - 1 {
		_, size := utf8.DecodeRuneInString(v.text[at:])
		at += size
	}
	return at
}

// content is where a node begins after its tag and its anchor.
func (v *version) content(y *yaml.Node) int { return v.skip(v.skip(v.start(y), properties), gap) }

// end is just after a node's last character. The parser does not tell.
func (v *version) end(y *yaml.Node) int {
	switch y.Kind {
	case yaml.AliasNode:
		return v.start(y) + len("*"+y.Value)
	case yaml.ScalarNode:
		return v.scalarEnd(y)
	}
	open := v.content(y)
	last := open + 1
	if len(y.Content) > 0 {
		last = v.end(y.Content[len(y.Content)-1])
	}
	if !isFlow(y) || !strings.ContainsAny(v.text[open:open+1], "[{") { // A single pair in a flow list has no braces.
		return last
	}
	return v.skip(last, gapOrComma) + 1
}

func (v *version) scalarEnd(y *yaml.Node) int {
	at := v.content(y)
	switch {
	case y.Style&yaml.DoubleQuotedStyle != 0:
		return v.skip(at, doubleQuoted)
	case y.Style&yaml.SingleQuotedStyle != 0:
		return v.skip(at, singleQuoted)
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = v.lineEnd(at)
	case y.Value == "":
		return v.skip(v.start(y), properties)
	}
	// Folding and indentation change only white space, so the words are there as they are.
	for word := range strings.FieldsSeq(y.Value) {
		at += max(strings.Index(v.text[at:], word), 0) + len(word)
	}
	return at
}

func isFlow(y *yaml.Node) bool { return y.Style&yaml.FlowStyle != 0 }

func (v *version) lineStart(at int) int { return strings.LastIndexByte(v.text[:at], '\n') + 1 }

// lineEnd is before the line's break.
func (v *version) lineEnd(at int) int {
	if length := strings.IndexAny(v.text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(v.text)
}

func (v *version) nextLine(at int) int {
	if length := strings.IndexByte(v.text[at:], '\n'); length >= 0 {
		return at + length + 1
	}
	return len(v.text)
}

// indent returns the white space that a line begins with, and whether that is all that comes before the place.
func (v *version) indent(at int) (indent string, first bool) {
	before := v.text[v.lineStart(at):at]
	rest := strings.TrimLeft(before, " \t")
	return before[:len(before)-len(rest)], rest == ""
}

// column is the indentation of what lines up with the place.
func (v *version) column(at int) string {
	if indent, first := v.indent(at); first {
		return indent
	}
	return strings.Repeat(" ", utf8.RuneCountInString(v.text[v.lineStart(at):at]))
}

// comments returns the comment lines directly above an entry that line up with it, and where they begin.
func (v *version) comments(at int) (lines []string, from int) {
	indent, first := v.indent(at)
	for from = v.lineStart(at); first && from > 0; {
		above := v.lineStart(from - 1)
		line := v.text[above:v.lineEnd(above)]
		if !strings.HasPrefix(line, indent+"#") {
			break
		}
		lines, from = append([]string{line[len(indent):]}, lines...), above
	}
	return lines, from
}

func (v *version) blankAbove(line int) bool {
	return line > 0 && strings.TrimSpace(v.text[v.lineStart(line-1):line]) == ""
}

// entry is a key with its value, or a list's item with its dash.
type entry struct {
	key, value *yaml.Node
	from, to   int
}

func (v *version) entries(y *yaml.Node) []entry {
	var all []entry
	for i, value := range y.Content {
		switch {
		case y.Kind == yaml.MappingNode && i%2 == 1:
			all = append(all, entry{y.Content[i-1], value, v.start(y.Content[i-1]), v.end(value)})
		case y.Kind == yaml.SequenceNode && isFlow(y):
			all = append(all, entry{nil, value, v.start(value), v.end(value)})
		case y.Kind == yaml.SequenceNode:
			dash := v.content(y)
			if i > 0 {
				dash = v.skip(all[i-1].to, gap)
			}
			all = append(all, entry{nil, value, dash, v.end(value)})
		}
	}
	return all
}

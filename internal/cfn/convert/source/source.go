// Package source edits the text of a template in YAML or JSON, and leaves every byte that an edit is not about. The YAML
// parser only says where things are: its own output would lose blank lines, indentation and line ends.
package source

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const byteOrderMark = "\uFEFF"

// Doc is a text under edit. After an edit has failed, no other has any effect.
type Doc struct {
	now     *version
	pending []splice
	err     *Fault

	mark, eol string
	// unit is one level of indentation.
	unit            string
	json, shortTags bool
}

// Fault is an edit that cannot be made.
type Fault struct {
	Path  []string
	Cause string
}

func (f *Fault) Error() string { return strings.Join(f.Path, ".") + ": " + f.Cause }

// version is the text between two edits.
type version struct {
	text  string
	root  *yaml.Node
	lines []int
	// shared has the nodes that an alias stands for.
	shared map[*yaml.Node]bool
}

type splice struct {
	from, to int
	text     string
}

var (
	// lineBreak is what the parser counts lines by.
	lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)
	// escape is one of JSON's, not all of which YAML has. The parser gets other characters in their place.
	escape    = regexp.MustCompile(`\\.`)
	longForm  = regexp.MustCompile(`\bRef"?:`)
	shortForm = regexp.MustCompile(`!(Ref|GetAtt|Sub)\b`)
)

// Parse reads a text in UTF-8 whose root is a mapping.
func Parse(text string) (*Doc, error) {
	d := &Doc{eol: "\n", unit: "  "}
	if rest, marked := strings.CutPrefix(text, byteOrderMark); marked {
		d.mark, text = byteOrderMark, rest
	}
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		d.eol = "\r\n"
	}
	d.json = json.Valid([]byte(text))
	d.shortTags = !d.json && (shortForm.MatchString(text) || !longForm.MatchString(text))
	if err := d.read(text); err != nil {
		return nil, err
	}
	if resources := d.Root().Get("Resources"); resources.IsMap() && len(resources.y.Content) > 0 {
		outer, _ := d.now.indent(d.now.start(resources.key))
		inner, _ := d.now.indent(d.now.start(resources.y.Content[0]))
		d.unit = cmp.Or(strings.TrimPrefix(inner, outer), d.unit)
	}
	return d, nil
}

func (d *Doc) read(text string) error {
	parsed := text
	if d.json {
		parsed = escape.ReplaceAllLiteralString(text, "__")
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(parsed), &document); err != nil {
		return err
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return &Fault{Cause: "is not a mapping"}
	}
	v := &version{text: text, root: document.Content[0], lines: []int{0}, shared: map[*yaml.Node]bool{}}
	for _, at := range lineBreak.FindAllStringIndex(text, -1) {
		v.lines = append(v.lines, at[1])
	}
	v.complete(v.root, parsed != text)
	d.now = v
	return nil
}

// complete finds what is shared, and puts back the escapes that the parser did not get.
func (v *version) complete(y *yaml.Node, escapes bool) {
	if y.Alias != nil {
		v.shared[y.Alias] = true
	}
	if escapes && strings.Contains(y.Value, "__") {
		_ = json.Unmarshal([]byte(v.text[v.start(y):v.end(y)]), &y.Value) // The whole text is valid JSON.
	}
	for _, child := range y.Content {
		v.complete(child, escapes)
	}
}

// Root returns the document as it is now.
func (d *Doc) Root() Node { return Node{doc: d, v: d.now, y: d.now.root} }

// Text returns the text with its edits.
func (d *Doc) Text() string { return d.mark + d.now.text }

// IsJSON reports whether the text is JSON.
func (d *Doc) IsJSON() bool { return d.json }

// Err returns the first edit that failed, or nil.
func (d *Doc) Err() *Fault { return d.err }

func (d *Doc) fail(n Node, cause string) {
	if d.err == nil {
		d.err = &Fault{n.Path, cause}
	}
}

// put queues new text, whose lines end in \n.
func (d *Doc) put(from, to int, text string) {
	d.pending = append(d.pending, splice{from, to, strings.ReplaceAll(text, "\n", d.eol)})
}

// commit makes the queued edits. One within another is dropped.
func (d *Doc) commit(about Node) {
	pending := d.pending
	if d.pending = nil; d.err != nil || len(pending) == 0 {
		return
	}
	slices.SortStableFunc(pending, func(a, b splice) int { return a.from - b.from })
	var out strings.Builder
	done := 0
	for _, s := range pending {
		if s.from >= done {
			out.WriteString(d.now.text[done:s.from] + s.text)
			done = s.to
		}
	}
	if d.read(out.String()+d.now.text[done:]) != nil {
		d.fail(about, "cannot be edited as it is written, perhaps for an anchor in it: write it out in plain YAML")
	}
}

package source

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// holder finds the collection that holds a value now, and the value's place in it, or -1.
func (n Node) holder() (parent Node, entries []entry, at int, ok bool) {
	parent = n.doc.Root().Get(n.Path[:len(n.Path)-1]...)
	if !parent.editable() {
		return parent, nil, -1, false
	}
	now := parent.Get(n.Name())
	entries = parent.v.entries(parent.y)
	at = slices.IndexFunc(parent.Children(), func(c Node) bool { return c.Name() == n.Name() })
	if parent.y.Kind == yaml.MappingNode {
		at = slices.IndexFunc(entries, func(e entry) bool { return e.key == now.key })
	}
	return parent, entries, at, true
}

func (n Node) editable() bool {
	switch {
	case n.borrowed || n.lent:
		n.doc.fail(n, "is shared by a YAML anchor, so a change would reach other places: write it out here")
	case !n.IsMap() && !n.IsList():
		n.doc.fail(n, "is given by a function, and has to be edited: write it out")
	}
	return n.doc.err == nil
}

// Set gives a key this value. A new key goes last, and missing mappings above it are made.
func (n Node) Set(value any) { n.SetAfter("", value) }

// SetAfter is Set, but a new key goes after the one named, if the mapping has that.
func (n Node) SetAfter(previous string, value any) {
	above := n.doc.Root().Get(n.Path[:len(n.Path)-1]...)
	if !above.Exists() || above.IsMap() && len(above.y.Content) == 0 {
		above.Set(Map{P(n.Name(), value)})
		return
	}
	parent, entries, at, ok := n.holder()
	switch {
	case !ok:
	case at < 0:
		parent.InsertAfter(previous, P(n.Name(), value))
	default:
		n.doc.put(entries[at].from, entries[at].to, parent.write(entries[at], P(n.Name(), value)))
		n.doc.commit(n)
	}
}

// write returns a pair or an item in the style of an entry beside it.
func (n Node) write(like entry, value any) string {
	_, first := n.v.indent(like.from)
	if !isFlow(n.y) || n.doc.json && first {
		return n.doc.spread(value, n.v.column(like.from))
	}
	if p, is := value.(Pair); is {
		return n.doc.quote(p.Key) + ": " + n.doc.inline(p.Value)
	}
	return n.doc.inline(value)
}

// separator is what stands between an entry and a new one.
func (n Node) separator(like entry) string {
	_, first := n.v.indent(like.from)
	line := "\n" + n.v.column(like.from)
	switch _, top := n.v.comments(like.from); {
	case isFlow(n.y) && first:
		return "," + line
	case isFlow(n.y):
		return ", "
	case first && n.v.blankAbove(top):
		return "\n" + line
	}
	return line
}

// InsertAfter adds pairs to a mapping, or items to a list, after the key named or else last.
func (n Node) InsertAfter(previous string, values ...any) {
	if n = n.Now(); len(values) == 0 || !n.editable() {
		return
	}
	entries := n.v.entries(n.y)
	if len(entries) == 0 {
		n.Set(List(values))
		return
	}
	like := entries[len(entries)-1]
	if at := slices.IndexFunc(entries, func(e entry) bool { return e.key != nil && e.key.Value == previous }); at >= 0 {
		like = entries[at]
	}
	at := like.to
	if !isFlow(n.y) {
		at = n.v.lineEnd(at)
	}
	for _, value := range values {
		n.doc.put(at, at, n.separator(like)+n.write(like, value))
	}
	n.doc.commit(n)
}

// Prepend adds pairs at the start of a mapping that has some.
func (n Node) Prepend(pairs ...Pair) {
	if n = n.Now(); !n.editable() {
		return
	}
	like := n.v.entries(n.y)[0]
	at := like.from
	if lines, top := n.v.comments(at); len(lines) > 0 {
		at = top + len(n.v.column(at))
	}
	for _, p := range pairs {
		n.doc.put(at, at, n.write(like, p)+strings.Replace(n.separator(like), "\n\n", "\n", 1))
	}
	n.doc.commit(n)
}

// Delete removes a key or an item, if it is there, with the comments above it. A collection goes with its last entry.
func (n Node) Delete() {
	if n.Now().y == nil {
		return
	}
	parent, entries, at, ok := n.holder()
	switch v := parent.v; {
	case !ok:
	case at < 0:
		n.doc.fail(n, "comes from a YAML merge, and has to go: write the mapping out")
	case len(entries) == 1:
		parent.Delete()
	case isFlow(parent.y) && at == len(entries)-1:
		n.doc.put(entries[at-1].to, entries[at].to, "")
	case isFlow(parent.y):
		n.doc.put(entries[at].from, entries[at+1].from, "")
	default:
		_, from := v.comments(entries[at].from)
		if v.blankAbove(from) {
			from = v.lineStart(from - 1)
		}
		n.doc.put(from, v.nextLine(entries[at].to), "")
	}
	n.doc.commit(n)
}

// Rename gives a key another name, in the quotes that it has.
func (n Node) Rename(name string) {
	if parent, entries, at, ok := n.holder(); ok && at >= 0 {
		from, to := entries[at].from, parent.v.end(entries[at].key)
		n.doc.put(from, to, strings.Replace(parent.v.text[from:to], n.Name(), name, 1))
		n.doc.commit(n)
	}
}

// Batch makes many edits of values at once. They are of nodes that have been looked up since the last edit. A value under
// an anchor is edited where it is written, for all that share it.
type Batch struct{ doc *Doc }

// Edit runs a batch.
func (d *Doc) Edit(edits func(Batch)) {
	edits(Batch{d})
	d.commit(d.Root())
}

// Replace puts another value in the place of one.
func (b Batch) Replace(n Node, value any) {
	text := b.doc.inline(value)
	if n.y.Anchor != "" {
		text = "&" + n.y.Anchor + " " + text
	}
	b.doc.put(n.v.start(n.y), n.v.end(n.y), text)
}

// Respell changes a scalar as it is written, quotes and line breaks included.
func (b Batch) Respell(n Node, change func(written string) string) {
	from, to := n.v.content(n.y), n.v.end(n.y)
	if from < to {
		b.doc.pending = append(b.doc.pending, splice{from, to, change(n.v.text[from:to])})
	}
}

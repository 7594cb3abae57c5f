package archive

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"go.yaml.in/yaml/v3"
)

// mapping is a YAML mapping that keeps its order and its short tags through an edit. The zero value is an empty one that
// cannot be added to.
type mapping struct{ *yaml.Node }

func parse(text []byte) (mapping, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return mapping{}, err
	}
	if len(document.Content) != 1 || document.Content[0].Kind != yaml.MappingNode {
		return mapping{}, errors.New("the template is no mapping")
	}
	return mapping{document.Content[0]}, nil
}

// literal parses this package's own YAML.
func literal(format string, args ...any) mapping {
	m, err := parse(fmt.Appendf(nil, format, args...))
	if err != nil {
		panic(err)
	}
	return m
}

func (m mapping) all() iter.Seq2[string, mapping] {
	return func(yield func(string, mapping) bool) {
		if m.Node == nil || m.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(slices.Clone(m.Content), 2) {
			if !yield(pair[0].Value, mapping{pair[1]}) {
				return
			}
		}
	}
}

func (m mapping) get(path ...string) mapping {
	if len(path) == 0 {
		return m
	}
	for key, value := range m.all() {
		if key == path[0] {
			return value.get(path[1:]...)
		}
	}
	return mapping{}
}

// text returns the scalar at the path, or "".
func (m mapping) text(path ...string) string {
	if value := m.get(path...); value.Node != nil {
		return value.Value
	}
	return ""
}

// take removes a key, and returns its value.
func (m mapping) take(key string) mapping {
	value := m.get(key)
	if value.Node != nil {
		i := slices.Index(m.Content, value.Node)
		m.Content = slices.Delete(m.Content, i-1, i+1)
	}
	return value
}

// set replaces a key's value in its place, or adds the key.
func (m mapping) set(key string, value mapping) {
	if old := m.get(key); old.Node != nil {
		m.Content[slices.Index(m.Content, old.Node)] = value.Node
		return
	}
	m.Content = append(m.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, value.Node)
}

func (m mapping) merge(other mapping) {
	for key, value := range other.all() {
		m.set(key, value)
	}
}

// encode leaves out the comments, which speak of the source.
func (m mapping) encode() ([]byte, error) {
	uncomment(m.Node)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(m.Node), encoder.Close())
	return text.Bytes(), err
}

func uncomment(n *yaml.Node) {
	n.HeadComment, n.LineComment, n.FootComment = "", "", ""
	for _, child := range n.Content {
		uncomment(child)
	}
}

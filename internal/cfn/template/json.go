package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

const malformedJSON = "the JSON is not well-formed"

// jsonReader builds nodes from JSON tokens, counting lines as it goes.
type jsonReader struct {
	data    []byte
	decoder *json.Decoder
	offset  int64
	line    int
	count   int
}

func decodeJSON(data []byte) (*node, error) {
	// Unmarshal finds syntax errors, trailing text included, with an offset into the whole input; Token does not.
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, new(json.RawMessage)); errors.As(err, &syntax) {
		before := data[:max(syntax.Offset-1, 0)]
		return nil, fault(1+bytes.Count(before, []byte("\n")), "%s: %v", malformedJSON, err)
	}
	r := jsonReader{data: data, decoder: json.NewDecoder(bytes.NewReader(data)), line: 1}
	r.decoder.UseNumber()
	return r.value(0)
}

func (r *jsonReader) token() (json.Token, error) {
	token, err := r.decoder.Token()
	if err != nil {
		return nil, fault(r.line, "%s: %v", malformedJSON, err)
	}
	end := r.decoder.InputOffset()
	r.line += bytes.Count(r.data[r.offset:end], []byte("\n"))
	r.offset = end
	return token, nil
}

func (r *jsonReader) value(depth int) (*node, error) {
	token, err := r.token()
	switch r.count++; {
	case err != nil:
		return nil, err
	case depth > maxDepth:
		return nil, tooDeep(r.line)
	case r.count > MaxBytes:
		return nil, tooLarge()
	case token == nil:
		return &node{line: r.line}, nil
	case token == json.Delim('['):
		return r.list(depth)
	case token == json.Delim('{'):
		return r.object(depth)
	default:
		_, quoted := token.(string)
		return &node{kind: scalar, bare: !quoted, line: r.line, text: fmt.Sprint(token)}, nil
	}
}

func (r *jsonReader) list(depth int) (*node, error) {
	n := &node{kind: list, line: r.line}
	for r.decoder.More() {
		item, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		n.items = append(n.items, item)
	}
	_, err := r.token()
	return n, err
}

func (r *jsonReader) object(depth int) (*node, error) {
	n, seen := &node{kind: object, line: r.line}, keys{}
	for r.decoder.More() {
		key, err := r.token()
		if err != nil {
			return nil, err
		}
		f := field{name: fmt.Sprint(key), line: r.line}
		if err := seen.add(f.name, f.line); err != nil {
			return nil, err
		}
		if f.value, err = r.value(depth + 1); err != nil {
			return nil, err
		}
		n.fields = append(n.fields, f)
	}
	_, err := r.token()
	return n, err
}

// json writes a value without spaces, with its keys in their order and its numbers and booleans as such.
func (n *node) json() string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	n.writeJSON(&out, func(text string) {
		_ = encoder.Encode(text) // A string always encodes, and a buffer takes it.
		out.Truncate(out.Len() - len("\n"))
	})
	return out.String()
}

func (n *node) writeJSON(out *bytes.Buffer, quote func(string)) {
	comma := func(i int) { out.WriteString(","[:min(i, 1)]) }
	switch {
	case n.absent():
		out.WriteString("null")
	case n.kind == list:
		out.WriteByte('[')
		for i, item := range n.items {
			comma(i)
			item.writeJSON(out, quote)
		}
		out.WriteByte(']')
	case n.kind == object:
		out.WriteByte('{')
		for i, f := range n.fields {
			comma(i)
			quote(f.name)
			out.WriteByte(':')
			f.value.writeJSON(out, quote)
		}
		out.WriteByte('}')
	case n.bare && json.Valid([]byte(n.text)):
		out.WriteString(n.text)
	default:
		quote(n.text)
	}
}

package wire

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/aws/smithy-go/encoding/cbor"

	"cfn-ecs-capacity/internal/sim/limit"
)

// queryDocument nests dotted keys: A.member.1=x becomes {"A": {"member": {"1": "x"}}}.
func queryDocument(form url.Values) (any, error) {
	root := map[string]any{}
	for key, values := range form {
		if err := limit.NameParts.Check(strings.Count(key, ".") + 1); err != nil {
			return nil, err
		}
		if !insert(root, key, values[0]) {
			return nil, fmt.Errorf("%s is both a value and a structure", key)
		}
	}
	return root, nil
}

func insert(node map[string]any, key, value string) bool {
	name, rest, nested := strings.Cut(key, ".")
	existing, taken := node[name]
	if !nested {
		node[name] = value
		return !taken
	}
	if !taken {
		existing = map[string]any{}
		node[name] = existing
	}
	child, ok := existing.(map[string]any)
	return ok && insert(child, rest, value)
}

// queryList returns the items of a list in a query document, where an empty list is an empty string. The
// numbered items are under itemName, unless that is empty.
func queryList(document any, itemName string) ([]any, bool) {
	if document == "" {
		return nil, true
	}
	node, ok := document.(map[string]any)
	if itemName != "" {
		node, ok = node[itemName].(map[string]any)
	}
	items := make([]any, len(node))
	for i := range items {
		if items[i] = node[strconv.Itoa(i+1)]; items[i] == nil {
			return nil, false
		}
	}
	return items, ok
}

func cborDocument(body []byte) (any, error) {
	value, err := cbor.Decode(body)
	if err != nil {
		return nil, err
	}
	return fromCBOR(value), nil
}

// fromCBOR converts to the types that decoding JSON gives, but for blobs.
func fromCBOR(value cbor.Value) any {
	switch v := value.(type) {
	case cbor.Map:
		members := make(map[string]any, len(v))
		for name, member := range v {
			members[name] = fromCBOR(member)
		}
		return members
	case cbor.List:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = fromCBOR(item)
		}
		return items
	case *cbor.Tag: // A time, in seconds.
		return fromCBOR(v.Value)
	case cbor.String:
		return string(v)
	case cbor.Slice:
		return []byte(v)
	case cbor.Bool:
		return bool(v)
	case cbor.NegInt:
		return json.Number("-" + strconv.FormatUint(uint64(v), 10))
	case cbor.Uint, cbor.Float32, cbor.Float64:
		return json.Number(fmt.Sprint(v))
	}
	return nil
}

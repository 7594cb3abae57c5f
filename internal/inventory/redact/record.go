package redact

import (
	"regexp"
	"slices"
)

// word is a name, an id, a time or a page's token. What has a space in it is a message, which may quote anything.
var word = regexp.MustCompile(`^\S*$`)

// Record redacts the value of a ledger item. The declared properties of a resource, whose type is named without a
// namespace, are treated as in a template.
func (s Salt) Record(typeName string, data map[string]any) map[string]any {
	w, result := New(s).walker(), map[string]any{}
	for name, value := range data {
		if name == "model" {
			result[name] = w.value(value, propertiesOf("Custom::"+typeName))
		} else {
			result[name] = s.stored(value, []string{name})
		}
	}
	return result
}

// stored changes strings only, so that the record still decodes.
func (s Salt) stored(value any, path []string) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = s.stored(item, path)
		}
		return items
	case map[string]any:
		members := make(map[string]any, len(value))
		for name, member := range value {
			members[name] = s.stored(member, append(slices.Clip(path), name))
		}
		return members
	case string:
		return s.storedText(value, path)
	}
	return value
}

func (s Salt) storedText(text string, path []string) string {
	switch last := path[len(path)-1]; {
	case path[0] == "stackTags":
		return s.Tag(last, text)
	case last == "Value" && len(path) > 2 && path[len(path)-3] == "tags":
		return s.Tag(path[len(path)-2], text)
	case slices.Contains([]string{"message", "reason", "notes", "cause"}, last),
		slices.Equal(path, []string{"operation", "from"}): // A digest of a model, with no salt.
		return s.Text(text)
	case slices.Contains([]string{"step", "kind", "memberOf"}, last), word.MatchString(text):
		return text
	}
	return s.Text(text)
}

package resource

import (
	"maps"
	"reflect"
	"slices"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// toProperties turns a model into properties. The SDK's types, which models embed, encode what is unset as null, ""
// or [], so those are dropped. Zero and false stay.
func toProperties(model any) (map[string]any, error) {
	var props map[string]any
	if err := convert(model, &props); err != nil {
		return nil, err
	}
	prune(props)
	return props, nil
}

// prune drops unset members from value, and reports whether value itself is unset.
func prune(value any) (unset bool) {
	switch v := value.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, member any) bool { return prune(member) })
		return false
	case []any:
		for _, item := range v {
			prune(item)
		}
		return len(v) == 0
	}
	return value == nil || value == ""
}

// Covers reports whether live has everything that want sets, both being models or parts of models. What want leaves
// unset may have any value, since AWS fills in defaults.
func Covers(want, live any) bool {
	var w, l any
	if convert(want, &w) != nil || convert(live, &l) != nil {
		return false
	}
	prune(l)
	return prune(w) || drift{}.same(nil, w, l)
}

// drift compares a declared model with a live one. Three forms of a value take part: as declared, what that means
// (normalised), and live (normalised too).
type drift struct{ schema *schema.Schema }

// model returns what Read reports: the declared spelling and order wherever the live value means the same, and the
// live value where it does not.
func (d drift) model(declared, meaning, live map[string]any) map[string]any {
	merged := d.object(nil, declared, meaning, live)
	for name, value := range live {
		if _, ok := declared[name]; !ok {
			merged[name] = value
		}
	}
	return known(d.schema.Root, merged).(map[string]any) //nolint:forcetypeassert // known keeps the kind of its value.
}

func (d drift) merge(path []string, declared, meaning, live any) any {
	if d.same(path, meaning, live) {
		return declared
	}
	if dec, mean, liv, ok := all[map[string]any](declared, meaning, live); ok {
		return d.object(path, dec, mean, liv)
	}
	if dec, mean, liv, ok := all[[]any](declared, meaning, live); ok && len(dec) == len(mean) {
		return d.list(path, dec, mean, liv)
	}
	return live
}

func (d drift) object(path []string, declared, meaning, live map[string]any) map[string]any {
	merged := map[string]any{}
	for name, value := range declared {
		if value = d.merge(append(path, name), value, meaning[name], live[name]); value != nil {
			merged[name] = value
		}
	}
	// A default that the template relies on has drifted too when AWS no longer has it.
	for name, value := range meaning {
		if _, ok := declared[name]; !ok && live[name] != nil && !d.same(append(path, name), value, live[name]) {
			merged[name] = live[name]
		}
	}
	return merged
}

// list keeps the declared items that are still there, so that only the real difference shows.
func (d drift) list(path []string, declared, meaning, live []any) []any {
	merged, rest := []any{}, slices.Clone(live)
	if !d.unordered(path) {
		for i := range min(len(declared), len(rest)) {
			rest[i] = d.merge(path, declared[i], meaning[i], rest[i])
		}
		return rest
	}
	for i, want := range meaning {
		if at := slices.IndexFunc(rest, func(item any) bool { return d.same(path, want, item) }); at >= 0 {
			merged, rest = append(merged, declared[i]), slices.Delete(rest, at, at+1)
		}
	}
	return append(merged, rest...)
}

func (d drift) same(path []string, meaning, live any) bool {
	switch want := meaning.(type) {
	case map[string]any:
		got, ok := live.(map[string]any)
		for name, value := range want {
			if !d.same(append(path, name), value, got[name]) {
				return false
			}
		}
		return ok
	case []any:
		got, _ := live.([]any)
		return d.sameItems(path, want, got)
	}
	return reflect.DeepEqual(meaning, live)
}

func (d drift) sameItems(path []string, want, got []any) bool {
	if len(want) != len(got) {
		return false
	}
	rest, unordered := slices.Clone(got), d.unordered(path)
	for _, item := range want {
		at := slices.IndexFunc(rest, func(other any) bool { return d.same(path, item, other) })
		if at < 0 || at > 0 && !unordered {
			return false
		}
		rest = slices.Delete(rest, at, at+1)
	}
	return true
}

func (d drift) unordered(path []string) bool { return d.schema != nil && d.schema.Unordered(path) }

// known drops the members that AWS returns and the schema does not have.
func known(node *schema.Node, value any) any {
	switch v := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, member := range v {
			if child := node.Property(name); child != nil {
				kept[name] = known(child, member)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(v))
		for i, item := range v {
			kept[i] = known(node.Element(), item)
		}
		return kept
	}
	return value
}

func all[T any](a, b, c any) (x, y, z T, ok bool) {
	x, okX := a.(T)
	y, okY := b.(T)
	z, okZ := c.(T)
	return x, y, z, okX && okY && okZ
}

package redact

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// walker redacts the values of one template, and notes where its parameters and mappings go.
type walker struct {
	*Redactor
	parameters map[string]use
	lookups    []lookup
	// resolving is set within a dynamic reference, which Fn::Sub or Fn::Join may put together from pieces.
	resolving bool
}

// lookup is a Fn::FindInMap. A key that a function gives is empty.
type lookup struct {
	keys [3]string
	use
}

func (r *Redactor) walker() *walker { return &walker{Redactor: r, parameters: map[string]use{}} }

// call returns the name and the argument of a function, and no name for any other value.
func call(value any) (name string, argument any) {
	if object, _ := value.(map[string]any); len(object) == 1 {
		for name, argument := range object {
			if name == "Ref" || strings.HasPrefix(name, "Fn::") {
				return name, argument
			}
		}
	}
	return "", nil
}

// value returns the redacted copy of a whole value: a dynamic reference does not reach from one into the next.
func (w *walker) value(value any, rule rule, path ...string) any {
	w.resolving = false
	return w.piece(value, rule, path)
}

func (w *walker) piece(value any, rule rule, path []string) any {
	if name, argument := call(value); name != "" {
		return map[string]any{name: w.function(name, argument, rule, path)}
	}
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = w.value(item, rule, path...)
		}
		return items
	case map[string]any:
		return w.object(value, rule, path)
	}
	text := fmt.Sprint(value)
	if redacted := w.literal(text, rule(path)); redacted != text {
		return redacted
	}
	return value
}

func (w *walker) object(object map[string]any, rule rule, path []string) map[string]any {
	result, isTags := make(map[string]any, len(object)), len(path) > 0 && path[len(path)-1] == "Tags"
	key, _ := object["Key"].(string)
	for name, value := range object {
		if isTags && (name == "Value" && meaningful(key) || meaningful(name)) {
			result[name] = w.value(value, always(use{keep: true}))
		} else {
			result[name] = w.value(value, rule, append(slices.Clip(path), name)...)
		}
	}
	return result
}

var (
	referenceStart = regexp.MustCompile(`\{\{resolve:(?:ssm|ssm-secure|secretsmanager):`)
	referenceRest  = regexp.MustCompile(`^[\w:/.+=@!-]*(\}\}|$)`)
)

// literal keeps dynamic references, which name a secret and do not hold it.
func (w *walker) literal(text string, u use) string {
	var out strings.Builder
	for text != "" {
		if w.resolving {
			rest := referenceRest.FindString(text)
			out.WriteString(rest)
			text, w.resolving = text[len(rest):], rest == text && !strings.HasSuffix(rest, "}}")
		}
		start := referenceStart.FindStringIndex(text)
		if start == nil {
			break
		}
		out.WriteString(w.text(text[:start[0]], u) + text[start[0]:start[1]])
		text, w.resolving = text[start[1]:], true
	}
	return out.String() + w.text(text, u)
}

func (w *walker) ref(name string, u use) {
	u.keep = u.keep || w.resolving
	w.parameters[name] = w.parameters[name].and(u)
}

// function keeps the arguments that choose or name something. The others are what the result is made of.
func (w *walker) function(name string, argument any, rule rule, path []string) any {
	items, _ := argument.([]any)
	text, isText := argument.(string)
	keep := func(value any) any { return w.piece(value, always(use{keep: true}), nil) }
	same := func(value any) any { return w.piece(value, rule, path) }
	switch {
	case name == "Ref" && isText:
		w.ref(text, rule(path))
		return text
	case slices.Contains([]string{"Fn::GetAtt", "Fn::GetAZs", "Fn::ImportValue", "Fn::GetStackOutput", "Fn::Cidr"}, name):
		resolving := w.resolving
		defer func() { w.resolving = resolving }()
		return keep(argument)
	case name == "Fn::Sub" && isText:
		return w.sub(text, rule(path))
	case name == "Fn::Sub" && len(items) > 0:
		return w.subWith(items, rule(path))
	case name == "Fn::If" && len(items) == 3:
		return []any{items[0], same(items[1]), same(items[2])}
	case name == "Fn::Select" && len(items) == 2:
		return []any{keep(items[0]), same(items[1])}
	case name == "Fn::Split" && len(items) == 2:
		u := rule(path)
		if cut, _ := items[0].(string); cut != "" {
			u.cuts = append(slices.Clip(u.cuts), cut)
		}
		return []any{keep(items[0]), w.piece(items[1], always(u), nil)}
	case name == "Fn::Join" && len(items) == 2:
		return w.join(items[0], items[1], rule(path))
	case name == "Fn::FindInMap" && len(items) >= 3:
		return w.findInMap(items, rule(path))
	}
	return same(argument)
}

var punctuation = regexp.MustCompile(`^\W{1,3}$`)

func (w *walker) join(delimiter, list any, u use) []any {
	if text, _ := delimiter.(string); !punctuation.MatchString(text) {
		delimiter = w.piece(delimiter, always(u), nil)
	}
	items, written := list.([]any)
	if !written {
		return []any{delimiter, w.piece(list, always(u), nil)}
	}
	pieces := make([]any, len(items))
	for i, item := range items {
		pieces[i] = w.piece(item, always(u), nil)
	}
	return []any{delimiter, pieces}
}

var (
	variable = regexp.MustCompile(`\$\{[^}]*\}`)
	escaped  = strings.NewReplacer("${!", "${")
)

func (w *walker) sub(text string, u use) string {
	var out strings.Builder
	from := 0
	// The digest is of the text as Fn::Sub gives it.
	literal := func(to int) {
		out.WriteString(strings.ReplaceAll(w.literal(escaped.Replace(text[from:to]), u), "${", "${!"))
	}
	for _, at := range variable.FindAllStringIndex(text, -1) {
		if name := strings.TrimSpace(text[at[0]+2 : at[1]-1]); !strings.HasPrefix(name, "!") {
			literal(at[0])
			w.ref(name, u)
			out.WriteString(text[at[0]:at[1]])
			from = at[1]
		}
	}
	literal(len(text))
	return out.String()
}

// subWith gives each variable the use that it has in the text.
func (w *walker) subWith(items []any, u use) any {
	text, isText := items[0].(string)
	variables, _ := items[len(items)-1].(map[string]any)
	if !isText {
		return w.piece(items, always(u), nil)
	}
	inner := w.walker()
	result := []any{inner.sub(text, u)}
	for name, u := range inner.parameters {
		if _, local := variables[name]; !local {
			w.ref(name, u)
		}
	}
	if variables != nil {
		values := map[string]any{}
		for name, value := range variables {
			own := u
			own.keep = inner.parameters[name].keep
			values[name] = w.value(value, always(own))
		}
		result = append(result, values)
	}
	return result
}

func (w *walker) findInMap(items []any, u use) []any {
	found, result := lookup{use: u}, make([]any, len(items))
	for i, item := range items {
		if i >= len(found.keys) {
			result[i] = w.piece(item, always(u), nil)
			continue
		}
		found.keys[i], _ = item.(string)
		result[i] = w.piece(item, always(use{keep: true}), nil)
	}
	w.lookups = append(w.lookups, found)
	return result
}

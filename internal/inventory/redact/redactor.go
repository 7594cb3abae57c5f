package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Redactor redacts stacks. It knows the texts that need no hiding, because the snapshot has them anyway.
type Redactor struct {
	salt    Salt
	allowed map[string]bool
}

// New returns a redactor that knows no text yet.
func New(salt Salt) *Redactor { return &Redactor{salt, map[string]bool{}} }

// Allow lets parameters, mappings and outputs keep any of the strings in a value.
func (r *Redactor) Allow(value any) {
	each(value, func(v any) {
		if text, is := v.(string); is {
			r.allowed[text] = true
		}
	})
}

// each visits a value and all that is in it.
func each(value any, visit func(any)) {
	visit(value)
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			each(item, visit)
		}
	case map[string]any:
		for _, item := range value {
			each(item, visit)
		}
	}
}

// Value returns an id, an ARN, a small number, an allowed text or a list of those as it is, and otherwise its digest.
func (r *Redactor) Value(text string) string {
	if r.harmless(text) || !slices.ContainsFunc(strings.Split(text, ","), func(item string) bool { return !r.harmless(strings.TrimSpace(item)) }) {
		return text
	}
	return r.salt.Text(text)
}

// IsSmall reports whether a text is a boolean or a small number, which Value keeps though it could be a PIN.
func IsSmall(text string) bool { return small.MatchString(text) }

func (r *Redactor) harmless(text string) bool {
	return r.allowed[text] || small.MatchString(text) || identifier.MatchString(text)
}

// use is what becomes of a text, by where it stands. With the zero value it becomes a digest.
type use struct {
	// keep leaves it as it is. secret, which wins, leaves not even a digest.
	keep, secret bool
	// allow leaves it if it matches, and named if it is harmless. Parameters and mappings are always named.
	allow *regexp.Regexp
	named bool
	// within leaves it if it is a part of one of these texts, which a condition compares with something made of it.
	within []string
	// cuts are the delimiters at which it will be split. They stay, and each piece is redacted by itself.
	cuts []string
}

// and returns the use of a value that goes to both places.
func (u use) and(other use) use {
	cuts := slices.Compact(slices.Sorted(slices.Values(slices.Concat(u.cuts, other.cuts))))
	return use{keep: u.keep || other.keep, secret: u.secret || other.secret, named: true, within: slices.Concat(u.within, other.within), cuts: cuts}
}

func (r *Redactor) text(text string, u use) string {
	switch {
	case text == "" || u.keep && !u.secret:
		return text
	case len(u.cuts) > 0:
		cut, pieces := u.cuts[0], strings.Split(text, u.cuts[0])
		u.cuts = u.cuts[1:]
		for i, piece := range pieces {
			pieces[i] = r.text(piece, u)
		}
		return strings.Join(pieces, cut)
	case u.secret:
		return Hidden
	case u.allow != nil && u.allow.MatchString(text), slices.ContainsFunc(u.within, func(whole string) bool { return strings.Contains(whole, text) }):
		return text
	case u.named:
		return r.Value(text)
	}
	return r.salt.Text(text)
}

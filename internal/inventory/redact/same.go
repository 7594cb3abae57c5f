package redact

import (
	"encoding/base64"
	"maps"
	"reflect"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
)

// Same reports whether two values are the same but for what has been redacted in either. They are strings, or []any and
// map[string]any of them. Hidden matches any text within a line, or a whole value. If the salt is empty, a digest matches
// any text. A text is also the same as what GetTemplate makes of it.
func (s Salt) Same(a, b any) bool {
	switch a := a.(type) {
	case string:
		b, is := b.(string)
		return is && s.sameText(a, b)
	case []any:
		b, is := b.([]any)
		return is && slices.EqualFunc(a, b, s.Same)
	case map[string]any:
		b, is := b.(map[string]any)
		return is && maps.EqualFunc(a, b, s.Same)
	}
	return reflect.DeepEqual(a, b)
}

func (s Salt) sameText(a, b string) bool {
	if a == b || a == Hidden || b == Hidden || s.matches(a, b) || s.matches(b, a) {
		return true
	}
	if x, y := template.AsReturned(a), template.AsReturned(b); x != a && (x == b || s.matches(b, x)) || y != b && (y == a || s.matches(a, y)) {
		return true
	}
	plainA, errA := base64.StdEncoding.DecodeString(a)
	plainB, errB := base64.StdEncoding.DecodeString(b)
	return errA == nil && errB == nil && Has(string(plainA)+string(plainB)) && s.sameText(string(plainA), string(plainB))
}

// matches reports whether the text is the pattern with its digests filled in. It follows every place in the text that the
// pattern so far can end at, of which there is one unless something is hidden.
func (s Salt) matches(pattern, text string) bool {
	found := digests.FindAllString(pattern, -1)
	if found == nil {
		return false
	}
	plain := digests.Split(pattern, -1)
	if !strings.HasPrefix(text, plain[0]) {
		return false
	}
	places := []int{len(plain[0])}
	for i, digest := range found {
		if places = s.advance(text, places, digest, plain[i+1]); len(places) == 0 {
			return false
		}
	}
	return slices.Contains(places, len(text))
}

// maxPlaces bounds the work where a hidden value is followed by a digest, which could begin anywhere.
const maxPlaces = 512

// advance returns the places after a digest and the plain text that follows it. A digest does not tell the length of its
// text, so each length is tried.
func (s Salt) advance(text string, places []int, digest, then string) []int {
	var next []int
	reach := func(end int) bool {
		follows := strings.HasPrefix(text[end:], then)
		if follows {
			next = append(next, end+len(then))
		}
		return follows
	}
	if len(places) == 1 && strings.HasPrefix(text[places[0]:], digest) {
		reach(places[0] + len(digest))
		return next
	}
	if digest == Hidden || s == "" {
		for end := places[0]; end <= len(text); end++ {
			if reach(end); digest == Hidden && end >= places[len(places)-1] && strings.HasPrefix(text[end:], "\n") {
				break
			}
		}
		return next
	}
	for _, start := range places[:min(len(places), maxPlaces)] {
		if end := s.endOf(digest, text, start, then); end > 0 && reach(end) {
			break
		}
	}
	return next
}

// endOf returns the end of the text that begins at start and has the digest, or 0.
func (s Salt) endOf(digest, text string, start int, then string) int {
	h, data := s.hash(), []byte(text)
	for end := start + 1; end <= len(text); end++ {
		h.Write(data[end-1 : end])
		if strings.HasPrefix(text[end:], then) && sum(h) == digest {
			return end
		}
	}
	return 0
}

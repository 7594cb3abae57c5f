package template

import (
	"strings"
	"unicode"
)

// AsReturned is a template's text as GetTemplate gives it back: with a question mark for each character outside ASCII.
// The resources have the real ones (aws-cloudformation/cloudformation-coverage-roadmap#814 and #1220).
func AsReturned(text string) string {
	return strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return '?'
		}
		return r
	}, text)
}

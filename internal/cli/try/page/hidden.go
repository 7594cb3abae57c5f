package page

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// commonplace matches the values that cannot be told from a message's own counts and words.
var commonplace = regexp.MustCompile(`(?i)^(\d{1,5}|true|false|.?)$`)

// Hidden replaces values by their names, as ${Name}. Names and messages may repeat a parameter, and a page is passed on.
type Hidden struct {
	names   map[string]string
	secret  map[string]bool
	pattern *regexp.Regexp
}

// Add hides a value, and each item of a list, where it stands as a word. A secret is hidden wherever it stands.
func (h *Hidden) Add(name, value string, secret bool) {
	if h.names == nil {
		h.names, h.secret = map[string]string{}, map[string]bool{}
	}
	for _, item := range append(strings.Split(value, ","), value) {
		item = strings.TrimSpace(item)
		if item == "" || !secret && commonplace.MatchString(item) {
			continue
		}
		quoted := strconv.Quote(item)
		for _, form := range []string{strings.ToValidUTF8(item, "\uFFFD"), quoted[1 : len(quoted)-1]} {
			h.names[form], h.secret[form] = min(cmp.Or(h.names[form], name), name), h.secret[form] || secret
		}
	}
	h.pattern = nil
}

func (h *Hidden) from(text string) string {
	if len(h.names) == 0 {
		return text
	}
	if h.pattern == nil {
		h.compile()
	}
	return h.pattern.ReplaceAllStringFunc(strings.ToValidUTF8(text, "\uFFFD"), func(value string) string { return "${" + h.names[value] + "}" })
}

var startsWord, endsWord = regexp.MustCompile(`^\w`), regexp.MustCompile(`\w$`)

func (h *Hidden) compile() {
	var forms []string
	for _, value := range slices.SortedFunc(maps.Keys(h.names), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		form := regexp.QuoteMeta(value)
		if !h.secret[value] && startsWord.MatchString(value) {
			form = `\b` + form
		}
		if !h.secret[value] && endsWord.MatchString(value) {
			form += `\b`
		}
		forms = append(forms, form)
	}
	h.pattern = regexp.MustCompile(strings.Join(forms, "|"))
}

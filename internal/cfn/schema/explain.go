package schema

import (
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// quotedRunes bounds how much of a name a message repeats: a custom resource's whole response has 4096 bytes.
const quotedRunes = 80

var kindNames = map[string]string{
	"object":  "a map",
	"array":   "a list",
	"string":  "a string",
	"integer": "a whole number",
	"number":  "a number",
	"boolean": "true or false",
}

func wrongKind(node *Node) string { return "must be " + kindNames[node.Type] }

func mismatch(node *Node, text string) string {
	accepted := node.Offered()
	if node.Shape != "" {
		accepted = append(accepted, node.Shape)
	}
	cause := "must be " + either(accepted)
	if choice, near := Nearest(text, node.Offered()); near {
		cause += "; did you mean " + choice + "?"
	}
	return cause
}

func unknownProperty(node *Node, name string) string {
	names := make([]string, len(node.Properties))
	for i, property := range node.Properties {
		names[i] = property.Name
	}
	nearest, near := Nearest(name, names)
	switch {
	case near:
		return "unknown property; did you mean " + nearest + "?"
	case len(names) <= 8:
		return "unknown property; expected " + either(names)
	default:
		return "unknown property; the nearest valid name is " + nearest
	}
}

// Nearest returns the candidate most like word, ignoring letter case, and whether it is near enough to be
// what the writer meant.
func Nearest(word string, candidates []string) (nearest string, near bool) {
	word = strings.ToLower(clip(word))
	best := -1
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(word, lower)
		// A shortened or lengthened name (Timeout for TimeoutMinutes) is many edits away and still a likely slip.
		if min(len(word), len(lower)) >= 4 && (strings.Contains(lower, word) || strings.Contains(word, lower)) {
			distance = min(distance, 2)
		}
		if best < 0 || distance < best {
			best, nearest = distance, candidate
		}
	}
	return nearest, best >= 0 && best <= max(2, len(word)/3)
}

func either(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

func show(bound float64) string { return strconv.FormatFloat(bound, 'g', 15, 64) }

func clip(text string) string {
	count := 0
	for at := range text {
		if count++; count > quotedRunes {
			return text[:at] + "..."
		}
	}
	return text
}

// Suggestion ends a message about a wrong name with the name that was probably meant, if any.
func Suggestion(wrong string, names []string) string {
	if nearest, near := Nearest(wrong, names); near {
		return "; did you mean " + nearest + "?"
	}
	return ""
}

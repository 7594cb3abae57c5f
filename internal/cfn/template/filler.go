package template

import (
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// filler puts values of the right type in the place of unknown ones, so that the rules across properties still run.
// Its two settings differ in every value, so a problem that shows under both does not come from what was filled in.
type filler struct {
	first  bool
	serial int
}

func (f *filler) object(n *node, s *schema.Node) map[string]any {
	object := map[string]any{}
	for _, member := range n.entries() {
		object[member.name] = f.value(member.name, member.value, s.Property(member.name))
	}
	return object
}

func (f *filler) value(name string, n *node, s *schema.Node) any {
	switch n.kind {
	case object:
		return f.object(n, s)
	case list:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = f.value(name, item, s.Element())
		}
		return items
	case unknown:
		return f.invent(name, s)
	default:
		return n.plain()
	}
}

func (f *filler) invent(name string, s *schema.Node) any {
	switch f.serial++; {
	case s == nil:
	case s.Type == "object":
		return map[string]any{}
	case s.Type == "array":
		return []any{f.invent(name, s.Items)}
	case s.Type == "boolean":
		return strconv.FormatBool(f.first)
	case s.Type == "integer", s.Type == "number":
		// The first setting puts upper bounds high and everything else low, which breaks the fewest rules.
		return strconv.FormatFloat(extreme(s, f.first == strings.HasPrefix(name, "Max")), 'f', -1, 64)
	case len(s.Choices) > 0 && f.first:
		return s.Choices[0]
	case len(s.Choices) > 0:
		return s.Choices[len(s.Choices)-1]
	}
	return "unknown-" + strconv.FormatBool(f.first) + "-" + strconv.Itoa(f.serial)
}

func extreme(s *schema.Node, high bool) float64 {
	switch {
	case high && s.Maximum != nil:
		return *s.Maximum
	case high:
		return 1_000_000
	case s.Minimum != nil:
		return *s.Minimum
	}
	return 0
}

package serviceautoscaling

import (
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/engine/resource"
)

// covers reports whether live has everything that want sets. No list in a policy or an alarm has an order.
func covers(want, live any) bool {
	return resource.Covers(sorted(resource.Recast[any](want)), sorted(resource.Recast[any](live)))
}

func equal(a, b any) bool { return covers(a, b) && covers(b, a) }

func sorted(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for _, member := range v {
			sorted(member)
		}
	case []any:
		for _, item := range v {
			sorted(item)
		}
		slices.SortFunc(v, func(a, b any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return value
}

// outdated reports whether live must be written again. What only live has is one of AWS's defaults, unless the
// declaration has changed: then it may be a setting that the template has dropped.
func outdated(want, before, live any) bool {
	return !covers(want, live) || !equal(want, before) && !covers(live, want)
}

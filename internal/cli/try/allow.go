package try

import (
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/sim/verdict"
)

func harmKinds() []string {
	var names []string
	for _, kind := range verdict.Kinds() {
		names = append(names, string(kind))
	}
	return names
}

// allow takes a value of --allow.
func (o *options) allow(text string) error {
	known := harmKinds()
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); !slices.Contains(known, name) {
			return fmt.Errorf("%q is no kind of harm: the kinds are %s%s", name, strings.Join(known, ", "), schema.Suggestion(name, known))
		}
		o.Allowed = append(o.Allowed, verdict.Kind(name))
	}
	return nil
}

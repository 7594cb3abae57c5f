package rehearsal

import (
	"math"
	"slices"
	"strconv"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/limit"
)

// sizeProperties are those that make the simulator launch or run something, in whichever type has them.
var sizeProperties = []struct {
	name string
	limit.Limit
}{
	{"MinSize", limit.DeclaredHosts},
	{"DesiredCapacity", limit.DeclaredHosts},
	{"MaxGroupPreparedCapacity", limit.PreparedHosts},
	{"DesiredCount", limit.ServiceTasks},
	{"MinCapacity", limit.ServiceTasks},
}

// oversized finds the sizes that are too large to simulate, before anything is played. The simulator itself refuses
// those that only show later, and the account's totals.
func oversized(resources []simulatedResource) template.Problems {
	var problems template.Problems
	report := func(r simulatedResource, property, cause string) {
		problems = append(problems, template.Problem{File: r.file, Line: r.Line, Path: "Resources." + r.ID + ".Properties." + property, Cause: cause})
	}
	for _, r := range resources {
		for _, p := range sizeProperties {
			if err := p.Check(r.number(p.name)); err != nil {
				report(r, p.name, err.Error())
			}
		}
		if err := limit.PreparedHosts.Check(r.preparedByDefault(resources)); err != nil {
			report(r, "MaxGroupPreparedCapacity", "without it the pool fills to its group's MaxSize, and "+err.Error())
		}
	}
	return problems
}

// number is zero for a property that is absent or no number.
func (r simulatedResource) number(property string) int {
	text, _ := r.properties[property].(string)
	size, _ := strconv.ParseFloat(text, 64)
	if !(size > 0) {
		return 0
	}
	return int(min(size, math.MaxInt64/2))
}

// preparedByDefault returns the MaxSize of the group of a warm pool that sets no capacity of its own, or else zero.
func (r simulatedResource) preparedByDefault(resources []simulatedResource) int {
	own := r.properties["MaxGroupPreparedCapacity"]
	if r.Type != "AWS::AutoScaling::WarmPool" || r.properties == nil || own != nil && own != "-1" {
		return 0
	}
	groups := slices.DeleteFunc(slices.Clone(resources), func(g simulatedResource) bool {
		return g.properties["MaxSize"] == nil || g.Type == "AWS::AutoScaling::ScheduledAction" ||
			g.file != r.file || !slices.Contains(r.dependencies, g.ID)
	})
	if len(groups) != 1 {
		return 0
	}
	return groups[0].number("MaxSize")
}

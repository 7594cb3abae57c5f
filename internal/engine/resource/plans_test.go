package resource_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/handlers/capacityprovider"
	"cfn-ecs-capacity/handlers/clustercapacityprovider"
	"cfn-ecs-capacity/handlers/serviceautoscaling"
	"cfn-ecs-capacity/handlers/servicecapacityproviderstrategy"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

var update = flag.Bool("update", false, "write the step names afresh: see the comment of internal/simtest/stored")

// namesOfSteps returns the step names of every plan, by a title such as "CapacityProvider DELETE".
func namesOfSteps(t *testing.T) map[string][]string {
	t.Helper()
	names := map[string][]string{}
	add := func(kind resource.Type, variant string, props map[string]any) {
		for adopted, suffix := range map[bool]string{false: "", true: ", adopted"} {
			plans, err := resource.Plans(kind, props, adopted)
			require.NoError(t, err)
			for verb, plan := range plans {
				if title := kind.TypeName() + variant + " " + verb + suffix; !adopted || verb == string(resource.Create) {
					for _, s := range plan {
						require.NotContains(t, names[title], s.Name, "a plan's names must differ")
						names[title] = append(names[title], s.Name)
					}
				}
			}
		}
	}
	add(autoscalinggroup.Type, " with its own provider", map[string]any{"CapacityProvider": map[string]any{}})
	for _, kind := range []resource.Type{
		autoscalinggroup.Type, capacityprovider.Type, clustercapacityprovider.Type, serviceautoscaling.Type, servicecapacityproviderstrategy.Type,
	} {
		add(kind, "", map[string]any{})
	}
	return names
}

// A callback context names its step, and the version that takes the operation over goes on from there. So a plan may
// gain steps, and may not lose, rename or reorder any.
func TestStoredStepNamesAreStillInTheirPlans(t *testing.T) {
	const separator = " > "
	names := namesOfSteps(t)
	if *update {
		var lines []string
		for title, steps := range names {
			lines = append(lines, title+": "+strings.Join(steps, separator)+"\n")
		}
		slices.Sort(lines)
		require.NoError(t, os.WriteFile(fmt.Sprintf("testdata/steps-v%d.txt", step.Version), []byte(strings.Join(lines, "")), 0o644))
	}
	pinned, err := os.ReadFile("testdata/steps-v1.txt")
	require.NoError(t, err)
	require.NotEmpty(t, pinned)
	for line := range strings.Lines(string(pinned)) {
		title, list, _ := strings.Cut(strings.TrimSpace(line), ": ")
		steps := strings.Split(list, separator)
		assert.Equal(t, steps, slices.DeleteFunc(names[title], func(name string) bool { return !slices.Contains(steps, name) }), title)
	}
}

package rehearsal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
)

const (
	taskSetType    = "AWS::ECS::TaskSet"
	noTasksOfASet  = "its tasks never start, so no harm to them is seen"
	noHosts        = "it launches no instance. If one would join a cluster, the tasks have less room here than in AWS"
	noScaling      = "it never changes a group's size, so the tasks that its scaling in would take are not counted"
	noStartedTasks = "it starts no task. In AWS its tasks take room, and a drain waits for them"
)

// missing says what a trial lacks of the inert types that bear on capacity.
var missing = map[string]string{
	taskSetType:                          noTasksOfASet,
	"AWS::AutoScaling::ScalingPolicy":    noScaling,
	"AWS::AutoScalingPlans::ScalingPlan": noScaling,
	"AWS::EC2::Instance":                 noHosts,
	"AWS::EC2::SpotFleet":                noHosts,
	"AWS::EC2::EC2Fleet":                 noHosts,
	"AWS::Events::Rule":                  noStartedTasks,
	"AWS::Scheduler::Schedule":           noStartedTasks,
}

// previewed reports whether a type is simulated, or bears on capacity all the same.
func previewed(typeName string) bool {
	return Simulated(typeName) || missing[typeName] != "" || template.BearsOnCapacity(typeName) && !template.IsStack(typeName)
}

// noteUnplayed gives each inert resource that bears on capacity a note. It refuses a task set, whose service would pass
// with no task to lose, unless a snapshot brings the tasks.
func (t *trial) noteUnplayed(resources []simulatedResource) (refused template.Problems) {
	for _, r := range resources {
		effect := cmp.Or(missing[r.Type], "whatever it does to hosts or tasks is missing")
		switch {
		case Simulated(r.Type), effect == noStartedTasks && !r.mayStartTasks():
		case r.Type == taskSetType && t.From == nil:
			refused = append(refused, template.Problem{File: r.file, Line: r.Line, Path: "Resources." + r.ID,
				Cause: "a task set is not played, and " + effect + ": give a copy in which the service has the TaskDefinition, and no DeploymentController"})
		default:
			if note := fmt.Sprintf("%s: %s (%s) is not played: %s.", r.file, r.ID, r.Type, effect); !slices.Contains(t.Notes, note) {
				t.Notes = append(t.Notes, note)
			}
		}
	}
	return refused
}

func (r simulatedResource) mayStartTasks() bool {
	return r.properties == nil || strings.Contains(fmt.Sprint(r.properties), "EcsParameters")
}

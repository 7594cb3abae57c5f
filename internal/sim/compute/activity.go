package compute

import (
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// activity is a scaling activity.
type activity struct {
	tracked[activityState]
	group                  *group
	id, description, cause string
}

type activityState struct {
	code    astypes.ScalingActivityStatusCode
	message string
	endedAt time.Time
}

func (g *group) startActivity(description, cause string) *activity {
	w := g.w
	a := &activity{
		group: g, id: w.uuid("activity"), description: description, cause: "At " + w.now().UTC().Format(time.RFC3339) + " " + cause + ".",
		tracked: track(w, activityState{code: astypes.ScalingActivityStatusCodeInProgress}),
	}
	g.activities = append(g.activities, a)
	return a
}

func (a *activity) finish(code astypes.ScalingActivityStatusCode, message string) {
	if a != nil && a.cur.endedAt.IsZero() {
		w := a.group.w
		*a.edit(w) = activityState{code, message, w.now()}
		a.group.quietAt = w.now().Add(w.lat.GroupReaction)
	}
}

func (a *activity) describe(m moment) astypes.Activity {
	state := a.at(m)
	out := astypes.Activity{
		ActivityId: &a.id, AutoScalingGroupName: &a.group.name, AutoScalingGroupARN: &a.group.arn,
		Description: &a.description, Cause: &a.cause, StartTime: &a.born, EndTime: optional(state.endedAt),
		StatusCode: state.code, StatusMessage: optional(state.message), Progress: new(int32(50)),
	}
	if out.EndTime != nil {
		out.Progress = new(int32(100))
	}
	return out
}

// describeActivities lists those in progress first, and otherwise the newest (Auto Scaling API Reference, DescribeScalingActivities).
func (w *World) describeActivities(c *cloud.Call, in *autoscaling.DescribeScalingActivitiesInput) (*autoscaling.DescribeScalingActivitiesOutput, error) {
	if in.AutoScalingGroupName == nil {
		return nil, cloud.NotModelled("the scaling activities of all groups at once")
	}
	m := w.moment(c, w.lat.StaleSettings)
	var running, ended []*activity
	if g := w.groupNamed(*in.AutoScalingGroupName); g != nil {
		for _, a := range slices.Backward(g.activities) {
			if a.at(m).endedAt.IsZero() {
				running = append(running, a)
			} else {
				ended = append(ended, a)
			}
		}
	}
	found, next, err := page(w, c, paging{in.NextToken, in.MaxRecords, 100, 100}, with(running, ended...),
		func(a *activity) bool { return a.known(m) })
	activities := mapped(found, func(a *activity) astypes.Activity { return a.describe(m) })
	return &autoscaling.DescribeScalingActivitiesOutput{Activities: activities, NextToken: next}, err
}

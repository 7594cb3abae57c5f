package fleet

import (
	"context"
	"fmt"
	"slices"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

// Unprotect lifts scale-in protection from instances that stay in the group.
type Unprotect struct {
	Instances []astypes.Instance
	// BusySearch has found those of them idle that it does not list as busy.
	BusySearch *BusySearch
}

func (c Unprotect) observe(ctx context.Context, gt *Gate, view *View) (step.Result, error) {
	if c.BusySearch != nil {
		view.note(slices.DeleteFunc(group.IDs(c.Instances), func(id string) bool { return slices.Contains(*c.BusySearch.Busy, id) }))
	}
	if len(view.busy(c.Instances)) == 0 || !rebalances(view.Group) {
		return step.Done, nil
	}
	return step.Done, gt.observeDraining(ctx, view)
}

func rebalances(g *group.Live) bool { return uneven(g) && !g.Suspended(group.Rebalance) }

func (c Unprotect) risks(view *View) []Risk {
	g, busy := view.Group, view.busy(c.Instances)
	var why string
	switch {
	case len(busy) == 0:
		return nil
	case group.Count(g.Serving()) > g.Desired:
		why = "has more hosts than it desires"
	case rebalances(g) && !view.ManagedDraining:
		why = "would even out its zones"
	default:
		return nil
	}
	return []Risk{{
		Cause:  fmt.Sprintf("without scale-in protection Auto Scaling could terminate %s undrained, since the group %s %s", busy[0], g.Name, why),
		Advice: "The hosts keep their protection: lift it once they are drained",
	}}
}

func (c Unprotect) write(ctx context.Context, gt *Gate, view *View) error {
	return group.Protect(ctx, gt.API, view.Group.Name, c.Instances, false)
}

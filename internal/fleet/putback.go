package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

// Final is what a group is left with when a hold ends.
type Final struct {
	Min, Max int32
	// Desired is written if it is set.
	Desired *int32
	// ZonesChanged says that the zones have been changed by an operation that failed, perhaps later than reads show.
	ZonesChanged bool
}

// resume resumes processes, and lets the warm pool fill again.
type resume struct {
	processes    []string
	zonesChanged bool
}

func (c resume) rebalances(g *group.Live) bool {
	return slices.Contains(c.processes, group.Rebalance) && (c.zonesChanged || uneven(g))
}

func (c resume) observe(ctx context.Context, gt *Gate, view *View) (step.Result, error) {
	if !c.rebalances(view.Group) {
		return step.Done, nil
	}
	return step.Done, gt.observeExposure(ctx, view)
}

func (c resume) risks(view *View) []Risk {
	if !c.rebalances(view.Group) || !view.exposed() {
		return nil
	}
	return []Risk{{
		Cause:  fmt.Sprintf("%s would terminate hosts of the group %s undrained, to even out its zones", group.Rebalance, view.Group.Name),
		Advice: "It stays suspended until they are even",
	}}
}

func (c resume) write(ctx context.Context, gt *Gate, view *View) error {
	if err := gt.refillPool(ctx, view.Group); err != nil || len(c.processes) == 0 {
		return err
	}
	_, err := gt.API.AutoScaling().ResumeProcesses(ctx, &autoscaling.ResumeProcessesInput{
		AutoScalingGroupName: &view.Group.Name, ScalingProcesses: c.processes,
	})
	return awsapi.Tolerate(err, fault.NotFound)
}

// PutBack ends the hold: it gives the group its final sizes and resumes its processes. A bound that was not held and is
// already right is not written. Rebalancing that would cost tasks stays suspended, and held.
func (gt *Gate) PutBack(ctx context.Context, g *group.Live, final Final) error {
	h, sizes := gt.Hold, bounds(g, final.Min, final.Max, *gt.Hold)
	if sizes.desired = final.Desired; sizes != (resize{}) {
		if err := gt.Make(ctx, g, sizes); err != nil {
			return err
		}
	}
	var kept []string
	if len(h.Suspended) > 0 || h.WarmPool != nil {
		err := gt.Make(ctx, g, resume{h.Suspended, final.ZonesChanged})
		if Refused(err) {
			gt.API.Log.WarnContext(ctx, err.Error())
			kept = []string{group.Rebalance}
			err = gt.Make(ctx, g, resume{processes: slices.DeleteFunc(slices.Clone(h.Suspended), func(p string) bool { return p == group.Rebalance })})
		}
		if err != nil {
			return err
		}
	}
	*h = Hold{Suspended: kept}
	return nil
}

// KeepsRebalancing reports whether rebalancing is suspended and still to be resumed.
func (h *Hold) KeepsRebalancing() bool { return slices.Contains(h.Suspended, group.Rebalance) }

// ResumeRebalancing ends the suspension that PutBack has had to keep, or refuses while that would cost tasks.
func (gt *Gate) ResumeRebalancing(ctx context.Context, g *group.Live) error {
	if g.Suspended(group.Rebalance) && !gt.declares(group.Rebalance) {
		if err := gt.Make(ctx, g, resume{processes: []string{group.Rebalance}}); err != nil {
			return err
		}
	}
	gt.Hold.Suspended = slices.DeleteFunc(gt.Hold.Suspended, func(p string) bool { return p == group.Rebalance })
	return nil
}

// Crowding returns the hosts that rebalancing, which the hold keeps suspended, would take undrained: those outside the
// group's zones, or else those of its fullest zones.
func (gt *Gate) Crowding(ctx context.Context, g *group.Live) ([]astypes.Instance, error) {
	if !gt.Hold.KeepsRebalancing() || !g.Suspended(group.Rebalance) || gt.declares(group.Rebalance) {
		return nil, nil
	}
	if err := gt.CheckResume(ctx, g, []string{group.Rebalance}, false); !Refused(err) {
		return nil, err
	}
	counts, outside := zoneCounts(g)
	byZone := map[string]int32{}
	for _, i := range g.Serving() {
		byZone[aws.ToString(i.AvailabilityZone)]++
	}
	return slices.DeleteFunc(g.Serving(), func(i astypes.Instance) bool {
		zone := aws.ToString(i.AvailabilityZone)
		return slices.Contains(g.AvailabilityZones, zone) && (outside > 0 || byZone[zone] < slices.Max(counts))
	}), nil
}

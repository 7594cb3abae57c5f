package fleet

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/group"
)

// Auto Scaling replaces hosts on its own account: to even out zones, or to meet a new mix of On-Demand and Spot.
// It skips protected hosts, and ECS's managed draining empties the others first. A host with neither is exposed.

// observeDraining notes whether the group has the hook of managed draining.
func (gt *Gate) observeDraining(ctx context.Context, view *View) error {
	if gt.Undrained {
		return nil
	}
	hooks, err := group.Hooks(ctx, gt.API, view.Group.Name, ManagedHook)
	view.ManagedDraining = len(hooks) > 0
	return err
}

// observeExposure reads what exposed needs.
func (gt *Gate) observeExposure(ctx context.Context, view *View) error {
	if !view.exposed() {
		return nil
	}
	return gt.observeDraining(ctx, view)
}

// exposed reports whether Auto Scaling could take one of the group's hosts undrained.
func (v *View) exposed() bool {
	protects := aws.ToBool(v.Group.NewInstancesProtectedFromScaleIn)
	for _, i := range v.Group.Serving() {
		// Protection begins when an instance enters service.
		if !aws.ToBool(i.ProtectedFromScaleIn) && (!protects || !group.Booting(i)) {
			return !v.ManagedDraining
		}
	}
	return false
}

// zoneCounts returns the number of serving hosts in each of the group's zones, and of those outside them.
func zoneCounts(g *group.Live) (counts []int32, outside int32) {
	byZone := map[string]int32{}
	for _, zone := range g.AvailabilityZones {
		byZone[zone] = 0
	}
	for _, i := range g.Serving() {
		if _, enabled := byZone[aws.ToString(i.AvailabilityZone)]; enabled {
			byZone[aws.ToString(i.AvailabilityZone)]++
		} else {
			outside++
		}
	}
	return slices.Sorted(maps.Values(byZone)), outside
}

// uneven reports whether rebalancing has work to do (Auto Scaling User Guide, "Auto Scaling benefits for application
// architecture").
func uneven(g *group.Live) bool {
	counts, outside := zoneCounts(g)
	return len(counts) > 0 && (outside > 0 || counts[len(counts)-1] > counts[0]+1)
}

// launchesToEven returns how many hosts must be launched, each into the emptiest zone, so that draining the fullest zones
// down to size leaves them even.
func launchesToEven(counts []int32, size int32) (launches int32) {
	if len(counts) == 0 {
		return 0
	}
	counts = slices.Clone(counts)
	for zones := group.Count(counts); ; launches++ {
		var usable int32
		for _, count := range counts {
			usable += min(count, (size+zones-1)/zones)
		}
		if slices.Sort(counts); counts[0] >= size/zones && usable >= size {
			return launches
		}
		counts[0]++
	}
}

// LaunchesToEven returns how many hosts an update must add before it drains the group down to size, so that rebalancing
// finds nothing to do when it is resumed. That is none where rebalancing would cost no task.
func (gt *Gate) LaunchesToEven(ctx context.Context, g *group.Live, size int32) (int32, error) {
	counts, _ := zoneCounts(g)
	launches, view := launchesToEven(counts, min(size, group.Count(g.Serving()))), &View{Group: g}
	if launches == 0 || !slices.Contains(gt.Hold.Suspended, group.Rebalance) {
		return 0, nil
	}
	if err := gt.observeExposure(ctx, view); err != nil || !view.exposed() {
		return 0, err
	}
	return launches, nil
}

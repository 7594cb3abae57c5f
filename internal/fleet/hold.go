package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"cfn-ecs-capacity/internal/awsapi/group"
)

// Hold is what an operation has changed in a group for the time being. It belongs in a memo, and is saved before each
// change, so that any later operation can put the group back.
type Hold struct {
	Min       *Bound   `json:"min,omitempty"`
	Max       *Bound   `json:"max,omitempty"`
	Suspended []string `json:"suspended,omitempty"`
	// WarmPool is the size that the warm pool had.
	WarmPool *PoolSize `json:"warmPool,omitempty"`
}

// Bound is a MinSize or MaxSize that has been moved.
type Bound struct {
	Original int32 `json:"original"`
	// Ours holds the last values that we wrote. A live value that is not among them was set by a schedule or by hand.
	Ours []int32 `json:"ours"`
}

// original returns the value to go back to.
func (b *Bound) original(live int32) int32 {
	if b == nil || !slices.Contains(b.Ours, live) {
		return live
	}
	return b.Original
}

func (b *Bound) moved(live, to int32) *Bound {
	const kept = 4
	moved := &Bound{Original: b.original(live)}
	if b != nil {
		moved.Ours = slices.DeleteFunc(slices.Clone(b.Ours), func(v int32) bool { return v == live || v == to })
		moved.Ours = moved.Ours[max(0, len(moved.Ours)-kept):]
	}
	moved.Ours = append(moved.Ours, live, to)
	return moved
}

// Resized reports whether a bound is held.
func (h *Hold) Resized() bool { return h.Min != nil || h.Max != nil }

// Active reports whether there is anything to put back.
func (h *Hold) Active() bool { return h.Resized() || len(h.Suspended) > 0 || h.WarmPool != nil }

// Bounds returns the group's bounds as they would be without the hold.
func (h *Hold) Bounds(g *group.Live) (minimum, maximum int32) {
	return h.Min.original(g.Min), h.Max.original(g.Max)
}

// resize writes sizes. A nil one is left as it is.
type resize struct {
	needsNoEvidence
	min, max, desired *int32
	// held says that the bounds are moved only for the time being.
	held bool
}

// victims returns the instances among which Auto Scaling would choose some to terminate, undrained. Even an idle
// one has daemons, and may be given a task at any moment.
func (c resize) victims(g *group.Live) []astypes.Instance {
	size := min(*cmp.Or(c.desired, &g.Desired), *cmp.Or(c.max, &g.Max))
	if size >= g.Desired || size >= group.Count(g.Serving()) {
		return nil
	}
	return slices.DeleteFunc(g.WithProtection(false), group.InStandby)
}

func (c resize) risks(view *View) []Risk {
	if victims := c.victims(view.Group); len(victims) > 0 {
		return []Risk{{
			Cause:  fmt.Sprintf("at a lower size Auto Scaling could terminate %s of the group %s undrained", *victims[0].InstanceId, view.Group.Name),
			Advice: "Lower the size in an update of this resource, which drains first",
		}}
	}
	return nil
}

func (c resize) write(ctx context.Context, gt *Gate, view *View) error {
	g, h := view.Group, gt.Hold
	if c.held {
		if c.min != nil {
			h.Min = h.Min.moved(g.Min, *c.min)
		}
		if c.max != nil {
			h.Max = h.Max.moved(g.Max, *c.max)
		}
		if err := gt.Save(ctx); err != nil {
			return err
		}
	}
	_, err := gt.API.AutoScaling().UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: &g.Name, MinSize: c.min, MaxSize: c.max, DesiredCapacity: c.desired,
	})
	if err == nil {
		g.Min, g.Max = *cmp.Or(c.min, &g.Min), *cmp.Or(c.max, &g.Max)
		g.Desired = min(max(*cmp.Or(c.desired, &g.Desired), g.Min), g.Max)
	}
	return err
}

// bounds returns the write of the bounds that differ from the group's, or are held.
func bounds(g *group.Live, minimum, maximum int32, h Hold) (c resize) {
	if minimum != g.Min || h.Min != nil {
		c.min = &minimum
	}
	if maximum != g.Max || h.Max != nil {
		c.max = &maximum
	}
	return c
}

// Resize moves the bounds for the time being. A higher minimum takes the desired capacity with it, and keeps managed
// scaling from taking it down again. Writing the desired capacity itself could undo a scale-out that a read has not
// shown yet.
func (gt *Gate) Resize(ctx context.Context, g *group.Live, minimum, maximum int32) error {
	change := bounds(g, minimum, maximum, Hold{})
	if change == (resize{}) {
		return nil
	}
	change.held = true
	return group.Raced(gt.Make(ctx, g, change))
}

// SetDesired writes the desired capacity alone.
func (gt *Gate) SetDesired(ctx context.Context, g *group.Live, desired int32) error {
	return group.Raced(gt.Make(ctx, g, resize{desired: &desired}))
}

type suspend struct {
	harmless
	processes []string
}

func (c suspend) write(ctx context.Context, gt *Gate, view *View) error {
	g := view.Group
	gt.ResumeWithHold(c.processes...)
	if err := gt.Save(ctx); err != nil {
		return err
	}
	_, err := gt.API.AutoScaling().SuspendProcesses(ctx, &autoscaling.SuspendProcessesInput{
		AutoScalingGroupName: &g.Name, ScalingProcesses: c.processes,
	})
	for i := 0; err == nil && i < len(c.processes); i++ {
		g.SuspendedProcesses = append(g.SuspendedProcesses, astypes.SuspendedProcess{ProcessName: &c.processes[i]})
	}
	return group.Raced(err)
}

// Suspend suspends those of the processes that are running. One that the user has suspended stays theirs.
func (gt *Gate) Suspend(ctx context.Context, g *group.Live, processes ...string) error {
	running := slices.DeleteFunc(slices.Clone(processes), g.Suspended)
	if len(running) == 0 {
		return nil
	}
	return gt.Make(ctx, g, suspend{processes: running})
}

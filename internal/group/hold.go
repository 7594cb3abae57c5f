package group

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/step"
)

// The scaling processes that operations suspend (Auto Scaling User Guide, "Suspend and resume Amazon EC2 Auto Scaling
// processes"). Suspending Alarms stops scaling policies, managed scaling among them.
const (
	Launch    = "Launch"
	Rebalance = "AZRebalance"
	Alarms    = "AlarmNotification"
	Schedules = "ScheduledActions"
)

// Hold is what an operation has changed in a group for the time being. It belongs in a memo, and is saved before each
// change, so that any later operation can put the group back.
type Hold struct {
	Min       *Bound   `json:"min,omitempty"`
	Max       *Bound   `json:"max,omitempty"`
	Suspended []string `json:"suspended,omitempty"`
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
func (h *Hold) Active() bool { return h.Resized() || len(h.Suspended) > 0 }

// Bounds returns the group's bounds as they would be without the hold.
func (h *Hold) Bounds(g *Live) (minimum, maximum int32) {
	return h.Min.original(g.Min), h.Max.original(g.Max)
}

// Resize moves the bounds for the time being. A higher minimum takes the desired capacity with it, and keeps managed
// scaling from taking it down again. Writing the desired capacity itself could undo a scale-out that a read has not
// shown yet.
func (h *Hold) Resize(ctx context.Context, run *step.Run, g *Live, minimum, maximum int32) error {
	in := &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &g.Name}
	if minimum != g.Min {
		h.Min, in.MinSize = h.Min.moved(g.Min, minimum), &minimum
	}
	if maximum != g.Max {
		h.Max, in.MaxSize = h.Max.moved(g.Max, maximum), &maximum
	}
	if in.MinSize == nil && in.MaxSize == nil {
		return nil
	}
	if err := run.Save(ctx); err != nil {
		return err
	}
	if _, err := run.API.AutoScaling().UpdateAutoScalingGroup(ctx, in); err != nil {
		return Raced(err)
	}
	g.Min, g.Max, g.Desired = minimum, maximum, max(g.Desired, minimum)
	return nil
}

// Suspend suspends those of the processes that are running. One that the user has suspended stays theirs.
func (h *Hold) Suspend(ctx context.Context, run *step.Run, g *Live, processes ...string) error {
	running := slices.DeleteFunc(slices.Clone(processes), g.Suspended)
	if len(running) == 0 {
		return nil
	}
	h.Suspended = slices.Compact(slices.Sorted(slices.Values(append(h.Suspended, running...))))
	if err := run.Save(ctx); err != nil {
		return err
	}
	_, err := run.API.AutoScaling().SuspendProcesses(ctx, &autoscaling.SuspendProcessesInput{
		AutoScalingGroupName: &g.Name, ScalingProcesses: running,
	})
	return err
}

// Release gives the group its final bounds, and its desired capacity if one is given, and resumes its processes but
// for those to keep. A bound that was not held and is already right is not written.
func (h *Hold) Release(ctx context.Context, api *awsapi.Clients, g *Live, minimum, maximum int32, desired *int32, keep ...string) error {
	in := &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &g.Name, DesiredCapacity: desired}
	if h.Min != nil || minimum != g.Min {
		in.MinSize = &minimum
	}
	if h.Max != nil || maximum != g.Max {
		in.MaxSize = &maximum
	}
	if in.MinSize != nil || in.MaxSize != nil || desired != nil {
		if _, err := api.AutoScaling().UpdateAutoScalingGroup(ctx, in); err != nil {
			return err
		}
	}
	resume := slices.DeleteFunc(slices.Clone(h.Suspended), func(process string) bool { return slices.Contains(keep, process) })
	if len(resume) > 0 {
		_, err := api.AutoScaling().ResumeProcesses(ctx, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: &g.Name, ScalingProcesses: resume})
		if err := awsapi.Tolerate(err, fault.NotFound); err != nil {
			return err
		}
	}
	*h = Hold{Suspended: slices.DeleteFunc(h.Suspended, func(process string) bool { return slices.Contains(resume, process) })}
	return nil
}

// Raced makes a ValidationError transient. It is for writes that were built from a read of the group, which Auto
// Scaling refuses when an instance or a size has changed since: the next read will do better.
func Raced(err error) error {
	if awsapi.Is(err, "ValidationError") {
		return fault.New(fault.Throttling, "%s", awsapi.Explain(err).Message)
	}
	return err
}

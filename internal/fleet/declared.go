package fleet

import (
	"context"
	"slices"

	"cfn-ecs-capacity/internal/awsapi/group"
)

// SuspendDeclared suspends the processes in Declared for good. One that was held is no longer resumed when the hold ends.
func (gt *Gate) SuspendDeclared(ctx context.Context, g *group.Live) error {
	gt.Hold.Suspended = slices.DeleteFunc(gt.Hold.Suspended, gt.declares)
	return gt.Suspend(ctx, g, gt.Declared...)
}

func (gt *Gate) declares(process string) bool { return slices.Contains(gt.Declared, process) }

// ResumeWithHold leaves processes that are suspended to PutBack, which resumes them if that costs no task. Those in Declared
// stay suspended.
func (gt *Gate) ResumeWithHold(processes ...string) {
	held := slices.DeleteFunc(slices.Concat(gt.Hold.Suspended, processes), gt.declares)
	gt.Hold.Suspended = slices.Compact(slices.Sorted(slices.Values(held)))
}

// CheckResume refuses processes that could not be resumed unless the zones were evened out first.
func (gt *Gate) CheckResume(ctx context.Context, g *group.Live, processes []string, zonesChange bool) error {
	return gt.Check(ctx, g, resume{processes, zonesChange})
}

package steward

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/fleet"
)

// surplusConfirmedAfter is how long a surplus must last. It outlasts a stale read, and gives Auto Scaling and ECS the first go.
const surplusConfirmedAfter = 110 * time.Second

func notInService(i astypes.Instance) bool {
	return i.LifecycleState != astypes.LifecycleStateInService
}

// force drains the protected hosts above the desired capacity, which Auto Scaling leaves running (Auto Scaling User
// Guide, "Use instance scale-in protection").
func (g *groupVisit) force(ctx context.Context) error {
	serving, notes := g.live.Serving(), g.notes()
	protected := slices.DeleteFunc(slices.Clone(serving), func(i astypes.Instance) bool { return !aws.ToBool(i.ProtectedFromScaleIn) })
	// Auto Scaling takes the unprotected ones itself. While it launches, a surplus may be its own replacement at work.
	surplus := len(protected) - int(g.live.Desired)
	if surplus <= 0 || slices.ContainsFunc(serving, notInService) {
		notes.SurplusSince = time.Time{}
		return nil
	}
	if notes.SurplusSince.IsZero() {
		notes.SurplusSince = g.now()
	}
	if g.mode != Observe && g.now().Sub(notes.SurplusSince) < surplusConfirmedAfter {
		return nil
	}
	ids, err := g.gate.Choose(ctx, protected, protected, int32(surplus), fleet.Canary{})
	if err == nil && notes.DrainBackoff.Holds(g.now()) {
		ids, err = g.gate.Idle(ctx, rotate(ids, g.now())) // Those can go even while the steward backs off.
	}
	if err != nil || len(ids) == 0 {
		return err
	}
	return g.begin(ctx, forcing, ids, fmt.Sprintf("the group has %d hosts and desires %d", group.Count(serving), g.live.Desired))
}

// setToZero reports whether a schedule or a person has set the group to zero, which leaves its services no room on purpose.
// Managed scaling lowers only the desired capacity, and does so under tasks of a launch type too.
func (g *groupVisit) setToZero(ctx context.Context) (bool, error) {
	if g.live == nil || g.live.Desired > 0 || g.live.Max == 0 {
		return g.live != nil && g.live.Max == 0, nil
	}
	actions, err := g.live.Schedules(ctx, g.api)
	return slices.ContainsFunc(actions, func(a astypes.ScheduledUpdateGroupAction) bool {
		return a.DesiredCapacity != nil && *a.DesiredCapacity == 0
	}), err
}

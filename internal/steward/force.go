package steward

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/service"
)

// surplusPatience is how long a surplus must last. It outlasts a stale read, and gives Auto Scaling and ECS the first go.
const surplusPatience = 110 * time.Second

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
	if !aws.ToBool(g.model.ScaleIn.Force) || surplus <= 0 || slices.ContainsFunc(serving, notInService) {
		notes.SurplusSince = time.Time{}
		return nil
	}
	if notes.SurplusSince.IsZero() {
		notes.SurplusSince = g.now()
	}
	if !g.observing && g.now().Sub(notes.SurplusSince) < surplusPatience {
		return nil
	}
	loads, err := hosts.Weigh(ctx, g.api, g.model.Cluster, protected)
	if err != nil {
		return err
	}
	ids := loads.Emptiest(protected, protected, surplus)
	if notes.Setback.Holds(g.now()) {
		if ids, err = g.idleAmong(ctx, ids); err != nil || len(ids) == 0 {
			return err
		}
	}
	return g.begin(ctx, forcing, ids, fmt.Sprintf("the group has %d hosts and desires %d", group.Count(serving), g.live.Desired))
}

// idleAmong returns some of the hosts that run nothing but daemons. Those can go even while the steward backs off.
func (g *groupVisit) idleAmong(ctx context.Context, ids []string) ([]string, error) {
	found, err := hosts.Lookup(ctx, g.api, g.model.Cluster, ids)
	if err != nil {
		return nil, err
	}
	daemons, err := service.Daemons(ctx, g.api, g.model.Cluster)
	if err != nil {
		return nil, err
	}
	var quiet []*hosts.Host
	for _, id := range rotate(ids, g.now()) {
		if host := found[id]; host != nil && host.Load() <= len(daemons) && len(quiet) < sampleSize {
			quiet = append(quiet, host)
		}
	}
	tasks, err := hosts.Unstopped(ctx, g.api, quiet)
	var idle []string
	for _, host := range quiet {
		if len(withoutDaemons(tasks[host.ARN], daemons)) == 0 {
			idle = append(idle, host.ID)
		}
	}
	return idle, err
}

func withoutDaemons(tasks []ecstypes.Task, daemons []string) []ecstypes.Task {
	return slices.DeleteFunc(slices.Clone(tasks), func(task ecstypes.Task) bool { return slices.Contains(daemons, hosts.ServiceOf(task)) })
}

package fleet

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/monitor"
)

// tellDrained reports hosts that have been let go.
func (p *pass) tellDrained(ctx context.Context, ids []string) {
	empty := make(map[string]bool, len(p.empty))
	for _, id := range p.empty {
		empty[id] = true
	}
	for _, id := range ids {
		monitor.Drained(ctx, p.group.Name, !empty[id], id)
	}
}

// tellDraining reports the hosts that the drain still waits for. Once they are empty and the services whole, it has been given
// the time that it needs to end.
func (d *Drain) tellDraining(ctx context.Context, p *pass) {
	tasks, empty := 0, true
	for _, id := range p.staying {
		tasks, empty = tasks+max(p.load(id), 0), empty && d.State.Hosts[id].Empty != 0
	}
	monitor.Draining(ctx, len(p.staying), tasks)
	if awaited := d.State.Services[p.awaited]; empty && (awaited == nil || awaited.Whole != 0) {
		monitor.Lenient(ctx)
	}
}

// tellAwaited reports a drain as blocked if ECS has nowhere to put the tasks that it waits for.
func tellAwaited(ctx context.Context, s *service.Service) {
	if s != nil && s.Unplaced() != "" {
		monitor.Blocked(ctx)
	}
}

// tellStopping reports a drain as lenient while its timeout would be lengthened for a task that is stopping, with time to spare.
func (d *Drain) tellStopping(ctx context.Context, task types.Task) {
	soon := d.Now().Add(monitor.Warning)
	if d.Settings.timeoutIsDefault() && soon.Sub(endOf(task)) < longestStop && (d.Limit.IsZero() || soon.Before(d.Limit)) {
		monitor.Lenient(ctx)
	}
}

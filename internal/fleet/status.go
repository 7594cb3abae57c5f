package fleet

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// setDraining sets the hosts to DRAINING. The emptiest go first: they have the room that tasks from the others would take.
func (d *Drain) setDraining(ctx context.Context, p *pass) error {
	for _, host := range p.where(func(h *Host) bool { return !h.unschedulable() }) {
		e := d.State.Hosts[host.ID]
		e.Empty, e.Since = 0, 0
	}
	active := p.where(func(h *Host) bool { return h.status() == "ACTIVE" })
	if len(active) == 0 {
		return nil
	}
	slices.SortStableFunc(active, func(a, b *Host) int { return a.Load() - b.Load() })
	for _, host := range active {
		e := d.State.Hosts[host.ID]
		e.Flags, e.TasksAtStart = e.Flags|drained, max(e.TasksAtStart, host.Load())
	}
	d.State.DrainingSince = d.State.moment(d.Now())
	if err := d.Save(ctx); err != nil {
		return err
	}
	for i, batch := range batches(active, 10) {
		// Reads do not count here: a host that stays open may be given tasks, which then move twice.
		if i >= 10 && d.OutOfTime() {
			p.unfinished = true
			break
		}
		err := d.Make(ctx, p.group, setStatus{hosts: batch, status: types.ContainerInstanceStatusDraining})
		if d.State.DrainingSince = d.State.moment(d.Now()); err != nil {
			return err
		}
	}
	return nil
}

// unschedulable reports whether ECS places nothing on the host.
func (h *Host) unschedulable() bool { return h.status() != "ACTIVE" && h.status() != "REGISTERING" }

// setStatus ignores the failures of single hosts: the next read shows what is still to do. Its risks were weighed when
// the hosts were put on their way out.
type setStatus struct {
	harmless
	hosts  []*Host
	status types.ContainerInstanceStatus
}

func (c setStatus) write(ctx context.Context, gt *Gate, _ *View) error {
	in := &ecs.UpdateContainerInstancesStateInput{Cluster: &c.hosts[0].Cluster, Status: c.status}
	for _, host := range c.hosts {
		in.ContainerInstances = append(in.ContainerInstances, host.ARN)
	}
	_, err := gt.API.ECS().UpdateContainerInstancesState(ctx, in)
	return err
}

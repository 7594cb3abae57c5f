package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
)

// forgetOpen drops what reads have shown of the hosts that may be given tasks.
func (d *Drain) forgetOpen(p *pass) {
	for _, host := range p.where(func(h *Host) bool { return !h.unschedulable() }) {
		e := d.State.Hosts[host.ID]
		e.Empty, e.Since, e.Expected = 0, 0, 0
	}
}

// setDraining sets the hosts to DRAINING. The emptiest go first: they have the room that tasks from the others would take.
func (d *Drain) setDraining(ctx context.Context, p *pass) error {
	d.forgetOpen(p)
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
	set, err := d.setStatus(ctx, p.group, active, types.ContainerInstanceStatusDraining)
	if d.State.DrainingSince = d.State.moment(d.Now()); set < len(active) {
		p.unfinished, p.hostsLeft = true, true
	}
	return err
}

// setStatus returns how many of the hosts, from the first, the invocation had the time for.
func (d *Drain) setStatus(ctx context.Context, g *group.Live, hosts []*Host, status types.ContainerInstanceStatus) (set int, err error) {
	if len(hosts) > 0 {
		err = d.Make(ctx, g, setStatus{hosts: hosts, status: status, set: &set})
	}
	return set, err
}

// ECS allows 40 writes to hosts and tasks a second (ECS Developer Guide, "Request throttling for the Amazon ECS API"). The
// hosts of a full cluster take a fifth of a minute's. There may be many more tasks to stop, so those keep to the pacer's.
const hostWritesPerSecond, taskWritesPerSecond = 40, 30

// writeToECS makes a run of writes. It gets a few seconds even late in an invocation: a host that stays open may be
// given tasks, which then move twice.
func (gt *Gate) writeToECS(ctx context.Context, count, perSecond int, write func(context.Context, *awsapi.Clients, int) error) (int, error) {
	least := 8 * time.Second
	if gt.OutOfTime() {
		least /= 2
	}
	return gt.API.WriteMany(ctx, awsapi.Many{Count: count, PerSecond: perSecond, Write: write, Enough: gt.OutOfTimeAfter(least)})
}

// unschedulable reports whether ECS places nothing on the host.
func (h *Host) unschedulable() bool { return h.status() != "ACTIVE" && h.status() != "REGISTERING" }

// setStatus ignores the failures of single hosts: the next read shows what is still to do. Its risks were weighed when
// the hosts were put on their way out.
type setStatus struct {
	harmless
	hosts  []*Host
	status types.ContainerInstanceStatus
	set    *int
}

func (c setStatus) write(ctx context.Context, gt *Gate, _ *View) error {
	calls := batches(c.hosts, 10)
	made, err := gt.writeToECS(ctx, len(calls), hostWritesPerSecond, func(ctx context.Context, api *awsapi.Clients, i int) error {
		in := &ecs.UpdateContainerInstancesStateInput{Cluster: &calls[i][0].Cluster, Status: c.status}
		for _, host := range calls[i] {
			in.ContainerInstances = append(in.ContainerInstances, host.ARN)
		}
		_, err := api.ECS().UpdateContainerInstancesState(ctx, in)
		return err
	})
	for _, batch := range calls[:made] {
		*c.set += len(batch)
	}
	return err
}

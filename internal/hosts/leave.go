package hosts

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/step"
)

// ManagedHook is the lifecycle hook of ECS's managed draining.
const ManagedHook = "ecs-managed-draining-termination-hook"

// inDoubt reports whether the instance was told to go and the group's read does not show it.
func (d *Drain) inDoubt(g *group.Live, id string) bool {
	e, instance := d.State.Hosts[id], g.Instance(id)
	return !d.Release && e.Left != 0 && instance != nil && !group.Leaving(*instance) && d.State.age(e.Left, d.Now()) < awsapi.LostAfter
}

// seeOut sorts the instances into those that are staying and those that have gone, and forgets the latter once no read
// can show them in service any more.
func (d *Drain) seeOut(ctx context.Context, p *pass) error {
	for _, id := range d.State.IDs() {
		e, instance := d.State.Hosts[id], p.group.Instance(id)
		switch {
		case d.inDoubt(p.group, id) || d.Release && e.Left != 0:
		case instance != nil && !group.Leaving(*instance):
			e.Left, p.staying = 0, append(p.staying, id)
		case e.Left == 0:
			// It went by itself, or is so new that this read lacks it. A later read decides.
			e.Left = d.State.moment(d.Now())
		case e.Flags&escorted != 0:
			if err := d.escort(ctx, p.group.Name, id, instance); err != nil {
				return err
			}
		case d.State.age(e.Left, d.Now()) >= awsapi.Settle:
			delete(d.State.Hosts, id)
		}
	}
	return nil
}

// escort does what ECS does not for a host that went with tasks or without an agent. Managed draining would hold it for
// up to 48 hours, and it would stay registered (ECS API Reference, DeregisterContainerInstance).
func (d *Drain) escort(ctx context.Context, groupName, id string, instance *astypes.Instance) error {
	if instance != nil {
		if instance.LifecycleState != astypes.LifecycleStateTerminatingWait {
			return nil
		}
		_, err := d.API.AutoScaling().CompleteLifecycleAction(ctx, &autoscaling.CompleteLifecycleActionInput{
			AutoScalingGroupName: &groupName, InstanceId: &id, LifecycleHookName: aws.String(ManagedHook),
			LifecycleActionResult: aws.String("CONTINUE"),
		})
		// It may be waiting for one of the user's hooks, which is left to run.
		return awsapi.Tolerate(err, fault.InvalidRequest)
	}
	hosts, err := d.lookup(ctx, []string{id})
	if host := hosts[id]; host != nil {
		_, err = d.API.ECS().DeregisterContainerInstance(ctx, &ecs.DeregisterContainerInstanceInput{
			Cluster: &host.Cluster, ContainerInstance: &host.ARN, Force: aws.Bool(true),
		})
	}
	if err = awsapi.Tolerate(err, fault.InvalidRequest); err == nil {
		d.State.Hosts[id].Flags &^= escorted
	}
	return err
}

// dismiss lets the empty hosts go, and all of them once the drain is overdue.
func (d *Drain) dismiss(ctx context.Context, p *pass) error {
	going := p.empty
	if p.overdue {
		going = slices.Clone(p.staying)
	}
	// A read that misses a termination has the wrong desired capacity too, and the next would be counted from it.
	if len(going) == 0 || slices.ContainsFunc(d.State.IDs(), func(id string) bool { return d.inDoubt(p.group, id) }) {
		return nil
	}
	instances := make([]astypes.Instance, len(going))
	for i, id := range going {
		instances[i] = *p.group.Instance(id)
	}
	send := d.terminate
	if d.Release {
		send = d.unprotect
	}
	if err := send(ctx, p, instances); err != nil {
		return err
	}
	p.staying = slices.DeleteFunc(p.staying, func(id string) bool { return d.State.Hosts[id].Left != 0 })
	return nil
}

func (d *Drain) unprotect(ctx context.Context, p *pass, instances []astypes.Instance) error {
	protected := slices.DeleteFunc(slices.Clone(instances), func(i astypes.Instance) bool { return !aws.ToBool(i.ProtectedFromScaleIn) })
	for _, id := range group.IDs(protected) {
		d.State.Hosts[id].Flags |= unprotected
	}
	if err := d.Save(ctx); err != nil {
		return err
	}
	if err := group.Protect(ctx, d.API, p.group.Name, protected, false); err != nil {
		return err
	}
	for _, id := range group.IDs(instances) {
		d.State.Hosts[id].Left = d.State.moment(d.Now())
	}
	return nil
}

func (d *Drain) terminate(ctx context.Context, p *pass, instances []astypes.Instance) error {
	g := p.group
	var lowering, others []string
	for _, instance := range instances {
		if !group.InStandby(instance) && g.Desired-group.Count(lowering) > d.Keep {
			lowering = append(lowering, *instance.InstanceId)
		} else {
			others = append(others, *instance.InstanceId)
		}
	}
	// Auto Scaling refuses a termination that would take the desired capacity below the minimum.
	if err := d.Hold.Resize(ctx, d.Run, g, min(g.Min, g.Desired-group.Count(lowering)), g.Max); err != nil {
		return err
	}
	for _, id := range group.IDs(instances) {
		e := d.State.Hosts[id]
		e.Left = d.State.moment(d.Now())
		if host := p.hosts[id]; host != nil && (!host.AgentConnected || !slices.Contains(p.empty, id) || len(p.tasks[id]) > 0) {
			e.Flags |= escorted
		}
	}
	if err := d.Save(ctx); err != nil {
		return err
	}
	if err := d.send(ctx, g.Name, lowering, true); err != nil {
		return err
	}
	return d.send(ctx, g.Name, others, false)
}

func (d *Drain) send(ctx context.Context, groupName string, ids []string, lowerDesired bool) error {
	for batch := range slices.Chunk(ids, 100) {
		_, err := d.API.AutoScaling().TerminateInstanceInAutoScalingGroup(ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
			AutoScalingGroupName: &groupName, InstanceIds: batch, ShouldDecrementDesiredCapacity: &lowerDesired,
		})
		if err != nil {
			return group.Raced(err)
		}
		// Reads lag behind the call, which for a late batch comes seconds after the intent.
		for _, id := range batch {
			d.State.Hosts[id].Left = d.State.moment(d.Now())
		}
		d.API.Log.InfoContext(ctx, "terminated hosts", "group", groupName, "instances", batch)
	}
	return nil
}

// Reactivate calls the drain off: the hosts that it set to DRAINING become ACTIVE, and get back the protection that it
// lifted. g is nil when the group is gone.
func (d *Drain) Reactivate(ctx context.Context, g *group.Live) (step.Result, error) {
	var staying []string
	var exposed []astypes.Instance
	for _, id := range d.State.IDs() {
		if g == nil || g.Instance(id) == nil || group.Leaving(*g.Instance(id)) {
			continue
		}
		// A host that may be terminating must not be given tasks.
		if d.inDoubt(g, id) {
			return step.More("waiting to see whether %s was terminated", id).After(confirmAfter), nil
		}
		if d.State.Hosts[id].Flags&drained != 0 {
			staying = append(staying, id)
		}
		if d.State.Hosts[id].Flags&unprotected != 0 {
			exposed = append(exposed, *g.Instance(id))
		}
	}
	if len(exposed) > 0 {
		if err := group.Protect(ctx, d.API, g.Name, exposed, true); err != nil {
			return step.Done, err
		}
	}
	if result, err := d.open(ctx, staying); err != nil || result.Waiting() {
		return result, err
	}
	return d.finishEscorts(ctx, g)
}

// finishEscorts sees out the hosts that were terminated before the drain was called off, and then forgets the drain. It
// does not wait long for one that a lifecycle hook holds.
func (d *Drain) finishEscorts(ctx context.Context, g *group.Live) (step.Result, error) {
	const patience = 5 * time.Minute
	for _, id := range d.State.IDs() {
		e := d.State.Hosts[id]
		if g == nil || e.Flags&escorted == 0 || g.Instance(id) != nil && !group.Leaving(*g.Instance(id)) {
			continue
		}
		if err := d.escort(ctx, g.Name, id, g.Instance(id)); err != nil {
			return step.Done, err
		}
		if e.Flags&escorted != 0 && d.State.age(e.Left, d.Now()) < patience {
			return step.Wait("%s is terminating, and is still registered", id).After(awsapi.Settle), nil
		}
	}
	*d.State = State{}
	return step.Done, nil
}

func (d *Drain) open(ctx context.Context, ids []string) (step.Result, error) {
	hosts, err := d.lookup(ctx, ids)
	if err != nil {
		return step.Done, err
	}
	// The status that was read is not trusted: it may be older than the write that set DRAINING.
	p := pass{staying: ids, hosts: hosts}
	for i, batch := range batches(p.where(func(h *Host) bool { return h.status() == "DRAINING" || h.status() == "ACTIVE" }), 10) {
		if i > 0 && d.Tired() {
			return step.More("%d hosts left", len(ids)-10*i), nil
		}
		if err := d.setStatus(ctx, batch, types.ContainerInstanceStatusActive); err != nil {
			return step.Done, err
		}
		for _, host := range batch {
			delete(d.State.Hosts, host.ID)
		}
	}
	return step.Done, nil
}

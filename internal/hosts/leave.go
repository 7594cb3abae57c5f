package hosts

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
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
		case d.inDoubt(p.group, id) || d.Release && e.Flags&released != 0:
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
		e := d.State.Hosts[id]
		e.Left, e.Flags = d.State.moment(d.Now()), e.Flags|released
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

package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
)

// ManagedHook is the lifecycle hook of ECS's managed draining.
const ManagedHook = "ecs-managed-draining-termination-hook"

// terminationUnconfirmed reports whether the instance was told to go and the group's read does not show it.
func (d *Drain) terminationUnconfirmed(g *group.Live, id string) bool {
	e, instance := d.State.Hosts[id], g.Instance(id)
	return !d.UnprotectOnly && e.Left != 0 && instance != nil && !group.Leaving(*instance) && d.State.age(e.Left, d.Now()) < awsapi.LostAfter
}

// trackLeaving sorts the instances into those that are staying and those that have gone, and forgets the latter once no read
// can show them in service any more.
func (d *Drain) trackLeaving(ctx context.Context, p *pass) error {
	for _, id := range d.State.IDs() {
		e, instance := d.State.Hosts[id], p.group.Instance(id)
		switch {
		case d.terminationUnconfirmed(p.group, id) || d.UnprotectOnly && e.Flags&leftInGroup != 0:
		case instance != nil && !group.Leaving(*instance):
			e.Left, p.staying = 0, append(p.staying, id)
		case e.Left == 0:
			// It went by itself, or is so new that this read lacks it. A later read decides.
			e.Left = d.State.moment(d.Now())
		case e.Flags&needsCleanup != 0 && d.OutOfTime():
			p.unfinished = true
		case e.Flags&needsCleanup != 0:
			if err := d.cleanUp(ctx, p.group, id); err != nil {
				return err
			}
		case d.State.age(e.Left, d.Now()) >= awsapi.Settle:
			delete(d.State.Hosts, id)
		}
	}
	return nil
}

type termination struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
}

// Unsettled returns how long a read of the group may still be from before the drain's last termination.
func (s *State) Unsettled(now time.Time) time.Duration {
	if s.Last == nil {
		return 0
	}
	return awsapi.Settle - now.Sub(s.Last.At)
}

// Predates reports whether a read of the group is from before the drain's last termination, and so has hosts and a desired
// capacity that are gone.
func (s *State) Predates(g *group.Live, now time.Time) bool {
	if s.Unsettled(now) <= 0 {
		return false
	}
	instance := g.Instance(s.Last.ID)
	return instance != nil && !group.Leaving(*instance)
}

// seenGone reports whether a Prompt drain is over: it has terminated its last hosts, and this read shows them all leaving.
func (d *Drain) seenGone(g *group.Live) bool {
	s := d.State
	for id, e := range s.Hosts {
		instance := g.Instance(id)
		if s.Last == nil || e.Left == 0 || e.Left > s.moment(s.Last.At) || e.Flags&needsCleanup != 0 || instance != nil && !group.Leaving(*instance) {
			return false
		}
	}
	return d.Prompt && s.Draining()
}

// cleanUp does what ECS does not for a host that went with tasks, without an agent or without ever joining. Managed
// draining would hold it for an hour or more, and it would stay registered (ECS API Reference, DeregisterContainerInstance).
func (d *Drain) cleanUp(ctx context.Context, g *group.Live, id string) error {
	if instance := g.Instance(id); instance != nil {
		if instance.LifecycleState != astypes.LifecycleStateTerminatingWait {
			return nil
		}
		return d.Make(ctx, g, completeHook{id: id})
	}
	hosts, err := d.lookup(ctx, []string{id})
	if host := hosts[id]; host != nil {
		err = d.Make(ctx, g, deregister{host: host, force: true})
	}
	if err == nil {
		d.State.Hosts[id].Flags &^= needsCleanup
	}
	return err
}

// removeEmpty lets the empty hosts go, and all of them once the drain is overdue.
func (d *Drain) removeEmpty(ctx context.Context, p *pass) error {
	going := p.empty
	if p.overdue {
		going = slices.Clone(p.staying)
	}
	// A read that misses a termination has the wrong desired capacity too, and the next would be counted from it.
	if len(going) == 0 || d.KeepHosts || slices.ContainsFunc(d.State.IDs(), func(id string) bool { return d.terminationUnconfirmed(p.group, id) }) {
		return nil
	}
	// A hundred hosts take one call, and those calls go one after another.
	most := 2500
	if d.OutOfTime() {
		most = 1000
	}
	if len(going) > most {
		going, p.unfinished, p.hostsLeft = going[:most], true, true
	}
	view := &View{Group: p.group, Taken: d.Now(), Idle: map[string]bool{}}
	view.note(p.empty)
	if err := d.Apply(ctx, view, removeHosts{ids: going, overdue: p.overdue, drain: d, pass: p}); err != nil {
		return err
	}
	p.staying = slices.DeleteFunc(p.staying, func(id string) bool { return d.State.Hosts[id].Left != 0 })
	return nil
}

// removeHosts ends the hosts of a drain, or under UnprotectOnly leaves them to Auto Scaling.
type removeHosts struct {
	needsNoEvidence
	ids     []string
	overdue bool
	drain   *Drain
	pass    *pass
}

// notSeenIdle returns the risk of ending hosts that have not been seen idle.
func notSeenIdle(view *View, ids []string, waived bool) (risks []Risk) {
	for _, id := range ids {
		if !view.Idle[id] {
			risks = append(risks, Risk{Cause: id + " has not been seen without tasks", Advice: "Drain it first", Waived: waived})
		}
	}
	return risks
}

func (c removeHosts) risks(view *View) []Risk { return notSeenIdle(view, c.ids, c.overdue) }

func (c removeHosts) write(ctx context.Context, _ *Gate, view *View) error {
	instances := make([]astypes.Instance, len(c.ids))
	for i, id := range c.ids {
		instances[i] = *view.Group.Instance(id)
	}
	if c.drain.UnprotectOnly {
		return c.drain.unprotect(ctx, c.pass, instances)
	}
	return c.drain.terminate(ctx, c.pass, instances)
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
		e.Left, e.Flags = d.State.moment(d.Now()), e.Flags|leftInGroup
	}
	p.tellDrained(ctx, group.IDs(instances))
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
	if err := d.Resize(ctx, g, min(g.Min, g.Desired-group.Count(lowering)), g.Max); err != nil {
		return err
	}
	for _, id := range group.IDs(instances) {
		e := d.State.Hosts[id]
		e.Left = d.State.moment(d.Now())
		if host := p.hosts[id]; host == nil || !host.AgentConnected || !slices.Contains(p.empty, id) || len(p.tasks[id]) > 0 {
			e.Flags |= needsCleanup
		}
	}
	if err := d.Save(ctx); err != nil {
		return err
	}
	if err := d.sendTerminations(ctx, p, lowering, true); err != nil {
		return err
	}
	return d.sendTerminations(ctx, p, others, false)
}

func (d *Drain) sendTerminations(ctx context.Context, p *pass, ids []string, lowerDesired bool) error {
	for batch := range slices.Chunk(ids, 100) {
		_, err := d.API.AutoScaling().TerminateInstanceInAutoScalingGroup(ctx, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
			AutoScalingGroupName: &p.group.Name, InstanceIds: batch, ShouldDecrementDesiredCapacity: &lowerDesired,
		})
		if err != nil {
			return group.Raced(err)
		}
		// Reads lag behind the call, which for a late batch comes seconds after the intent.
		for _, id := range batch {
			d.State.Hosts[id].Left = d.State.moment(d.Now())
		}
		d.State.Last = &termination{batch[0], d.Now()}
		d.API.Log.InfoContext(ctx, "terminated hosts", "group", p.group.Name, "instances", batch)
		p.tellDrained(ctx, batch)
	}
	return nil
}

package fleet

import (
	"context"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

// Reactivate calls the drain off: the hosts that it set to DRAINING become ACTIVE, and get back the protection that it
// lifted. g is nil when the group is gone.
func (d *Drain) Reactivate(ctx context.Context, g *group.Live) (step.Result, error) {
	var staying []string
	var toProtect []astypes.Instance
	for _, id := range d.State.IDs() {
		if g == nil || g.Instance(id) == nil || group.Leaving(*g.Instance(id)) {
			continue
		}
		// A host that may be terminating must not be given tasks.
		if d.terminationUnconfirmed(g, id) {
			return step.More("waiting to see whether %s was terminated", id).After(confirmAfter), nil
		}
		if d.State.Hosts[id].Flags&drained != 0 {
			staying = append(staying, id)
		}
		if d.State.Hosts[id].Flags&unprotected != 0 {
			toProtect = append(toProtect, *g.Instance(id))
		}
	}
	if len(toProtect) > 0 {
		if err := group.Protect(ctx, d.API, g.Name, toProtect, true); err != nil {
			return step.Done, err
		}
	}
	if result, err := d.setActive(ctx, g, staying); err != nil || result.Waiting() {
		return result, err
	}
	return d.finishCleanup(ctx, g)
}

// finishCleanup cleans up after the hosts that were terminated before the drain was called off, and then forgets the drain. It
// does not wait long for one that a lifecycle hook holds.
func (d *Drain) finishCleanup(ctx context.Context, g *group.Live) (step.Result, error) {
	const longestWait = 5 * time.Minute
	for _, id := range d.State.IDs() {
		e := d.State.Hosts[id]
		if g == nil || e.Flags&needsCleanup == 0 || g.Instance(id) != nil && !group.Leaving(*g.Instance(id)) {
			continue
		}
		if err := d.cleanUp(ctx, g, id); err != nil {
			return step.Done, err
		}
		if e.Flags&needsCleanup == 0 && d.OutOfTime() {
			return step.More("deregistering the hosts that were terminated"), nil
		}
		if e.Flags&needsCleanup != 0 && d.State.age(e.Left, d.Now()) < longestWait {
			return step.Wait("%s is terminating, and is still registered", id).After(awsapi.Settle), nil
		}
	}
	d.State.Forget()
	return step.Done, nil
}

func (d *Drain) setActive(ctx context.Context, g *group.Live, ids []string) (step.Result, error) {
	hosts, err := d.lookup(ctx, ids)
	if err != nil {
		return step.Done, err
	}
	// The status that was read is not trusted: it may be older than the write that set DRAINING.
	p := pass{staying: ids, hosts: hosts}
	undo := p.where(func(h *Host) bool { return h.status() == "DRAINING" || h.status() == "ACTIVE" })
	set, err := d.setStatus(ctx, g, undo, types.ContainerInstanceStatusActive)
	for _, host := range undo[:set] {
		delete(d.State.Hosts, host.ID)
	}
	if d.recent.hosts = nil; err == nil && set < len(undo) {
		return step.More("%d hosts left", len(undo)-set), nil
	}
	return step.Done, err
}

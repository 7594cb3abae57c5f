package fleet

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
)

// PoolSize is the size of a warm pool that has been emptied for the time being.
type PoolSize struct {
	Min int32 `json:"min"`
	// Prepared is MaxGroupPreparedCapacity, or -1 for none.
	Prepared int32 `json:"prepared"`
}

func poolSizeOf(g *group.Live) PoolSize {
	size := PoolSize{Min: aws.ToInt32(g.WarmPoolConfiguration.MinSize), Prepared: -1}
	if prepared := g.WarmPoolConfiguration.MaxGroupPreparedCapacity; prepared != nil {
		size.Prepared = *prepared
	}
	return size
}

func (gt *Gate) sizePool(ctx context.Context, g *group.Live, size PoolSize) error {
	_, err := gt.API.AutoScaling().PutWarmPool(ctx, &autoscaling.PutWarmPoolInput{
		AutoScalingGroupName: &g.Name, MinSize: &size.Min, MaxGroupPreparedCapacity: &size.Prepared,
		PoolState: g.WarmPoolConfiguration.PoolState, InstanceReusePolicy: g.WarmPoolConfiguration.InstanceReusePolicy,
	})
	return group.Raced(err)
}

// endPool terminates all of a warm pool's instances, which Auto Scaling allows for no single one.
type endPool struct {
	needsNoEvidence
	warm []astypes.Instance
	// forGood deletes the pool. Otherwise its size is held at zero.
	forGood bool
}

func (c endPool) risks(view *View) []Risk { return notSeenIdle(view, group.IDs(c.warm), false) }

func (c endPool) write(ctx context.Context, gt *Gate, view *View) error {
	g := view.Group
	if c.forGood {
		_, err := gt.API.AutoScaling().DeleteWarmPool(ctx, &autoscaling.DeleteWarmPoolInput{AutoScalingGroupName: &g.Name, ForceDelete: aws.Bool(true)})
		return group.Raced(err)
	}
	if size := poolSizeOf(g); size != (PoolSize{}) {
		gt.Hold.WarmPool = &size
	}
	if err := gt.Save(ctx); err != nil {
		return err
	}
	return gt.sizePool(ctx, g, PoolSize{})
}

// refillPool gives the pool its size back, unless someone has removed it or given it another.
func (gt *Gate) refillPool(ctx context.Context, g *group.Live) error {
	if size := gt.Hold.WarmPool; size != nil && g.HasWarmPool() && slices.Contains([]PoolSize{{}, *size}, poolSizeOf(g)) {
		return gt.sizePool(ctx, g, *size)
	}
	return nil
}

var atRestInWarmPool = []astypes.LifecycleState{astypes.LifecycleStateWarmedStopped, astypes.LifecycleStateWarmedHibernated}

// DeleteWarmPool is done when the group's warm pool is being deleted.
func (d *Drain) DeleteWarmPool(ctx context.Context, g *group.Live, warm []astypes.Instance) (step.Result, error) {
	return d.endPool(ctx, g, endPool{warm: warm, forGood: true})
}

// EmptyWarmPool is done when the size of the group's warm pool is held at zero. PutBack lets it fill again.
func (d *Drain) EmptyWarmPool(ctx context.Context, g *group.Live, warm []astypes.Instance) (step.Result, error) {
	return d.endPool(ctx, g, endPool{warm: warm})
}

// endPool first drains any warm instance that runs or has joined: without ECS_WARM_POOLS_CHECK it takes tasks.
func (d *Drain) endPool(ctx context.Context, g *group.Live, change endPool) (step.Result, error) {
	joined, err := Lookup(ctx, d.API, d.Cluster, group.IDs(change.warm))
	if err != nil {
		return step.Done, err
	}
	view, withPool := &View{Group: g, Idle: map[string]bool{}}, g.With(change.warm)
	var running []string
	for _, i := range change.warm {
		if id := *i.InstanceId; joined[id] != nil || !slices.Contains(atRestInWarmPool, i.LifecycleState) {
			running = append(running, id)
		} else {
			view.Idle[id] = true
		}
	}
	d.UnprotectOnly = true
	if result, err := d.Begin(ctx, withPool, DrainHosts{Hosts: running, Launch: Launch{Size: g.Desired}, Advice: MakeRoom}, nil); err != nil || result.Waiting() {
		return result, err
	}
	if result, err := d.Advance(ctx, withPool); err != nil || result.Waiting() {
		return result, err
	}
	view.note(d.State.leftInGroup())
	return step.Done, d.Apply(ctx, view, change)
}

// PoolEmptied reports whether the operation holds the warm pool at zero, and reads show that.
func (gt *Gate) PoolEmptied(g *group.Live) bool {
	return gt.Hold.WarmPool != nil && poolSizeOf(g) == (PoolSize{})
}

package autoscalinggroup

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/fleet"
)

// room is the group's place under ECS's quota of hosts in a cluster. A host beyond it would run, and never join.
type room struct {
	cluster string
	// registered is the cluster's hosts, and serving the group's.
	registered, serving int32
}

func (h *handler) room(ctx context.Context, serving int32) (room, error) {
	r := room{cluster: h.Model.Cluster, serving: serving}
	list, err := cluster.Find(ctx, h.API, r.cluster)
	if list != nil {
		r.registered = list.Hosts
	}
	return r, err
}

func (r room) free() int32 { return max(cluster.MaxHosts-r.registered, 0) }

func (r room) refusal(what, advice string) error {
	return fault.New(fault.LimitExceeded, "the cluster %s has %d hosts, and ECS's fixed quota of %d leaves no room for %s: %s",
		r.cluster, r.registered, cluster.MaxHosts, what, advice)
}

// fit cuts a roll's surge to the group's share of the free room, so that all groups of the cluster can roll at once.
func (r room) fit(pace fleet.Pace) fleet.Pace {
	base := max(pace.Size, r.serving)
	left := max(r.free()-(base-r.serving), 0)
	share := min(left, max(int32(int64(left)*int64(base)/int64(max(cluster.MaxHosts-left, 1))), 1))
	if base+share < pace.Ceiling {
		pace.Ceiling = base + share
		pace.Surge = min(pace.Surge, pace.Ceiling-pace.Size)
	}
	return pace
}

// checkRoom refuses a size that the cluster cannot hold.
func (h *handler) checkRoom(ctx context.Context, serving, size int32) error {
	if size <= serving {
		return nil
	}
	r, err := h.room(ctx, serving)
	if err != nil || size-serving <= r.free() {
		return err
	}
	advice := "choose fewer hosts of a larger type, or another cluster"
	if h.Memo.Predecessor != nil && serving == 0 {
		advice = "a replacement runs beside the old group, so keep the AutoScalingGroupName and let the hosts roll, or " + advice
	}
	return r.refusal(fmt.Sprintf("%d more", size-serving), advice)
}

// newPace returns the pace of a roll that begins now. One that asks for a surge and can have none is refused, since it
// would stop tasks before their new hosts exist. A rollback goes ahead.
func (h *handler) newPace(ctx context.Context, g *group.Live, outdated int32) (fleet.Pace, error) {
	rolling, serving := h.Model.rolling(), group.Count(g.Serving())
	pace := fleet.NewPace(h.Memo.Sizing.Hosts(), serving, outdated, *rolling.MaxSurgePercent, aws.ToInt32(rolling.MaxBatchSize))
	if h.Memo.Hold.Resized() {
		// The hosts that an interrupted roll has added are this one's surge too.
		pace.Ceiling = max(pace.Size+pace.Surge, pace.Ceiling-min(serving-outdated, pace.Surge))
	}
	if pace.Surge == 0 {
		return pace, nil
	}
	r, err := h.room(ctx, serving)
	if pace = r.fit(pace); err == nil && pace.Surge == 0 && !h.rollsBack() {
		err = r.refusal("a new host beside the old ones", "set RollingUpdate.MaxSurgePercent to 0 and a MaxBatchSize, so that "+
			"each batch drains onto the other hosts first")
	}
	return pace, err
}

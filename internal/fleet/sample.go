package fleet

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
)

// What a few hosts, or a few tasks, say about an image.

// Busiest returns the group's hosts that are registered in the cluster, those with the most tasks first.
func Busiest(ctx context.Context, api *awsapi.Clients, clusterName string, g *group.Live) ([]*Host, error) {
	found, err := Lookup(ctx, api, clusterName, group.IDs(g.Serving()))
	return slices.SortedFunc(maps.Values(found), heaviestFirst), err
}

// Platform is the host's architecture and operating system.
func (h *Host) Platform() [2]string {
	architecture, _ := h.attribute("ecs.cpu-architecture")
	system, _ := h.attribute("ecs.os-type")
	return [2]string{architecture, system}
}

// Crashes is those of some tasks that failed soon after their start.
type Crashes struct {
	Count int
	// Last is the latest of them, and At when it ended.
	Last types.Task
	At   time.Time
}

// Crashes sums up those of the tasks that have failed soon after their start, within the last quarter of an hour.
func (s *Settings) Crashes(tasks []types.Task, now time.Time) Crashes {
	f := countFailures(tasks, now.Add(-failureWindow), time.Time{}, s.Stable()+earlyMargin)
	return Crashes{f.since, f.last, endOf(f.last)}
}

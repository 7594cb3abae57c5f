package fleet

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/fleet/packing"
)

// shape is what a drain needs to know of a service's task.
type shape struct {
	Task packing.Task `json:"task"`
	// StopTimeout is the longest of its containers'.
	StopTimeout time.Duration `json:"stopTimeout,omitempty"`
}

// shapes remembers them from one wave to the next. A task definition never changes, and reading each service's is most of
// the cost of a workload.
type shapes struct {
	Known []shape `json:"known,omitempty"`
	// Of has the position in Known for a digest of a task definition's ARN and a service's constraints.
	Of map[string]int `json:"of,omitempty"`
}

func (gt *Gate) shapeOf(ctx context.Context, s *service.Service) (shape, error) {
	parts := []string{s.Definition()}
	for _, constraint := range s.PlacementConstraints {
		parts = append(parts, string(constraint.Type), aws.ToString(constraint.Expression))
	}
	key, all := resource.Digest(parts...)[:16], &gt.State.Shapes
	if at, known := all.Of[key]; known && at < len(all.Known) {
		return all.Known[at], nil
	}
	definition, err := gt.definition(ctx, s.Definition())
	if err != nil {
		return shape{}, err
	}
	// One that cannot be read asks for nothing.
	read := cmp.Or(definition, &types.TaskDefinition{})
	found := shape{Task: packing.NewTask(types.Task{}, types.Service{PlacementConstraints: s.PlacementConstraints}, *read)}
	for _, container := range read.ContainerDefinitions {
		found.StopTimeout = max(found.StopTimeout, time.Duration(aws.ToInt32(container.StopTimeout))*time.Second)
	}
	if found.Task.Pinned = ""; definition != nil {
		all.remember(key, found)
	}
	return found, nil
}

func (s *shapes) remember(key string, found shape) {
	at := slices.IndexFunc(s.Known, func(known shape) bool { return reflect.DeepEqual(known, found) })
	if at < 0 && len(s.Known) < mostShapes {
		at, s.Known = len(s.Known), append(s.Known, found)
	}
	if s.Of == nil {
		s.Of = map[string]int{}
	}
	if at >= 0 {
		s.Of[key] = at
	}
}

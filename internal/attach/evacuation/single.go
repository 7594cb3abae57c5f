package evacuation

import (
	"context"

	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/awsapi/service"
)

// MoveOf returns the move that the evacuation would give one service, or nil if it could not move it. It writes nothing.
func (e *Evacuation) MoveOf(ctx context.Context, s *service.Service, mark *move.Mark) (*move.Move, error) {
	planned, obstacle, err := e.plan(ctx, s, mark)
	if err != nil || obstacle != "" {
		return nil, err
	}
	return planned, nil
}

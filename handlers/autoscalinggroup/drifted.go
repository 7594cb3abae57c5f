package autoscalinggroup

import (
	"context"

	"cfn-ecs-capacity/internal/awsapi/group"
)

// drifted says which bounds a drift-aware change set is to put back.
type drifted struct {
	Min bool `json:"min,omitempty"`
	Max bool `json:"max,omitempty"`
}

// noteDrift goes by what Read would report, so a bound that the group's own schedule has set stays.
func (h *handler) noteDrift(ctx context.Context, g *group.Live) error {
	h.Memo.Drifted = drifted{}
	if minimum, maximum := h.bounds(g); minimum == h.Model.MinSize && maximum == h.Model.MaxSize {
		return nil
	}
	if reverts, err := h.RevertsDrift(ctx); err != nil || !reverts {
		return err
	}
	var live Model
	if err := h.readBounds(ctx, g, &live); err != nil {
		return err
	}
	h.Memo.Drifted = drifted{Min: live.MinSize != h.Model.MinSize, Max: live.MaxSize != h.Model.MaxSize}
	return nil
}

package servicecapacityproviderstrategy

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
)

// Placement is one placement strategy.
type Placement struct {
	Type  string
	Field string
}

// placed is a change of placement strategies.
type placed struct {
	Before []Placement `json:"before"`
	After  []Placement `json:"after"`
	// Prior holds our earlier rules until ECS has taken After, which it may refuse.
	Prior []Placement `json:"prior,omitzero"`
}

func (p *placed) ours(live []Placement) bool {
	return samePlacements(live, p.After) || p.Prior != nil && samePlacements(live, p.Prior)
}

// normal returns the spelling that ECS accepts. It reads binpack's fields back in upper case, and refuses "instanceid".
func (p Placement) normal() Placement {
	const attribute = "attribute:"
	p.Type = strings.ToLower(p.Type)
	switch field := strings.ToLower(p.Field); {
	case field == "instanceid":
		p.Field = "instanceId"
	case strings.HasPrefix(field, attribute):
		p.Field = attribute + p.Field[len(attribute):]
	default:
		p.Field = field
	}
	return p
}

func (p Placement) problem() string {
	resource := p.Field == "cpu" || p.Field == "memory"
	switch {
	case p.Type == "binpack" && !resource:
		return "binpack takes cpu or memory"
	case p.Type == "spread" && (resource || p.Field == ""):
		return "spread takes instanceId, host or attribute:<name>"
	case p.Type == "random" && p.Field != "":
		return "random takes no field"
	}
	return ""
}

// samePlacements knows that "host" means the same as "instanceId" (ECS API Reference, PlacementStrategy).
func samePlacements(a, b []Placement) bool {
	byHost := func(p Placement) bool { return p.Field == "host" || p.Field == "instanceId" }
	return slices.EqualFunc(a, b, func(x, y Placement) bool { return x == y || x.Type == y.Type && byHost(x) && byHost(y) })
}

func placementsOf(s *service.Service) []Placement {
	placements := []Placement{}
	for _, p := range s.PlacementStrategy {
		placements = append(placements, Placement{string(p.Type), aws.ToString(p.Field)}.normal())
	}
	return placements
}

// place sets the declared placement strategies. A service on Fargate cannot have any, so the step runs both before and
// after the move.
func (h *strategy) place(ctx context.Context) error {
	want := h.Model.PlacementStrategies
	if want == nil && h.Previous.PlacementStrategies != nil {
		// Rules that someone takes out of the template again stay on the service.
		if rollingBack, err := h.RollingBack(ctx); err != nil || !rollingBack {
			return err
		}
		return h.restorePlacement(ctx)
	}
	if want == nil {
		return nil
	}
	s, err := h.find(ctx)
	if err != nil || s.OnFargate() {
		return err
	}
	if samePlacements(placementsOf(s), want) {
		if h.Memo.Placed != nil {
			h.Memo.Placed.After, h.Memo.Placed.Prior = want, nil
		}
		return nil
	}
	if h.Memo.Placed == nil {
		h.Memo.Placed = &placed{Before: placementsOf(s)}
	} else if h.Memo.Placed.ours(placementsOf(s)) {
		h.Memo.Placed.Prior = placementsOf(s)
	}
	h.Memo.Placed.After = want
	if err := h.Save(ctx); err != nil {
		return err
	}
	if err = h.writePlacement(ctx, s, want); err == nil {
		h.Memo.Placed.Prior = nil
	}
	return err
}

// forgetDroppedPlacement runs as an update begins. Rules that the template had let go of have become the service's own,
// and are what a rollback returns to.
func (h *strategy) forgetDroppedPlacement() {
	if h.Action == resource.Update && h.Previous.PlacementStrategies == nil && h.Model.PlacementStrategies != nil {
		h.Memo.Placed = nil
	}
}

// restorePlacement puts back the service's own placement strategies, unless someone has changed ours since.
func (h *strategy) restorePlacement(ctx context.Context) error {
	change := h.Memo.Placed
	if change == nil {
		return nil
	}
	s, err := h.original(ctx)
	if err == nil && s != nil && !s.OnFargate() && change.ours(placementsOf(s)) {
		err = h.unlessRefused(ctx, "placement", awsapi.Tolerate(h.writePlacement(ctx, s, change.Before), fault.NotFound))
	}
	if err == nil {
		h.Memo.Placed = nil
	}
	return err
}

func (h *strategy) writePlacement(ctx context.Context, s *service.Service, placements []Placement) error {
	rules := make([]types.PlacementStrategy, len(placements))
	for i, p := range placements {
		if rules[i].Type = types.PlacementStrategyType(p.Type); p.Field != "" {
			rules[i].Field = &p.Field
		}
	}
	_, err := h.API.ECS().UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: &s.Cluster, Service: &s.Name, PlacementStrategy: rules})
	if awsapi.Means(err, fault.InvalidRequest) && s.AvailabilityZoneRebalancing == types.AvailabilityZoneRebalancingEnabled {
		return fault.Invalid("%s The service %s has Availability Zone rebalancing on: turn that off, or make the first rule a "+
			"spread by attribute:ecs.availability-zone", awsapi.Explain(err).Message, s.Name)
	}
	return err
}

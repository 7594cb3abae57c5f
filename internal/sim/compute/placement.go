package compute

import (
	"strings"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

const zoneField = "attribute:ecs.availability-zone"

// placement is a checked set of placement strategies and constraints.
type placement struct {
	strategies  []ecstypes.PlacementStrategy
	constraints []ecstypes.PlacementConstraint
	memberOf    []expression
	distinct    bool
}

// parsePlacement applies the limits of the ECS API Reference, UpdateService.
func parsePlacement(strategies []ecstypes.PlacementStrategy, constraints []ecstypes.PlacementConstraint) (*placement, error) {
	if len(strategies) > 5 || len(constraints) > 10 {
		return nil, invalidParameter("At most 5 placement strategies and 10 placement constraints are allowed.")
	}
	p := &placement{strategies: []ecstypes.PlacementStrategy{}, constraints: listed(constraints)}
	for _, s := range strategies {
		s, err := checkPlacementStrategy(s)
		if err != nil {
			return nil, err
		}
		p.strategies = append(p.strategies, s)
	}
	for _, constraint := range constraints {
		switch constraint.Type {
		case ecstypes.PlacementConstraintTypeDistinctInstance:
			p.distinct = true
		case ecstypes.PlacementConstraintTypeMemberOf:
			e, err := parseExpression(str(constraint.Expression))
			if err != nil {
				return nil, err
			}
			p.memberOf = append(p.memberOf, e)
		default:
			return nil, invalidParameter("placement constraint type '%s' is invalid.", constraint.Type)
		}
	}
	return p, nil
}

// checkPlacementStrategy returns a rule as reads show it. Binpack fields come back in upper case, spread fields
// are case-sensitive, and random takes no field at all (hashicorp/terraform-provider-aws, internal/service/ecs/service.go).
func checkPlacementStrategy(s ecstypes.PlacementStrategy) (ecstypes.PlacementStrategy, error) {
	field := str(s.Field)
	var valid bool
	switch s.Type {
	case ecstypes.PlacementStrategyTypeRandom:
		valid = s.Field == nil
	case ecstypes.PlacementStrategyTypeBinpack:
		s.Field = new(strings.ToUpper(field))
		valid = *s.Field == "CPU" || *s.Field == "MEMORY"
	case ecstypes.PlacementStrategyTypeSpread:
		valid = field == "instanceId" || field == "host" || strings.HasPrefix(field, "attribute:")
	default:
		return s, invalidParameter("placement strategy type '%s' is invalid.", s.Type)
	}
	if !valid {
		return s, invalidParameter("%s field '%s' is invalid.", s.Type, field)
	}
	return s, nil
}

func (p *placement) spreadsZonesFirst() bool {
	return len(p.strategies) == 0 || p.strategies[0].Type == ecstypes.PlacementStrategyTypeSpread && str(p.strategies[0].Field) == zoneField
}

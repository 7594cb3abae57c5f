package steward

import (
	"context"
	"time"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/internal/awsapi/group"
)

const (
	// groupsPerCall is the most names that DescribeAutoScalingGroups takes by default. fewGroups are read one by one.
	groupsPerCall, fewGroups = 50, 8
	// glanceLife is how long groups that were read together count as fresh.
	glanceLife = 2 * time.Second
)

// glance is the groups of the next visits, read in one call.
type glance struct {
	at     time.Time
	groups map[string]*group.Live
}

// findGroup reads the visit's group. Unless it has work under way, the read may be one that it shares with others.
func (v *visit) findGroup(ctx context.Context) (*group.Live, error) {
	a := v.agenda
	if !v.glances() {
		return group.Find(ctx, v.api, v.ID)
	}
	if live, read := a.glance.groups[v.ID]; read && v.now().Sub(a.glance.at) < glanceLife {
		return live, nil
	}
	names := []string{v.ID}
	for _, next := range a.upcoming(v.now()) {
		if next.glances() && len(names) < groupsPerCall {
			names = append(names, next.ID)
		}
	}
	if len(names) <= fewGroups {
		return group.Find(ctx, v.api, v.ID)
	}
	groups, err := group.Describe(ctx, v.api, names)
	a.glance = glance{v.now(), groups}
	return groups[v.ID], err
}

func (v *visit) glances() bool { return v.Type == autoscalinggroup.Type.Name && !v.underWay }

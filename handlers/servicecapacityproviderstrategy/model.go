// Package servicecapacityproviderstrategy is the type Org::ECS::ServiceCapacityProviderStrategy: the strategy of a
// service that already exists, whoever owns it.
package servicecapacityproviderstrategy

import (
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
)

// Model is the type's properties.
type Model struct {
	Cluster                  string
	Service                  string
	CapacityProviderStrategy cluster.Strategy
	UseClusterDefault        *bool
	// PlacementStrategies is nil when the service's own are left alone.
	PlacementStrategies []Placement
	CodeDeploy          *move.Group
	TimeoutMinutes      *int32
}

// memo is what Delete needs to put the service back, and the deployment that was started last.
type memo struct {
	// ServiceCreated tells the service from a later one of the same name, which has the same ARN.
	ServiceCreated time.Time `json:"born,omitzero"`
	// Before is the strategy that the service had, empty for a launch type. Target is the one that we gave it.
	Before cluster.Strategy `json:"before,omitempty"`
	Target cluster.Strategy `json:"target,omitempty"`
	Mark   move.Mark        `json:"mark,omitzero"`
	// LaunchType is the one that the service had, if any.
	LaunchType types.LaunchType `json:"launchType,omitempty"`
	// Reached is the target of the last operation that succeeded.
	Reached cluster.Strategy `json:"reached,omitempty"`
	// Earlier is what Reached was when the last update began, and Found what the service had then. Both serve its rollback.
	Earlier cluster.Strategy `json:"earlier,omitempty"`
	Found   cluster.Strategy `json:"found,omitempty"`
	// Waits is the time that the waits of ECS, or of the CodeDeploy deployment group, add to the default timeout.
	Waits time.Duration `json:"waits,omitempty"`
	// Placed is set once the placement strategies have been changed.
	Placed *placed `json:"placed,omitempty"`
}

// Type is the catalogue's entry.
var Type = resource.Definition[Model, memo]{
	Name: "ServiceCapacityProviderStrategy", Normalize: normalize, Check: check, CheckStrict: checkStrict,
	Handle: func(op resource.Op[Model, memo]) resource.Handler { return &strategy{op} },
}

func normalize(m *Model) {
	m.Cluster, m.Service = awsapi.Name(m.Cluster), awsapi.Name(m.Service)
	for i := range m.CapacityProviderStrategy {
		entry := &m.CapacityProviderStrategy[i]
		entry.CapacityProvider = awsapi.ProviderName(entry.CapacityProvider)
	}
	for i, placement := range m.PlacementStrategies {
		m.PlacementStrategies[i] = placement.normal()
	}
}

func (m *Model) usesDefault() bool { return m.UseClusterDefault != nil && *m.UseClusterDefault }

func check(m *Model) []schema.Problem {
	const property = "CapacityProviderStrategy"
	var problems []schema.Problem
	switch given := m.CapacityProviderStrategy; {
	case len(given) > 0 == m.usesDefault():
		problems = append(problems, resource.Problem("give either this or UseClusterDefault: true, and not both", property))
	case given.Conflict(nil) != nil:
		problems = append(problems, resource.Problem(given.Conflict(nil).String(), property))
	}
	names := m.CapacityProviderStrategy.Providers()
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			problems = append(problems, resource.Problem("is given twice", property, strconv.Itoa(i), "CapacityProvider"))
		}
	}
	for i, placement := range m.PlacementStrategies {
		if cause := placement.problem(); cause != "" {
			problems = append(problems, resource.Problem(cause, "PlacementStrategies", strconv.Itoa(i), "Field"))
		}
	}
	if len(m.PlacementStrategies) > 0 && slices.ContainsFunc(names, cluster.IsFargate) {
		problems = append(problems, resource.Problem("Fargate has no placement strategies: remove them", "PlacementStrategies"))
	}
	return problems
}

func checkStrict(m *Model) []schema.Problem {
	if given := m.CapacityProviderStrategy; len(given) == 0 || given.Places() {
		return nil
	}
	return []schema.Problem{resource.Problem("needs a Weight above zero for at least one provider", "CapacityProviderStrategy")}
}

// Package capacityprovider is the type Org::ECS::CapacityProvider: a provider for a group of the native type, or for one
// that is kept apart from it.
package capacityprovider

import (
	"cmp"
	"time"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/fleet/canary"
)

// Model is the type's properties.
type Model struct {
	Name                     string
	AutoScalingGroupProvider GroupProvider
	Tags                     []tags.Tag
	Evacuation               *evacuation.Settings
	Drain                    *fleet.Settings
	Arn                      string
}

// GroupProvider is the AutoScalingGroupProvider block. Once normalised, both references hold the group's name.
type GroupProvider struct {
	AutoScalingGroupArn  string
	AutoScalingGroupName string
	provider.Settings

	// ambiguous says that the two references name different groups.
	ambiguous bool
	// protectionUnset says that the template has no ManagedTerminationProtection.
	protectionUnset bool
}

// memo is what the provider keeps in the ledger.
type memo struct {
	// Group is the ARN of the group whose hosts a delete unprotects.
	Group string `json:"group,omitempty"`
	// GroupResource is the logical id that the group had in the provider's stack when the provider came, if any.
	// GroupCreated says that the same stack operation had just made it.
	GroupResource string `json:"groupResource,omitempty"`
	GroupCreated  bool   `json:"groupCreated,omitempty"`
	// ProtectsByDefault says that termination protection is on where the template leaves it unset.
	ProtectsByDefault bool `json:"protectsByDefault,omitempty"`
	// GroupOutcome is what a delete has found will become of the group.
	GroupOutcome groupOutcome `json:"fate,omitempty"`
	// Present says that a delete has found the provider, and that it is ours.
	Present    bool            `json:"present,omitempty"`
	Membership membership.Memo `json:"membership,omitzero"`
	Drain      fleet.State     `json:"drain,omitzero"`
	// Departure is of the services that leave a provider which no association has taken out of its cluster.
	Departure canary.DepartureState `json:"departure,omitzero"`
	// Serving says that the group was long there, or had tasks, before the provider came.
	// RolledBack says that a delete takes back the create.
	Serving    bool `json:"serving,omitempty"`
	RolledBack bool `json:"rolledBack,omitempty"`
	// Busy holds the instances on which a delete has found tasks.
	Busy []string `json:"busy,omitempty"`
	// Lifted is when a delete last lifted protection, and LastChange when it last saw an instance come or go.
	Lifted     time.Time `json:"lifted,omitzero"`
	LastChange time.Time `json:"stirred,omitzero"`
	// Protected holds the instances that the create or an update protected.
	Protected []string `json:"protected,omitempty"`
	// Predecessor is the provider that this one took the group from.
	Predecessor *predecessor `json:"predecessor,omitempty"`
}

const typeName = "CapacityProvider"

// Type is the catalogue's entry.
var Type = resource.Definition[Model, memo]{Name: typeName, Normalize: normalize, Check: check, Handle: handle}

func normalize(m *Model) {
	m.Name = awsapi.Name(m.Name)
	block := &m.AutoScalingGroupProvider
	name := awsapi.Name(cmp.Or(block.AutoScalingGroupArn, block.AutoScalingGroupName))
	block.ambiguous = block.AutoScalingGroupName != "" && block.AutoScalingGroupName != name
	block.AutoScalingGroupArn, block.AutoScalingGroupName = name, name
	block.protectionUnset = block.ManagedTerminationProtection == ""
	block.FillIn(false)
}

func check(m *Model) []schema.Problem {
	const block = "AutoScalingGroupProvider"
	problems := append(m.AutoScalingGroupProvider.Check(block), tags.Check(m.Tags, "Tags")...)
	if group := m.AutoScalingGroupProvider; group.ambiguous || group.AutoScalingGroupName == "" {
		problems = append(problems, resource.Problem("name one group, in AutoScalingGroupArn or AutoScalingGroupName", block))
	}
	if resource.Unreserved(m.Name) != m.Name {
		problems = append(problems, resource.Problem("must not start with aws, ecs or fargate", "Name"))
	}
	return problems
}

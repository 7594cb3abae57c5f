// Package capacityprovider is the type Org::ECS::CapacityProvider: a provider for a group of the native type, or for one
// that is kept apart from it.
package capacityprovider

import (
	"cmp"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/evacuation"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/membership"
	"cfn-ecs-capacity/internal/provider"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/schema"
	"cfn-ecs-capacity/internal/tags"
)

// Model is the type's properties.
type Model struct {
	Name                     string
	AutoScalingGroupProvider GroupProvider
	Tags                     []tags.Tag
	Evacuation               *evacuation.Settings
	Drain                    *hosts.Settings
	Arn                      string
}

// GroupProvider is the AutoScalingGroupProvider block. Once normalised, both references hold the group's name.
type GroupProvider struct {
	AutoScalingGroupArn  string
	AutoScalingGroupName string
	provider.Settings

	// ambiguous says that the two references name different groups.
	ambiguous bool
}

// memo is what the provider keeps in the ledger.
type memo struct {
	// Group is the ARN of the group whose hosts a delete releases.
	Group string `json:"group,omitempty"`
	// Present says that a delete has found the provider, and that it is ours.
	Present    bool            `json:"present,omitempty"`
	Membership membership.Memo `json:"membership,omitzero"`
	Drain      hosts.State     `json:"drain,omitzero"`
	// Serving says that the group was long there, or had tasks, before the provider came.
	// RolledBack says that a delete takes back the create.
	Serving    bool `json:"serving,omitempty"`
	RolledBack bool `json:"rolledBack,omitempty"`
	// Busy holds the instances on which a delete has found tasks.
	Busy []string `json:"busy,omitempty"`
	// Lifted is when a delete last lifted protection, and Stirred when it last saw an instance come or go.
	Lifted  time.Time `json:"lifted,omitzero"`
	Stirred time.Time `json:"stirred,omitzero"`
	// Protected holds the instances that the create or an update protected.
	Protected []string `json:"protected,omitempty"`
	// Predecessor is the provider that this one took the group from.
	Predecessor *predecessor `json:"predecessor,omitempty"`
}

const typeName = "CapacityProvider"

// Type is the catalogue's entry.
var Type = resource.Definition[Model, memo]{
	Name: typeName, Normalize: normalize, Check: check,
	Handle: func(op resource.Op[Model, memo]) resource.Handler { return &handler{op} },
}

func normalize(m *Model) {
	m.Name = awsapi.Name(m.Name)
	block := &m.AutoScalingGroupProvider
	name := awsapi.Name(cmp.Or(block.AutoScalingGroupArn, block.AutoScalingGroupName))
	block.ambiguous = block.AutoScalingGroupName != "" && block.AutoScalingGroupName != name
	block.AutoScalingGroupArn, block.AutoScalingGroupName = name, name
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

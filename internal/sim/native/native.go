// Package native plays CloudFormation's own resource types over the simulator, with their known faults. Types that
// have no bearing on ECS capacity are inert stand-ins.
package native

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// ErrNotFound is what Read returns for a resource that does not exist.
var ErrNotFound = errors.New("the resource was not found")

// Resource is one native resource of a stack.
type Resource struct {
	Type, Stack, LogicalID string
	// ID is what Ref gives. Create sets it as soon as there is something to delete.
	ID string
	// Properties are the evaluated properties, with every scalar a string.
	Properties map[string]any
	// Attributes are what GetAtt gives. The map is replaced, never changed.
	Attributes map[string]any

	// The rest matters to a group only. In a rollback, Policies and Template are those that the stack goes back to.
	Policies    Policies
	Template    Template
	RollingBack bool
	// Progress is told of each event while the resource is at work.
	Progress func(string)
}

// Template is the rest of a resource's stack.
type Template interface {
	Metadata(logicalID string) (map[string]any, error)
	// LaunchConfiguration returns the properties of one that the stack holds, or nil.
	LaunchConfiguration(name string) map[string]any
}

// kind is one modelled type.
type kind struct {
	// identifier lists the properties that no two resources of the type can share.
	identifier []string
	// createOnly lists the other properties, with dots for nesting, whose change replaces the resource.
	createOnly []string
	// replaced, when set, finds further reasons for a replacement.
	replaced func(before, after map[string]any) bool
	// update is nil for a type that any change replaces, and read for one that drift detection skips.
	create, update, remove func(*session) error
	read                   func(*session) (map[string]any, error)
}

// The identifiers and create-only properties are those of each type's published registry schema.
var kinds = map[string]kind{
	"AWS::ECS::Cluster": {
		identifier: []string{"ClusterName"},
		create:     createCluster, update: updateCluster, remove: deleteCluster, read: readCluster,
	},
	"AWS::ECS::ClusterCapacityProviderAssociations": {
		identifier: []string{"Cluster"},
		create:     createAssociations, update: putProviders, remove: deleteAssociations, read: readAssociations,
	},
	"AWS::ECS::CapacityProvider": {
		identifier: []string{"Name"}, createOnly: []string{"ClusterName", "AutoScalingGroupProvider.AutoScalingGroupArn"},
		create: createProvider, update: updateProvider, remove: deleteProvider, read: readProvider,
	},
	"AWS::ECS::Service": {
		identifier: []string{"Cluster", "ServiceName"}, createOnly: []string{"Role", "SchedulingStrategy"},
		replaced: launchTypeChanged,
		create:   createService, update: updateService, remove: deleteService, read: readService,
	},
	"AWS::ECS::TaskDefinition": {create: registerTaskDefinition, remove: deregisterTaskDefinition},
	"AWS::EC2::LaunchTemplate": {
		createOnly: []string{"LaunchTemplateName"},
		create:     createLaunchTemplate, update: addLaunchTemplateVersion, remove: deleteLaunchTemplate,
	},
	GroupType: {
		identifier: []string{"AutoScalingGroupName"},
		create:     createGroup, update: updateGroup, remove: deleteGroup, read: readGroup,
	},
	"AWS::AutoScaling::LaunchConfiguration": {
		identifier: []string{"LaunchConfigurationName"},
		create:     createLaunchConfiguration, remove: deleteLaunchConfiguration,
	},
	"AWS::AutoScaling::LifecycleHook": {
		identifier: []string{"AutoScalingGroupName", "LifecycleHookName"},
		create:     putHook, update: putHook, remove: deleteHook,
	},
	"AWS::AutoScaling::ScheduledAction": {
		createOnly: []string{"AutoScalingGroupName"},
		create:     putGroupSchedule, update: putGroupSchedule, remove: deleteGroupSchedule,
	},
	"AWS::AutoScaling::WarmPool": {
		identifier: []string{"AutoScalingGroupName"},
		create:     putWarmPool, update: putWarmPool, remove: deleteWarmPool,
	},
	"AWS::ApplicationAutoScaling::ScalableTarget": {
		identifier: targetParts,
		create:     registerTarget, update: updateTarget, remove: deregisterTarget, read: readTarget,
	},
	"AWS::ApplicationAutoScaling::ScalingPolicy": {
		createOnly: slices.Concat(targetParts, []string{"PolicyName", "ScalingTargetId"}),
		create:     putPolicy, update: putPolicy, remove: deletePolicy,
	},
	"AWS::CloudWatch::Alarm": {
		identifier: []string{"AlarmName"},
		create:     putAlarm, update: putAlarm, remove: deleteAlarm,
	},
	"AWS::CodeDeploy::Application": {
		identifier: []string{"ApplicationName"},
		create:     createApplication, remove: deleteApplication,
	},
	"AWS::CodeDeploy::DeploymentGroup": {
		identifier: []string{"ApplicationName", "DeploymentGroupName"},
		create:     createDeploymentGroup, update: updateDeploymentGroup, remove: deleteDeploymentGroup,
	},
}

// Models reports whether a type acts on the simulator, rather than being an inert stand-in.
func Models(typeName string) bool { return kinds[typeName].create != nil }

// Identifier returns the identifier that a resource's properties fix, or "" when it is generated.
func Identifier(typeName string, properties map[string]any) string {
	var parts []string
	for _, name := range kinds[typeName].identifier {
		part, _ := properties[name].(string)
		if part == "" {
			return ""
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "|")
}

// Replaces reports whether an update makes a new resource.
func Replaces(typeName string, before, after map[string]any) bool {
	k, modelled := kinds[typeName]
	switch {
	case !modelled:
		return declaredName(typeName, before) != declaredName(typeName, after)
	case k.update == nil:
		return !reflect.DeepEqual(without(before, "Tags"), without(after, "Tags"))
	case k.replaced != nil && k.replaced(before, after):
		return true
	}
	return slices.ContainsFunc(slices.Concat(k.identifier, k.createOnly), func(path string) bool {
		return !reflect.DeepEqual(at(before, path), at(after, path))
	})
}

func at(properties map[string]any, path string) any {
	name, rest, nested := strings.Cut(path, ".")
	if inner, _ := properties[name].(map[string]any); nested {
		return at(inner, rest)
	}
	return properties[name]
}

// Provider acts on native resources. Create, Update and Delete wait in simulated time, and return early with the
// context's error.
type Provider struct {
	Gateway *cloud.Gateway
	// Note is told of each property that is left out because the simulator does not model it.
	Note func(string)
}

// Create creates a resource and waits until it is stable.
func (p Provider) Create(ctx context.Context, r *Resource) error {
	create := kinds[r.Type].create
	if create == nil {
		create = createInert
	}
	return p.session(ctx, r, nil).run(create)
}

// Update changes a resource in place and waits until it is stable.
func (p Provider) Update(ctx context.Context, r *Resource, previous map[string]any) error {
	return p.session(ctx, r, previous).run(kinds[r.Type].update)
}

// Delete deletes a resource and waits until it has gone. One that is already gone counts as deleted.
func (p Provider) Delete(ctx context.Context, r *Resource) error {
	err := p.session(ctx, r, r.Properties).run(kinds[r.Type].remove)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return err
}

// Read returns the live values of the few properties that drift detection compares, and sets the attributes.
func (p Provider) Read(r *Resource) (map[string]any, error) {
	if read := kinds[r.Type].read; read != nil {
		return read(p.session(context.Background(), r, nil))
	}
	return map[string]any{}, nil
}

// Attribute returns what GetAtt gives: a string or a []string.
func (p Provider) Attribute(r *Resource, name string) (any, error) {
	if !Models(r.Type) {
		return p.inertAttribute(r, name), nil
	}
	if value, ok := r.Attributes[name]; ok {
		return value, nil
	}
	return nil, fmt.Errorf("%s (%s) has no attribute %s", r.LogicalID, r.Type, name)
}

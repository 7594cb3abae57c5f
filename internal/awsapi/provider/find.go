// Package provider finds ECS capacity providers, and knows what their settings mean.
package provider

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/tags"
)

// NativeType is AWS's own resource type for a provider.
const NativeType = "AWS::ECS::CapacityProvider"

// Live is a provider that exists.
type Live struct {
	Name, ARN string
	// GroupARN is empty for a provider that no Auto Scaling group backs.
	GroupARN         string
	Settings         Settings
	Tags             tags.Set
	ManagedInstances bool
	Status           types.CapacityProviderStatus
	UpdateStatus     types.CapacityProviderUpdateStatus
	// Reason is ECS's reason for the last update's outcome.
	Reason string
}

// Group returns the name of the provider's Auto Scaling group.
func (l *Live) Group() string { return awsapi.Name(l.GroupARN) }

// Find returns the provider, or nil. An INACTIVE one has been deleted.
func Find(ctx context.Context, api *awsapi.Clients, name string) (*Live, error) {
	found, err := Describe(ctx, api, []string{name})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Describe returns those of the named providers that exist.
func Describe(ctx context.Context, api *awsapi.Clients, names []string) ([]*Live, error) {
	if len(names) == 0 {
		return nil, nil
	}
	return describe(ctx, api, names)
}

// Backed returns the provider that the group with this ARN backs, or nil. A group backs one at most.
func Backed(ctx context.Context, api *awsapi.Clients, groupARN string) (*Live, error) {
	all, err := describe(ctx, api, nil)
	if at := slices.IndexFunc(all, func(l *Live) bool { return l.GroupARN == groupARN }); at >= 0 {
		return all[at], nil
	}
	return nil, err
}

// ScalesGroup reports whether the group with this ARN backs a provider that has managed scaling.
func ScalesGroup(ctx context.Context, api *awsapi.Clients, groupARN string) (bool, error) {
	backed, err := Backed(ctx, api, groupARN)
	return backed != nil && backed.Settings.Scales(), err
}

// Names returns the names of all providers that a group backs.
func Names(ctx context.Context, api *awsapi.Clients) ([]string, error) {
	all, err := describe(ctx, api, nil)
	var names []string
	for _, live := range all {
		if live.GroupARN != "" {
			names = append(names, live.Name)
		}
	}
	return names, err
}

// ManagedInstances returns those of the named providers that are of the Managed Instances kind.
func ManagedInstances(ctx context.Context, api *awsapi.Clients, names []string) ([]string, error) {
	found, err := Describe(ctx, api, slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return strings.HasPrefix(name, "FARGATE")
	}))
	var managed []string
	for _, live := range found {
		if live.ManagedInstances {
			managed = append(managed, live.Name)
		}
	}
	return managed, err
}

func describe(ctx context.Context, api *awsapi.Clients, names []string) ([]*Live, error) {
	var found []*Live
	in := &ecs.DescribeCapacityProvidersInput{
		CapacityProviders: names, Include: []types.CapacityProviderField{types.CapacityProviderFieldTags},
	}
	for {
		out, err := api.ECS().DescribeCapacityProviders(ctx, in)
		if err != nil {
			return nil, err
		}
		for _, p := range out.CapacityProviders {
			if p.Status != types.CapacityProviderStatusInactive {
				found = append(found, LiveOf(p))
			}
		}
		if in.NextToken = out.NextToken; aws.ToString(in.NextToken) == "" {
			return found, nil
		}
	}
}

// LiveOf returns a provider as ECS has described it.
func LiveOf(p types.CapacityProvider) *Live {
	live := &Live{
		Name: aws.ToString(p.Name), ARN: aws.ToString(p.CapacityProviderArn), Tags: tags.Set{},
		ManagedInstances: p.ManagedInstancesProvider != nil || p.Type == types.CapacityProviderTypeManagedInstances,
		Status:           p.Status, UpdateStatus: p.UpdateStatus, Reason: aws.ToString(p.UpdateStatusReason),
	}
	if group := p.AutoScalingGroupProvider; group != nil {
		live.GroupARN = aws.ToString(group.AutoScalingGroupArn)
		live.Settings = Settings{group.ManagedScaling, group.ManagedTerminationProtection, group.ManagedDraining}
		live.Settings.FillIn(false)
	}
	for _, tag := range p.Tags {
		live.Tags[aws.ToString(tag.Key)] = tags.Tag{Key: aws.ToString(tag.Key), Value: aws.ToString(tag.Value)}
	}
	return live
}

// MadeBy reports whether the create with this mark made the provider.
func (l *Live) MadeBy(mark string) bool { return l.Tags[tags.Mark].Value == mark }

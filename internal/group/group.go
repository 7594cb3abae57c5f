// Package group reads an Auto Scaling group, and changes its sizes and processes in a way that can be put back.
package group

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/tags"
)

// Live is a group that exists.
type Live struct {
	types.AutoScalingGroup
	Name, ARN         string
	Min, Max, Desired int32
}

// Find returns the group, or nil. One that is being deleted is still found.
func Find(ctx context.Context, api *awsapi.Clients, name string) (*Live, error) {
	in := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}}
	for pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(api.AutoScaling(), in); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		if len(page.AutoScalingGroups) > 0 {
			g := page.AutoScalingGroups[0]
			slices.SortFunc(g.Instances, func(a, b types.Instance) int { return strings.Compare(*a.InstanceId, *b.InstanceId) })
			return &Live{
				AutoScalingGroup: g, Name: name, ARN: aws.ToString(g.AutoScalingGroupARN),
				Min: aws.ToInt32(g.MinSize), Max: aws.ToInt32(g.MaxSize), Desired: aws.ToInt32(g.DesiredCapacity),
			}, nil
		}
	}
	return nil, nil
}

// Deleting reports whether a delete has been accepted. Only then does a group have a status.
func (g *Live) Deleting() bool { return aws.ToString(g.Status) != "" }

// Leaving reports whether the instance is on its way out of the group.
func Leaving(i types.Instance) bool {
	state := string(i.LifecycleState)
	return strings.HasPrefix(state, "Terminat") || strings.HasPrefix(state, "Detach")
}

// Booting reports whether the instance has yet to enter service.
func Booting(i types.Instance) bool { return strings.HasPrefix(string(i.LifecycleState), "Pending") }

// InStandby reports whether the instance is set aside. It then does not count towards the desired capacity.
func InStandby(i types.Instance) bool { return strings.HasSuffix(string(i.LifecycleState), "Standby") }

// Members returns the instances that are not leaving, in order of id.
func (g *Live) Members() []types.Instance {
	return slices.DeleteFunc(slices.Clone(g.Instances), Leaving)
}

// Serving returns the members that count towards the desired capacity.
func (g *Live) Serving() []types.Instance { return slices.DeleteFunc(g.Members(), InStandby) }

// Instance returns the instance with this id, or nil.
func (g *Live) Instance(id string) *types.Instance {
	at, found := slices.BinarySearchFunc(g.Instances, id, func(i types.Instance, id string) int { return strings.Compare(*i.InstanceId, id) })
	if !found {
		return nil
	}
	return &g.Instances[at]
}

// IDs returns the ids of instances.
func IDs(instances []types.Instance) []string {
	ids := make([]string, len(instances))
	for i, instance := range instances {
		ids[i] = aws.ToString(instance.InstanceId)
	}
	return ids
}

// Count returns the length of a list of instances as a size.
func Count[T any](instances []T) int32 {
	return int32(len(instances))
}

// Suspended reports whether a scaling process is suspended.
func (g *Live) Suspended(process string) bool {
	return slices.ContainsFunc(g.SuspendedProcesses, func(p types.SuspendedProcess) bool { return aws.ToString(p.ProcessName) == process })
}

// TagSet returns the group's tags.
func (g *Live) TagSet() tags.Set {
	set := tags.Set{}
	for _, tag := range g.Tags {
		key := aws.ToString(tag.Key)
		set[key] = tags.Tag{Key: key, Value: aws.ToString(tag.Value), PropagateAtLaunch: aws.Bool(aws.ToBool(tag.PropagateAtLaunch))}
	}
	return set
}

// Tags returns Auto Scaling's form of a group's tags.
func Tags(name string, list []tags.Tag) []types.Tag {
	converted := make([]types.Tag, len(list))
	for i, tag := range list {
		converted[i] = types.Tag{
			ResourceId: &name, ResourceType: aws.String("auto-scaling-group"),
			Key: &tag.Key, Value: &tag.Value, PropagateAtLaunch: aws.Bool(tag.Propagates()),
		}
	}
	return converted
}

// Protect sets or lifts scale-in protection. Instances that cannot have it yet are left out, since one of them would
// fail the whole call.
func Protect(ctx context.Context, api *awsapi.Clients, name string, instances []types.Instance, protected bool) error {
	eligible := slices.DeleteFunc(slices.Clone(instances), func(i types.Instance) bool {
		return i.LifecycleState != types.LifecycleStateInService && !InStandby(i)
	})
	for batch := range slices.Chunk(IDs(eligible), 50) {
		_, err := api.AutoScaling().SetInstanceProtection(ctx, &autoscaling.SetInstanceProtectionInput{
			AutoScalingGroupName: &name, InstanceIds: batch, ProtectedFromScaleIn: &protected,
		})
		if err != nil {
			return Raced(err)
		}
	}
	return nil
}

// WithProtection returns the members whose scale-in protection is as given.
func (g *Live) WithProtection(protected bool) []types.Instance {
	return slices.DeleteFunc(g.Members(), func(i types.Instance) bool { return aws.ToBool(i.ProtectedFromScaleIn) != protected })
}

// Machine is what only EC2 knows about an instance.
type Machine struct {
	Subnet   string
	Launched time.Time
}

// Machines returns EC2's view of instances, by id. One launched a moment ago may be missing.
func Machines(ctx context.Context, api *awsapi.Clients, ids []string) (map[string]Machine, error) {
	machines := map[string]Machine{}
	// A filter, unlike a list of ids, does not fail on one that EC2 does not know.
	for batch := range slices.Chunk(ids, 200) {
		in := &ec2.DescribeInstancesInput{Filters: []ec2types.Filter{{Name: aws.String("instance-id"), Values: batch}}}
		for pages := ec2.NewDescribeInstancesPaginator(api.EC2(), in); pages.HasMorePages(); {
			page, err := pages.NextPage(ctx)
			if err != nil {
				return nil, err
			}
			for _, reservation := range page.Reservations {
				for _, i := range reservation.Instances {
					machines[aws.ToString(i.InstanceId)] = Machine{aws.ToString(i.SubnetId), aws.ToTime(i.LaunchTime)}
				}
			}
		}
	}
	return machines, nil
}

// LaunchFailure returns Auto Scaling's reason if its latest launch since the given time has failed, or "". A failed
// launch shows nowhere but in the group's activities.
func LaunchFailure(ctx context.Context, api *awsapi.Clients, name string, since time.Time) (string, error) {
	out, err := api.AutoScaling().DescribeScalingActivities(ctx, &autoscaling.DescribeScalingActivitiesInput{
		AutoScalingGroupName: &name, MaxRecords: aws.Int32(20),
	})
	if err != nil {
		return "", err
	}
	for _, activity := range out.Activities {
		failed := activity.StatusCode == types.ScalingActivityStatusCodeFailed || activity.StatusCode == types.ScalingActivityStatusCodeCancelled
		if failed && strings.HasPrefix(aws.ToString(activity.Description), "Launching") && !aws.ToTime(activity.StartTime).Before(since) {
			return aws.ToString(activity.StatusMessage), nil
		}
	}
	return "", nil
}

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
)

// Leaving reports whether the instance is on its way out of the group.
func Leaving(i types.Instance) bool {
	state := string(i.LifecycleState)
	return strings.HasPrefix(state, "Terminat") && !retained(i) || strings.HasPrefix(state, "Detach")
}

// retained reports whether an InstanceLifecyclePolicy has stopped the instance's termination. It runs on, perhaps with
// tasks, until it is terminated once more (Auto Scaling API Reference, RetentionTriggers).
func retained(i types.Instance) bool {
	return i.LifecycleState == types.LifecycleStateTerminatingRetained
}

// Booting reports whether the instance has yet to enter service.
func Booting(i types.Instance) bool { return strings.HasPrefix(string(i.LifecycleState), "Pending") }

// InStandby reports whether the instance is set aside, in standby or retained. It then does not count towards the desired
// capacity.
func InStandby(i types.Instance) bool {
	return strings.HasSuffix(string(i.LifecycleState), "Standby") || retained(i)
}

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

// Protect sets scale-in protection, or for the gate lifts it. Instances that cannot have it yet are left out, since one of them would
// fail the whole call.
func Protect(ctx context.Context, api *awsapi.Clients, name string, instances []types.Instance, protected bool) error {
	eligible := slices.DeleteFunc(slices.Clone(instances), func(i types.Instance) bool {
		return i.LifecycleState != types.LifecycleStateInService && !InStandby(i) || retained(i)
	})
	calls := slices.Collect(slices.Chunk(IDs(eligible), 50))
	_, err := api.WriteMany(ctx, awsapi.Many{Count: len(calls), PerSecond: 10, Write: func(ctx context.Context, api *awsapi.Clients, i int) error {
		_, err := api.AutoScaling().SetInstanceProtection(ctx, &autoscaling.SetInstanceProtectionInput{
			AutoScalingGroupName: &name, InstanceIds: calls[i], ProtectedFromScaleIn: &protected,
		})
		return err
	}})
	return Raced(err)
}

// WithProtection returns the members whose scale-in protection is as given. Scaling in never takes a retained one.
func (g *Live) WithProtection(protected bool) []types.Instance {
	return slices.DeleteFunc(g.Members(), func(i types.Instance) bool { return aws.ToBool(i.ProtectedFromScaleIn) != protected || retained(i) })
}

// EC2Instance is what only EC2 knows about an instance.
type EC2Instance struct {
	Subnet, Image string
	Launched      time.Time
}

// EC2Instances returns EC2's view of instances, by id. One launched a moment ago may be missing.
func EC2Instances(ctx context.Context, api *awsapi.Clients, ids []string) (map[string]EC2Instance, error) {
	found := map[string]EC2Instance{}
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
					found[aws.ToString(i.InstanceId)] = EC2Instance{aws.ToString(i.SubnetId), aws.ToString(i.ImageId), aws.ToTime(i.LaunchTime)}
				}
			}
		}
	}
	return found, nil
}

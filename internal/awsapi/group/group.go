// Package group reads an Auto Scaling group and its instances.
package group

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/tags"
)

// Scaling processes (Auto Scaling User Guide, "Suspend and resume Amazon EC2 Auto Scaling processes"). Suspending Alarms
// stops scaling policies, managed scaling among them.
const (
	Launch    = "Launch"
	Terminate = "Terminate"
	Rebalance = "AZRebalance"
	Alarms    = "AlarmNotification"
	Schedules = "ScheduledActions"
)

// Live is a group that exists.
type Live struct {
	types.AutoScalingGroup
	Name, ARN         string
	Min, Max, Desired int32
}

// Find returns the group, or nil. One that is being deleted is still found.
func Find(ctx context.Context, api *awsapi.Clients, name string) (*Live, error) {
	found, err := Describe(ctx, api, []string{name})
	return found[name], err
}

// Describe returns at most 50 groups by name, with nil for each that does not exist.
func Describe(ctx context.Context, api *awsapi.Clients, names []string) (map[string]*Live, error) {
	found := map[string]*Live{}
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(api.AutoScaling(), &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: names})
	for len(found) < len(names) && pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, g := range page.AutoScalingGroups {
			name := aws.ToString(g.AutoScalingGroupName)
			slices.SortFunc(g.Instances, byID)
			found[name] = &Live{
				AutoScalingGroup: g, Name: name, ARN: aws.ToString(g.AutoScalingGroupARN),
				Min: aws.ToInt32(g.MinSize), Max: aws.ToInt32(g.MaxSize), Desired: aws.ToInt32(g.DesiredCapacity),
			}
		}
	}
	for _, name := range names {
		if found[name] == nil {
			found[name] = nil
		}
	}
	return found, nil
}

// Names returns the names of all groups.
func Names(ctx context.Context, api *awsapi.Clients) ([]string, error) {
	var names []string
	for pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(api.AutoScaling(), nil); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, g := range page.AutoScalingGroups {
			names = append(names, aws.ToString(g.AutoScalingGroupName))
		}
	}
	return names, nil
}

// Deleting reports whether a delete has been accepted. Only then does a group have a status.
func (g *Live) Deleting() bool { return aws.ToString(g.Status) != "" }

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

// Raced makes a ValidationError transient. It is for writes that were built from a read of the group, which Auto
// Scaling refuses when an instance or a size has changed since: the next read will do better.
func Raced(err error) error {
	if awsapi.Is(err, "ValidationError") {
		return fault.New(fault.Throttling, "%s", awsapi.Explain(err).Message)
	}
	return err
}

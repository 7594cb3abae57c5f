package native

import (
	"cmp"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// refreshProperties are those whose change sets off an instance refresh. They, the defaults and the rollback by a second
// refresh are from the CloudFormation Template Reference, "UpdatePolicy attribute". The wording of the events is assumed.
var refreshProperties = []string{"LaunchTemplate", "MixedInstancesPolicy", "VPCZoneIdentifier", "AvailabilityZones", "AvailabilityZoneIds", "PlacementGroup"}

func refreshGroup(s *session, policy refreshPolicy) error {
	if policy.Strategy == types.RefreshStrategyReplaceRootVolume {
		if s.RollingBack {
			return writeGroup(s)
		}
		return cloud.NotModelled("an instance refresh that replaces root volumes")
	}
	if err := writeGroup(s); err != nil {
		return err
	}
	id, err := startRefresh(s, policy)
	if err != nil {
		return err
	}
	s.say("Instance refresh %s initiated.", id)
	if err = awaitRefresh(s, id); err != nil {
		// One that has ended has nothing to cancel.
		_, _ = do[autoscaling.CancelInstanceRefreshOutput](s, &autoscaling.CancelInstanceRefreshInput{AutoScalingGroupName: aws.String(s.ID)})
	}
	return err
}

func startRefresh(s *session, policy refreshPolicy) (id string, err error) {
	group, err := findGroup(s, s.ID)
	if err != nil {
		return "", err
	}
	p, maintenance := policy.Preferences, cmp.Or(group.InstanceMaintenancePolicy, &types.InstanceMaintenancePolicy{})
	p.MinHealthyPercentage = cmp.Or(p.MinHealthyPercentage, maintenance.MinHealthyPercentage, new(int32(100)))
	p.MaxHealthyPercentage = cmp.Or(p.MaxHealthyPercentage, maintenance.MaxHealthyPercentage, new(min(110, *p.MinHealthyPercentage+100)))
	p.SkipMatching = cmp.Or(p.SkipMatching, new(true))
	if p.AlarmSpecification != nil {
		s.Note("The alarms of the instance refresh of " + s.LogicalID + " never go off: there are no metrics.")
		p.AlarmSpecification = nil
	}
	var patience []string
	if s.RollingBack { // The refresh that has been cancelled may still be ending.
		patience = []string{"InstanceRefreshInProgress"}
	}
	err = s.until(resourceLimit, func() error {
		out, err := do[autoscaling.StartInstanceRefreshOutput](s,
			&autoscaling.StartInstanceRefreshInput{AutoScalingGroupName: aws.String(s.ID), Strategy: policy.Strategy, Preferences: &p})
		if err == nil {
			id = *out.InstanceRefreshId
		}
		return err
	}, patience...)
	return id, err
}

func awaitRefresh(s *session, id string) error {
	var said string
	return s.until(resourceLimit, func() error {
		out, err := do[autoscaling.DescribeInstanceRefreshesOutput](s,
			&autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: aws.String(s.ID), InstanceRefreshIds: []string{id}})
		if err != nil {
			return err
		}
		r := out.InstanceRefreshes[0]
		reason := aws.ToString(r.StatusReason)
		switch {
		case r.Status == types.InstanceRefreshStatusSuccessful:
			return nil
		case r.EndTime != nil:
			return fmt.Errorf("instance refresh %s ended as %s: %s", id, r.Status, reason)
		}
		if text := fmt.Sprintf("Instance refresh %s (Progress %d%%). %s", r.Status, *r.PercentageComplete, reason); text != said && reason != "" {
			said = text
			s.say("%s", text)
		}
		return pending("instance refresh %s is still %s", id, r.Status)
	})
}

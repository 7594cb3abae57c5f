package native

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// groupDeleteLimit is the delete handler's timeout in the type's registry schema.
const groupDeleteLimit = 240 * time.Minute

func findGroup(s *session, name string) (types.AutoScalingGroup, error) {
	out, err := do[autoscaling.DescribeAutoScalingGroupsOutput](s,
		&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}})
	if err != nil {
		return types.AutoScalingGroup{}, err
	}
	if len(out.AutoScalingGroups) == 0 {
		return types.AutoScalingGroup{}, fmt.Errorf("group %s: %w", name, ErrNotFound)
	}
	return out.AutoScalingGroups[0], nil
}

func groupInput(s *session, name string) map[string]any {
	properties := with(renamed(s.Properties, "Cooldown", "DefaultCooldown"), "AutoScalingGroupName", name)
	if subnets, ok := properties["VPCZoneIdentifier"].([]any); ok {
		ids := make([]string, len(subnets))
		for i, id := range subnets {
			ids[i] = fmt.Sprint(id)
		}
		properties["VPCZoneIdentifier"] = strings.Join(ids, ",")
	}
	return properties
}

func createGroup(s *session) error {
	name := s.name("AutoScalingGroupName")
	if _, err := call[autoscaling.CreateAutoScalingGroupOutput, autoscaling.CreateAutoScalingGroupInput](s, groupInput(s, name)); err != nil {
		return err
	}
	s.ID = name
	if _, err := readGroup(s); err != nil {
		return err
	}
	for _, hook := range objects(s.Properties["LifecycleHookSpecificationList"]) {
		if hook["LifecycleTransition"] != launching {
			noteUnanswered(s, fmt.Sprint(hook["LifecycleHookName"]))
		}
	}
	if signal := s.Policies.CreationPolicy.ResourceSignal; signal != nil {
		if err := awaitCreation(s, *signal); err != nil {
			return err
		}
	}
	return settleGroup(s)
}

// updateGroup leaves the running instances as they are, unless the UpdatePolicy says otherwise.
func updateGroup(s *session) error {
	switch policy := s.Policies.UpdatePolicy; {
	case policy.AutoScalingRollingUpdate != nil:
		return rollGroup(s, *policy.AutoScalingRollingUpdate)
	case policy.AutoScalingInstanceRefresh != nil && s.changedAny(refreshProperties...):
		return refreshGroup(s, *policy.AutoScalingInstanceRefresh)
	}
	if err := writeGroup(s); err != nil {
		return err
	}
	return settleGroup(s)
}

// writeGroup sets the template's sizes over whatever scaling has set, unless the AutoScalingScheduledAction policy spares
// them, which it does not in a rollback (CloudFormation Template Reference, "UpdatePolicy attribute").
func writeGroup(s *session) error {
	input := groupInput(s, s.ID)
	if s.Policies.UpdatePolicy.AutoScalingScheduledAction.IgnoreUnmodifiedGroupSizeProperties && !s.RollingBack {
		input = without(input, slices.DeleteFunc([]string{"MinSize", "MaxSize", "DesiredCapacity"}, s.changed)...)
	}
	if _, err := call[autoscaling.UpdateAutoScalingGroupOutput, autoscaling.UpdateAutoScalingGroupInput](s, input); err != nil {
		return err
	}
	return retagGroup(s)
}

func retagGroup(s *session) error {
	var dropped, declared []any
	for _, key := range s.dropped("Tags", "Key") {
		dropped = append(dropped, map[string]any{"ResourceId": s.ID, "ResourceType": "auto-scaling-group", "Key": key})
	}
	for _, tag := range objects(s.Properties["Tags"]) {
		declared = append(declared, with(tag, "ResourceId", s.ID, "ResourceType", "auto-scaling-group"))
	}
	var err error
	if len(dropped) > 0 {
		_, err = call[autoscaling.DeleteTagsOutput, autoscaling.DeleteTagsInput](s, map[string]any{"Tags": dropped})
	}
	if err == nil && len(declared) > 0 && s.changed("Tags") {
		_, err = call[autoscaling.CreateOrUpdateTagsOutput, autoscaling.CreateOrUpdateTagsInput](s, map[string]any{"Tags": declared})
	}
	return err
}

func settleGroup(s *session) error {
	_, err := untilInService(s, settleLimit)
	return err
}

// untilInService waits for the desired capacity, and returns the group as it last saw it.
func untilInService(s *session, limit time.Duration) (group types.AutoScalingGroup, err error) {
	err = s.until(limit, func() (err error) {
		group, err = findGroup(s, s.ID)
		if size := len(idsOf(group, inService)); err == nil && size < int(aws.ToInt32(group.DesiredCapacity)) {
			return unstable(group, size)
		}
		return err
	})
	return group, err
}

func unstable(group types.AutoScalingGroup, size int) error {
	return fmt.Errorf("group %s %w: {current/minSize/maxSize} group size = {%d/%d/%d}", aws.ToString(group.AutoScalingGroupName),
		errPending, size, aws.ToInt32(group.MinSize), aws.ToInt32(group.MaxSize))
}

// deleteGroup scales to zero and waits. It does not lift scale-in protection, so a protected instance makes it hang
// until it times out (aws/aws-cdk#18179).
func deleteGroup(s *session) error {
	group, err := findGroup(s, s.ID)
	if err == nil && group.Status == nil {
		err = emptyGroup(s)
	}
	if err != nil {
		return err
	}
	return s.untilGone(settleLimit, readGroup)
}

func emptyGroup(s *session) error {
	name, zero := aws.String(s.ID), aws.Int32(0)
	_, err := do[autoscaling.UpdateAutoScalingGroupOutput](s,
		&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: name, MinSize: zero, MaxSize: zero, DesiredCapacity: zero})
	if err != nil {
		return err
	}
	return s.until(groupDeleteLimit, func() error {
		group, err := findGroup(s, s.ID)
		if err != nil {
			return err
		}
		if len(group.Instances) > 0 {
			return unstable(group, len(group.Instances))
		}
		_, err = do[autoscaling.DeleteAutoScalingGroupOutput](s, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: name})
		return err
	}, "ScalingActivityInProgress", "ResourceInUse")
}

func readGroup(s *session) (map[string]any, error) {
	group, err := findGroup(s, s.ID)
	if err != nil {
		return nil, err
	}
	s.Attributes = map[string]any{"AutoScalingGroupARN": aws.ToString(group.AutoScalingGroupARN)}
	return map[string]any{}, nil
}

func putGroupSchedule(s *session) error {
	name := s.name("ScheduledActionName")
	_, err := call[autoscaling.PutScheduledUpdateGroupActionOutput, autoscaling.PutScheduledUpdateGroupActionInput](s,
		with(s.Properties, "ScheduledActionName", name))
	if err == nil {
		s.ID, s.Attributes = name, map[string]any{"ScheduledActionName": name}
	}
	return err
}

func deleteGroupSchedule(s *session) error {
	_, err := call[autoscaling.DeleteScheduledActionOutput, autoscaling.DeleteScheduledActionInput](s,
		with(s.Properties, "ScheduledActionName", s.ID))
	return absentIf(err, "ValidationError")
}

func putWarmPool(s *session) error {
	_, err := call[autoscaling.PutWarmPoolOutput, autoscaling.PutWarmPoolInput](s, s.Properties)
	if err == nil {
		s.ID = s.text("AutoScalingGroupName")
	}
	return err
}

func deleteWarmPool(s *session) error {
	_, err := do[autoscaling.DeleteWarmPoolOutput](s,
		&autoscaling.DeleteWarmPoolInput{AutoScalingGroupName: aws.String(s.ID), ForceDelete: aws.Bool(true)})
	if err != nil {
		return absentIf(err, "ValidationError")
	}
	return s.untilGone(settleLimit, func(s *session) (map[string]any, error) {
		group, err := findGroup(s, s.ID)
		if err == nil && group.WarmPoolConfiguration == nil {
			err = ErrNotFound
		}
		return nil, err
	})
}

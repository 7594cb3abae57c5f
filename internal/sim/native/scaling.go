package native

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
)

// targetParts make up a scalable target's id, in this order.
var targetParts = []string{"ResourceId", "ScalableDimension", "ServiceNamespace"}

const noSuchObject = "ObjectNotFoundException"

// onTarget adds the parts of a target's id to properties.
func onTarget(id string, properties map[string]any) map[string]any {
	properties = with(properties)
	for i, part := range strings.SplitN(id, "|", len(targetParts)) {
		properties[targetParts[i]] = part
	}
	return properties
}

// foreign reports whether a target scales something other than an ECS service. It is then left inert.
func foreign(s *session, id string) bool {
	if strings.Count(id, "|") != 2 || strings.HasSuffix(id, "|ecs") {
		return false
	}
	s.Note("Scaling outside ECS is not simulated: " + s.LogicalID + " is an inert stand-in.")
	return true
}

func registerTarget(s *session) error {
	id := targetID(s)
	if foreign(s, id) {
		s.ID = id
		return nil
	}
	_, err := call[aas.RegisterScalableTargetOutput, aas.RegisterScalableTargetInput](s, without(s.Properties, "ScheduledActions"))
	if err != nil {
		return err
	}
	s.ID, s.Attributes = id, map[string]any{"Id": id}
	return putSchedules(s)
}

func putSchedules(s *session) error {
	for _, name := range s.dropped("ScheduledActions", "ScheduledActionName") {
		_, err := call[aas.DeleteScheduledActionOutput, aas.DeleteScheduledActionInput](s,
			onTarget(s.ID, map[string]any{"ScheduledActionName": name}))
		if err != nil {
			return err
		}
	}
	for _, action := range objects(s.Properties["ScheduledActions"]) {
		if _, err := call[aas.PutScheduledActionOutput, aas.PutScheduledActionInput](s, onTarget(s.ID, action)); err != nil {
			return err
		}
	}
	return nil
}

// updateTarget fails once the service has been re-created, because the target went with the old one
// (aws/copilot-cli#3342).
func updateTarget(s *session) error {
	switch _, err := readTarget(s); {
	case errors.Is(err, ErrNotFound):
		return errors.New("ScalableTarget was not found.") //nolint:staticcheck,revive // AWS's words.
	case err != nil:
		return err
	}
	return registerTarget(s)
}

func deregisterTarget(s *session) error {
	if foreign(s, s.ID) {
		return nil
	}
	_, err := call[aas.DeregisterScalableTargetOutput, aas.DeregisterScalableTargetInput](s, onTarget(s.ID, nil))
	return absentIf(err, noSuchObject)
}

func readTarget(s *session) (map[string]any, error) {
	if foreign(s, s.ID) {
		return map[string]any{}, nil
	}
	parts := onTarget(s.ID, nil)
	out, err := call[aas.DescribeScalableTargetsOutput, aas.DescribeScalableTargetsInput](s,
		with(without(parts, "ResourceId"), "ResourceIds", []any{parts["ResourceId"]}))
	if err == nil && len(out.ScalableTargets) == 0 {
		err = fmt.Errorf("scalable target %s: %w", s.ID, ErrNotFound)
	}
	return map[string]any{}, err
}

func targetID(s *session) string {
	if id := s.text("ScalingTargetId"); id != "" {
		return id
	}
	return s.text(targetParts[0]) + "|" + s.text(targetParts[1]) + "|" + s.text(targetParts[2])
}

func putPolicy(s *session) error {
	if foreign(s, targetID(s)) {
		s.ID = s.name("PolicyName")
		return nil
	}
	out, err := call[aas.PutScalingPolicyOutput, aas.PutScalingPolicyInput](s,
		onTarget(targetID(s), without(s.Properties, "ScalingTargetId")))
	if err != nil {
		return err
	}
	if s.ID == "" { // The stack keeps the first ARN, even when the policy has been made again.
		s.ID = aws.ToString(out.PolicyARN)
		s.Attributes = map[string]any{"Arn": s.ID}
	}
	return nil
}

func deletePolicy(s *session) error {
	if foreign(s, targetID(s)) {
		return nil
	}
	_, err := call[aas.DeleteScalingPolicyOutput, aas.DeleteScalingPolicyInput](s, onTarget(targetID(s), s.Properties))
	return absentIf(err, noSuchObject)
}

func putAlarm(s *session) error {
	name := s.name("AlarmName")
	_, err := call[cloudwatch.PutMetricAlarmOutput, cloudwatch.PutMetricAlarmInput](s, with(s.Properties, "AlarmName", name))
	if err == nil {
		s.ID, s.Attributes = name, map[string]any{"Arn": s.Gateway.ARN("cloudwatch", "alarm:"+name)}
	}
	return err
}

func deleteAlarm(s *session) error {
	_, err := do[cloudwatch.DeleteAlarmsOutput](s, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{s.ID}})
	return absentIf(err, "ResourceNotFound")
}

package native

import (
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
)

const launching = "autoscaling:EC2_INSTANCE_LAUNCHING"

// putHook leaves out a launch hook, which would abandon every instance here.
func putHook(s *session) error {
	name := s.name("LifecycleHookName")
	if s.text("LifecycleTransition") == launching {
		s.Note("The launch hook " + s.LogicalID + " is assumed to be completed at once.")
		s.ID = name
		return nil
	}
	noteUnanswered(s, s.LogicalID)
	_, err := call[autoscaling.PutLifecycleHookOutput, autoscaling.PutLifecycleHookInput](s, with(s.Properties, "LifecycleHookName", name))
	if err == nil {
		s.ID = name
	}
	return err
}

func deleteHook(s *session) error {
	_, err := do[autoscaling.DeleteLifecycleHookOutput](s,
		&autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: new(s.text("AutoScalingGroupName")), LifecycleHookName: &s.ID})
	return absentIf(err, "ValidationError")
}

func noteUnanswered(s *session, hook string) {
	s.Note("Nothing answers the lifecycle hook " + hook + " here, so it times out. If yours drains hosts, the tasks that it would save count as killed.")
}

package native

import (
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

func createLaunchTemplate(s *session) error {
	out, err := call[ec2.CreateLaunchTemplateOutput, ec2.CreateLaunchTemplateInput](s,
		with(s.Properties, "LaunchTemplateName", s.name("LaunchTemplateName")))
	if err != nil {
		return err
	}
	s.ID = aws.ToString(out.LaunchTemplate.LaunchTemplateId)
	s.Attributes = map[string]any{"LaunchTemplateId": s.ID, "LatestVersionNumber": "1", "DefaultVersionNumber": "1"}
	return nil
}

// addLaunchTemplateVersion serves a rollback too, which therefore adds a version with the old data. The default
// version stays 1.
func addLaunchTemplateVersion(s *session) error {
	if !s.changed("LaunchTemplateData") && !s.changed("VersionDescription") {
		return nil
	}
	out, err := call[ec2.CreateLaunchTemplateVersionOutput, ec2.CreateLaunchTemplateVersionInput](s,
		with(without(s.Properties, "LaunchTemplateName"), "LaunchTemplateId", s.ID))
	if err != nil {
		return err
	}
	s.Attributes = with(s.Attributes, "LatestVersionNumber", strconv.FormatInt(aws.ToInt64(out.LaunchTemplateVersion.VersionNumber), 10))
	return nil
}

func deleteLaunchTemplate(s *session) error {
	_, err := do[ec2.DeleteLaunchTemplateOutput](s, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: aws.String(s.ID)})
	return absentIf(err, "InvalidLaunchTemplateId.NotFound")
}

func createLaunchConfiguration(s *session) error {
	name := s.name("LaunchConfigurationName")
	_, err := call[autoscaling.CreateLaunchConfigurationOutput, autoscaling.CreateLaunchConfigurationInput](s,
		with(without(s.Properties, "InstanceMonitoring"), "LaunchConfigurationName", name))
	if err == nil {
		s.ID = name
	}
	return err
}

func deleteLaunchConfiguration(s *session) error {
	_, err := do[autoscaling.DeleteLaunchConfigurationOutput](s,
		&autoscaling.DeleteLaunchConfigurationInput{LaunchConfigurationName: aws.String(s.ID)})
	return absentIf(err, "ValidationError")
}

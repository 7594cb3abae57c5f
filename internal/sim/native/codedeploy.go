package native

import (
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
)

func createApplication(s *session) error {
	name := s.name("ApplicationName")
	_, err := call[codedeploy.CreateApplicationOutput, codedeploy.CreateApplicationInput](s, with(s.Properties, "ApplicationName", name))
	if err == nil {
		s.ID = name
	}
	return err
}

func deleteApplication(s *session) error {
	_, err := do[codedeploy.DeleteApplicationOutput](s, &codedeploy.DeleteApplicationInput{ApplicationName: aws.String(s.ID)})
	return err
}

func createDeploymentGroup(s *session) error {
	name := s.name("DeploymentGroupName")
	_, err := call[codedeploy.CreateDeploymentGroupOutput, codedeploy.CreateDeploymentGroupInput](s,
		with(s.Properties, "DeploymentGroupName", name))
	if err == nil {
		s.ID = name
	}
	return err
}

func updateDeploymentGroup(s *session) error {
	_, err := call[codedeploy.UpdateDeploymentGroupOutput, codedeploy.UpdateDeploymentGroupInput](s,
		with(s.Properties, "CurrentDeploymentGroupName", s.ID))
	return err
}

func deleteDeploymentGroup(s *session) error {
	_, err := call[codedeploy.DeleteDeploymentGroupOutput, codedeploy.DeleteDeploymentGroupInput](s,
		with(s.Properties, "DeploymentGroupName", s.ID))
	return absentIf(err, "ApplicationDoesNotExistException")
}

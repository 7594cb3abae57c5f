package compute

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	cdtypes "github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// application is a CodeDeploy application on the ECS platform.
type application struct {
	name   string
	groups map[string]*deploymentGroup
	// revisions has the content of each inline AppSpec, by its SHA-256.
	revisions map[string]string
}

type deploymentGroup struct {
	info        cdtypes.DeploymentGroupInfo
	application *application
	deployments []*codeDeployment
}

func (w *World) handleApplications() {
	const cd, app, group = serviceCodeDeploy, "ApplicationName", "DeploymentGroupName"
	settings := []string{
		app, "ServiceRoleArn", "EcsServices", "BlueGreenDeploymentConfiguration", "DeploymentConfigName", "DeploymentStyle",
		"LoadBalancerInfo", "AutoRollbackConfiguration", "AlarmConfiguration", "TriggerConfigurations",
	}
	cloud.Handle(w.gw, cd, "CreateApplication", w.createApplication, app, "ComputePlatform")
	cloud.Handle(w.gw, cd, "DeleteApplication", w.deleteApplication, app)
	cloud.Handle(w.gw, cd, "CreateDeploymentGroup", w.createDeploymentGroup, with(settings, group)...)
	cloud.Handle(w.gw, cd, "UpdateDeploymentGroup", w.updateDeploymentGroup, with(settings, "CurrentDeploymentGroupName")...)
	cloud.Handle(w.gw, cd, "DeleteDeploymentGroup", w.deleteDeploymentGroup, app, group)
	cloud.Handle(w.gw, cd, "GetDeploymentGroup", w.getDeploymentGroup, app, group)
	cloud.Handle(w.gw, cd, "GetApplicationRevision", w.getRevision, app, "Revision")
}

func (w *World) findApplication(name *string) (*application, error) {
	if app := w.applications[str(name)]; app != nil {
		return app, nil
	}
	return nil, cloud.Errorf("ApplicationDoesNotExistException", "No application found for name: %s", str(name))
}

func (w *World) findDeploymentGroup(applicationName, name *string) (*deploymentGroup, error) {
	app, err := w.findApplication(applicationName)
	if err != nil {
		return nil, err
	}
	if g := app.groups[str(name)]; g != nil {
		return g, nil
	}
	return nil, cloud.Errorf("DeploymentGroupDoesNotExistException", "No Deployment Group found for name: %s", str(name))
}

func (w *World) createApplication(_ *cloud.Call, in *codedeploy.CreateApplicationInput) (*codedeploy.CreateApplicationOutput, error) {
	name := str(in.ApplicationName)
	if w.applications[name] != nil {
		return nil, cloud.Errorf("ApplicationAlreadyExistsException", "An application with the name %s already exists.", name)
	}
	if in.ComputePlatform != cdtypes.ComputePlatformEcs {
		return nil, cloud.NotModelled("CodeDeploy on any compute platform but ECS")
	}
	w.applications[name] = &application{name, map[string]*deploymentGroup{}, map[string]string{}}
	return &codedeploy.CreateApplicationOutput{ApplicationId: new(w.uuid("application"))}, nil
}

func (w *World) deleteApplication(_ *cloud.Call, in *codedeploy.DeleteApplicationInput) (*codedeploy.DeleteApplicationOutput, error) {
	delete(w.applications, str(in.ApplicationName))
	return &codedeploy.DeleteApplicationOutput{}, nil
}

func (w *World) createDeploymentGroup(_ *cloud.Call, in *codedeploy.CreateDeploymentGroupInput) (*codedeploy.CreateDeploymentGroupOutput, error) {
	app, err := w.findApplication(in.ApplicationName)
	if err != nil {
		return nil, err
	}
	name := str(in.DeploymentGroupName)
	if app.groups[name] != nil {
		return nil, cloud.Errorf("DeploymentGroupAlreadyExistsException", "A deployment group with the name %s already exists.", name)
	}
	g := &deploymentGroup{application: app, info: cdtypes.DeploymentGroupInfo{
		ApplicationName: &app.name, DeploymentGroupName: &name, DeploymentGroupId: new(w.uuid("deployment group")),
		ComputePlatform: cdtypes.ComputePlatformEcs, ServiceRoleArn: in.ServiceRoleArn, EcsServices: in.EcsServices,
		DeploymentConfigName: cmp.Or(in.DeploymentConfigName, new("CodeDeployDefault.ECSAllAtOnce")), DeploymentStyle: in.DeploymentStyle,
		BlueGreenDeploymentConfiguration: in.BlueGreenDeploymentConfiguration, LoadBalancerInfo: in.LoadBalancerInfo,
		AutoRollbackConfiguration: in.AutoRollbackConfiguration, AlarmConfiguration: in.AlarmConfiguration, TriggerConfigurations: in.TriggerConfigurations,
	}}
	if _, err := w.targetOf(in.EcsServices); err != nil {
		return nil, err
	}
	app.groups[name] = g
	return &codedeploy.CreateDeploymentGroupOutput{DeploymentGroupId: g.info.DeploymentGroupId}, nil
}

// targetOf returns the one service that a deployment group deploys to.
func (w *World) targetOf(services []cdtypes.ECSService) (*service, error) {
	if len(services) != 1 {
		return nil, cloud.Errorf("InvalidECSServiceException", "For ECS deployment group, exactly one ECS service must be specified.")
	}
	s, err := w.activeService(services[0].ClusterName, services[0].ServiceName)
	if err != nil || s.controller != ecstypes.DeploymentControllerTypeCodeDeploy {
		return nil, cloud.Errorf("InvalidECSServiceException",
			"Deployment group's ECS service must exist and be configured for a CODE_DEPLOY deployment controller.")
	}
	return s, nil
}

func (w *World) updateDeploymentGroup(_ *cloud.Call, in *codedeploy.UpdateDeploymentGroupInput) (*codedeploy.UpdateDeploymentGroupOutput, error) {
	g, err := w.findDeploymentGroup(in.ApplicationName, in.CurrentDeploymentGroupName)
	if err != nil {
		return nil, err
	}
	info := &g.info
	if _, err := w.targetOf(listOr(in.EcsServices, info.EcsServices)); err != nil {
		return nil, err
	}
	info.EcsServices, info.TriggerConfigurations = listOr(in.EcsServices, info.EcsServices), listOr(in.TriggerConfigurations, info.TriggerConfigurations)
	info.ServiceRoleArn, info.DeploymentStyle = cmp.Or(in.ServiceRoleArn, info.ServiceRoleArn), cmp.Or(in.DeploymentStyle, info.DeploymentStyle)
	info.DeploymentConfigName = cmp.Or(in.DeploymentConfigName, info.DeploymentConfigName)
	info.BlueGreenDeploymentConfiguration = cmp.Or(in.BlueGreenDeploymentConfiguration, info.BlueGreenDeploymentConfiguration)
	info.LoadBalancerInfo = cmp.Or(in.LoadBalancerInfo, info.LoadBalancerInfo)
	info.AutoRollbackConfiguration = cmp.Or(in.AutoRollbackConfiguration, info.AutoRollbackConfiguration)
	info.AlarmConfiguration = cmp.Or(in.AlarmConfiguration, info.AlarmConfiguration)
	return &codedeploy.UpdateDeploymentGroupOutput{}, nil
}

func (w *World) deleteDeploymentGroup(_ *cloud.Call, in *codedeploy.DeleteDeploymentGroupInput) (*codedeploy.DeleteDeploymentGroupOutput, error) {
	if app := w.applications[str(in.ApplicationName)]; app != nil {
		delete(app.groups, str(in.DeploymentGroupName))
	}
	return &codedeploy.DeleteDeploymentGroupOutput{}, nil
}

func (w *World) getDeploymentGroup(c *cloud.Call, in *codedeploy.GetDeploymentGroupInput) (*codedeploy.GetDeploymentGroupOutput, error) {
	g, err := w.findDeploymentGroup(in.ApplicationName, in.DeploymentGroupName)
	if err != nil {
		return nil, err
	}
	m, info := w.moment(c, w.lat.StaleSettings), g.info
	for _, r := range slices.Backward(g.deployments) {
		if !r.known(m) {
			continue
		}
		state := r.at(m)
		last := &cdtypes.LastDeploymentInfo{DeploymentId: &r.id, Status: state.status, CreateTime: &r.born, EndTime: optional(state.endedAt)}
		info.LastAttemptedDeployment = cmp.Or(info.LastAttemptedDeployment, last)
		if state.status == cdtypes.DeploymentStatusSucceeded {
			info.LastSuccessfulDeployment, info.TargetRevision = last, r.revision
			break
		}
	}
	return &codedeploy.GetDeploymentGroupOutput{DeploymentGroupInfo: &info}, nil
}

// getRevision is the only read that gives an inline AppSpec's content. That the others give just its digest is assumed.
func (w *World) getRevision(_ *cloud.Call, in *codedeploy.GetApplicationRevisionInput) (*codedeploy.GetApplicationRevisionOutput, error) {
	app, err := w.findApplication(in.ApplicationName)
	if err != nil {
		return nil, err
	}
	content, revision, err := w.readRevision(app, in.Revision)
	if err != nil {
		return nil, err
	}
	if revision.AppSpecContent != nil {
		revision.AppSpecContent.Content = &content
	}
	return &codedeploy.GetApplicationRevisionOutput{ApplicationName: &app.name, Revision: revision, RevisionInfo: &cdtypes.GenericRevisionInfo{}}, nil
}

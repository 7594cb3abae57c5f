package compute

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	cdtypes "github.com/aws/aws-sdk-go-v2/service/codedeploy/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) handleCodeDeployments() {
	const cd, app, group, id = serviceCodeDeploy, "ApplicationName", "DeploymentGroupName", "DeploymentId"
	cloud.Handle(w.gw, cd, "CreateDeployment", w.createCodeDeployment, app, group, "Revision", "Description", "DeploymentConfigName", "AutoRollbackConfiguration")
	cloud.Handle(w.gw, cd, "GetDeployment", w.getCodeDeployment, id)
	cloud.Handle(w.gw, cd, "ListDeployments", w.listCodeDeployments, app, group, "IncludeOnlyStatuses", "CreateTimeRange", "NextToken")
	cloud.Handle(w.gw, cd, "StopDeployment", w.stopCodeDeployment, id, "AutoRollbackEnabled")
	cloud.Handle(w.gw, cd, "ContinueDeployment", w.continueCodeDeployment, id, "DeploymentWaitType")
}

// createCodeDeployment has no client token, and a group runs one deployment at a time (CircleCI-Public/aws-ecs-orb#181).
// The further permissions are assumed from the CodeDeploy User Guide, "CodeDeploy permissions reference".
func (w *World) createCodeDeployment(c *cloud.Call, in *codedeploy.CreateDeploymentInput) (*codedeploy.CreateDeploymentOutput, error) {
	g, err := w.findDeploymentGroup(in.ApplicationName, in.DeploymentGroupName)
	if err := cmp.Or(err, c.Require("codedeploy:GetDeploymentConfig"),
		c.Require("codedeploy:RegisterApplicationRevision"), c.Require("codedeploy:GetApplicationRevision")); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(g.deployments, (*codeDeployment).active); i >= 0 {
		return nil, cloud.Errorf("DeploymentLimitExceededException", "The Deployment Group '%s' already has an active Deployment '%s'",
			*in.DeploymentGroupName, g.deployments[i].id)
	}
	appSpec, revision, err := w.readRevision(g.application, in.Revision)
	if err != nil {
		return nil, err
	}
	if revision.AppSpecContent != nil {
		g.application.revisions[*revision.AppSpecContent.Sha256] = appSpec
	}
	d := &codeDeployment{
		w: w, id: "d-" + strings.ToUpper(strconv.FormatUint(w.serial("deploys")|1<<63, 36))[4:], group: g, settings: g.info,
		description: in.Description, revision: revision, appSpec: appSpec,
		tracked: track(w, codeDeploymentState{status: cdtypes.DeploymentStatusCreated}),
	}
	d.settings.DeploymentConfigName = cmp.Or(in.DeploymentConfigName, g.info.DeploymentConfigName)
	d.settings.AutoRollbackConfiguration = cmp.Or(in.AutoRollbackConfiguration, g.info.AutoRollbackConfiguration)
	w.codeDeployments.add(d.id, d)
	g.deployments = append(g.deployments, d)
	w.stats.Deployments++
	d.next(w.lat.CodeDeployStep, d.begin)
	return &codedeploy.CreateDeploymentOutput{DeploymentId: &d.id}, nil
}

func (w *World) findCodeDeployment(id *string, m moment) (*codeDeployment, error) {
	if d := w.codeDeployments.byName[str(id)]; d != nil && d.known(m) {
		return d, nil
	}
	return nil, cloud.Errorf("DeploymentDoesNotExistException", "The deployment %s could not be found", str(id))
}

func (w *World) activeCodeDeployment(id *string) (*codeDeployment, error) {
	d, err := w.findCodeDeployment(id, w.present())
	if err == nil && !d.active() {
		return nil, cloud.Errorf("DeploymentAlreadyCompletedException", "The deployment %s is already complete.", d.id)
	}
	return d, err
}

func (w *World) getCodeDeployment(c *cloud.Call, in *codedeploy.GetDeploymentInput) (*codedeploy.GetDeploymentOutput, error) {
	m := w.moment(c, w.lat.StaleSettings)
	d, err := w.findCodeDeployment(in.DeploymentId, m)
	if err != nil {
		return nil, err
	}
	return &codedeploy.GetDeploymentOutput{DeploymentInfo: new(d.describe(m))}, nil
}

// listCodeDeployments gives the newest first. It needs both names or neither (CodeDeploy API Reference, ListDeployments).
func (w *World) listCodeDeployments(c *cloud.Call, in *codedeploy.ListDeploymentsInput) (*codedeploy.ListDeploymentsOutput, error) {
	deployments := w.codeDeployments.all
	if cmp.Or(in.ApplicationName, in.DeploymentGroupName) != nil {
		g, err := w.findDeploymentGroup(in.ApplicationName, in.DeploymentGroupName)
		if err != nil {
			return nil, err
		}
		deployments = g.deployments
	}
	deployments = slices.Clone(deployments)
	slices.Reverse(deployments)
	m, span := w.moment(c, w.lat.StaleSettings), valueOr(in.CreateTimeRange, cdtypes.TimeRange{})
	found, next, err := page(w, c, paging{in.NextToken, nil, 100, 100}, deployments, func(d *codeDeployment) bool {
		return d.known(m) && selects(in.IncludeOnlyStatuses, d.at(m).status) &&
			!d.born.Before(valueOr(span.Start, d.born)) && !d.born.After(valueOr(span.End, d.born))
	})
	return &codedeploy.ListDeploymentsOutput{Deployments: mapped(found, func(d *codeDeployment) string { return d.id }), NextToken: next}, err
}

func (w *World) stopCodeDeployment(_ *cloud.Call, in *codedeploy.StopDeploymentInput) (*codedeploy.StopDeploymentOutput, error) {
	d, err := w.activeCodeDeployment(in.DeploymentId)
	if err != nil {
		return nil, err
	}
	d.stabilising = false
	d.next(w.lat.CodeDeployStep, func() {
		d.abort(cdtypes.DeploymentStatusStopped, cdtypes.ErrorCodeManualStop, "The deployment was stopped by a user.")
	})
	return &codedeploy.StopDeploymentOutput{Status: cdtypes.StopStatusPending, StatusMessage: new("Stopping pending.")}, nil
}

// continueCodeDeployment ends the wait before rerouting or, with TERMINATION_WAIT, the one after it.
func (w *World) continueCodeDeployment(_ *cloud.Call, in *codedeploy.ContinueDeploymentInput) (*codedeploy.ContinueDeploymentOutput, error) {
	d, err := w.activeCodeDeployment(in.DeploymentId)
	if err != nil {
		return nil, err
	}
	switch termination := in.DeploymentWaitType == cdtypes.DeploymentWaitTypeTerminationWait; {
	case termination && d.cur.rerouted:
		d.retireBlue()
	case !termination && d.cur.status == cdtypes.DeploymentStatusReady:
		d.edit(w).status = cdtypes.DeploymentStatusInProgress
		d.next(w.lat.CodeDeployStep, d.reroute)
	default:
		return nil, cloud.Errorf("DeploymentIsNotInReadyStateException", "The deployment %s is not waiting to be continued.", d.id)
	}
	return &codedeploy.ContinueDeploymentOutput{}, nil
}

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

func (w *World) handleReleases() {
	const cd, app, group, id = serviceCodeDeploy, "ApplicationName", "DeploymentGroupName", "DeploymentId"
	cloud.Handle(w.gw, cd, "CreateDeployment", w.createRelease, app, group, "Revision", "Description", "DeploymentConfigName", "AutoRollbackConfiguration")
	cloud.Handle(w.gw, cd, "GetDeployment", w.getRelease, id)
	cloud.Handle(w.gw, cd, "ListDeployments", w.listReleases, app, group, "IncludeOnlyStatuses", "CreateTimeRange", "NextToken")
	cloud.Handle(w.gw, cd, "StopDeployment", w.stopRelease, id, "AutoRollbackEnabled")
	cloud.Handle(w.gw, cd, "ContinueDeployment", w.continueRelease, id, "DeploymentWaitType")
}

// createRelease has no client token, and a group runs one deployment at a time (CircleCI-Public/aws-ecs-orb#181).
// The further permissions are assumed from the CodeDeploy User Guide, "CodeDeploy permissions reference".
func (w *World) createRelease(c *cloud.Call, in *codedeploy.CreateDeploymentInput) (*codedeploy.CreateDeploymentOutput, error) {
	g, err := w.findDeploymentGroup(in.ApplicationName, in.DeploymentGroupName)
	if err := cmp.Or(err, c.Require("codedeploy:GetDeploymentConfig"),
		c.Require("codedeploy:RegisterApplicationRevision"), c.Require("codedeploy:GetApplicationRevision")); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(g.releases, (*release).active); i >= 0 {
		return nil, cloud.Errorf("DeploymentLimitExceededException", "The Deployment Group '%s' already has an active Deployment '%s'",
			*in.DeploymentGroupName, g.releases[i].id)
	}
	appSpec, revision, err := w.readRevision(g.application, in.Revision)
	if err != nil {
		return nil, err
	}
	if revision.AppSpecContent != nil {
		g.application.revisions[*revision.AppSpecContent.Sha256] = appSpec
	}
	r := &release{
		w: w, id: "d-" + strings.ToUpper(strconv.FormatUint(w.serial("release")|1<<63, 36))[4:], group: g, settings: g.info,
		description: in.Description, revision: revision, appSpec: appSpec,
		tracked: track(w, releaseState{status: cdtypes.DeploymentStatusCreated}),
	}
	r.settings.DeploymentConfigName = cmp.Or(in.DeploymentConfigName, g.info.DeploymentConfigName)
	r.settings.AutoRollbackConfiguration = cmp.Or(in.AutoRollbackConfiguration, g.info.AutoRollbackConfiguration)
	w.releases.add(r.id, r)
	g.releases = append(g.releases, r)
	w.stats.Deployments++
	r.next(w.lat.CodeDeployStep, r.begin)
	return &codedeploy.CreateDeploymentOutput{DeploymentId: &r.id}, nil
}

func (w *World) findRelease(id *string, m moment) (*release, error) {
	if r := w.releases.byName[str(id)]; r != nil && r.known(m) {
		return r, nil
	}
	return nil, cloud.Errorf("DeploymentDoesNotExistException", "The deployment %s could not be found", str(id))
}

func (w *World) activeRelease(id *string) (*release, error) {
	r, err := w.findRelease(id, w.present())
	if err == nil && !r.active() {
		return nil, cloud.Errorf("DeploymentAlreadyCompletedException", "The deployment %s is already complete.", r.id)
	}
	return r, err
}

func (w *World) getRelease(c *cloud.Call, in *codedeploy.GetDeploymentInput) (*codedeploy.GetDeploymentOutput, error) {
	m := w.moment(c, w.lat.StaleSettings)
	r, err := w.findRelease(in.DeploymentId, m)
	if err != nil {
		return nil, err
	}
	return &codedeploy.GetDeploymentOutput{DeploymentInfo: new(r.describe(m))}, nil
}

// listReleases gives the newest first. It needs both names or neither (CodeDeploy API Reference, ListDeployments).
func (w *World) listReleases(c *cloud.Call, in *codedeploy.ListDeploymentsInput) (*codedeploy.ListDeploymentsOutput, error) {
	releases := w.releases.all
	if cmp.Or(in.ApplicationName, in.DeploymentGroupName) != nil {
		g, err := w.findDeploymentGroup(in.ApplicationName, in.DeploymentGroupName)
		if err != nil {
			return nil, err
		}
		releases = g.releases
	}
	releases = slices.Clone(releases)
	slices.Reverse(releases)
	m, span := w.moment(c, w.lat.StaleSettings), valueOr(in.CreateTimeRange, cdtypes.TimeRange{})
	found, next, err := page(w, c, paging{in.NextToken, nil, 100, 100}, releases, func(r *release) bool {
		return r.known(m) && selects(in.IncludeOnlyStatuses, r.at(m).status) &&
			!r.born.Before(valueOr(span.Start, r.born)) && !r.born.After(valueOr(span.End, r.born))
	})
	return &codedeploy.ListDeploymentsOutput{Deployments: mapped(found, func(r *release) string { return r.id }), NextToken: next}, err
}

func (w *World) stopRelease(_ *cloud.Call, in *codedeploy.StopDeploymentInput) (*codedeploy.StopDeploymentOutput, error) {
	r, err := w.activeRelease(in.DeploymentId)
	if err != nil {
		return nil, err
	}
	r.stabilising = false
	r.next(w.lat.CodeDeployStep, func() {
		r.abort(cdtypes.DeploymentStatusStopped, cdtypes.ErrorCodeManualStop, "The deployment was stopped by a user.")
	})
	return &codedeploy.StopDeploymentOutput{Status: cdtypes.StopStatusPending, StatusMessage: new("Stopping pending.")}, nil
}

// continueRelease ends the wait before rerouting or, with TERMINATION_WAIT, the one after it.
func (w *World) continueRelease(_ *cloud.Call, in *codedeploy.ContinueDeploymentInput) (*codedeploy.ContinueDeploymentOutput, error) {
	r, err := w.activeRelease(in.DeploymentId)
	if err != nil {
		return nil, err
	}
	switch termination := in.DeploymentWaitType == cdtypes.DeploymentWaitTypeTerminationWait; {
	case termination && r.cur.rerouted:
		r.retireBlue()
	case !termination && r.cur.status == cdtypes.DeploymentStatusReady:
		r.edit(w).status = cdtypes.DeploymentStatusInProgress
		r.next(w.lat.CodeDeployStep, r.reroute)
	default:
		return nil, cloud.Errorf("DeploymentIsNotInReadyStateException", "The deployment %s is not waiting to be continued.", r.id)
	}
	return &codedeploy.ContinueDeploymentOutput{}, nil
}

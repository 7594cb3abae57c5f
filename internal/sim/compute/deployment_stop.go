package compute

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// serviceDeploymentARN names the deployment to StopServiceDeployment. In AWS its last part is an id of its own.
func (d *deployment) serviceDeploymentARN() string {
	return d.service.cluster.w.gw.ARN(serviceECS, "service-deployment/"+d.service.key+"/"+strings.TrimPrefix(d.id, "ecs-svc/"))
}

// stopServiceDeployment rolls an ongoing deployment back (ECS API Reference, StopServiceDeployment). That this revives the
// last completed one, as the circuit breaker's rollback does, is assumed.
func (w *World) stopServiceDeployment(_ *cloud.Call, in *ecs.StopServiceDeploymentInput) (*ecs.StopServiceDeploymentOutput, error) {
	if in.StopType != ecstypes.StopServiceDeploymentStopTypeRollback {
		return nil, cloud.NotModelled("a stop of a service deployment other than ROLLBACK")
	}
	parts := strings.Split(str(in.ServiceDeploymentArn), "/")
	if len(parts) != 4 {
		return nil, invalidParameter("The service deployment ARN is not valid.")
	}
	s, err := w.activeService(&parts[1], &parts[2])
	if err != nil || s.controller != ecstypes.DeploymentControllerTypeEcs {
		return nil, cloud.Errorf("ServiceDeploymentNotFoundException", "The service deployment was not found.")
	}
	d, last := s.cur.deployments[0], s.lastCompleted
	if d.serviceDeploymentARN() != *in.ServiceDeploymentArn || d.cur.rollout != ecstypes.DeploymentRolloutStateInProgress || last == nil || last == d {
		return nil, cloud.Errorf("ConflictException", "The service deployment is not in progress, or has nothing to roll back to.")
	}
	state := d.change()
	state.rollout, state.reason = ecstypes.DeploymentRolloutStateFailed, "Service deployment stopped by user."
	s.event("rolling back to deployment %s.", last.id)
	last.rollOut("ECS deployment is rolling back to deploymentId " + last.id + ".")
	return &ecs.StopServiceDeploymentOutput{ServiceDeploymentArn: in.ServiceDeploymentArn}, nil
}

package compute

import (
	"cmp"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) getTaskProtection(c *cloud.Call, in *ecs.GetTaskProtectionInput) (*ecs.GetTaskProtectionOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err := cmp.Or(err, checkBatch(c, "Tasks", len(in.Tasks), 100)); err != nil {
		return nil, err
	}
	tasks, failures := cl.protectable(in.Tasks)
	return &ecs.GetTaskProtectionOutput{ProtectedTasks: shuffled(w, c, mapped(tasks, (*task).describeProtection)), Failures: failures}, nil
}

// updateTaskProtection follows the ECS API Reference, UpdateTaskProtection.
func (w *World) updateTaskProtection(c *cloud.Call, in *ecs.UpdateTaskProtectionInput) (*ecs.UpdateTaskProtectionOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err := cmp.Or(err, checkBatch(c, "Tasks", len(in.Tasks), 10)); err != nil {
		return nil, err
	}
	minutes := valueOr(in.ExpiresInMinutes, 120)
	if !within(minutes, 1, 2880) {
		return nil, invalidParameter("expiresInMinutes must be between 1 and 2880.")
	}
	var period time.Duration
	if in.ProtectionEnabled {
		period = time.Duration(minutes) * time.Minute
	}
	tasks, failures := cl.protectable(in.Tasks)
	for _, t := range tasks {
		t.protectedUntil = w.now().Add(period)
	}
	w.after(period, cl.wake)
	return &ecs.UpdateTaskProtectionOutput{ProtectedTasks: mapped(tasks, (*task).describeProtection), Failures: failures}, nil
}

// protectable finds service tasks: no others can be protected.
func (cl *cluster) protectable(refs []string) (tasks []*task, failures []ecstypes.Failure) {
	failures = []ecstypes.Failure{}
	for _, ref := range refs {
		switch t := cl.tasks.byName[shortName(ref)]; {
		case !t.readable(cl.w.present()):
			failures = append(failures, cl.missing("task", ref))
		case t.deployment == nil:
			failures = append(failures, ecstypes.Failure{Arn: &t.arn, Reason: new("TASK_NOT_VALID")})
		default:
			tasks = append(tasks, t)
		}
	}
	return tasks, failures
}

func (t *task) describeProtection() ecstypes.ProtectedTask {
	out := ecstypes.ProtectedTask{TaskArn: &t.arn, ProtectionEnabled: t.protected()}
	if out.ProtectionEnabled {
		out.ExpirationDate = new(t.protectedUntil)
	}
	return out
}

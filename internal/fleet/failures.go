package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/service"
)

const (
	// failureWindow is how far before an operation a service's failed tasks show that it was not whole to begin with.
	failureWindow = 15 * time.Minute
	// stillFailing is how soon before an operation a task must have failed for its service to be crashing already.
	stillFailing = 3 * time.Minute
	// earlyMargin is added to Drain.StableSeconds to tell a task that failed soon after its start.
	earlyMargin = time.Minute
	// mostFailures keeps the threshold of failed tasks within what one read of a service's tasks shows.
	mostFailures = 100
)

const crashAdvice = "The drained hosts are ACTIVE again. Correct the image, the user data or whatever else makes the tasks fail on the other hosts"

// Crashed reports whether err is the failure of a drain whose moved tasks have failed soon after their start.
func Crashed(err error) bool {
	return slices.ContainsFunc(RisksOf(err), func(r Risk) bool { return r.Advice == crashAdvice })
}

// failures sums up a service's tasks that ECS did not stop of its own accord.
type failures struct {
	// before and earlyBefore are those that ended before the operation began: all, and the short-lived. lately says that one
	// of the latter ended just before.
	before, earlyBefore int
	lately              bool
	// since counts the short-lived among those that were made for this drain. last is the latest of them.
	since int
	last  types.Task
}

// failed reports whether the task ended by itself, or was stopped as unhealthy (ECS Developer Guide, "Amazon ECS stopped
// tasks error messages").
func failed(task types.Task) bool {
	return task.StopCode == types.TaskStopCodeEssentialContainerExited || task.StopCode == types.TaskStopCodeTaskFailedToStart ||
		strings.Contains(aws.ToString(task.StoppedReason), "health check")
}

func endOf(task types.Task) time.Time {
	if task.StoppingAt != nil {
		return *task.StoppingAt
	}
	return aws.ToTime(task.StoppedAt)
}

func countFailures(tasks []types.Task, began, since time.Time, early time.Duration) (f failures) {
	for _, task := range tasks {
		end := endOf(task)
		shortLived := task.StartedAt == nil || end.Sub(*task.StartedAt) < early
		switch {
		case !failed(task) || end.Before(began.Add(-failureWindow)):
		case end.Before(began):
			if f.before++; shortLived {
				f.earlyBefore, f.lately = f.earlyBefore+1, f.lately || began.Sub(end) < stillFailing
			}
		case shortLived && !aws.ToTime(task.CreatedAt).Before(since):
			if f.since++; end.After(endOf(f.last)) {
				f.last = task
			}
		}
	}
	return f
}

// checkFailures looks for tasks that fail soon after they start, which two reads of a count can miss. It fails the drain
// at the threshold of ECS's circuit breaker, half of those that moved and at least three, and a canary at two.
func (d *Drain) checkFailures(ctx context.Context, p *pass, w *displaced, s *service.Service, short bool) error {
	restarted := (len(p.kept) > 0 || d.Canary) && w.Whole != 0 && s.StartedSince(d.State.time(max(w.Whole, w.Checked)).Add(-awsapi.Settle))
	// Where it costs little, a canary does not rest on the wording of ECS's events.
	always := d.Canary && len(d.State.Services) <= hostsPerRead
	if w.Crashing || d.Rollback || !restarted && !always && (!short || d.State.age(w.Checked, d.Now()) < slowWatchEvery) {
		return nil
	}
	began, since, tooMany := d.State.time(0), d.State.time(0), min(max(3, w.Moved/2), mostFailures)
	if !d.Began.IsZero() {
		began = d.Began
	}
	if d.Canary {
		since, tooMany = began, 2
	}
	tasks, err := d.relevantFailures(ctx, p.group, s, began)
	if err != nil {
		return err
	}
	f := countFailures(tasks, began, since, d.Settings.Stable()+earlyMargin)
	w.Checked, w.Crashing = d.State.moment(d.Now()), f.earlyBefore >= 2 && f.lately
	w.Erratic = w.Crashing || f.before >= max(2, int(s.DesiredCount)/2)
	if f.since > 0 && w.Whole != 0 && !endOf(f.last).Before(d.State.time(w.Whole)) {
		w.Whole = 0
	}
	if w.Crashing || f.since < tooMany {
		return nil
	}
	return refusalOf(fault.NotStabilized, []Risk{{
		Services: []string{s.Name},
		Cause: fmt.Sprintf("%d tasks of the service %s have failed soon after their start since it began to move, such as %s: %s",
			f.since, s.Name, taskID(f.last), strings.TrimSuffix(aws.ToString(f.last.StoppedReason), ".")),
		Advice: crashAdvice,
	}})
}

// relevantFailures returns some of a service's failed tasks. Of those from before the operation it leaves out what says nothing of
// the service as it is: tasks of another definition, and tasks on hosts other than the group's, such as those of an
// earlier bad roll or of a bad replacement.
func (d *Drain) relevantFailures(ctx context.Context, g *group.Live, s *service.Service, began time.Time) ([]types.Task, error) {
	tasks, err := s.SomeTasks(ctx, d.API, types.DesiredStatusStopped)
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(task types.Task) bool { return !failed(task) })
	earlier := slices.DeleteFunc(slices.Clone(tasks), func(task types.Task) bool { return !endOf(task).Before(began) })
	there, err := d.hostsWhere(ctx, s.Cluster, earlier, func(host *Host) bool { return g.Instance(host.ID) != nil })
	return slices.DeleteFunc(tasks, func(task types.Task) bool {
		return endOf(task).Before(began) && (!there[aws.ToString(task.ContainerInstanceArn)] || aws.ToString(task.TaskDefinitionArn) != s.Definition())
	}), err
}

package canary

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/step"
)

// A deployment does not stop a task that has scale-in protection (ECS API Reference, UpdateTaskProtection).
const (
	protectPerCall = 10
	// protectionOutlasts is how long after a trial's end its protection runs out by itself. By then the steward has undone one
	// that was abandoned.
	protectionOutlasts = 40 * time.Minute
	// expiryMargin allows for the whole minutes in which protection is asked for.
	expiryMargin = 2 * time.Minute
)

// expiry is the same for every task, and tells the trial's protection from one that a task has given itself.
func (s *TrialState) expiry() time.Time { return s.end().Add(protectionOutlasts) }

func runningTasks(ctx context.Context, api *awsapi.Clients, clusterName, name string) ([]string, error) {
	arns, err := ecstask.List(ctx, api, &ecs.ListTasksInput{Cluster: &clusterName, ServiceName: &name})
	slices.Sort(arns)
	return arns, awsapi.Tolerate(err, fault.NotFound)
}

// protectedTasks returns those of the tasks that the trial protects, and those that have no protection.
func (t Trial) protectedTasks(ctx context.Context, arns []string) (ours, none []string, err error) {
	expiries := map[string]time.Time{}
	for batch := range slices.Chunk(arns, ecstask.PerCall) {
		protected, _, err := ecstask.Protected(ctx, t.API, t.Cluster, batch)
		if err != nil {
			return nil, nil, err
		}
		for _, p := range protected {
			expiries[awsapi.Name(aws.ToString(p.TaskArn))] = aws.ToTime(p.ExpirationDate)
		}
	}
	for _, arn := range arns {
		if expires, has := expiries[awsapi.Name(arn)]; !has {
			none = append(none, arn)
		} else if expires.Sub(t.State.expiry()).Abs() < expiryMargin {
			ours = append(ours, arn)
		}
	}
	return ours, none, nil
}

// protect protects as many of the service's tasks as leave ECS room to start one on the new provider. Unless it starts them
// all at once, it must be free to replace those on other providers: it may do that first, and need the room that they hold.
func (t Trial) protect(ctx context.Context, s *service.Service) (step.Result, error) {
	arns, err := runningTasks(ctx, t.API, t.Cluster, s.Name)
	if err != nil {
		return step.Done, err
	}
	if len(t.State.From) > 1 && !startsAllFirst(s) {
		if arns, err = t.onOldProvider(ctx, arns); err != nil {
			return step.Done, err
		}
	}
	desired := int(s.DesiredCount)
	kept := max(min(len(arns), desired)-(desired-keepable(s)), 0)
	_, none, err := t.protectedTasks(ctx, arns[:kept])
	if err != nil || len(none) == 0 {
		return step.Done, err
	}
	t.State.Protected = t.Now()
	if err := t.Save(ctx); err != nil {
		return step.Done, err
	}
	defer func() { t.State.Protected = t.Now() }()
	return t.setProtection(ctx, none, true)
}

// startsAllFirst reports whether a deployment starts all its tasks before it stops any, as it does by default.
func startsAllFirst(s *service.Service) bool {
	config := s.DeploymentConfiguration
	return config == nil || config.MinimumHealthyPercent == nil || config.MaximumPercent == nil ||
		*config.MinimumHealthyPercent >= 100 && *config.MaximumPercent >= 200
}

func (t Trial) onOldProvider(ctx context.Context, arns []string) ([]string, error) {
	tasks, err := ecstask.Describe(ctx, t.API, t.Cluster, arns)
	var found []string
	for _, task := range those(tasks, placedBy(t.State.Old)) {
		found = append(found, aws.ToString(task.TaskArn))
	}
	slices.Sort(found)
	return found, err
}

// Unprotect lifts the protection that the trial has given, so that the service's deployment can end.
func (t Trial) Unprotect(ctx context.Context) (step.Result, error) {
	if t.State.Protected.IsZero() {
		return step.Done, nil
	}
	if left := t.State.Protected.Add(awsapi.Settle).Sub(t.Now()); left > 0 {
		return step.More("waiting for the protection of the tasks of %s to show", t.State.Service).After(left), nil
	}
	arns, err := runningTasks(ctx, t.API, t.Cluster, t.State.Service)
	if err != nil {
		return step.Done, err
	}
	ours, _, err := t.protectedTasks(ctx, arns)
	if err != nil {
		return step.Done, err
	}
	result, err := t.setProtection(ctx, ours, false)
	if err == nil && !result.Waiting() {
		t.State.Protected = time.Time{}
	}
	return result, err
}

// setProtection passes over the reply's failures, which are tasks that have stopped. It gets a few seconds however long the
// tasks took to list: the next invocation has to list them again.
func (t Trial) setProtection(ctx context.Context, arns []string, on bool) (step.Result, error) {
	const perSecond, least = 40, 3 * time.Second
	var minutes *int32
	if on {
		minutes = aws.Int32(int32(max(math.Ceil(t.State.expiry().Sub(t.Now()).Minutes()), 1)))
	}
	batches := slices.Collect(slices.Chunk(arns, protectPerCall))
	made, err := t.API.WriteMany(ctx, awsapi.Many{
		Count: len(batches), PerSecond: perSecond, Enough: t.OutOfTimeAfter(least),
		Write: func(ctx context.Context, api *awsapi.Clients, i int) error {
			_, err := api.ECS().UpdateTaskProtection(ctx, &ecs.UpdateTaskProtectionInput{
				Cluster: &t.Cluster, Tasks: batches[i], ProtectionEnabled: on, ExpiresInMinutes: minutes,
			})
			return err
		},
	})
	if err != nil || made == len(batches) {
		return step.Done, err
	}
	return step.More("changing the protection of %d tasks of the service %s", len(arns)-made*protectPerCall, t.State.Service), nil
}

package canary

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

const (
	// tooManyCrashes fail a trial, as they do a roll's canary.
	tooManyCrashes = 2
	// trialTime is how long a trial gets beyond Drain.StableSeconds. It allows for hosts that managed scaling has to add.
	trialTime = 10 * time.Minute
	// lookEvery separates two reads of the tasks.
	lookEvery = 10 * time.Second
)

// TrialState is a trial's intent, and what undoes it. It belongs in a memo, and outlasts the create for the sake of a rollback.
type TrialState struct {
	Service string `json:"service,omitempty"`
	// Old is the provider that is being replaced. From is the strategy that the service had, and To the one that it is given.
	Old  string           `json:"old,omitempty"`
	From cluster.Strategy `json:"from,omitempty"`
	To   cluster.Strategy `json:"to,omitempty"`

	Began         time.Time `json:"began,omitzero"`
	StableSeconds int32     `json:"stableSeconds,omitempty"`
	// Protected is when tasks were last given protection, until that has been lifted.
	Protected time.Time `json:"protected,omitzero"`
	// Out is of the deployment to the new provider, and Back of the one that takes it back.
	Out  move.Mark `json:"out,omitzero"`
	Back move.Mark `json:"back,omitzero"`
	// Stopped is when ECS was asked to roll the first of these back.
	Stopped time.Time `json:"stopped,omitzero"`
}

func (s *TrialState) settings() *fleet.Settings {
	return &fleet.Settings{StableSeconds: &s.StableSeconds}
}

func (s *TrialState) end() time.Time { return s.Began.Add(trialTime + s.settings().Stable()) }

// Trial deploys one service to a provider that has just replaced another. Its old tasks have task protection meanwhile,
// so they go on serving whatever becomes of the new ones. A service that passes stays: it would have moved anyway.
type Trial struct {
	*membership.Membership
	State *TrialState
}

// Try is done when a task has been stable on the new provider, or nothing can be shown. It fails if tasks cannot run there.
func (t Trial) Try(ctx context.Context) (step.Result, error) {
	if t.State.Service == "" {
		if result, err := t.choose(ctx); err != nil || result.Waiting() || t.State.Service == "" {
			return result, err
		}
	}
	t.Allow(t.State.end().Sub(t.Since) + trialTime)
	s, err := service.Find(ctx, t.API, t.Cluster, t.State.Service)
	if err != nil || s == nil {
		return step.Done, err
	}
	if t.State.Out.Deployment == "" {
		return t.deploy(ctx, s)
	}
	return t.judge(ctx, s)
}

func (t Trial) deploy(ctx context.Context, s *service.Service) (step.Result, error) {
	out := &move.Move{Run: t.Run, Token: t.Token(), Service: s, Target: t.State.To, Mark: &t.State.Out}
	if !out.Asked() {
		if !suits(s) || !s.Strategy().Equal(t.State.From) {
			return step.Done, nil // Someone else has changed it since it was chosen.
		}
		if result, err := t.protect(ctx, s); err != nil || result.Waiting() {
			return result, err
		}
	}
	result, err := out.Advance(ctx)
	switch {
	case out.Started():
		return t.waiting(), nil // What has become of the deployment is for judge to say.
	case !t.Now().Before(t.State.end()):
		return step.Done, nil
	}
	return result, awsapi.Tolerate(err, fault.NotFound)
}

func (t Trial) waiting() step.Result {
	return step.Wait("the service %s is the canary: a task of it must run on %s for %s", t.State.Service, t.Provider,
		step.Span(t.State.settings().Stable())).After(lookEvery)
}

func (t Trial) judge(ctx context.Context, s *service.Service) (step.Result, error) {
	stopped, err := s.SomeTasks(ctx, t.API, types.DesiredStatusStopped)
	if err != nil {
		return step.Done, err
	}
	now, asked := t.Now(), time.Unix(t.State.Out.At, 0)
	crashes := t.State.settings().Crashes(those(stopped, t.tried), now)
	ours, primary := t.deployment(s), cmp.Or(s.Primary(), &types.Deployment{})
	switch superseded := aws.ToString(primary.Id) != t.State.Out.Deployment && now.Sub(asked) > awsapi.LostAfter; {
	case crashes.Count >= tooManyCrashes:
		return step.Done, t.crashed(crashes)
	case ours != nil && ours.RolloutState == types.DeploymentRolloutStateFailed:
		return step.Done, t.failure("ECS has failed its deployment: %s", aws.ToString(ours.RolloutStateReason))
	case superseded && aws.ToTime(primary.CreatedAt).Before(asked):
		return step.Done, t.failure("its deployment was rolled back: %s", cmp.Or(s.Trouble(asked), aws.ToString(primary.RolloutStateReason)))
	case superseded || s.DesiredCount == 0:
		return step.Done, nil
	}
	return t.awaitStable(ctx, s, crashes)
}

// deployment returns the trial's, or nil.
func (t Trial) deployment(s *service.Service) *types.Deployment {
	return s.Deployment(func(d types.Deployment) bool { return aws.ToString(d.Id) == t.State.Out.Deployment })
}

// tried reports whether the trial's deployment has sent the task to the new provider.
func (t Trial) tried(task types.Task) bool {
	return aws.ToString(task.StartedBy) == t.State.Out.Deployment && placedBy(t.Provider)(task)
}

func (t Trial) awaitStable(ctx context.Context, s *service.Service, crashes fleet.Crashes) (step.Result, error) {
	page, err := t.API.ECS().ListTasks(ctx, &ecs.ListTasksInput{Cluster: &t.Cluster, StartedBy: &t.State.Out.Deployment})
	if err != nil {
		return step.Done, err
	}
	all, err := ecstask.Describe(ctx, t.API, t.Cluster, page.TaskArns)
	if err != nil {
		return step.Done, err
	}
	now, tried := t.Now(), those(all, t.tried)
	proven := func(task types.Task) bool {
		return aws.ToString(task.DesiredStatus) == "RUNNING" && task.StartedAt != nil && now.Sub(*task.StartedAt) >= provenAfter(t.State.settings())
	}
	// A strategy of several providers may give this one no task.
	sentElsewhere := len(tried) == 0 && crashes.Count == 0 && len(all) >= min(int(s.DesiredCount), ecstask.PerCall)
	placed := slices.ContainsFunc(tried, func(task types.Task) bool { return !ecstask.Unplaced(task) })
	switch {
	case slices.ContainsFunc(tried, proven) || sentElsewhere:
		return step.Done, nil
	case now.Before(t.State.end()):
		return t.waiting(), nil
	case crashes.Count > 0:
		return step.Done, t.crashed(crashes)
	case !placed && (len(tried) > 0 || len(t.State.To) == 1 && s.Unplaced() != ""):
		return step.Done, t.failure("no task has found a host: %s", cmp.Or(s.Unplaced(), "they wait for hosts that managed scaling does not add"))
	}
	return t.Note(ctx, "the service %s was the canary of %s, and its tasks were too slow to start to show anything", s.Name, t.Provider), nil
}

func (t Trial) crashed(crashes fleet.Crashes) error {
	return t.failure("%d of its tasks failed there soon after their start, such as %s", crashes.Count, example(crashes))
}

func (t Trial) failure(format string, args ...any) error {
	return fault.New(fault.NotStabilized, "the service %s was tried on %s, and %s. It goes back to %s. Correct the image, the user data or "+
		"whatever else keeps its tasks from running on the new hosts", t.State.Service, t.Provider,
		strings.TrimSuffix(fmt.Sprintf(format, args...), "."), t.State.Old)
}

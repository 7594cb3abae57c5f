package serviceautoscaling

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	// propagation is how long a new service or target may stay unknown to Application Auto Scaling.
	propagation = 2 * time.Minute
	// cleanupLag is the age until which a service can lose its target to the cleanup after a deleted namesake. Assumed.
	cleanupLag = time.Minute
)

func (h *handler) remove(ctx context.Context) (step.Result, error) {
	return h.apply(ctx, func(live *observed) []change { return h.removals(live, h.before()) })
}

func (h *handler) put(ctx context.Context) (step.Result, error) {
	maps.DeleteFunc(h.Memo.Policies, func(name, _ string) bool { return h.Model.policy(name) == nil })
	maps.DeleteFunc(h.Memo.TagKeys, func(name string, _ []string) bool { return !slices.Contains(h.Model.tagHolders(), name) })
	h.Memo.Actions = slices.DeleteFunc(h.Memo.Actions, func(name string) bool { return h.Model.action(name) == nil })
	return h.apply(ctx, func(live *observed) []change { return h.puts(live, h.before()) })
}

func (h *handler) tag(ctx context.Context) (step.Result, error) {
	if len(h.Memo.TagKeys) == 0 {
		return step.Done, nil
	}
	return h.apply(ctx, h.retags)
}

func (h *handler) tearDown(ctx context.Context) (step.Result, error) {
	if result, err := h.takeOver(ctx); err != nil || result.Waiting() {
		return result, err
	}
	return h.apply(ctx, h.teardown)
}

// apply makes the needed changes in order, and keeps its place between invocations.
func (h *handler) apply(ctx context.Context, list func(*observed) []change) (step.Result, error) {
	next, err := step.Cursor[int](h.Run)
	if err != nil {
		return step.Done, err
	}
	live, err := h.observe(ctx)
	if err != nil {
		return step.Done, err
	}
	for changes, wrote := list(live), false; *next < len(changes); *next++ {
		change := changes[*next]
		if !change.needed {
			continue
		}
		if wrote && h.ShouldYield() {
			return step.More("%s is next", change.what), nil
		}
		if err := change.do(ctx); err != nil {
			if awsapi.Means(err, fault.NotFound) {
				*next = 0 // The target may have gone under us.
				if wrote {
					// Or it was registered a moment ago, however long the step has run.
					return step.Wait("%s", about(change, err)), nil
				}
			}
			return h.waitIfNew(about(change, err))
		}
		wrote = true
	}
	return step.Done, nil
}

func about(c change, err error) error {
	failure := awsapi.Explain(err)
	return fault.New(failure.Code, "%s: %s", c.what, failure.Message)
}

// waitIfNew turns into a wait the errors that follow the creation of a service or a target for a while.
func (h *handler) waitIfNew(err error) (step.Result, error) {
	if err == nil {
		return step.Done, nil
	}
	failure := awsapi.Explain(err)
	early := failure.Code == fault.NotFound || strings.Contains(failure.Message, "ECS service doesn't exist")
	switch {
	case !early:
		return step.Done, err
	case h.Elapsed() < propagation:
		return step.Wait("%s", failure.Message), nil
	}
	return step.Done, fault.Invalid("%s", failure.Message)
}

// confirm waits until reads show everything, and puts back what a late cleanup has taken meanwhile.
func (h *handler) confirm(ctx context.Context) (step.Result, error) {
	s, err := service.Find(ctx, h.API, h.Model.Cluster, h.Model.Service)
	if err != nil {
		return step.Done, err
	}
	if s != nil && s.CreatedAt != nil {
		if left := s.CreatedAt.Add(cleanupLag + awsapi.Settle).Sub(h.Now()); left > 0 {
			return step.Wait("service %s is so new that it could still lose its target", h.Model.Service).After(left), nil
		}
	}
	live, err := h.observe(ctx)
	if err != nil {
		return step.Done, err
	}
	absent := needed(h.puts(live, nil))
	if len(absent) == 0 {
		h.learnARNs(live)
		return step.Done, nil
	}
	waiting := step.Wait("%s does not show in AWS's reads yet", absent[0].what)
	if h.Now().Before(h.Record().Wrote.Add(2 * awsapi.Settle)) {
		return waiting, nil
	}
	h.learnARNs(live)
	for _, change := range absent {
		if err := change.do(ctx); err != nil {
			return h.waitIfNew(about(change, err))
		}
		if h.ShouldYield() {
			break
		}
	}
	return waiting, nil
}

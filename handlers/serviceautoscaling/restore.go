package serviceautoscaling

import (
	"context"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/service"
)

// LeaseName names the lease under which the steward restores the resource with this identifier.
func LeaseName(id string) string { return "scaling#" + id }

// Lost reports whether the model's target is gone while its service, created after the given time, is active.
// Deleting a service deregisters its target, and a new service of the same name starts with none.
func Lost(ctx context.Context, api *awsapi.Clients, model *Model, createdAfter time.Time) (bool, error) {
	t, live := target{api, model, &memo{}}, &observed{}
	if err := t.readBounds(ctx, live); err != nil || live.registered {
		return false, err
	}
	s, err := service.Find(ctx, api, model.Cluster, model.Service)
	return s != nil && s.CreatedAt != nil && s.CreatedAt.After(createdAfter), err
}

// Restore puts back whatever the model declares and AWS lacks, and changes nothing that is there.
func Restore(ctx context.Context, api *awsapi.Clients, model *Model) error {
	t := target{api, model, &memo{}}
	t.memo.claim(model)
	live, err := t.observe(ctx)
	if err != nil {
		return err
	}
	t.learnARNs(live)
	for _, change := range needed(t.puts(live, nil)) {
		if err := change.do(ctx); err != nil {
			return about(change, err)
		}
	}
	return t.writeTags(ctx, targetHolder, live.arn, model.Tags)
}

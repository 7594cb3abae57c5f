package serviceautoscaling

import (
	"context"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
)

// Lost reports whether the model's target is gone while its service, created after the given time, is active.
// Deleting a service deregisters its target, and a new service of the same name starts with none.
func Lost(ctx context.Context, api *awsapi.Clients, model *Model, createdAfter time.Time) (bool, error) {
	t, live := target{api, model, &Memo{}}, &observed{}
	if err := t.readBounds(ctx, live); err != nil || live.registered {
		return false, err
	}
	service, err := t.service(ctx)
	return service != nil && service.CreatedAt != nil && service.CreatedAt.After(createdAfter), err
}

// Restore puts back whatever the model declares and AWS lacks, and changes nothing that is there.
func Restore(ctx context.Context, api *awsapi.Clients, model *Model) error {
	t := target{api, model, &Memo{}}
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
	return nil
}

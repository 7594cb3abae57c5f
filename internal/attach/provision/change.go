// Package provision makes, changes, repairs and deletes ECS capacity providers.
package provision

import (
	"context"
	"maps"
	"reflect"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/step"
)

// Spec is a provider as it should be.
type Spec struct {
	Name string `json:"name"`
	// Group is the name or ARN of its Auto Scaling group.
	Group    string            `json:"group"`
	Settings provider.Settings `json:"settings"`
	Tags     tags.Set          `json:"tags,omitempty"`
}

// SpecOf returns what would make the provider again.
func SpecOf(l *provider.Live) Spec {
	own := tags.Wanted(nil, tags.Reported(l.Tags, nil, nil))
	if mark, ok := l.Tags[tags.Mark]; ok {
		own[tags.Mark] = mark
	}
	return Spec{Name: l.Name, Group: l.GroupARN, Settings: l.Settings, Tags: own}
}

// Marked returns the spec with the tag by which a replayed create knows its own work.
func (s Spec) Marked(mark string) Spec {
	s.Tags = maps.Clone(s.Tags)
	s.Tags[tags.Mark] = tags.Tag{Key: tags.Mark, Value: mark}
	return s
}

// sent is the cursor of a step that makes one asynchronous write.
type sent struct {
	At time.Time `json:"at,omitzero"`
	// Accepted says that ECS is known to have taken the write, so a failure that it reports is not an earlier one's.
	Accepted bool `json:"accepted,omitempty"`
}

// unseen reports whether a read may not show the write yet.
func (s *sent) unseen(now time.Time) bool { return now.Sub(s.At) <= awsapi.Settle }

// send makes the write, and notes it first: a replay that read too early would otherwise make it again.
func (s *sent) send(ctx context.Context, run *step.Run, write func() error) error {
	earlier := s.At
	s.At = run.Now()
	err := run.Save(ctx)
	if err == nil {
		err = write()
	}
	if err != nil && !awsapi.MayHaveLanded(err) && !awsapi.Means(err, fault.AlreadyExists) {
		s.At = earlier
	} else {
		s.At, s.Accepted = run.Now(), s.Accepted || err == nil
	}
	return err
}

// Create makes the provider and is done when it is ACTIVE. It fails with AlreadyExists if the name belongs to a
// provider without the spec's mark.
func Create(ctx context.Context, run *step.Run, spec Spec) (step.Result, error) {
	cursor, err := step.Cursor[sent](run)
	if err != nil {
		return step.Done, err
	}
	live, err := provider.Find(ctx, run.API, spec.Name)
	if err == nil && live == nil && !cursor.unseen(run.Now()) {
		// A provider that is there already may be our own, made by a call whose reply was lost. The next read tells.
		err = awsapi.Tolerate(cursor.send(ctx, run, func() (err error) {
			live, err = create(ctx, run.API, spec)
			return err
		}), fault.AlreadyExists)
	}
	switch {
	case groupTaken(err) && run.Elapsed() < groupFreedWithin:
		return step.Wait("ECS has not yet freed the group %s from its last capacity provider", awsapi.Name(spec.Group)), nil
	case err != nil:
		return step.Done, err
	case live == nil:
		return step.Wait("the capacity provider %s does not show in ECS's reads yet", spec.Name), nil
	case !live.MadeBy(spec.Tags[tags.Mark].Value):
		return step.Done, fault.New(fault.AlreadyExists, "someone else has just made a capacity provider named %s. To manage "+
			"it from this stack, import it or set AdoptExisting: true", spec.Name)
	}
	return AwaitActive(live)
}

// groupFreedWithin is how long a group may stay taken by a provider that has been deleted (assumed). Failing at once would
// leave a renamed provider's group with neither the old provider nor the new.
const groupFreedWithin = 5 * time.Minute

func groupTaken(err error) bool {
	return err != nil && strings.Contains(awsapi.Explain(err).Message, "already being used by another capacity provider")
}

func create(ctx context.Context, api *awsapi.Clients, spec Spec) (*provider.Live, error) {
	out, err := api.ECS().CreateCapacityProvider(ctx, &ecs.CreateCapacityProviderInput{
		Name: &spec.Name, Tags: ecsTags(spec.Tags.List()),
		AutoScalingGroupProvider: &types.AutoScalingGroupProvider{
			AutoScalingGroupArn: &spec.Group, ManagedScaling: spec.Settings.ManagedScaling,
			ManagedTerminationProtection: spec.Settings.ManagedTerminationProtection, ManagedDraining: spec.Settings.ManagedDraining,
		},
	})
	if err != nil || out.CapacityProvider == nil {
		return nil, err
	}
	live := provider.LiveOf(*out.CapacityProvider)
	live.Tags = spec.Tags
	return live, nil
}

// AwaitActive is done when the provider can join a cluster.
func AwaitActive(l *provider.Live) (step.Result, error) {
	switch {
	case l.UpdateStatus == types.CapacityProviderUpdateStatusCreateFailed:
		return step.Done, fault.New(fault.General, "ECS could not create the capacity provider %s: %s", l.Name, l.Reason)
	case l.Status == types.CapacityProviderStatusDeprovisioning:
		return step.Done, fault.Invalid("the capacity provider %s is being deleted: use another, or make it again", l.Name)
	case l.Status != types.CapacityProviderStatusActive:
		return step.Wait("the capacity provider %s is %s", l.Name, l.Status), nil
	}
	return step.Done, nil
}

// Update brings the provider's settings and tags to the spec. earlier holds the tags that were wanted before.
func Update(ctx context.Context, run *step.Run, spec Spec, earlier tags.Set) (step.Result, error) {
	cursor, err := step.Cursor[sent](run)
	if err != nil {
		return step.Done, err
	}
	updating := step.Wait("ECS is updating the capacity provider %s", spec.Name)
	live, err := provider.Find(ctx, run.API, spec.Name)
	switch {
	case err != nil:
		return step.Done, err
	case live == nil && run.ReadsMayLag(): // An adoption may have only just made it.
		return step.Wait("the capacity provider %s does not show in ECS's reads yet", spec.Name), nil
	case live == nil:
		return step.Done, fault.Invalid("the capacity provider %s has been deleted outside the stack: replace this resource", spec.Name)
	case live.UpdateStatus == types.CapacityProviderUpdateStatusUpdateInProgress:
		return updating, nil
	}
	failed := live.UpdateStatus == types.CapacityProviderUpdateStatusUpdateFailed
	switch {
	case reflect.DeepEqual(live.Settings, spec.Settings) && (!failed || !cursor.Accepted):
		return step.Done, retag(ctx, run.API, live, spec.Tags, earlier)
	case cursor.unseen(run.Now()):
		return updating, nil
	case failed && cursor.Accepted:
		return step.Done, fault.New(fault.General, "ECS could not update the capacity provider %s: %s", spec.Name, live.Reason)
	}
	return updating, cursor.send(ctx, run, func() error { return update(ctx, run.API, spec) })
}

func update(ctx context.Context, api *awsapi.Clients, spec Spec) error {
	_, err := api.ECS().UpdateCapacityProvider(ctx, &ecs.UpdateCapacityProviderInput{
		Name: &spec.Name,
		AutoScalingGroupProvider: &types.AutoScalingGroupProviderUpdate{
			ManagedScaling:               spec.Settings.ManagedScaling,
			ManagedTerminationProtection: spec.Settings.ManagedTerminationProtection, ManagedDraining: spec.Settings.ManagedDraining,
		},
	})
	return err
}

func retag(ctx context.Context, api *awsapi.Clients, live *provider.Live, wanted, earlier tags.Set) error {
	write, remove := tags.Diff(live.Tags, wanted, earlier)
	if len(remove) > 0 {
		if _, err := api.ECS().UntagResource(ctx, &ecs.UntagResourceInput{ResourceArn: &live.ARN, TagKeys: remove}); err != nil {
			return err
		}
	}
	if len(write) == 0 {
		return nil
	}
	_, err := api.ECS().TagResource(ctx, &ecs.TagResourceInput{ResourceArn: &live.ARN, Tags: ecsTags(write)})
	return err
}

func ecsTags(list []tags.Tag) []types.Tag {
	var converted []types.Tag
	for _, tag := range list {
		converted = append(converted, types.Tag{Key: aws.String(tag.Key), Value: aws.String(tag.Value)})
	}
	return converted
}

// Delete deletes a provider that has left its clusters, and is done when it is gone.
//
// ECS answers a delete that it cannot do with success and DELETE_FAILED, and does not try again by itself
// (hashicorp/terraform-provider-aws#48156). A provider that has only just left a cluster can meet that, so the delete
// is repeated for a while before ECS's reason becomes the failure.
func Delete(ctx context.Context, run *step.Run, name string) (step.Result, error) {
	const retryFor = 5 * time.Minute
	cursor, err := step.Cursor[sent](run)
	if err != nil {
		return step.Done, err
	}
	live, err := provider.Find(ctx, run.API, name)
	if err != nil || live == nil {
		return step.Done, err
	}
	deleting := live.Status == types.CapacityProviderStatusDeprovisioning ||
		live.UpdateStatus == types.CapacityProviderUpdateStatusDeleteInProgress
	if deleting || cursor.unseen(run.Now()) {
		return step.Wait("ECS is deleting the capacity provider %s", name), nil
	}
	if live.UpdateStatus == types.CapacityProviderUpdateStatusDeleteFailed && cursor.Accepted && run.Elapsed() > retryFor {
		return step.Done, fault.New(fault.General, "ECS could not delete the capacity provider %s: %s", name, live.Reason)
	}
	err = cursor.send(ctx, run, func() error {
		_, err := run.API.ECS().DeleteCapacityProvider(ctx, &ecs.DeleteCapacityProviderInput{CapacityProvider: &name})
		return err
	})
	if err != nil {
		return step.Done, awsapi.Tolerate(err, fault.NotFound)
	}
	return step.Wait("ECS is deleting the capacity provider %s", name), nil
}

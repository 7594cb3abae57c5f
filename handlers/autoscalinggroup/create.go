package autoscalinggroup

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// create makes the group, empty. The call has no client token, so the group's mark says whether it is ours.
func (h *handler) create(ctx context.Context) (step.Result, error) {
	g, err := group.Find(ctx, h.API, h.name)
	switch {
	case err != nil:
		return step.Done, err
	case g == nil:
		if err = h.createEmpty(ctx); err == nil {
			return step.Done, nil
		}
		return step.Wait("the group %s does not show in Auto Scaling's reads yet", h.name), awsapi.Tolerate(err, fault.AlreadyExists)
	case g.Deleting():
		return step.Wait("an earlier group named %s is still being deleted", h.name), nil
	case g.TagSet()[tags.Mark].Value != h.Record().Mark:
		return step.Done, resource.Exists("the Auto Scaling group " + h.name)
	}
	return step.Done, nil
}

// createEmpty takes the settings from the update's input, whose fields have the same names as the create's.
func (h *handler) createEmpty(ctx context.Context) error {
	in := resource.Recast[autoscaling.CreateAutoScalingGroupInput](h.Model.settings())
	mark := tags.Tag{Key: tags.Mark, Value: h.Record().Mark, PropagateAtLaunch: aws.Bool(false)}
	all := append([]tags.Tag{mark}, h.wantedTags(nil).List()...)
	in.AutoScalingGroupName, in.Tags = &h.name, group.Tags(h.name, all[:min(len(all), tagsPerCall)])
	in.MaxInstanceLifetime = nil // See configuration.
	in.MinSize, in.DesiredCapacity, in.MaxSize = aws.Int32(0), aws.Int32(0), &h.Model.MaxSize
	_, err := h.API.AutoScaling().CreateAutoScalingGroup(ctx, &in)
	return err
}

// joinAndLaunch asks for the first hosts as soon as the provider is in the cluster's list, so that they boot while ECS
// sets up its scaling and draining.
func (h *handler) joinAndLaunch(ctx context.Context) (step.Result, error) {
	launched, err := step.Cursor[bool](h.Run)
	if err != nil {
		return step.Done, err
	}
	result, err := h.member((*membership.Membership).Join)(ctx)
	if err != nil || !result.Waiting() || *launched {
		return result, err
	}
	list, err := providerlist.Find(ctx, h.API, h.Model.Cluster)
	if err != nil || !list.Has(h.Memo.Provider) {
		return result, err
	}
	sized, err := h.on(h.setFirstSize)(ctx)
	*launched = err == nil && !sized.Waiting()
	return result, err
}

// firstSize is the declared size, or a larger one of the predecessor. Managed scaling would not add the hosts for tasks
// of a launch type.
func (h *handler) firstSize() int32 {
	size := *cmp.Or(h.Model.DesiredCapacity, &h.Model.MinSize)
	if before := h.Memo.Predecessor; before != nil {
		size = max(size, min(before.Size, h.Model.MaxSize))
	}
	return size
}

// setFirstSize only ever raises: managed scaling may have launched hosts already.
func (h *handler) setFirstSize(ctx context.Context, g *group.Live) (step.Result, error) {
	var desired *int32
	if size := h.firstSize(); size > max(g.Desired, h.Model.MinSize) {
		desired = &size
	}
	return step.Done, h.gate.PutBack(ctx, g, fleet.Final{Min: h.Model.MinSize, Max: h.Model.MaxSize, Desired: desired})
}

func (h *handler) awaitFirstHosts(ctx context.Context, g *group.Live) (step.Result, error) {
	cursor, err := step.Cursor[fleet.ReadyCursor](h.Run)
	if err != nil {
		return step.Done, err
	}
	want := h.firstSize()
	if !h.ReadsMayLag() && g.Desired > 0 {
		want = min(want, g.Desired) // A schedule or managed scaling may have lowered it.
	}
	return h.ready(cursor).Await(ctx, g, g.Serving(), want)
}

func (h *handler) setAdoptedBounds(ctx context.Context, g *group.Live) (step.Result, error) {
	if err := h.checkAdoptedSize(g); err != nil {
		return step.Done, err
	}
	return step.Done, h.gate.PutBack(ctx, g, fleet.Final{Min: h.Model.MinSize, Max: h.Model.MaxSize})
}

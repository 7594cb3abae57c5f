package autoscalinggroup

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/group"
	"cfn-ecs-capacity/internal/hosts"
	"cfn-ecs-capacity/internal/membership"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/step"
	"cfn-ecs-capacity/internal/tags"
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
	list, err := cluster.Find(ctx, h.API, h.Model.Cluster)
	if err != nil || !list.Has(h.Memo.Provider) {
		return result, err
	}
	sized, err := h.on(h.setFirstSize)(ctx)
	*launched = err == nil && !sized.Waiting()
	return result, err
}

func (m *Model) firstSize() int32 { return *cmp.Or(m.DesiredCapacity, &m.MinSize) }

// setFirstSize only ever raises: managed scaling may have launched hosts already.
func (h *handler) setFirstSize(ctx context.Context, g *group.Live) (step.Result, error) {
	var desired *int32
	if size := h.Model.firstSize(); size > max(g.Desired, h.Model.MinSize) {
		desired = &size
	}
	return step.Done, h.Memo.Hold.Release(ctx, h.API, g, h.Model.MinSize, h.Model.MaxSize, desired)
}

func (h *handler) awaitFirstHosts(ctx context.Context, g *group.Live) (step.Result, error) {
	cursor, err := step.Cursor[hosts.ReadyCursor](h.Run)
	if err != nil {
		return step.Done, err
	}
	want := h.Model.firstSize()
	if h.Elapsed() > awsapi.Settle && g.Desired > 0 {
		want = min(want, g.Desired) // A schedule or managed scaling may have lowered it.
	}
	return h.ready(cursor).Await(ctx, g.Serving(), want)
}

func (h *handler) setAdoptedBounds(ctx context.Context, g *group.Live) (step.Result, error) {
	if err := h.checkAdoptedSize(g); err != nil {
		return step.Done, err
	}
	return step.Done, h.Memo.Hold.Release(ctx, h.API, g, h.Model.MinSize, h.Model.MaxSize, nil)
}

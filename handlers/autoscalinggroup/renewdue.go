package autoscalinggroup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/launchtemplate"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

const (
	// scheduleMargin keeps a batch from beginning just before a scheduled action. Auto Scaling fails one that asks for a
	// desired capacity below the minimum that the batch holds.
	scheduleMargin = 20 * time.Minute
	// spotLead is how long before a Spot batch Auto Scaling may have launched the replacement.
	spotLead = 3 * time.Minute
)

// Source is what the group launches hosts from.
type Source struct {
	// Digest changes with the launch template's version, and with the value of its image's parameter.
	Digest string `json:"digest"`
	// Images holds every image that a new host may have, and Parameters the SSM parameters that some come from.
	Images     []string `json:"images,omitempty"`
	Parameters []string `json:"parameters,omitempty"`
}

// outdates reports whether a parameter has moved on from the image.
func (s Source) outdates(image string) bool {
	return len(s.Parameters) > 0 && image != "" && !slices.Contains(s.Images, image)
}

func (h *handler) source(ctx context.Context) (s Source, err error) {
	for _, t := range h.Model.templates() {
		version, err := h.versionOf(ctx, t.LaunchTemplateSpecification)
		if err != nil {
			return s, err
		}
		image := launchtemplate.Image(version)
		if parameter := launchtemplate.Parameter(image); parameter != "" {
			if image, err = launchtemplate.ResolveImage(ctx, h.API, version); err != nil {
				return s, err
			}
			s.Parameters = append(s.Parameters, parameter)
		}
		s.Images = append(s.Images, image)
	}
	for _, override := range h.Model.overrides() {
		s.Images = append(s.Images, aws.ToString(override.ImageId))
	}
	s.Images = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(s.Images))), func(image string) bool { return image == "" })
	launch, err := json.Marshal([]any{h.Model.templates(), h.Model.LaunchConfigurationName, s.Images})
	s.Digest = resource.Digest(string(launch))
	return s, err
}

// noteFixedImage tells of an OnImageChange that has nothing to follow. It is no error, since an image may be pinned on purpose.
func (h *handler) noteFixedImage(ctx context.Context) (step.Result, error) {
	if !aws.ToBool(h.Model.renewal().OnImageChange) {
		return step.Done, nil
	}
	for _, t := range h.Model.templates() {
		version, err := h.versionOf(ctx, t.LaunchTemplateSpecification)
		if err != nil || version == nil || launchtemplate.Parameter(launchtemplate.Image(version)) != "" {
			return step.Done, err
		}
	}
	return h.Note(ctx, "Renewal.OnImageChange has no image to follow: write the launch template's ImageId as resolve:ssm:NAME, without braces"), nil
}

// LifetimeIsSet reports whether Auto Scaling has been given the declared MaxInstanceLifetime, as by an earlier version.
func (r *Renewer) LifetimeIsSet(g *group.Live) bool {
	return r.h.Model.lifetime() > 0 && aws.ToInt32(g.MaxInstanceLifetime) == *r.h.Model.MaxInstanceLifetime
}

// TakeLifetime turns Auto Scaling's own MaxInstanceLifetime off.
func (r *Renewer) TakeLifetime(ctx context.Context, g *group.Live) error {
	return r.h.gate.Make(ctx, g, fleet.Configure{Settings: autoscaling.UpdateAutoScalingGroupInput{MaxInstanceLifetime: aws.Int32(0)}})
}

// ReviewBadImage forgets the memo's bad image once the group launches from something else, and reports whether it has.
func (r *Renewer) ReviewBadImage(ctx context.Context) (forgotten bool, err error) {
	bad := r.h.Memo.BadImage
	if bad == nil {
		return false, nil
	}
	source, err := r.h.source(ctx)
	if err != nil || source.Digest == bad.Digest {
		return false, err
	}
	r.h.Memo.BadImage = nil
	return true, nil
}

// BadPool returns a batch that empties a warm pool which has filled with the bad image, once the group launches another,
// or nil. No host need be due then, and the next scale-out would take from the pool.
func (r *Renewer) BadPool(ctx context.Context, g *group.Live) (*Batch, error) {
	h, bad := r.h, r.h.Memo.BadImage
	if bad == nil || !g.HasWarmPool() {
		return nil, nil
	}
	source, err := h.source(ctx)
	images := without(bad.Images, source.Images)
	if err != nil || len(images) == 0 {
		return nil, err
	}
	warm, err := g.Warm(ctx, h.API)
	if err != nil {
		return nil, err
	}
	machines, err := group.EC2Instances(ctx, h.API, group.IDs(warm))
	stale := slices.DeleteFunc(group.IDs(warm), func(id string) bool { return !slices.Contains(images, machines[id].Image) })
	if err != nil || len(stale) == 0 {
		return nil, err
	}
	return &Batch{Began: h.Now(), PoolOnly: true, StaleWarm: stale, Why: "they wait in the warm pool with the bad image"}, nil
}

// WindowOpen reports whether a batch may begin now.
func (r *Renewer) WindowOpen() bool { return r.h.Model.renewal().Window.open(r.h.Now()) }

// Due returns the next batch of hosts that are too old or have an earlier image, or nil. Those in failed come last, so
// that a host which cannot be drained does not hold up the others.
func (r *Renewer) Due(ctx context.Context, g *group.Live, failed []string) (*Batch, error) {
	h, serving := r.h, g.Serving()
	follows := aws.ToBool(h.Model.renewal().OnImageChange)
	if len(serving) == 0 || h.Model.lifetime() == 0 && !follows {
		return nil, nil
	}
	machines, err := group.EC2Instances(ctx, h.API, group.IDs(serving))
	if err != nil {
		return nil, err
	}
	tooOld := func(i types.Instance) bool { return h.tooOld(machines[*i.InstanceId]) }
	if !follows && !slices.ContainsFunc(serving, tooOld) {
		return nil, nil
	}
	source, err := h.source(ctx)
	due := slices.DeleteFunc(slices.Clone(serving), func(i types.Instance) bool {
		return !tooOld(i) && (!follows || !source.outdates(machines[*i.InstanceId].Image))
	})
	if err != nil || len(due) == 0 {
		return nil, err
	}
	b := &Batch{Began: h.Now(), Source: source, Why: fmt.Sprintf("%d of %d hosts do not have the image %s", len(due), len(serving), strings.Join(source.Images, " or "))}
	if slices.ContainsFunc(due, tooOld) {
		b.Why = fmt.Sprintf("%d of %d hosts are due, with a MaxInstanceLifetime of %s", len(due), len(serving), step.Span(h.Model.lifetime()))
	}
	b.AtOnce = h.Model.hostsAtOnce(group.Count(serving))
	return b, h.fill(ctx, g, b, oldestOfEachZone(nextInTurn(due, failed), machines, b.AtOnce), machines)
}

// Uneven returns a batch that evens out the zones, where AZRebalance has had to stay suspended, or nil. It replaces a host
// of the fullest zone first, so that an image which is new passes the canary.
func (r *Renewer) Uneven(ctx context.Context, g *group.Live, failed []string) (*Batch, error) {
	h := r.h
	if h.Model.lifetime() == 0 && !aws.ToBool(h.Model.renewal().OnImageChange) && !aws.ToBool(h.Model.CapacityRebalance) {
		return nil, nil
	}
	crowding, err := h.gate.Crowding(ctx, g)
	if err != nil || len(crowding) == 0 {
		return nil, err
	}
	machines, err := group.EC2Instances(ctx, h.API, group.IDs(crowding))
	if err != nil {
		return nil, err
	}
	b := &Batch{Began: h.Now(), Evens: true, AtOnce: h.Model.hostsAtOnce(group.Count(g.Serving())), Why: "the zones are uneven, so " + group.Rebalance + " is still suspended"}
	if b.Source, err = h.source(ctx); err != nil {
		return nil, err
	}
	return b, h.fill(ctx, g, b, oldestOfEachZone(nextInTurn(crowding, failed), machines, 1)[:1], machines)
}

// fill gives a batch its hosts.
func (h *handler) fill(ctx context.Context, g *group.Live, b *Batch, hosts []types.Instance, machines map[string]group.EC2Instance) error {
	for _, i := range hosts {
		b.Hosts, b.Kinds = append(b.Hosts, *i.InstanceId), append(b.Kinds, kindOf(i, machines))
	}
	b.Count, b.Kinds = group.Count(b.Hosts), slices.Compact(slices.Sorted(slices.Values(b.Kinds)))
	return h.noteWarmPool(ctx, g, b)
}

// nextInTurn returns the hosts whose batch has not failed. If all have, it returns the one that failed longest ago, alone.
func nextInTurn(due []types.Instance, failed []string) []types.Instance {
	next := besides(due, failed)
	for i := 0; len(next) == 0; i++ {
		next = among(due, failed[i:i+1])
	}
	return next
}

func (h *handler) tooOld(machine group.EC2Instance) bool {
	return h.Model.lifetime() > 0 && !machine.Launched.IsZero() && h.Now().Sub(machine.Launched) >= h.Model.lifetime()
}

// oldestOfEachZone shares n among the hosts' zones, and takes at least one of each. Auto Scaling spreads new hosts over
// the zones, so that is how they come to be where the old ones were.
func oldestOfEachZone(hosts []types.Instance, machines map[string]group.EC2Instance, n int32) (oldest []types.Instance) {
	taken := map[string]int32{}
	for _, i := range hosts {
		taken[aws.ToString(i.AvailabilityZone)] = 0
	}
	n = max(n/int32(len(taken)), 1)
	for _, i := range slices.SortedStableFunc(slices.Values(hosts), func(a, b types.Instance) int {
		return machines[*a.InstanceId].Launched.Compare(machines[*b.InstanceId].Launched)
	}) {
		if zone := aws.ToString(i.AvailabilityZone); taken[zone] < n {
			taken[zone]++
			oldest = append(oldest, i)
		}
	}
	return oldest
}

// noteWarmPool finds the pool's instances that would be no renewal. Auto Scaling takes from the pool before it launches.
func (h *handler) noteWarmPool(ctx context.Context, g *group.Live, b *Batch) error {
	warm, err := g.Warm(ctx, h.API)
	if err != nil {
		return err
	}
	b.Warm = group.IDs(warm)
	machines, err := group.EC2Instances(ctx, h.API, b.Warm)
	b.StaleWarm = slices.DeleteFunc(slices.Clone(b.Warm), func(id string) bool { return !h.tooOld(machines[id]) && !b.Source.outdates(machines[id].Image) })
	return err
}

// Obstacle says why a batch cannot begin now, or returns "".
func (r *Renewer) Obstacle(ctx context.Context, g *group.Live, b *Batch) (string, error) {
	serving := g.Serving()
	surplus := group.Count(serving) - g.Desired
	switch force := r.h.Model.ScaleIn != nil && aws.ToBool(r.h.Model.ScaleIn.Force); {
	case g.Max == 0 || b.Spot && g.Desired == 0:
		return "the group is set to zero", nil
	case b.Spot || r.h.obstacle(g) != "":
		return r.h.obstacle(g), nil
	case surplus < 0 || slices.ContainsFunc(serving, group.Booting):
		return "the group is launching hosts", nil
	case surplus > 0 && (force || len(among(g.WithProtection(false), group.IDs(serving))) > 0):
		return "the group is scaling in", nil
	}
	actions, err := g.Schedules(ctx, r.h.API)
	for _, action := range actions {
		if wait := aws.ToTime(action.StartTime).Sub(r.h.Now()); wait > -time.Minute && wait < scheduleMargin && !g.Suspended(group.Schedules) {
			return "the scheduled action " + aws.ToString(action.ScheduledActionName) + " is about to run", err
		}
	}
	return "", err
}

// AtRisk returns a batch of those of the Spot hosts that the group still has, or nil. all has every host at risk, also
// those that are left for later.
func (r *Renewer) AtRisk(g *group.Live, ids, all []string) *Batch {
	hosts := group.IDs(among(g.Serving(), ids))
	if len(hosts) == 0 {
		return nil
	}
	return &Batch{Spot: true, Hosts: hosts, Count: group.Count(hosts), Began: r.h.Now().Add(-spotLead), Why: "EC2 may soon take them back", atRisk: all}
}

// Prefer turns the batch that is under way to hosts at risk, which cannot wait for its end. What it has launched serves
// as their replacements. A batch that is already draining such hosts, or is putting things back, goes on as it is.
func (r *Renewer) Prefer(risky *Batch) {
	h, b := r.h, r.h.batch()
	if h.Failure != nil || b.Spot && (b.Chosen || slices.Equal(b.Hosts, risky.Hosts)) {
		return
	}
	if !b.Spot {
		h.Rewind()
	}
	b.Spot, b.Why, b.Hosts, b.Chosen, b.Extra, b.Source = true, risky.Why, risky.Hosts, false, 0, Source{}
	b.Evens, b.PoolOnly = false, false
	b.Began = slices.MinFunc([]time.Time{b.Began, risky.Began}, time.Time.Compare)
	r.attach(b)
}

// kindOf tells hosts apart by what they were launched from.
func kindOf(i types.Instance, machines map[string]group.EC2Instance) string {
	t := cmp.Or(i.LaunchTemplate, &types.LaunchTemplateSpecification{})
	return strings.Join([]string{
		machines[*i.InstanceId].Image, aws.ToString(cmp.Or(t.LaunchTemplateId, i.LaunchConfigurationName)), aws.ToString(t.Version),
	}, " ")
}

package autoscalinggroup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// mostTrialWaves bounds a canary whose tasks keep going to other hosts than the new ones.
const mostTrialWaves = 8

// BadImage is a source whose hosts have failed a renewal. The steward launches from it no more.
type BadImage struct {
	Source
	Cause string    `json:"cause"`
	At    time.Time `json:"at"`
	// Good is an image that the old hosts have, if it is another.
	Good string `json:"good,omitempty"`
}

func (b *BadImage) String() string {
	return fmt.Sprintf("no host is renewed, because those launched from %s have failed: %s", cmp.Or(strings.Join(b.Images, " or "), "the launch configuration"), b.Cause)
}

// Advice is the way out.
func (b *BadImage) Advice() string {
	const meanwhile = ". Until then, any host that Auto Scaling launches has the bad image too."
	names, good := strings.Join(b.Parameters, " and "), "a good image"
	if b.Good != "" {
		good += ", such as " + b.Good
	}
	switch {
	case len(b.Parameters) == 0:
		return "Give the launch template another version" + meanwhile
	case slices.ContainsFunc(b.Parameters, func(name string) bool { return strings.Contains(name, "/aws/service/") }):
		return "Only AWS can set " + names + ": update the stack with the launch template's ImageId set to " + good + meanwhile
	}
	return "Set " + names + " to " + good + ", or give the launch template another version" + meanwhile
}

// trialCursor is the progress of tryAddedHosts.
type trialCursor struct {
	Waves int  `json:"waves,omitempty"`
	Over  bool `json:"over,omitempty"`
}

// tryAddedHosts is a batch's canary. Unlike a roll's it terminates nothing, since no rollback could launch the earlier
// image again: it empties old hosts, a few at a time, until a moved task has been stable on a host of the new kind.
func (h *handler) tryAddedHosts(ctx context.Context, g *group.Live) (step.Result, error) {
	cursor, err := step.Cursor[trialCursor](h.Run)
	if err != nil || *h.Model.rolling().CanaryHosts == 0 {
		return step.Done, err
	}
	for !cursor.Over {
		if h.Memo.Drain.Draining() {
			if result, err := h.trialDrain().Advance(ctx, g); err != nil || result.Waiting() {
				return result, err
			}
		}
		if result, err := h.nextTrialWave(ctx, g, cursor); err != nil || result.Waiting() {
			return result, err
		}
	}
	if h.drainsOthers() {
		return h.reactivate(ctx)
	}
	return step.Done, nil // The roll goes on with the drain.
}

// drainsOthers reports whether the canary has drawn in hosts that are not the batch's.
func (h *handler) drainsOthers() bool {
	return slices.ContainsFunc(h.Memo.Drain.IDs(), func(id string) bool { return !slices.Contains(h.batch().Hosts, id) })
}

func (h *handler) trialDrain() *fleet.Drain {
	gate := *h.gate
	if h.drainsOthers() {
		gate.Settings = h.Model.Drain.Safe() // They stay, so their standalone tasks are not stopped.
	}
	return &fleet.Drain{Gate: &gate, Began: h.batch().Began, Upgrade: true, Canary: true, KeepHosts: true}
}

// nextTrialWave ends the canary if the new hosts are proven or nothing can prove them, and otherwise drains more old ones.
func (h *handler) nextTrialWave(ctx context.Context, g *group.Live, cursor *trialCursor) (step.Result, error) {
	b, serving := h.batch(), g.Serving()
	added, err := h.launchedSince(ctx, serving, b.Began)
	if err != nil {
		return step.Done, err
	}
	if b.Proven, err = h.proven(ctx, serving, besides(added, b.Hosts)); err != nil || b.Proven || cursor.Waves >= mostTrialWaves {
		cursor.Over = err == nil
		return step.Done, err
	}
	wave, err := h.trialWave(ctx, serving, besides(serving, slices.Concat(group.IDs(added), h.Memo.Drain.IDs())))
	if err != nil || len(wave) == 0 {
		cursor.Over = err == nil
		return step.Done, err
	}
	drain := h.trialDrain()
	change := fleet.DrainHosts{Hosts: wave, Launch: fleet.Launch{Size: group.Count(besides(serving, slices.Concat(wave, h.Memo.Drain.IDs())))}}
	view, result, err := drain.Consider(ctx, g, change, nil)
	if cursor.Over = fleet.Refused(err) || view != nil && !view.Workload.HasServices(); cursor.Over {
		return step.Done, nil
	}
	if err != nil || result.Waiting() {
		return result, err
	}
	if err := drain.Apply(ctx, view, change); err != nil {
		return step.Done, err
	}
	if cursor.Waves++; cursor.Waves > 1 {
		h.Restart(h.Model.Drain.Timeout())
	}
	return step.Done, nil
}

// trialWave chooses busy hosts among the old, the batch's own first.
func (h *handler) trialWave(ctx context.Context, serving, old []types.Instance) ([]string, error) {
	size := *h.Model.rolling().CanaryHosts
	for _, candidates := range [][]types.Instance{among(old, h.batch().Hosts), old} {
		loads, err := h.gate.ReadLoads(ctx, candidates)
		if err != nil {
			return nil, err
		}
		if loads.Tasks() > 0 {
			return h.gate.Choose(ctx, serving, candidates, size, fleet.Canary{Least: size, Most: size})
		}
	}
	return nil, nil
}

// proven reports whether, for each kind among the hosts, a service's task has been stable on some host of that kind.
func (h *handler) proven(ctx context.Context, serving, hosts []types.Instance) (bool, error) {
	machines, err := group.EC2Instances(ctx, h.API, group.IDs(serving))
	if err != nil {
		return false, err
	}
	var kinds []string
	for _, i := range hosts {
		kinds = append(kinds, kindOf(i, machines))
	}
	for _, kind := range slices.Compact(slices.Sorted(slices.Values(kinds))) {
		alike := slices.DeleteFunc(slices.Clone(serving), func(i types.Instance) bool { return kindOf(i, machines) != kind })
		if proven, err := h.gate.Proven(ctx, alike, time.Time{}); err != nil || !proven {
			return false, err
		}
	}
	return len(kinds) > 0, nil
}

// notingCrashes remembers that a step has failed because moved tasks did.
func (h *handler) notingCrashes(do groupStep) groupStep {
	return func(ctx context.Context, g *group.Live) (step.Result, error) {
		result, err := do(ctx, g)
		h.batch().Crashed = fleet.Crashed(err)
		return result, err
	}
}

// judgeImage blames a failure on the source if the new hosts differ from the old, and tasks crashed or hosts in service
// never became ready. A lack of capacity or of room says nothing about an image.
func (h *handler) judgeImage(ctx context.Context, g *group.Live) (step.Result, error) {
	b := h.batch()
	inService := slices.DeleteFunc(g.Serving(), group.Booting)
	if b.Source.Digest == "" || !b.Crashed && (!b.Unready || group.Count(inService) < b.Asked) {
		return step.Done, nil
	}
	added, err := h.launchedSince(ctx, inService, b.Began)
	if err != nil {
		return step.Done, err
	}
	machines, err := group.EC2Instances(ctx, h.API, group.IDs(added))
	added = slices.DeleteFunc(added, func(i types.Instance) bool { return slices.Contains(b.Kinds, kindOf(i, machines)) })
	if err != nil || len(added) == 0 {
		return step.Done, err
	}
	if !b.Crashed {
		if proven, err := h.proven(ctx, inService, added); err != nil || proven {
			return step.Done, err
		}
	}
	h.Memo.BadImage = &BadImage{Source: b.Source, Cause: fmt.Sprintf("%.1000s", h.Failure.Message), At: h.Now()}
	for _, kind := range b.Kinds {
		if image, _, _ := strings.Cut(kind, " "); b.Source.outdates(image) {
			h.Memo.BadImage.Good = image
		}
	}
	return step.Done, nil
}

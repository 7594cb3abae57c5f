package canary

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/attach/evacuation"
	"cfn-ecs-capacity/internal/attach/move"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// mostRemembered is how many of the services that have gone back are named, and looked at by the next delete.
const mostRemembered = 5

// Return is the way of crashing services from a replacement back to its predecessor.
type Return struct {
	// From stands for the replacement, and for what its hosts were made from.
	From string `json:"from"`
	// After is the last of its hosts, by id, that has been searched. Moves holds the services that are yet to be sent back.
	After string                `json:"after,omitempty"`
	Moves map[string]*move.Mark `json:"moves,omitempty"`
	// Back names the first few that have been, and Over says that all have.
	Back []string `json:"back,omitempty"`
	Over bool     `json:"over,omitempty"`
}

// launches stands for the provider and what its hosts are made from.
func (c *capacity) launches() string {
	recipe, _ := json.Marshal([]any{c.group.LaunchTemplate, c.group.MixedInstancesPolicy, c.group.LaunchConfigurationName})
	return resource.Digest(c.provider, string(recipe))
}

// keep sends the crashing services back, and then fails the delete. So do later deletes, which would only make them crash
// again. It is done once the replacement has other hosts, or the services have been moved by someone else.
func (d Departure) keep(ctx context.Context) (step.Result, error) {
	r := d.State.Return
	fresh, err := d.replacement(ctx)
	if err != nil {
		return step.Done, err
	}
	stays := fresh != nil && (fresh.launches() == r.From || fresh.record.Partial)
	if stays && !r.Over {
		if result, err := d.sendAllBack(ctx, fresh); err != nil || result.Waiting() {
			return result, err
		}
		r.Over, d.State.By = true, d.watcher()
	}
	if stays && d.State.By != d.watcher() {
		services, err := service.Describe(ctx, d.API, d.Cluster, r.Back)
		if err != nil {
			return step.Done, err
		}
		stays = slices.ContainsFunc(services, func(s *service.Service) bool { return s.Active() && s.Stays(d.Provider) })
	}
	if !stays {
		*d.State = DepartureState{Kept: d.State.Kept}
		return step.Done, nil
	}
	moved := "No service could be moved back to it"
	if len(r.Back) > 0 {
		moved = "Services have been moved back to it, such as " + strings.Join(r.Back, ", ")
	}
	return step.Done, fault.New(fault.NotStabilized, "%s. The capacity provider %s stays, with its hosts. %s. Correct the image or the user "+
		"data of %s in an update, and the steward then finishes this delete", d.State.Kept, d.Provider, moved, fresh.group.Name)
}

// sendAllBack searches all the replacement's hosts, a few at a time.
func (d Departure) sendAllBack(ctx context.Context, fresh *capacity) (step.Result, error) {
	r := d.State.Return
	reverse, err := d.Between(ctx, fresh.provider, d.Provider, nil)
	if err != nil || reverse == nil || d.Evacuation.Mode() == evacuation.Fail {
		return step.Done, err
	}
	hosts, err := fleet.Busiest(ctx, d.API, d.Cluster, fresh.group)
	if err != nil {
		return step.Done, err
	}
	hosts = slices.DeleteFunc(hosts, func(h *fleet.Host) bool { return h.ID <= r.After })
	slices.SortFunc(hosts, func(a, b *fleet.Host) int { return strings.Compare(a.ID, b.ID) })
	for {
		if result, err := d.sendFoundBack(ctx, fresh, reverse); err != nil || result.Waiting() || len(hosts) == 0 {
			return result, err
		}
		batch := hosts[:min(len(hosts), hostsPerLook)]
		names, err := d.suspects(ctx, fresh, batch)
		if err != nil {
			return step.Done, err
		}
		r.Moves, r.After, hosts = map[string]*move.Mark{}, batch[len(batch)-1].ID, hosts[len(batch):]
		for _, name := range names {
			r.Moves[name] = &move.Mark{}
		}
		if d.Restart(0); d.ShouldYield() {
			return step.More("looking for services that crash on %s", fresh.provider), nil
		}
	}
}

func (d Departure) sendFoundBack(ctx context.Context, fresh *capacity, reverse *evacuation.Evacuation) (step.Result, error) {
	r, waiting := d.State.Return, step.Done
	for i, name := range slices.Sorted(maps.Keys(r.Moves)) {
		if i > 0 && d.ShouldYield() {
			return step.More("moving services back to %s", d.Provider), nil
		}
		result, err := d.sendBack(ctx, fresh, reverse, name)
		if err = awsapi.Tolerate(err, fault.NotFound); err != nil {
			return step.Done, err
		}
		if result.Waiting() {
			waiting = result
			continue
		}
		if r.Moves[name].By != "" && len(r.Back) < mostRemembered && !slices.Contains(r.Back, name) {
			r.Back = append(r.Back, name)
		}
		delete(r.Moves, name)
	}
	return waiting, nil
}

// sendBack is done when reads show the service's old strategy, or it is to stay. A task definition that never ran on the old
// hosts may not be able to.
func (d Departure) sendBack(ctx context.Context, fresh *capacity, reverse *evacuation.Evacuation, name string) (step.Result, error) {
	mark := d.State.Return.Moves[name]
	s, err := service.Find(ctx, d.API, d.Cluster, name)
	if err != nil || s == nil || !s.Strategy().Names(fresh.provider) {
		return step.Done, err
	}
	if mark.By == "" {
		crashes, unchanged, err := d.crashesSinceLeaving(ctx, fresh, s)
		if err != nil || crashes.Count == 0 || !unchanged {
			return step.Done, err
		}
		if current := s.RollingOut(); current != nil {
			mark.Supersedes = *current.Id // With tasks that crash it would never end.
		}
	}
	back, err := reverse.MoveOf(ctx, s, mark)
	if err != nil || back == nil {
		return step.Done, err
	}
	return back.Advance(ctx)
}

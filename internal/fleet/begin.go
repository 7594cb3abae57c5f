package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet/packing"
)

// MakeRoom is the way out for tasks whose hosts are to go with none in their place.
const MakeRoom = "Make room for the tasks, or scale down or delete their service first; or set Drain.OnTimeout: TERMINATE to give them up"

// shortestGracePeriod is how long a risk must last to refuse a drain. It outlasts a stale read, and a task that is stopping.
const shortestGracePeriod = 40 * time.Second

// mostAvoided bounds the services whose hosts Choose looks up.
const mostAvoided = 6

// DrainHosts puts hosts on their way out. Its risks are the tasks that provably could not move. Where it cannot tell,
// it goes on: the drain keeps each emptied host until the services are whole again.
type DrainHosts struct {
	Hosts  []string
	Launch Launch
	// Advice is the advice for tasks that have no room. IfUnsuited, when set, is for those whose constraints no host meets.
	Advice, IfUnsuited string
	// Waived accepts tasks that cannot move. Upgrade keeps the waiver from covering room: hosts that are replaced must not
	// leave less than the tasks need.
	Waived, Upgrade bool
	// Next, when set, returns what a service will be by the time of the drain.
	Next func(context.Context, *service.Service) (Next, error)

	perHost bool
}

func (c DrainHosts) observe(ctx context.Context, gt *Gate, view *View) (step.Result, error) {
	before := gt.State.Workload
	unread := before == nil || !before.Complete
	if result, err := gt.readWorkload(ctx, c); err != nil || result.Waiting() {
		return result, err
	}
	view.Workload = gt.State.Workload
	if unread && len(c.Hosts) >= hugeWave && !gt.hasRead(view.Workload.Cluster) {
		return step.More("reading the tasks of %d hosts", len(c.Hosts)), nil // The other hosts take an invocation of their own.
	}
	return step.Done, gt.observeCapacity(ctx, view, c)
}

func (c DrainHosts) risks(view *View) []Risk {
	w := view.Workload
	if !w.covers(c.Hosts, view.Taken) || !w.Complete {
		return []Risk{{Cause: "the hosts' tasks have not been read", Advice: "Try again"}}
	}
	var risks []Risk
	for _, name := range slices.Sorted(maps.Keys(w.Services)) {
		if stuck := w.Services[name].Stuck; stuck != "" {
			risks = append(risks, Risk{
				Services: []string{name}, Waived: c.Waived,
				Cause:  fmt.Sprintf("the service %s cannot leave its hosts: %s, let ECS neither start nor stop a task", name, stuck),
				Advice: "Raise its MaximumPercent or lower its MinimumHealthyPercent, in an update before this one",
			})
		}
	}
	for _, shortage := range packing.Shortages(view.Demand, view.Capacity) {
		advice := c.Advice
		if shortage.Unsuited && c.IfUnsuited != "" {
			advice = c.IfUnsuited
		}
		risks = append(risks, Risk{
			Services: shortage.Services, Waived: c.Waived && !c.Upgrade, Advice: advice,
			Cause: fmt.Sprintf("tasks of the %s %s would have nowhere to go: %s",
				plural(len(shortage.Services), "service"), strings.Join(shortage.Services, ", "), shortage.Lacks),
		})
	}
	return risks
}

// write only records the intent. Advance sets the hosts to DRAINING, and does so again if a call is lost.
func (c DrainHosts) write(_ context.Context, gt *Gate, view *View) error {
	s, w, first := gt.State, view.Workload, !gt.State.Draining()
	s.add(gt.Now(), c.Hosts)
	s.Workload, s.Longer, gt.recent.begun = nil, max(s.Longer, w.Stopping), true
	for name, load := range w.Services {
		s.displace(gt.serviceKey(w.Cluster, name), &displaced{Want: load.Running, Moved: load.Tasks})
	}
	if first {
		gt.Restart(gt.timeout())
	}
	return nil
}

// GracePeriod says how long the risks may last before they refuse a drain, because something is under way that may end them.
type GracePeriod func(context.Context, []Risk) (time.Duration, error)

// Consider is done when the hosts may be drained. It writes nothing to AWS. grace may be nil.
func (gt *Gate) Consider(ctx context.Context, g *group.Live, change DrainHosts, grace GracePeriod) (*View, step.Result, error) {
	view, result, err := gt.Observe(ctx, g, change)
	if err != nil || result.Waiting() {
		return nil, result, err
	}
	s, now := gt.State, gt.Now()
	refusal := refusalOf(fault.InvalidRequest, AtRisk(view, change))
	if refusal == nil {
		s.Risky = span{}
		return view, step.Done, nil
	}
	var longer time.Duration
	if grace != nil {
		if longer, err = grace(ctx, refusal.Risks); err != nil {
			return nil, step.Done, err
		}
	}
	if now.Sub(s.Risky.Until) > 5*workloadLife {
		s.Risky = span{From: now}
	}
	for _, name := range refusal.Risks[0].Services {
		if len(s.Risky.Services) < mostAvoided && !slices.Contains(s.Risky.Services, name) {
			s.Risky.Services = append(s.Risky.Services, name)
		}
	}
	s.Workload, s.Risky.Until = nil, now
	if lasted := now.Sub(s.Risky.From); lasted < max(shortestGracePeriod, longer) && !gt.Expired() {
		return nil, step.Wait("%s", refusal.Risks[0].Cause).After(min(max(lasted/8, 2*awsapi.Settle), time.Minute)), nil
	}
	s.Risky = span{}
	return nil, step.Done, refusal
}

// Begin is done when those of the hosts that were not yet on their way out are.
func (d *Drain) Begin(ctx context.Context, g *group.Live, change DrainHosts, grace GracePeriod) (step.Result, error) {
	change.Hosts = slices.DeleteFunc(slices.Clone(change.Hosts), func(id string) bool { return d.State.Hosts[id] != nil })
	if len(change.Hosts) == 0 {
		return step.Done, nil
	}
	change.Waived = d.waived()
	view, result, err := d.Consider(ctx, g, change, grace)
	if err != nil || result.Waiting() {
		return result, err
	}
	return step.Done, d.Apply(ctx, view, change)
}

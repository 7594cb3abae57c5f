package canary

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

const (
	// hostsWatched is how many of the new hosts are looked at. What is wrong with an image is wrong on each.
	hostsWatched = hostsPerLook
	// mostSuspects bounds the services that one look examines.
	mostSuspects = 5
	// doubtTime is how much longer the watch lasts while a service has had a crash, and too few to tell.
	doubtTime = 5 * time.Minute
	// nextCrashWithin is added to Drain.StableSeconds for the time in which a service that is crashing does so again.
	nextCrashWithin = 2 * time.Minute
)

// DepartureState is what a provider's delete has seen of its services on the replacement. It belongs in a memo, under the
// name "departure": CheckKept reads it there.
type DepartureState struct {
	// By is the operation that watches, until Until at least. Over says that it has found nothing wrong.
	By    string    `json:"by,omitempty"`
	Until time.Time `json:"until,omitzero"`
	Over  bool      `json:"over,omitempty"`
	// Kept says why the provider stays. Only a watch that finds nothing wrong ends that.
	Kept   string  `json:"kept,omitempty"`
	Return *Return `json:"return,omitempty"`
}

// Departure is a provider's way out of a cluster in a delete. If another has replaced it, it stays until its services have
// been stable there.
type Departure struct {
	*membership.Membership
	State *DepartureState
}

// Evacuate is done when no service names the provider, and those that have left it do not crash on its replacement.
func (d Departure) Evacuate(ctx context.Context) (step.Result, error) {
	cursor, err := step.Cursor[membership.Cursor](d.Run)
	if err != nil {
		return step.Done, err
	}
	return d.evacuate(ctx, cursor)
}

// Leave is Evacuate, and then takes the provider out of the cluster.
func (d Departure) Leave(ctx context.Context) (step.Result, error) {
	cursor, err := step.Cursor[membership.Cursor](d.Run)
	if err != nil {
		return step.Done, err
	}
	return d.LeaveFrom(ctx, cursor)
}

// LeaveFrom is Leave for a step that keeps the cursor itself.
func (d Departure) LeaveFrom(ctx context.Context, cursor *membership.Cursor) (step.Result, error) {
	if result, err := d.evacuate(ctx, cursor); err != nil || result.Waiting() {
		return result, err
	}
	return d.Membership.LeaveFrom(ctx, cursor)
}

func (d Departure) evacuate(ctx context.Context, cursor *membership.Cursor) (step.Result, error) {
	if d.State.Return != nil {
		if result, err := d.keep(ctx); err != nil || result.Waiting() {
			return result, err
		}
		*cursor = membership.Cursor{}
	}
	if result, err := d.EvacuateFrom(ctx, cursor); err != nil || result.Waiting() {
		return result, err
	}
	if by := d.watcher(); d.State.By != by {
		*d.State = DepartureState{By: by, Kept: d.State.Kept}
	}
	if d.State.Over {
		return step.Done, nil
	}
	result, err := d.watch(ctx)
	if err == nil && !result.Waiting() {
		d.State.Over, d.State.Kept = true, ""
	}
	return result, err
}

// watcher stands for this operation in this cluster. A provider's delete may have several to leave.
func (d Departure) watcher() string { return d.Token() + " " + d.Cluster }

// replacement returns nil unless the provider gives way to one with other hosts. A rollback is never refused. As in a roll,
// OnTimeout: TERMINATE is no waiver for hosts on which tasks crash.
func (d Departure) replacement(ctx context.Context) (*capacity, error) {
	replacement, err := d.Relative(ctx)
	if err != nil || replacement == nil {
		return nil, err
	}
	if back, err := d.RollingBack(ctx); err != nil || back {
		return nil, err
	}
	_, fresh, err := findPair(ctx, d.API, d.Provider, replacement.Provider)
	return fresh, err
}

func (d Departure) watch(ctx context.Context) (step.Result, error) {
	fresh, err := d.replacement(ctx)
	if err != nil || fresh == nil {
		return step.Done, err
	}
	hosts, err := fleet.Busiest(ctx, d.API, d.Cluster, fresh.group)
	if err != nil {
		return step.Done, err
	}
	hosts = hosts[:min(len(hosts), hostsWatched)]
	if d.State.Until.IsZero() {
		if err := d.begin(ctx, fresh, hosts); err != nil {
			return step.Done, err
		}
	}
	crashing, doubtful, err := d.look(ctx, fresh, hosts)
	left := d.State.Until.Sub(d.Now())
	switch {
	case err != nil:
		return step.Done, err
	case crashing != "":
		d.State.Kept, d.State.Return = crashing, &Return{From: fresh.launches()}
		return step.More("%s", crashing), d.Save(ctx)
	case left > 0:
		return step.Wait("the services that have left %s must be stable on %s", d.Provider, fresh.provider).After(min(left, 3*lookEvery)), nil
	case doubtful != "" && left > -doubtTime:
		return step.Wait("a task of the service %s has failed on %s", doubtful, fresh.provider).After(2 * lookEvery), nil
	}
	return step.Done, nil
}

// begin has the watch last until the youngest task on the hosts has proved itself.
func (d Departure) begin(ctx context.Context, fresh *capacity, hosts []*fleet.Host) error {
	running, err := fresh.serviceTasks(ctx, d.API, hosts, types.DesiredStatusRunning)
	if err != nil {
		return err
	}
	now := d.Now()
	d.State.Until = now
	for _, task := range running {
		started := now
		if task.StartedAt != nil && task.StartedAt.Before(now) {
			started = *task.StartedAt
		}
		if proven := started.Add(provenAfter(fresh.Drain)); proven.After(d.State.Until) {
			d.State.Until = proven
		}
	}
	if needed := d.State.Until.Add(2 * doubtTime); needed.After(d.Deadline) {
		d.Allow(needed.Sub(d.Since))
	}
	return nil
}

// look words the crashes of a service that has left the provider, or else names one that has had too few to tell.
func (d Departure) look(ctx context.Context, fresh *capacity, hosts []*fleet.Host) (crashing, doubtful string, err error) {
	names, err := d.suspects(ctx, fresh, hosts)
	if err != nil {
		return "", "", err
	}
	services, err := service.Describe(ctx, d.API, d.Cluster, names[:min(len(names), mostSuspects)])
	if err != nil {
		return "", "", err
	}
	for _, s := range services {
		crashes, _, err := d.crashesSinceLeaving(ctx, fresh, s)
		switch {
		case err != nil:
			return "", "", err
		case crashes.Count >= min(max(3, int(s.DesiredCount)/2), 30): // The threshold of a drain, within what a listing shows.
			return fmt.Sprintf("%d tasks of the service %s have failed soon after their start since it moved to %s, such as %.300s",
				crashes.Count, s.Name, fresh.provider, example(crashes)), "", nil
		case crashes.Count > 0:
			doubtful = s.Name
		}
	}
	return "", doubtful, nil
}

// suspects returns the services that have lately had a crash on the hosts.
func (d Departure) suspects(ctx context.Context, fresh *capacity, hosts []*fleet.Host) ([]string, error) {
	stopped, err := fresh.serviceTasks(ctx, d.API, hosts, types.DesiredStatusStopped)
	return servicesOf(those(stopped, func(task types.Task) bool {
		crash := fresh.Drain.Crashes([]types.Task{task}, d.Now())
		return crash.Count > 0 && (d.State.Return != nil || d.Now().Sub(crash.At) < fresh.Drain.Stable()+nextCrashWithin)
	})), err
}

// crashesSinceLeaving returns none for a service that was not on the provider, or was crashing there too. unchanged says
// that it ran the same task definition there.
func (d Departure) crashesSinceLeaving(ctx context.Context, fresh *capacity, s *service.Service) (crashes fleet.Crashes, unchanged bool, err error) {
	if !s.Active() || s.DesiredCount == 0 || !s.Strategy().Names(fresh.provider) {
		return crashes, false, nil
	}
	stopped, err := s.SomeTasks(ctx, d.API, types.DesiredStatusStopped)
	before := those(stopped, placedBy(d.Provider))
	// ECS forgets a stopped task after an hour, and a large service has more than a listing shows.
	if known := len(before) > 0 || d.State.Kept != "" || len(stopped) >= service.MostTasks; err != nil || !known ||
		fresh.Drain.Crashes(before, d.Now()).Count >= tooManyCrashes {
		return crashes, false, err
	}
	unchanged = slices.ContainsFunc(before, func(task types.Task) bool { return aws.ToString(task.TaskDefinitionArn) == s.Definition() })
	return fresh.Drain.Crashes(those(stopped, placedBy(fresh.provider)), d.Now()), unchanged, nil
}

// CheckKept refuses to go on with the delete of a separate provider, or of its group, while the delete of another of the
// three keeps it. In a cleanup CloudFormation goes on to the next all the same. except is the caller's own record.
func CheckKept(ctx context.Context, api *awsapi.Clients, clusterName, provider string, except resource.Owner) error {
	records, err := resource.SeparateRecords(ctx, api, clusterName, provider)
	for _, record := range records {
		var memo struct {
			Departure DepartureState `json:"departure"`
		}
		if record.Owns() && record.Owner != except && json.Unmarshal(record.Memo, &memo) == nil && memo.Departure.Kept != "" {
			return fault.Invalid("the capacity provider %s stays in the cluster %s, with its hosts, because %s", provider, clusterName, memo.Departure.Kept)
		}
	}
	return err
}

package compute

import (
	"errors"
	"fmt"
	"time"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim/limit"
)

// loader puts a snapshot into an empty world.
type loader struct {
	*World
	inv  *inventory.Inventory
	note func(string)
	// ungrouped has the hosts of no group. No call finds it.
	ungrouped *group
	// resume continues what was under way, once everything is there.
	resume []func()
}

// Restore loads a snapshot into an empty world. note is told of what is not played as it would go on in AWS.
func (w *World) Restore(inv *inventory.Inventory, note func(string)) error {
	l := &loader{World: w, inv: inv, note: note, ungrouped: w.detachedGroup("", "")}
	// A snapshot of a simulated account has the identifiers that this one would give out.
	w.serialBase = (uint64(w.now().Unix())%(1<<23) + 1) << 24
	for _, load := range []func() error{l.checkTotals, l.learn, l.loadLaunchSources, l.loadGroups, l.loadProviders, l.loadDefinitions, l.loadClusters} {
		if err := load(); err != nil {
			return err
		}
	}
	l.forgetLoading()
	l.guessImageParameters()
	for _, g := range w.groups.all {
		l.keepAtRest(g)
		g.wake()
	}
	for _, resume := range l.resume {
		resume()
	}
	w.ResetStats()
	return nil
}

// forgetLoading keeps a stale read from seeing the account half loaded.
func (l *loader) forgetLoading() {
	for _, g := range l.groups.all {
		g.past = nil
	}
	for _, cl := range l.clusters.all {
		for _, h := range cl.hosts.all {
			h.past = nil
		}
		for _, s := range cl.services.all {
			for _, d := range s.cur.deployments {
				d.past = nil
			}
		}
	}
}

func (l *loader) notef(format string, args ...any) { l.note(fmt.Sprintf(format, args...)) }

func (l *loader) checkTotals() error {
	var members, registered, tasks int
	for _, g := range l.inv.Groups {
		members += len(g.Instances) + len(g.WarmInstances)
	}
	for _, c := range l.inv.Clusters {
		registered, tasks = registered+len(c.ContainerInstances), tasks+len(c.Tasks)
	}
	return errors.Join(limit.AccountGroups.Check(len(l.inv.Groups)), limit.AccountHosts.Check(max(members, registered)), limit.AccountTasks.Check(tasks))
}

// loadEach loads a list in which each item has a name of its own, and says in an error which item is at fault.
func loadEach[T any](kind string, items []T, name func(T) string, load func(T) error) error {
	seen := make(map[string]bool, len(items))
	for _, item := range items {
		switch key := name(item); {
		case key == "":
			return fmt.Errorf("a %s has no name or id", kind)
		case seen[key]:
			return fmt.Errorf("the %s %s is there twice", kind, key)
		default:
			seen[key] = true
			if err := load(item); err != nil {
				return fmt.Errorf("%s %s: %w", kind, key, err)
			}
		}
	}
	return nil
}

func lacking(kind, name string) error {
	return fmt.Errorf("it names the %s %q, which the snapshot does not have", kind, name)
}

// since tracks what has been there since a time. One that came while the snapshot was being taken is there now.
func since[S any](w *World, born time.Time, state S) tracked[S] {
	if born.After(w.now()) {
		born = w.now()
	}
	return tracked[S]{cur: state, born: born}
}

func ecsTags(tags inventory.Tags) []ecstypes.Tag {
	return mapped(tags, func(t inventory.Tag) ecstypes.Tag { return ecstypes.Tag{Key: &t.Key, Value: &t.Value} })
}

// ProviderTagged reports whether a capacity provider has a tag of this key.
func (w *World) ProviderTagged(name, key string) bool {
	p := w.findProvider(name)
	return p != nil && len(filtered(p.cur.tags, func(t ecstypes.Tag) bool { return str(t.Key) == key })) > 0
}

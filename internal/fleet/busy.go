package fleet

import (
	"context"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/engine/step"
)

type busyCursor struct {
	// After is the last cluster that has been searched, and Host the last instance in the next one.
	After string `json:"after,omitempty"`
	Host  string `json:"host,omitempty"`
	// Searched is when the first whole search ended.
	Searched time.Time `json:"searched,omitzero"`
}

// BusySearch finds the instances that have an unstopped task other than a daemon's, in any cluster. It changes nothing.
type BusySearch struct {
	*Gate
	// Busy gets the instances' ids. It belongs in a memo.
	Busy *[]string
	// First ends the search at the first busy instance.
	First bool
}

// Advance is done when Busy is complete. It takes two searches to call an instance idle. It uses the step's cursor.
func (c BusySearch) Advance(ctx context.Context, ids []string) (step.Result, error) {
	cursor, err := step.Cursor[busyCursor](c.Run)
	if err != nil || len(ids) == 0 || c.enough() {
		return step.Done, err
	}
	more := step.More("looking for tasks on %d %s", len(ids), plural(len(ids), "host"))
	names, err := cluster.Names(ctx, c.API)
	if err != nil {
		return more, err
	}
	for i, name := range slices.DeleteFunc(names, func(name string) bool { return name <= cursor.After }) {
		if i > 0 && c.ShouldYield() {
			return more, nil
		}
		if finished, err := c.search(ctx, name, ids, cursor); err != nil || !finished {
			return more, err
		}
		if c.enough() {
			*cursor = busyCursor{} // A later search must not take the hosts before its place for idle.
			return step.Done, nil
		}
		cursor.After, cursor.Host = name, ""
	}
	if cursor.After = ""; cursor.Searched.IsZero() {
		cursor.Searched = c.Now()
	}
	if left := confirmAfter - c.Now().Sub(cursor.Searched); left > 0 {
		return more.After(left), nil
	}
	return step.Done, nil
}

func (c BusySearch) enough() bool { return c.First && len(*c.Busy) > 0 }

func (c BusySearch) search(ctx context.Context, clusterName string, ids []string, cursor *busyCursor) (finished bool, err error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id <= cursor.Host || slices.Contains(*c.Busy, id) })
	found, err := Lookup(ctx, c.API, clusterName, ids)
	if err != nil {
		return false, err
	}
	p := pass{staying: ids, hosts: found}
	for i, batch := range batches(p.where(func(*Host) bool { return true }), hostsPerRead) {
		if c.enough() || i > 0 && c.ShouldYield() {
			return c.enough(), nil
		}
		tasks, err := Unstopped(ctx, c.API, batch)
		if err != nil {
			return false, err
		}
		for _, host := range batch {
			work, err := c.work(ctx, host, tasks[host.ARN])
			if err != nil {
				return false, err
			}
			if cursor.Host = host.ID; len(work) > 0 {
				*c.Busy = append(*c.Busy, host.ID)
			}
		}
	}
	return true, nil
}

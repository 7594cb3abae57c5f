package hosts

import (
	"context"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/cluster"
	"cfn-ecs-capacity/internal/step"
)

type busyCursor struct {
	// After is the last cluster, and Host the last instance in the next one, that was found idle.
	After string `json:"after,omitempty"`
	Host  string `json:"host,omitempty"`
	// Idle is when a whole search first found nothing.
	Idle time.Time `json:"idle,omitzero"`
}

// AnyBusy reports, once the result is Done, whether any of the instances has an unstopped task other than a daemon's,
// in any cluster. It takes two searches to say no. It uses the step's cursor.
func AnyBusy(ctx context.Context, run *step.Run, ids []string) (bool, step.Result, error) {
	cursor, err := step.Cursor[busyCursor](run)
	if err != nil || len(ids) == 0 {
		return false, step.Done, err
	}
	more := step.More("looking for tasks on %d %s", len(ids), plural(len(ids), "host"))
	names, err := cluster.Names(ctx, run.API)
	if err != nil {
		return false, more, err
	}
	for i, name := range slices.DeleteFunc(names, func(name string) bool { return name <= cursor.After }) {
		if i > 0 && run.Tired() {
			return false, more, nil
		}
		busy, finished, err := busyIn(ctx, &Drain{Run: run}, name, ids, cursor)
		if busy || err != nil {
			return busy, step.Done, err
		}
		if !finished {
			return false, more, nil
		}
		cursor.After, cursor.Host = name, ""
	}
	if cursor.After = ""; cursor.Idle.IsZero() {
		cursor.Idle = run.Now()
	}
	if left := confirmAfter - run.Now().Sub(cursor.Idle); left > 0 {
		return false, more.After(left), nil
	}
	return false, step.Done, nil
}

func busyIn(ctx context.Context, d *Drain, clusterName string, ids []string, cursor *busyCursor) (busy, finished bool, err error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id <= cursor.Host })
	found, err := Lookup(ctx, d.API, clusterName, ids)
	if err != nil {
		return false, false, err
	}
	p := pass{staying: ids, hosts: found}
	for i, batch := range batches(p.where(func(*Host) bool { return true }), lookBatch) {
		if i > 0 && d.Tired() {
			return false, false, nil
		}
		tasks, err := Unstopped(ctx, d.API, batch)
		if err != nil {
			return false, false, err
		}
		for _, host := range batch {
			if work, err := d.work(ctx, host, tasks[host.ARN]); err != nil || len(work) > 0 {
				return err == nil, false, err
			}
			cursor.Host = host.ID
		}
	}
	return false, true, nil
}

package evacuation

import (
	"context"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi/service"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	// shareFrom is the number of services from which a scan is worth sharing.
	shareFrom = 200
	// scannerLife is how long the others wait for a scanner that gives no sign of life.
	scannerLife = 2 * time.Minute
)

// sharedScan is a cluster's ledger record of who scans its services, and of what the last scan found. Providers that
// leave a large cluster together thus take a scan or two between them. A scan only ever tells that a provider is unused,
// and only to an operation that asked before it began: that is what its own scan would have told.
type sharedScan struct {
	Scanner   string    `json:"scanner,omitempty"`
	HeldUntil time.Time `json:"heldUntil,omitzero"`
	Began     time.Time `json:"began,omitzero"`
	Used      []string  `json:"used,omitempty"`
}

// sharing is an evacuation's part in a shared scan.
type sharing struct {
	Asked time.Time `json:"asked,omitzero"`
	// Began is set while it scans for all. Used holds digests of the providers that it has met.
	Began time.Time `json:"began,omitzero"`
	Used  []string  `json:"used,omitempty"`
	// Alone says that its provider is in use, so it needs scans of its own.
	Alone bool `json:"alone,omitempty"`
}

func providerKey(name string) string { return resource.Digest(name)[:12] }

func (s *sharing) note(found *service.Service) {
	for _, name := range found.Providers() {
		if key := providerKey(name); !s.Began.IsZero() && !slices.Contains(s.Used, key) {
			s.Used = append(s.Used, key)
		}
	}
}

// borrowScan reports whether another's scan has found the provider unused. Otherwise it waits for the scan under way, or
// leaves the caller to scan.
func (e *Evacuation) borrowScan(ctx context.Context, cursor *Cursor) (unused bool, result step.Result, err error) {
	mine := &cursor.Sharing
	if e.List.Services < shareFrom || mine.Alone || !mine.Began.IsZero() || cursor.Page != "" || cursor.Moving {
		return false, step.Done, nil
	}
	if mine.Asked.IsZero() {
		mine.Asked = e.Now()
	}
	var next sharing
	err = e.changeShared(ctx, func(shared *sharedScan) bool {
		used := slices.Contains(shared.Used, providerKey(e.Provider))
		next, unused, result = *mine, false, step.Done
		switch {
		case used:
			next.Alone = true
		case shared.Began.After(mine.Asked):
			unused = true
		case shared.Scanner != e.Token() && e.Now().Before(shared.HeldUntil):
			result = step.Wait("another operation is looking through the services of the cluster %s", e.List.Cluster).Within(10 * time.Second)
		default:
			next.Began, shared.Scanner, shared.HeldUntil = e.Now(), e.Token(), e.Now().Add(scannerLife)
			return true
		}
		return false
	})
	if err != nil {
		return false, step.Done, err
	}
	*mine = next
	return unused, result, nil
}

// lendScan tells the others that the scan goes on, or what it has found. If that fails, one of them scans.
func (e *Evacuation) lendScan(ctx context.Context, mine *sharing, ended bool) {
	if mine.Began.IsZero() {
		return
	}
	err := e.changeShared(ctx, func(shared *sharedScan) bool {
		ours := shared.Scanner == e.Token()
		if shared.HeldUntil = e.Now().Add(scannerLife); ended {
			*shared = sharedScan{Began: mine.Began, Used: mine.Used}
		}
		return ours
	})
	if err != nil {
		e.API.Log.WarnContext(ctx, "cannot share the scan of the services", "error", err.Error())
	}
	if ended {
		*mine = sharing{Alone: true}
	}
}

func (e *Evacuation) changeShared(ctx context.Context, edit func(*sharedScan) bool) error {
	_, err := ledger.Change(ctx, e.API, ledger.Key{Partition: "services", Name: e.List.Cluster}, func(item *ledger.Item[sharedScan]) bool {
		item.Expires = e.Now().Add(scannerLife)
		return edit(&item.Value)
	})
	return err
}

package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/ledger"
)

const (
	// memory is how long the board keeps what was written, and an intent that nobody asks about. It is the longest
	// back-off that AWS suggests for eventually consistent reads (ECS API Reference, RunTask).
	memory = 5 * time.Minute
	// staleFor is how long our own writes outrank a read in Find.
	staleFor = time.Minute
	// missedFor is how long a provider that vanished without our doing is suspected of being a stale read.
	missedFor = 2 * time.Minute
	boardLife = time.Hour
)

// board is a cluster's ledger record.
type board struct {
	// Holder has the lease until HeldUntil.
	Holder    string    `json:"holder,omitempty"`
	HeldUntil time.Time `json:"heldUntil,omitzero"`
	// Unsure is when a put last ended with no known outcome.
	Unsure  time.Time `json:"unsure,omitzero"`
	Intents []intent  `json:"intents,omitempty"`
	// Written is each provider's place as we last put it.
	Written map[string]written `json:"written,omitempty"`
	// Seen is when each provider was last read in the list.
	Seen map[string]time.Time `json:"seen,omitempty"`
}

// intent is one operation's wish. Its first edit is about the operation's own provider.
type intent struct {
	ID    string `json:"id"`
	Edits []Edit `json:"edits"`
	// At is when it was last asked about while pending, or when it was settled.
	At time.Time `json:"at"`
	// Alone says that ECS refused a put that it shared, so it gets one to itself.
	Alone   bool         `json:"alone,omitempty"`
	Applied bool         `json:"applied,omitempty"`
	Refusal *fault.Error `json:"refusal,omitempty"`
	InUse   bool         `json:"inUse,omitempty"`
}

type written struct {
	Edit
	At time.Time `json:"at"`
}

func (i intent) pending() bool { return !i.Applied && i.Refusal == nil }

func boardKey(cluster string) ledger.Key { return ledger.Key{Partition: "cluster", Name: cluster} }

// changeBoard stores the board when edit returns true.
func changeBoard(ctx context.Context, api *awsapi.Clients, cluster string, edit func(*board, time.Time) bool) (*board, error) {
	item, err := ledger.Change(ctx, api, boardKey(cluster), func(item *ledger.Item[board]) bool {
		now := api.Clock.Now().UTC()
		item.Expires = now.Add(boardLife)
		item.Value.tidy(now)
		return edit(&item.Value, now)
	})
	if err != nil {
		return nil, err
	}
	return &item.Value, nil
}

func (b *board) tidy(now time.Time) {
	b.Intents = slices.DeleteFunc(b.Intents, func(i intent) bool { return now.Sub(i.At) > memory })
	if b.Written == nil {
		b.Written = map[string]written{}
	}
	if b.Seen == nil {
		b.Seen = map[string]time.Time{}
	}
	maps.DeleteFunc(b.Written, func(_ string, w written) bool { return now.Sub(w.At) > memory })
	maps.DeleteFunc(b.Seen, func(_ string, at time.Time) bool { return now.Sub(at) > missedFor })
}

func (b *board) find(id string) *intent {
	if at := slices.IndexFunc(b.Intents, func(i intent) bool { return i.ID == id }); at >= 0 {
		return &b.Intents[at]
	}
	return nil
}

// drop removes the intents about a provider, and reports whether there were any.
func (b *board) drop(provider string) bool {
	before := len(b.Intents)
	b.Intents = slices.DeleteFunc(b.Intents, func(i intent) bool { return i.Edits[0].Provider == provider })
	return len(b.Intents) < before
}

func (b *board) held(now time.Time) bool { return b.Holder != "" && now.Before(b.HeldUntil) }

func (b *board) writtenSince(t time.Time) []Edit {
	var edits []Edit
	for _, provider := range slices.Sorted(maps.Keys(b.Written)) {
		if w := b.Written[provider]; w.At.After(t) {
			edits = append(edits, w.Edit)
		}
	}
	return edits
}

// recent returns the writes that outrank a read.
func (b *board) recent(now time.Time) []Edit { return b.writtenSince(now.Add(-staleFor)) }

// trusts reports whether a read is known to be no older than any put of ours, so that it can save a put.
func (b *board) trusts(list *List, now time.Time) bool {
	return now.Sub(b.Unsure) > memory && list.Shows(b.writtenSince(time.Time{})...)
}

// note remembers the providers of a read, and reports whether that is worth storing.
func (b *board) note(list *List, now time.Time) bool {
	news := false
	for _, provider := range list.Providers {
		if now.Sub(b.Seen[provider]) > missedFor/4 {
			b.Seen[provider], news = now, true
		}
	}
	return news
}

// batch returns the intents of the next put.
func (b *board) batch() []intent {
	pending := slices.DeleteFunc(slices.Clone(b.Intents), func(i intent) bool { return !i.pending() })
	if at := slices.IndexFunc(pending, func(i intent) bool { return i.Alone }); at >= 0 {
		return pending[at : at+1]
	}
	return pending
}

// doubt says why a read must not be the base of the next put, or returns "". A read that contradicts what was lately
// written or seen is either stale or shows someone else's change. Putting it would lose an association in the first
// case and correcting it would undo their change in the second, so the put waits until the two agree or the
// knowledge is too old to count.
func (b *board) doubt(list *List) string {
	overwritten := map[string]bool{}
	for _, i := range b.batch() {
		for _, edit := range i.Edits {
			overwritten[edit.Provider] = overwritten[edit.Provider] || edit.Verb != Reshare
		}
	}
	for _, edit := range b.writtenSince(time.Time{}) {
		if !overwritten[edit.Provider] && !list.Shows(edit) {
			return fmt.Sprintf("ECS does not show the last change to %s in the cluster %s", edit.Provider, list.Cluster)
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(b.Seen)) {
		if _, ours := b.Written[provider]; !ours && !overwritten[provider] && !list.Has(provider) {
			return fmt.Sprintf("%s was in the cluster %s a moment ago, and this read may be stale", provider, list.Cluster)
		}
	}
	return ""
}

package providerlist

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
)

const (
	// rememberFor is how long the record keeps what was written, and an intent that nobody asks about. It is the longest
	// back-off that AWS suggests for eventually consistent reads (ECS API Reference, RunTask).
	rememberFor = 5 * time.Minute
	// staleFor is how long our own writes outrank a read in Find.
	staleFor = time.Minute
	// missedFor is how long a provider that vanished without our doing is suspected of being a stale read.
	missedFor  = 2 * time.Minute
	recordLife = time.Hour
)

// record is a cluster's ledger record.
type record struct {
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

// intent is the change that one operation asks for. Its first edit is about the operation's own provider.
type intent struct {
	ID    string         `json:"id"`
	Edits []cluster.Edit `json:"edits"`
	// At is when it was last asked about while pending, or when it was settled.
	At time.Time `json:"at"`
	// Alone says that ECS refused a put that it shared, so it gets one to itself.
	Alone   bool         `json:"alone,omitempty"`
	Applied bool         `json:"applied,omitempty"`
	Refusal *fault.Error `json:"refusal,omitempty"`
	InUse   bool         `json:"inUse,omitempty"`
}

type written struct {
	cluster.Edit
	At time.Time `json:"at"`
}

func (i intent) pending() bool { return !i.Applied && i.Refusal == nil }

func recordKey(clusterName string) ledger.Key {
	return ledger.Key{Partition: "cluster", Name: clusterName}
}

// changeRecord stores the record when edit returns true.
func changeRecord(ctx context.Context, api *awsapi.Clients, clusterName string, edit func(*record, time.Time) bool) (*record, error) {
	item, err := ledger.Change(ctx, api, recordKey(clusterName), func(item *ledger.Item[record]) bool {
		now := api.Clock.Now().UTC()
		item.Expires = now.Add(recordLife)
		item.Value.tidy(now)
		return edit(&item.Value, now)
	})
	if err != nil {
		return nil, err
	}
	return &item.Value, nil
}

func (r *record) tidy(now time.Time) {
	r.Intents = slices.DeleteFunc(r.Intents, func(i intent) bool { return now.Sub(i.At) > rememberFor })
	if r.Written == nil {
		r.Written = map[string]written{}
	}
	if r.Seen == nil {
		r.Seen = map[string]time.Time{}
	}
	maps.DeleteFunc(r.Written, func(_ string, w written) bool { return now.Sub(w.At) > rememberFor })
	maps.DeleteFunc(r.Seen, func(_ string, at time.Time) bool { return now.Sub(at) > missedFor })
}

func (r *record) find(id string) *intent {
	if at := slices.IndexFunc(r.Intents, func(i intent) bool { return i.ID == id }); at >= 0 {
		return &r.Intents[at]
	}
	return nil
}

// drop removes the intents about a provider, and reports whether there were any.
func (r *record) drop(provider string) bool {
	before := len(r.Intents)
	r.Intents = slices.DeleteFunc(r.Intents, func(i intent) bool { return i.Edits[0].Provider == provider })
	return len(r.Intents) < before
}

func (r *record) held(now time.Time) bool { return r.Holder != "" && now.Before(r.HeldUntil) }

func (r *record) writtenSince(t time.Time) []cluster.Edit {
	var edits []cluster.Edit
	for _, provider := range slices.Sorted(maps.Keys(r.Written)) {
		if w := r.Written[provider]; w.At.After(t) {
			edits = append(edits, w.Edit)
		}
	}
	return edits
}

// recent returns the writes that outrank a read.
func (r *record) recent(now time.Time) []cluster.Edit { return r.writtenSince(now.Add(-staleFor)) }

// trusts reports whether a read is known to be no older than any put of ours, so that it can save a put.
func (r *record) trusts(list *cluster.List, now time.Time) bool {
	return now.Sub(r.Unsure) > rememberFor && list.Shows(r.writtenSince(time.Time{})...)
}

// note remembers the providers of a read, and reports whether that is worth storing.
func (r *record) note(list *cluster.List, now time.Time) bool {
	changed := false
	for _, provider := range list.Providers {
		if now.Sub(r.Seen[provider]) > missedFor/4 {
			r.Seen[provider], changed = now, true
		}
	}
	return changed
}

// batch returns the intents of the next put.
func (r *record) batch() []intent {
	pending := slices.DeleteFunc(slices.Clone(r.Intents), func(i intent) bool { return !i.pending() })
	if at := slices.IndexFunc(pending, func(i intent) bool { return i.Alone }); at >= 0 {
		return pending[at : at+1]
	}
	return pending
}

// staleReason says why a read must not be the base of the next put, or returns "". A read that contradicts what was lately
// written or seen is either stale or shows someone else's change. Putting it would lose an association in the first
// case and correcting it would undo their change in the second, so the put waits until the two agree or the
// knowledge is too old to count.
func (r *record) staleReason(list *cluster.List) string {
	overwritten := map[string]bool{}
	for _, i := range r.batch() {
		for _, edit := range i.Edits {
			overwritten[edit.Provider] = overwritten[edit.Provider] || edit.Verb != cluster.Reshare
		}
	}
	for _, edit := range r.writtenSince(time.Time{}) {
		if !overwritten[edit.Provider] && !list.Shows(edit) {
			return fmt.Sprintf("ECS does not show the last change to %s in the cluster %s", edit.Provider, list.Cluster)
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(r.Seen)) {
		if _, ours := r.Written[provider]; !ours && !overwritten[provider] && !list.Has(provider) {
			return fmt.Sprintf("%s was in the cluster %s a moment ago, and this read may be stale", provider, list.Cluster)
		}
	}
	return ""
}

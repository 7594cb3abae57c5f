package cluster

import (
	"slices"

	"cfn-ecs-capacity/internal/awsapi/fault"
)

// ECS's fixed quotas for a cluster (AWS General Reference, "Amazon ECS endpoints and quotas").
const (
	maxProviders = 20
	MaxHosts     = 5000
)

// Verb is what an Edit does.
type Verb string

// The verbs.
const (
	// Attach puts the provider in the cluster, with the edit's share as its default entry.
	Attach Verb = "attach"
	// Detach takes it out of the cluster and the default strategy.
	Detach Verb = "detach"
	// Reshare sets its default entry if it is in the cluster.
	Reshare Verb = "reshare"
)

// Edit is a change to one provider's place in a cluster. A nil Share means no default entry.
type Edit struct {
	Verb     Verb   `json:"verb"`
	Provider string `json:"provider"`
	Share    *Share `json:"share,omitempty"`
}

// With returns a copy of the list with the edits made.
func (l *List) With(edits ...Edit) *List {
	next := *l
	next.Providers = slices.Clone(l.Providers)
	for _, edit := range edits {
		at, has := slices.BinarySearch(next.Providers, edit.Provider)
		switch {
		case edit.Verb == Attach && !has:
			next.Providers = slices.Insert(next.Providers, at, edit.Provider)
		case !has:
			continue
		case edit.Verb == Detach:
			next.Providers, edit.Share = slices.Delete(next.Providers, at, at+1), nil
		}
		next.Default = next.Default.With(edit.Provider, edit.Share)
	}
	return &next
}

// Shows reports whether the edits would change nothing.
func (l *List) Shows(edits ...Edit) bool { return l.Equal(l.With(edits...)) }

// Equal reports whether the lists have the same providers and default strategy.
func (l *List) Equal(other *List) bool {
	return slices.Equal(l.Providers, other.Providers) && l.Default.Equal(other.Default)
}

// Place returns the edit that would give any list this list's state of the provider.
func (l *List) Place(provider string) Edit {
	if !l.Has(provider) {
		return Edit{Verb: Detach, Provider: provider}
	}
	return Edit{Verb: Attach, Provider: provider, Share: l.Default.Share(provider)}
}

// Refusal returns why ECS would refuse the edits, and the providers involved, or nil.
func (l *List) Refusal(managed []string, edits ...Edit) (*fault.Error, []string) {
	next := l.With(edits...)
	if len(next.Providers) > max(maxProviders, len(l.Providers)) {
		return fault.New(fault.LimitExceeded, "the cluster %s already has %d capacity providers, which is ECS's fixed "+
			"quota for a cluster: remove one, or use another cluster", l.Cluster, maxProviders), nil
	}
	if conflict := next.Default.Conflict(managed); conflict != nil && !next.Default.Equal(l.Default) {
		return fault.New(fault.InvalidRequest, "in the default strategy of the cluster %s, %s: change the "+
			"DefaultStrategy of one of them", l.Cluster, conflict), conflict.Providers[:]
	}
	return nil, nil
}

package fleet

import (
	"maps"
	"slices"
	"time"
)

type span struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	// Services names the first few that have been at risk meanwhile.
	Services []string `json:"services,omitempty"`
}

// moment is seconds since the epoch. Zero is never.
type moment int32

type entry struct {
	// Cluster is 0 for the group's cluster, and otherwise a position in State.Clusters, from 1.
	Cluster int   `json:"c,omitempty"`
	Flags   flags `json:"f,omitempty"`
	// TasksAtStart is the number of its tasks when it was set to DRAINING, and Inconclusive that of the listings which
	// did not clear it.
	TasksAtStart int `json:"h,omitempty"`
	Inconclusive int `json:"d,omitempty"`
	// Expected is how many tasks it has had in the drain, if a survey could tell.
	Expected int `json:"x,omitempty"`
	// LastRead starts the wait for the next read of its tasks. Empty is the first of the unbroken reads that found none.
	LastRead moment `json:"l,omitempty"`
	Empty    moment `json:"e,omitempty"`
	// Since starts a bounded wait: for its daemons, or for a search to find it.
	Since moment `json:"s,omitempty"`
	// Left is when it was told to go.
	Left moment `json:"t,omitempty"`
}

// emptied reports whether the host has been proved empty.
func (e *entry) emptied() bool { return e.Flags&emptied != 0 && e.Empty != 0 }

type flags uint8

const (
	// drained: we set it to DRAINING.
	drained flags = 1 << iota
	// unprotected: we lifted its scale-in protection.
	unprotected
	// needsCleanup: ECS will not clean up after it, because it had tasks, no agent or no registration when it was terminated.
	needsCleanup
	// leftInGroup: it was found empty in a drain that leaves its hosts in the group.
	leftInGroup
	// searching and searched: its agent is disconnected, and a search for another registration has begun, and has ended.
	searching
	searched
	// emptied: two reads have found it empty.
	emptied
	// unread: its tasks were due to be read when an invocation ran out of time.
	unread
)

type search struct {
	Started moment `json:"started,omitempty"`
	After   string `json:"after,omitempty"`
}

// Draining reports whether any host is on its way out.
func (s *State) Draining() bool { return len(s.Hosts) > 0 }

func (s *State) leftInGroup() []string {
	return slices.DeleteFunc(s.IDs(), func(id string) bool { return s.Hosts[id].Flags&leftInGroup == 0 })
}

// IDs returns the instances that are on their way out, sorted.
func (s *State) IDs() []string { return slices.Sorted(maps.Keys(s.Hosts)) }

// Forget drops what is left of a drain that has ended, or of one that was only considered.
func (s *State) Forget() { *s = State{} }

func (s *State) add(now time.Time, ids []string) {
	if len(s.Hosts) == 0 && len(ids) > 0 {
		*s = State{Epoch: now.Unix() - 1, Hosts: map[string]*entry{}, Shapes: s.Shapes}
	}
	for _, id := range ids {
		if s.Hosts[id] == nil {
			s.Hosts[id], s.DrainingSince = &entry{}, s.moment(now)
		}
	}
}

func (s *State) moment(t time.Time) moment {
	return moment(max(t.Unix()-s.Epoch, 1))
}

func (s *State) time(m moment) time.Time { return time.Unix(s.Epoch+int64(m), 0) }

// age is at least how long ago a moment was, given that moments are whole seconds.
func (s *State) age(m moment, now time.Time) time.Duration {
	return now.Sub(s.time(m + 1))
}

func (s *State) clusterIndex(name string) int {
	if !slices.Contains(s.Clusters, name) {
		s.Clusters = append(s.Clusters, name)
	}
	return slices.Index(s.Clusters, name) + 1
}

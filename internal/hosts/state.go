package hosts

import (
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/step"
)

// Settings is the Drain property. A nil one has the defaults.
type Settings struct {
	// Enabled exists on a capacity provider only.
	Enabled         *bool
	TimeoutMinutes  *int32
	OnTimeout       string
	StandaloneTasks string
}

// Timeout is the time that a set of hosts has to empty.
func (s *Settings) Timeout() time.Duration {
	if s == nil {
		return step.DefaultTimeout
	}
	return step.Minutes(s.TimeoutMinutes, step.DefaultTimeout)
}

func (s *Settings) terminatesOnTimeout() bool { return s != nil && s.OnTimeout == "TERMINATE" }

func (s *Settings) stopsStandalone() bool { return s != nil && s.StandaloneTasks == "STOP" }

// Advice is the way out of a drain that has timed out.
const Advice = "The hosts are ACTIVE again. Make room for the tasks or let them end, then try again; or raise " +
	"Drain.TimeoutMinutes, or set Drain.OnTimeout: TERMINATE"

// State is a drain's memory. It belongs in a memo: at a thousand hosts it is too large for the callback context, and
// whoever comes next needs it to make the hosts ACTIVE again. Its names are short for the same reason.
type State struct {
	// Epoch is the Unix time that the moments count from.
	Epoch int64 `json:"epoch,omitempty"`
	// Hosts holds the instances that are leaving, by id.
	Hosts map[string]*entry `json:"hosts,omitempty"`
	// Closed is when a host was last added or set to DRAINING.
	Closed moment `json:"closed,omitempty"`
	// Clusters holds the names that entries refer to.
	Clusters []string `json:"clusters,omitempty"`
	// Search is the search through all clusters that is under way.
	Search search `json:"search,omitzero"`
	// Sweep is the sweep under way, and SweepPages about how many pages the next one would have.
	Sweep      *sweep `json:"sweep,omitempty"`
	SweepPages int    `json:"sweepPages,omitempty"`
	// Gathering is since when a sweep has waited for more hosts.
	Gathering moment `json:"gathering,omitempty"`
}

// moment is seconds since the epoch. Zero is never.
type moment int32

type entry struct {
	// Cluster is 0 for the group's cluster, and otherwise a position in State.Clusters, from 1.
	Cluster int   `json:"c,omitempty"`
	Flags   flags `json:"f,omitempty"`
	// Had is the number of its tasks when it was closed, and Doubts that of the sweeps which did not clear it.
	Had    int `json:"h,omitempty"`
	Doubts int `json:"d,omitempty"`
	// Looked starts the wait for the next look at its tasks. Empty is the first of the unbroken looks that found none.
	Looked moment `json:"l,omitempty"`
	Empty  moment `json:"e,omitempty"`
	// Since starts a bounded wait: for its daemons, or for a search to find it.
	Since moment `json:"s,omitempty"`
	// Left is when it was told to go.
	Left moment `json:"t,omitempty"`
}

type flags uint8

const (
	// drained: we set it to DRAINING.
	drained flags = 1 << iota
	// unprotected: we lifted its scale-in protection.
	unprotected
	// escorted: ECS will not see it out, because it had tasks or no agent when it was terminated.
	escorted
	// released: it was found empty in a drain that leaves its hosts in the group.
	released
	// seeking and sought: its agent is disconnected, and a search for another registration has begun, and has ended.
	seeking
	sought
)

type search struct {
	Started moment `json:"started,omitempty"`
	After   string `json:"after,omitempty"`
}

// Draining reports whether any host is on its way out.
func (s *State) Draining() bool { return len(s.Hosts) > 0 }

func (s *State) allReleased() bool {
	return !slices.ContainsFunc(s.IDs(), func(id string) bool { return s.Hosts[id].Flags&released == 0 })
}

// IDs returns the instances that are on their way out, sorted.
func (s *State) IDs() []string { return slices.Sorted(maps.Keys(s.Hosts)) }

// Add puts instances on their way out.
func (s *State) Add(now time.Time, ids ...string) {
	if len(s.Hosts) == 0 && len(ids) > 0 {
		*s = State{Epoch: now.Unix() - 1, Hosts: map[string]*entry{}}
	}
	for _, id := range ids {
		if s.Hosts[id] == nil {
			s.Hosts[id], s.Closed = &entry{}, s.moment(now)
		}
	}
}

func (s *State) moment(t time.Time) moment {
	return moment(max(t.Unix()-s.Epoch, 1))
}

// age is at least how long ago a moment was, given that moments are whole seconds.
func (s *State) age(m moment, now time.Time) time.Duration {
	return now.Sub(time.Unix(s.Epoch+int64(m)+1, 0))
}

func (s *State) clusterIndex(name string) int {
	if !slices.Contains(s.Clusters, name) {
		s.Clusters = append(s.Clusters, name)
	}
	return slices.Index(s.Clusters, name) + 1
}

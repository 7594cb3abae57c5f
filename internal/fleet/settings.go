package fleet

import (
	"time"

	"cfn-ecs-capacity/internal/engine/step"
)

// Settings is the Drain property. A nil one has the defaults.
type Settings struct {
	// Enabled exists on a capacity provider only.
	Enabled         *bool
	TimeoutMinutes  *int32
	OnTimeout       string
	StandaloneTasks string
	StableSeconds   *int32
}

// Stable is how long the services that a host displaced must stay whole before it goes.
func (s *Settings) Stable() time.Duration {
	if s == nil || s.StableSeconds == nil {
		return time.Minute
	}
	return time.Duration(*s.StableSeconds) * time.Second
}

// Safe returns the settings without the waivers, for a drain that is not worth a task.
func (s *Settings) Safe() *Settings {
	if s == nil {
		return nil
	}
	return &Settings{TimeoutMinutes: s.TimeoutMinutes, StableSeconds: s.StableSeconds}
}

func (s *Settings) timeoutIsDefault() bool { return s == nil || s.TimeoutMinutes == nil }

// Timeout is the time that a set of hosts has to empty, before slow tasks lengthen the default.
func (s *Settings) Timeout() time.Duration {
	if s == nil {
		return step.DefaultTimeout
	}
	return step.Minutes(s.TimeoutMinutes, step.DefaultTimeout)
}

// TerminatesOnTimeout reports whether the template gives up the tasks that cannot move.
func (s *Settings) TerminatesOnTimeout() bool { return s != nil && s.OnTimeout == "TERMINATE" }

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
	// DrainingSince is when a host was last added or set to DRAINING.
	DrainingSince moment `json:"closed,omitempty"`
	// Located is when the last full pass began to read the hosts, or zero if it left work undone.
	Located moment `json:"located,omitempty"`
	// Surveyed is the DrainingSince after which a survey was last considered.
	Surveyed moment `json:"surveyed,omitempty"`
	// Vacated is when the last displaced task that has been seen was told to stop, and Ended when the last had stopped.
	Vacated moment `json:"vacated,omitempty"`
	Ended   moment `json:"ended,omitempty"`
	// Stopping is the search for standalone tasks that is under way, and Stopped when one last found many.
	Stopping *familySearch `json:"stopping,omitempty"`
	Stopped  moment        `json:"stopped,omitempty"`
	// Last is the host whose termination Auto Scaling has accepted last. It may outlast the drain: see Predates.
	Last *termination `json:"last,omitempty"`
	// Clusters holds the names that entries refer to.
	Clusters []string `json:"clusters,omitempty"`
	// Search is the search through all clusters that is under way.
	Search search `json:"search,omitzero"`
	// Listing is the listing under way, and ListingPages about how many pages the next one would have.
	Listing      *listing `json:"sweep,omitempty"`
	ListingPages int      `json:"sweepPages,omitempty"`
	// ListingDelayed is since when a listing has waited for more hosts.
	ListingDelayed moment `json:"gathering,omitempty"`
	// Services holds the services that the drain displaces, by serviceKey.
	Services map[string]*displaced `json:"services,omitempty"`
	// Longer is what slow tasks, and the calls of a large drain, add to the default timeout.
	Longer time.Duration `json:"longer,omitempty"`

	// Workload is that of the hosts which are being considered for a drain, and Risky how long they have been at risk.
	Workload *Workload `json:"workload,omitempty"`
	Risky    span      `json:"risky,omitzero"`
	// Shapes outlasts a wave.
	Shapes shapes `json:"shapes,omitzero"`
}

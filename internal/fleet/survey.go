package fleet

import (
	"context"
	"strings"
)

// A host needs two reads because one may miss a task. In a large drain each read is a listing of every task that has
// stopped, and the first is much cheaper made early, before any has: that is the survey.
//
// Once a host is unschedulable, each of its tasks is in its counts or on the list of those told to stop. So a survey that
// finds none of them still stopping tells how many tasks the host has had in the drain. A later listing that shows so many
// different ones as stopped has missed none. Any other host is read twice.

// fewestSurveyed is the number of busy hosts from which a survey saves more than a few calls.
const fewestSurveyed = 40

// survey starts one, once reads show all tasks that came to the hosts before they were set to DRAINING.
func (d *Drain) survey(ctx context.Context, p *pass) error {
	s := d.State
	if s.Listing != nil || s.Surveyed == s.DrainingSince || d.unsettledFor(p.located) > 0 {
		return nil
	}
	s.Surveyed = s.DrainingSince
	hosts := p.where(func(h *Host) bool { return h.unschedulable() && h.Cluster == d.Cluster && s.Hosts[h.ID].Expected == 0 })
	counts, busy := map[string]int{}, 0
	for _, host := range hosts {
		// With fewer than it had, some are stopping.
		if host.Load() > 0 && host.Load() >= s.Hosts[host.ID].TasksAtStart {
			counts[shortID(host.ARN)], busy = host.Load(), busy+1
		}
	}
	if busy < max(fewestSurveyed, len(hosts)/2) {
		return nil
	}
	s.Listing = &listing{Cluster: d.Cluster, Started: d.Now(), Survey: counts, Stopped: map[string]int{}}
	for key := range counts {
		s.Listing.Stopped[key] = 0
	}
	err := d.continueListing(ctx, p)
	d.concludeListing(p)
	return err
}

// tooLate reports whether a survey has met so many stopping tasks that it would save nothing.
func (s *listing) tooLate() bool {
	stopping := 0
	for key := range s.Survey {
		if s.Stopped[key] == unstoppedSeen {
			stopping++
		}
	}
	return stopping > len(s.Survey)/2
}

// metBefore reports whether the listing may have met the task already, which would make up for one that it skips. It keeps
// the ends of the ids for a host that has been surveyed.
func (s *listing) metBefore(host, taskARN string) bool {
	const kept = 6
	met, wanted := s.Met[host]
	end := taskARN[max(0, len(taskARN)-kept):]
	for rest := met; len(rest) >= kept; rest = rest[kept:] {
		if strings.HasPrefix(rest, end) {
			return true
		}
	}
	if wanted {
		s.Met[host] = met + end
	}
	return false
}

// accountsFor reports whether the listing has seen every task of a surveyed host stopped.
func (s *listing) accountsFor(host string, expected int) bool {
	_, distinct := s.Met[host]
	return expected > 0 && distinct && s.Stopped[host] == expected
}

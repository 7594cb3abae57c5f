package fleet

import (
	"slices"
	"time"
)

// Add puts hosts on their way out with nothing known of their tasks, as format 1 has them.
func (s *State) Add(now time.Time, ids []string) { s.add(now, ids) }

// SearchFamily begins the search for a family's standalone tasks, which otherwise takes many hosts.
func (s *State) SearchFamily(clusterName, family string, arns []string) {
	s.Stopping = &familySearch{Cluster: clusterName, Families: []string{family}}
	for _, arn := range arns {
		s.Stopping.Hosts = append(s.Stopping.Hosts, shortID(arn))
	}
	slices.Sort(s.Stopping.Hosts)
}

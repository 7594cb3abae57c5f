package fleet

import "time"

// Add puts hosts on their way out with nothing known of their tasks, as format 1 has them.
func (s *State) Add(now time.Time, ids []string) { s.add(now, ids) }

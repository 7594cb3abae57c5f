package sim

import (
	"fmt"
	"maps"
	"slices"
)

// Snapshot is the state of an account: one line for each thing in it, by kind and name. It holds no generated
// identifiers and no times, so that it can be compared between runs.
type Snapshot map[string]string

// Snapshot returns the account's present state. Of the ledger it has the keys of the items that do not expire.
func (a *Account) Snapshot() Snapshot {
	state := Snapshot{}
	maps.Copy(state, a.Compute.Snapshot())
	maps.Copy(state, a.Scaling.Snapshot())
	maps.Copy(state, a.Dynamo.Snapshot())
	return state
}

// Diff returns what is different in later, one sorted line for each thing. It is empty when the two are equal.
func (s Snapshot) Diff(later Snapshot) []string {
	var lines []string
	for name, was := range s {
		if is, exists := later[name]; !exists {
			lines = append(lines, fmt.Sprintf("%s is gone; it was %s", name, was))
		} else if is != was {
			lines = append(lines, fmt.Sprintf("%s was %s and is %s", name, was, is))
		}
	}
	for name, is := range later {
		if _, existed := s[name]; !existed {
			lines = append(lines, fmt.Sprintf("%s is new: %s", name, is))
		}
	}
	slices.Sort(lines)
	return lines
}

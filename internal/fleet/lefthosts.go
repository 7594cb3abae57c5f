package fleet

import (
	"encoding/json"
	"slices"
)

// LeftHosts is the memo of a resource.NativeGroup.
type LeftHosts struct {
	ARN string `json:"arn"`
	// Settings is the provider's Drain, and Drain the steward's.
	Settings *Settings `json:"settings,omitempty"`
	Drain    State     `json:"drain,omitzero"`
	// Protected holds the instances that are protected only until the operation of Stack has ended, which may delete the group.
	Protected []string `json:"guarded,omitempty"`
	Stack     string   `json:"stack,omitempty"`
}

// After returns the memo to store. It keeps what the steward has yet to put back for an earlier provider.
func (l LeftHosts) After(stored json.RawMessage) any {
	var earlier LeftHosts
	if json.Unmarshal(stored, &earlier) == nil && earlier.ARN == l.ARN {
		l.Drain = earlier.Drain
		l.Protected = slices.Compact(slices.Sorted(slices.Values(append(earlier.Protected, l.Protected...))))
	}
	return l
}

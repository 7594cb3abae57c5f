package step

import (
	"encoding/json"
	"time"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/quota"
)

// Version is the version of State's stored form.
const Version = 1

// State is how far an operation has come. It is the callback context.
type State struct {
	Version int `json:"version"`
	// Sequence grows with every checkpoint, so that the later of two states can be told.
	Sequence int    `json:"sequence"`
	Step     string `json:"step,omitempty"`
	// Since and Deadline bound the current wait.
	Since    time.Time `json:"since,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Paced is set only in what an earlier version stored, which paced each operation alone.
	Paced time.Time `json:"paced,omitzero"`
	// Queued is how long the current wait's work has stood still for want of its turn at AWS's rate limits. The deadline is that much later.
	Queued time.Duration `json:"queued,omitempty"`
	// Allowance is the operation's part of those limits.
	Allowance quota.Allowance `json:"allowance,omitzero"`
	// Refused is when the step was first refused for a reason that may pass: see awsapi.Propagation.
	Refused time.Time `json:"refused,omitzero"`
	// Cursor is the current step's own small memory.
	Cursor json.RawMessage `json:"cursor,omitempty"`
	// Failure is set while what the operation changed is being put back. It is reported afterwards.
	Failure *fault.Error `json:"failure,omitempty"`
}

// Decode reads a callback context. It returns the zero State for an operation's first invocation.
func Decode(raw []byte) (State, error) {
	var fields map[string]json.RawMessage
	if len(raw) > 0 {
		if err := json.Unmarshal(raw, &fields); err != nil {
			return State{}, fault.New(fault.Internal, "the callback context is not a JSON object: %v", err)
		}
	}
	if len(fields) == 0 {
		return State{}, nil
	}
	var version int
	if err := json.Unmarshal(fields["version"], &version); err != nil || version != Version {
		return State{}, fault.New(fault.Internal, "the callback context has format version %.20q and this program "+
			"reads version %d: install the version that started the operation, or a later one", fields["version"], Version)
	}
	var state State
	if err := json.Unmarshal(raw, &state); err != nil {
		return State{}, fault.New(fault.Internal, "the callback context is damaged: %v", err)
	}
	if state.Version != Version { // Field names match in any letter case, so a second one can override the first.
		return State{}, fault.New(fault.Internal, "the callback context is damaged: it has two format versions")
	}
	return state, nil
}

package resource

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/step"
)

const (
	// tombstoneLife is how long a deleted resource's record stays, to answer a Delete that is sent again.
	tombstoneLife = 24 * time.Hour
	// claimLife is how long the record of a create that made nothing waits for its Delete. Without the record, that
	// Delete would be taken for one of an imported resource.
	claimLife = 2 * 365 * 24 * time.Hour
	// abandonedAfter is the silence, past its deadline, after which nobody is taken to be driving an operation.
	abandonedAfter = 5 * time.Minute
	// remembered bounds a record's lists of earlier operations and owners.
	remembered = 16
)

// Stage is where a resource is in its life.
type Stage string

// The stages.
const (
	// Claimed: a create holds the identifier, and nothing in AWS is ours yet.
	Claimed Stage = "claimed"
	// Creating: a create has written to AWS and has not succeeded.
	Creating Stage = "creating"
	Live     Stage = "live"
	// Gone: deleted or released. The record expires by itself.
	Gone Stage = "gone"
)

// Owner is a resource's place in a stack. Outside a stack it has no StackID.
type Owner struct {
	StackID   string `json:"stackId,omitempty"`
	LogicalID string `json:"logicalId,omitempty"`
}

// Is reports whether both are the same place in the same stack.
func (o Owner) Is(other Owner) bool { return o.StackID != "" && o == other }

// Stack returns the stack's name.
func (o Owner) Stack() string {
	if parts := strings.Split(o.StackID, "/"); len(parts) > 1 {
		return parts[1]
	}
	return o.StackID
}

func (o Owner) String() string {
	if o.StackID == "" {
		return "a resource outside any stack"
	}
	return fmt.Sprintf("%s of stack %s", o.LogicalID, o.Stack())
}

// Record is what the ledger holds about a resource.
type Record struct {
	Owner   Owner     `json:"owner"`
	Stage   Stage     `json:"stage"`
	Created time.Time `json:"created"`
	// Mark is the token of the create. It tags what the create makes, so that a replay knows its own work.
	Mark    string `json:"mark"`
	Adopted bool   `json:"adopted,omitempty"`
	// Made says that the create found nothing to adopt. Of an imported resource, neither that nor Adopted is known.
	Made bool `json:"made,omitempty"`
	// Replaces is the imported resource that the create replaces, for as long as that or its rollback may need it.
	Replaces string `json:"replaces,omitempty"`
	// Model and StackTags are as declared by the last operation that wrote to AWS or succeeded. They may hold
	// what CloudFormation resolved from a secret, so they go once the record stands for nothing in AWS.
	Model     map[string]any    `json:"model"`
	StackTags map[string]string `json:"stackTags,omitempty"`
	// Partial says that an update has written to AWS and none has succeeded since.
	Partial bool `json:"partial,omitempty"`
	// Wrote is about when AWS was last written to.
	Wrote     time.Time `json:"wrote,omitzero"`
	Operation Operation `json:"operation"`
	// Superseded holds the tokens of earlier operations, whose late invocations must not take over again.
	Superseded []string `json:"superseded,omitempty"`
	// Evicted holds stacks that still believe the identifier theirs, although their resource was gone or never made
	// when it was claimed anew.
	Evicted []Owner `json:"evicted,omitempty"`
	// Memo is the type's own memory: what to put back, what has been started.
	Memo json.RawMessage `json:"memo,omitempty"`
}

// Operation is a resource's current or last create, update or delete.
type Operation struct {
	// Token is a digest of the request's token.
	Token   string    `json:"token"`
	Action  Action    `json:"action"`
	Started time.Time `json:"started"`
	// By is the place in a stack that asked for a delete. It is not the record's owner if that stack has imported the resource.
	By Owner `json:"by,omitzero"`
	// Dropped is set by the steward, once that stack has given the delete up.
	Dropped *Dropped `json:"dropped,omitempty"`
	// From is a digest of the model that an update started from; Reverting says that it goes back to such a model.
	From      string `json:"from,omitempty"`
	Reverting bool   `json:"reverting,omitempty"`
	// Base is when the resource was last as its template said: the start of the first update since, or of the one that
	// this one reverts.
	Base time.Time `json:"base,omitzero"`
	// Idle says that an update has nothing to change as far as the template goes.
	Idle bool `json:"idle,omitempty"`
	// LeftAsIs says that an update skips its remaining steps.
	LeftAsIs bool `json:"leftAsIs,omitempty"`
	// Release says that a delete leaves the resource in AWS.
	Release bool `json:"release,omitempty"`
	// NotBefore keeps the operation from reading AWS while an earlier write may not have landed, or not show yet.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Progress holds the phase, the deadline and any failure.
	Progress step.State `json:"progress"`
	// Reason is what the operation waits for, ProgressAt when that last changed, and SeenAt its last sign of life.
	Reason     string    `json:"reason,omitempty"`
	ProgressAt time.Time `json:"progressAt,omitzero"`
	SeenAt     time.Time `json:"seenAt"`
	Ended      bool      `json:"ended,omitempty"`
	// Monitor is what its events and the alarm go by.
	Monitor monitor.State `json:"monitor,omitzero"`
	// Notes is what the user is told when it succeeds.
	Notes []string `json:"notes,omitempty"`
	// Unrestored says that it failed, and could not put back all that it had changed.
	Unrestored bool `json:"unrestored,omitempty"`
}

// Failure is why the operation failed, or nil.
func (o Operation) Failure() *fault.Error { return o.Progress.Failure }

func (o Operation) succeeded() bool { return o.Ended && o.Failure() == nil }

// Abandoned reports whether the operation is unfinished or unrestored, and no stack is driving it. It stays true while
// Undo works.
func (o Operation) Abandoned(now time.Time) bool {
	overdue := func(t time.Time) bool { return now.After(t.Add(abandonedAfter)) }
	if o.Ended {
		return o.Unrestored && overdue(o.SeenAt)
	}
	return o.Token == undoToken || overdue(o.Progress.Deadline) && overdue(o.SeenAt)
}

// Owns reports whether the record stands for something in AWS.
func (r *Record) Owns() bool { return r.Stage == Creating || r.Stage == Live }

// Partition is the ledger partition of a type's records.
func Partition(typeName string) string { return "resource#" + typeName }

// Key is the ledger key of a record. A composite identifier's parts are short names joined by a vertical bar.
func Key(typeName, id string) ledger.Key { return ledger.Key{Partition: Partition(typeName), Name: id} }

// Digest returns a short, stable stand-in for its parts.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

func remember[T any](list []T, latest T) []T {
	list = append(list, latest)
	return list[max(0, len(list)-remembered):]
}

// Releases reports whether the declared model makes Delete leave AWS alone.
func (r *Record) Releases() bool { return r.releases(r.Model) }

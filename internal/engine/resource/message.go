// Package resource applies the rules that every type shares: validation, ownership, resumption and drift.
// A type supplies its model and a list of steps for each verb.
package resource

import (
	"encoding/json"
	"time"
)

// Action is a handler verb, spelled as on the registry's wire.
type Action string

// The five verbs.
const (
	Create Action = "CREATE"
	Read   Action = "READ"
	Update Action = "UPDATE"
	Delete Action = "DELETE"
	List   Action = "LIST"
)

// Request is one invocation, whichever entry point it came through.
type Request struct {
	Action Action
	// Type is the type's name in any namespace, such as Org::ECS::CapacityProvider or Custom::CapacityProvider.
	Type string
	// Token is the same in every invocation of one operation, and in no other operation.
	Token     string
	StackID   string
	LogicalID string
	// Properties and Previous are as the template gave them: scalars may be strings.
	Properties map[string]any
	Previous   map[string]any
	StackTags  map[string]string
	// Context is the Context of the previous response, and empty in an operation's first invocation.
	Context   json.RawMessage
	NextToken string
	// Arrived is when the request reached the entry point. Zero means now. An operation that is slow to begin does not take
	// over from one that arrived after it, such as its own rollback.
	Arrived time.Time
	// Limit, when set, is the time by which the whole operation must have ended. Default timeouts shrink to fit it,
	// and an explicit timeout that cannot fit is refused before any write.
	Limit time.Time
}

// Status says whether an operation has ended, and how.
type Status string

// The statuses, spelled as on the registry's wire.
const (
	InProgress Status = "IN_PROGRESS"
	Success    Status = "SUCCESS"
	Failed     Status = "FAILED"
)

// Response is the answer to one invocation.
type Response struct {
	Status Status
	// Code is a handler error code, set when Status is Failed.
	Code    string
	Message string
	// Model is nil when a create has failed without claiming anything, and after a delete.
	Model     map[string]any
	Models    []map[string]any
	NextToken string
	// Context and Delay are set when Status is InProgress.
	Context json.RawMessage
	Delay   time.Duration
}

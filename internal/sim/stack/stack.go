package stack

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/native"
)

// Status is the status of a stack or a resource, spelled as CloudFormation does.
type Status string

// The statuses. Refused is the runner's own: the request was turned down and nothing started.
const (
	Refused                  Status = "REFUSED"
	CreateInProgress         Status = "CREATE_IN_PROGRESS"
	CreateComplete           Status = "CREATE_COMPLETE"
	CreateFailed             Status = "CREATE_FAILED"
	RollbackInProgress       Status = "ROLLBACK_IN_PROGRESS"
	RollbackComplete         Status = "ROLLBACK_COMPLETE"
	RollbackFailed           Status = "ROLLBACK_FAILED"
	UpdateInProgress         Status = "UPDATE_IN_PROGRESS"
	UpdateCleanup            Status = "UPDATE_COMPLETE_CLEANUP_IN_PROGRESS"
	UpdateComplete           Status = "UPDATE_COMPLETE"
	UpdateFailed             Status = "UPDATE_FAILED"
	UpdateRollbackInProgress Status = "UPDATE_ROLLBACK_IN_PROGRESS"
	UpdateRollbackCleanup    Status = "UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS"
	UpdateRollbackComplete   Status = "UPDATE_ROLLBACK_COMPLETE"
	UpdateRollbackFailed     Status = "UPDATE_ROLLBACK_FAILED"
	DeleteInProgress         Status = "DELETE_IN_PROGRESS"
	DeleteComplete           Status = "DELETE_COMPLETE"
	DeleteFailed             Status = "DELETE_FAILED"
	DeleteSkipped            Status = "DELETE_SKIPPED"
	ImportInProgress         Status = "IMPORT_IN_PROGRESS"
	ImportComplete           Status = "IMPORT_COMPLETE"
	ImportFailed             Status = "IMPORT_FAILED"
	ImportRollbackComplete   Status = "IMPORT_ROLLBACK_COMPLETE"
)

// Busy reports whether the status is one that will change by itself.
func (s Status) Busy() bool { return strings.HasSuffix(string(s), "_IN_PROGRESS") }

// Event is one line of a stack's history.
type Event struct {
	At    time.Time
	Stack string
	// Path leads to a nested stack from its root by logical ids, as in "Outer/Inner/". It is empty in the root.
	Path string
	// LogicalID, Type and PhysicalID are empty in an event of the stack itself.
	LogicalID, Type, PhysicalID string
	Status                      Status
	Reason                      string
	// Progress marks a new message from a handler that is still at work, rather than a change of status.
	Progress bool
}

// Subject names the resource or nested stack within its root, as in "Outer/Hosts". It is empty for the root itself.
func (e Event) Subject() string { return strings.TrimSuffix(e.Path+e.LogicalID, "/") }

// String gives the time of day, the resource, the status and the reason.
func (e Event) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s %s %s %s",
		e.At.Format(time.TimeOnly), cmp.Or(e.Subject(), e.Stack), e.Status, e.Reason))
}

// Stack is one stack. The runner keeps its fields current; callers only read them.
type Stack struct {
	Name, ID string
	Status   Status

	current *revision
	// pending is what an update has made of the stack, until it is committed or rolled back.
	pending *revision
	// retiring is the revision before current, while an update cleans up after it.
	retiring *revision
	// operation is the last one started.
	operation *Operation
	changeSet *changeSet
	// parent is set for a nested stack, and givenUp once a cleanup has failed to delete it.
	parent  *Stack
	givenUp bool
	// deployed is set for a stack of a snapshot.
	deployed *deployed
}

// Resource returns the resource with this logical id, or nil. During an update it is the one from before.
func (s *Stack) Resource(logicalID string) *Resource { return s.current.resources[logicalID] }

// Resources lists the stack's resources in the order of the template.
func (s *Stack) Resources() []*Resource {
	var resources []*Resource
	for _, id := range s.current.order {
		if r := s.current.resources[id]; r != nil {
			resources = append(resources, r)
		}
	}
	return resources
}

// Held lists every physical resource that the stack answers for. During an update, and after a rollback that failed, a
// resource may be there twice: as it was declared before, and as it is declared now.
func (s *Stack) Held() []*Resource {
	if s.dropped() {
		return nil
	}
	var held []*Resource
	for _, v := range []*revision{s.retiring, s.current, s.pending} {
		if v == nil {
			continue
		}
		for _, id := range v.order {
			if r := v.resources[id]; r != nil && r.PhysicalID != "" && !r.gone {
				held = append(held, r)
			}
		}
	}
	return held
}

// Outputs returns the values of the stack's outputs by name.
func (s *Stack) Outputs() map[string]string {
	outputs := map[string]string{}
	for _, o := range s.current.outputs {
		outputs[o.Name] = o.Value
	}
	return outputs
}

// Resource is one physical resource of a stack.
type Resource struct {
	LogicalID, Type string
	// PhysicalID is what Ref gives. It is empty while a create has reported none.
	PhysicalID string
	// Properties are the evaluated properties. Every scalar is a string.
	Properties map[string]any

	// attributes holds what GetAtt gives. For a registry type it is nil until the first GetAtt has read it.
	attributes                    map[string]any
	tags                          map[string]string
	deletionPolicy, replacePolicy string
	// metadata evaluates its Metadata.
	metadata func() (map[string]any, error)
	// nested is the stack that it stands for, and find gives that stack's template for its properties.
	nested *Stack
	find   func(properties map[string]any) (*project.Stack, error)
	// policies and template are set for a native group.
	policies native.Policies
	template native.Template
	// claimed is the identifier that no other resource of the type may have, or empty.
	claimed string
	// created and updated say what the operation that made this revision tried to do.
	created, updated bool
	// gone is set once a delete has succeeded or been given up.
	gone bool
	// redacted marks one that is as a snapshot has it, with digests among its properties.
	redacted bool
}

// revision is a stack's resources under one template.
type revision struct {
	// body is the template after its transforms.
	body, original string
	parameters     []template.Parameter
	order          []string
	needs          map[string][]string
	resources      map[string]*Resource
	tags           map[string]string
	outputs        []template.Output
	imports        map[string]bool
}

func newRevision(tags map[string]string) *revision {
	return &revision{
		needs: map[string][]string{}, resources: map[string]*Resource{}, tags: maps.Clone(tags), imports: map[string]bool{},
	}
}

// neededBy turns the dependencies round, which gives the order of deletion.
func (v *revision) neededBy() map[string][]string {
	dependants := make(map[string][]string, len(v.order))
	for _, id := range v.order {
		for _, need := range v.needs[id] {
			dependants[need] = append(dependants[need], id)
		}
	}
	return dependants
}

// with returns an order and dependencies that cover this revision and the resources that only the other has.
func (v *revision) with(other *revision) *revision {
	both := &revision{order: slices.Clone(v.order), needs: maps.Clone(v.needs)}
	for _, id := range other.order {
		if !slices.Contains(v.order, id) {
			both.order, both.needs[id] = append(both.order, id), other.needs[id]
		}
	}
	return both
}

// supersedes reports whether r is another physical resource than old.
func (r *Resource) supersedes(old *Resource) bool {
	return r != nil && (old == nil || r.created || r.PhysicalID != old.PhysicalID)
}

package resource

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
)

// begin makes the request the resource's current operation, or refuses it.
func (s *Session) begin(ctx context.Context, req Request) error {
	if s.Action != Delete {
		if err := s.validate(req); err != nil {
			return err
		}
	}
	if s.Action != Create && slices.ContainsFunc(s.Record().Evicted, s.Owner.Is) {
		return fault.New(fault.NotFound, "%s no longer belongs to this stack: it was gone, and %s made it anew",
			s.ID, s.Record().Owner)
	}
	operation := Operation{Token: s.token, Action: s.Action, Started: req.Arrived.UTC(), NotBefore: s.settledAt()}
	var err error
	switch s.Action {
	case Create:
		err = s.claim(ctx)
	case Update:
		err = s.beginUpdate(ctx, req, &operation)
	default:
		err = s.beginDelete(ctx, &operation)
	}
	if err != nil {
		return err
	}
	s.takeOver(operation)
	return s.save(ctx)
}

func (s *Session) takeOver(operation Operation) {
	record := s.Record()
	if earlier := record.Operation.Token; earlier != "" && earlier != undoToken {
		record.Superseded = remember(record.Superseded, earlier)
	}
	record.Operation = operation
}

// settledAt is when reads can be trusted to show the last write. An unfinished operation may yet send one.
func (s *Session) settledAt() time.Time {
	record := s.Record()
	at := record.Wrote.Add(fenceAge + awsapi.Settle)
	if !record.Operation.Ended {
		at = at.Add(awsapi.CallTimeout)
	}
	if at.Before(s.Now()) {
		return time.Time{}
	}
	return at
}

// claim takes the identifier for a create.
func (s *Session) claim(ctx context.Context) error {
	record := s.Record()
	unfinished := record.Stage == Claimed || record.Stage == Creating
	if unfinished && record.Owner.Is(s.Owner) && record.Operation.Action == Create {
		record.Model = s.props // The same create, sent again under a new token.
		if record.Stage == Creating {
			return nil
		}
	} else if s.item.Found && !record.Operation.Ended && !record.Operation.Abandoned(s.Now()) {
		return fault.New(fault.AlreadyExists, "%s %s belongs to %s, which is working on it now", s.schema.Name, s.ID, record.Owner)
	}
	live, err := s.observe(ctx, s.props, func(live map[string]any) bool { return live == nil })
	switch {
	case err != nil:
		return err
	case live != nil && record.Owns():
		return fault.New(fault.AlreadyExists, "%s %s already exists and belongs to %s. Remove it there with OnDelete: "+
			"RELEASE, or run `ecscap release` if that stack no longer has it; then import it or set AdoptExisting: true",
			s.schema.Name, s.ID, record.Owner)
	case live != nil && !adopts(s.props):
		return Exists(s.schema.Name + " " + s.ID)
	}
	s.startRecord(Claimed)
	record.Adopted = live != nil
	return nil
}

// Exists is the failure of a create that finds its resource made by someone else. A step may return it only while
// nothing in AWS is this resource's: the Delete that follows will leave everything alone.
func Exists(what string) error {
	return fault.New(fault.AlreadyExists, "%s already exists. To manage it from this stack, import it or set AdoptExisting: true", what)
}

// startRecord replaces the record with a new resource's, keeping what guards against earlier callers.
func (s *Session) startRecord(stage Stage) {
	record := s.Record()
	evicted := slices.DeleteFunc(record.Evicted, s.Owner.Is)
	if record.Stage != Gone && record.Owner.StackID != "" && !record.Owner.Is(s.Owner) {
		evicted = remember(evicted, record.Owner)
	}
	*record = Record{
		Owner: s.Owner, Stage: stage, Created: s.Now(), Mark: s.token, Model: s.props, StackTags: s.StackTags,
		Wrote: record.Wrote, Operation: record.Operation, Superseded: record.Superseded, Evicted: evicted,
	}
}

// requireLive fails unless the resource exists. One that has no record was imported, and gets its record now.
func (s *Session) requireLive(ctx context.Context, model map[string]any) error {
	owned := s.Record().Owns()
	live, err := s.observe(ctx, model, func(live map[string]any) bool { return owned == (live != nil) })
	if err != nil {
		return err
	}
	if live == nil {
		return s.notFound()
	}
	if !owned {
		s.startRecord(Live)
		s.Record().Model = model
	}
	return nil
}

func (s *Session) notFound() error {
	return fault.New(fault.NotFound, "%s %s does not exist", s.schema.Name, s.ID)
}

func (s *Session) beginUpdate(ctx context.Context, req Request, operation *Operation) error {
	previous := s.previous(req)
	if err := s.requireLive(ctx, previous); err != nil {
		return err
	}
	if err := s.requireSameCreateOnly(previous); err != nil {
		return err
	}
	record := s.Record()
	target := digestOf(s.props)
	operation.From = digestOf(previous)
	last := record.Operation
	if last.Reverting && last.succeeded() {
		last.From = "" // Going back from a rollback is another attempt.
	}
	continuesRollback := last.Reverting && !last.succeeded() && last.From == operation.From
	operation.Reverting = operation.From != target && (last.From == target || continuesRollback)
	if operation.Base = operation.Started; (operation.Reverting || record.Partial) && !last.Base.IsZero() {
		operation.Base = last.Base
	}
	// The rollback of an update that never wrote has no size or bound to put back.
	operation.Idle = !record.Partial && record.Stage == Live && digestOf(record.Model) == target
	// Nor has that of an update which was cancelled before it began, and left no trace.
	operation.Reverting = operation.Reverting || operation.Idle && operation.From != target
	if s.Owner.StackID != "" {
		record.Owner = s.Owner
	}
	return nil
}

// previous is the model that an update starts from. The rollback of a refused update sends the invalid one.
func (s *Session) previous(req Request) map[string]any {
	previous := declared(s.schema, Request{Properties: req.Previous})
	for name, value := range identifierOf(s.schema, s.props) {
		if previous[name] == nil {
			previous[name] = value
		}
	}
	switch {
	case len(Check(s.kind, previous)) == 0:
		return previous
	case s.Record().Owns():
		return s.Record().Model
	}
	return s.props
}

// requireSameCreateOnly refuses what only a replacement can do. A name and its ARN are the same.
func (s *Session) requireSameCreateOnly(previous map[string]any) error {
	before, err := s.kind.meaning(previous)
	if err != nil {
		return err
	}
	after, err := s.kind.meaning(s.props)
	if err == nil && s.schema.Replaces(before, after) {
		return fault.New(fault.NotUpdatable, "a create-only property of %s %s has changed: it takes a replacement under a new name",
			s.schema.Name, s.ID)
	}
	return err
}

func (s *Session) beginDelete(ctx context.Context, operation *Operation) error {
	record := s.Record()
	ours := record.Owner.StackID == "" || record.Owner.Is(s.Owner)
	neverMade, halfMade := ours && record.Stage == Claimed, ours && record.Stage == Creating
	if !record.Owns() && !neverMade {
		if err := s.requireLive(ctx, s.deleteSettings()); err != nil {
			return err
		}
	}
	// The rollback of a create that failed takes back what it made, whatever OnDelete says, and nothing that it adopted.
	operation.Release = neverMade || releases(s.deleteSettings()) && !halfMade || record.Adopted && record.Stage != Live
	return nil
}

// whole reports whether the request has a valid model, and not just an identifier.
func (s *Session) whole() bool {
	return len(s.props) > len(s.schema.Identifier) && len(Check(s.kind, s.props)) == 0
}

// deleteSettings returns the request's properties if they are a whole model, else the ledger's.
func (s *Session) deleteSettings() map[string]any {
	record := s.Record()
	switch {
	case s.whole():
		return s.props
	case record.Owns() || record.Owner.Is(s.Owner):
		return record.Model
	}
	return identifierOf(s.schema, s.props)
}

func digestOf(props map[string]any) string {
	props = maps.Clone(props)
	// Changing only how the resource is let go leaves the same thing in AWS.
	delete(props, "AdoptExisting")
	delete(props, "OnDelete")
	raw, _ := json.Marshal(props) //nolint:errchkjson // The properties came from JSON.
	return Digest(string(raw))
}

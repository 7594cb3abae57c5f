package resource

import (
	"context"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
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
		operation.By = s.Owner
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
	s.reportTakeOver(&operation)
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
	if record.Adopted = live != nil; s.canAdopt() {
		record.Made = live == nil
		record.Replaces, err = s.findImported(ctx)
	}
	return err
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
	if live == nil && (s.Record().Stage != Live || !s.kind.restores()) {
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

// hasProperties reports whether the request has a valid model, and not just an identifier.
func (s *Session) hasProperties() bool {
	return len(s.props) > len(s.schema.Identifier) && len(Check(s.kind, s.props)) == 0
}

package resource

import (
	"context"
	"encoding/json"
	"maps"

	"cfn-ecs-capacity/internal/awsapi/fault"
)

func (s *Session) beginUpdate(ctx context.Context, req Request, operation *Operation) error {
	previous := s.previous(req)
	if err := s.requireLive(ctx, previous); err != nil {
		return err
	}
	if err := s.requireSameCreateOnly(previous); err != nil {
		return err
	}
	record := s.Record()
	record.Replaces = ""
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

func digestOf(props map[string]any) string {
	props = maps.Clone(props)
	// Changing only how the resource is let go leaves the same thing in AWS.
	delete(props, "AdoptExisting")
	delete(props, "OnDelete")
	raw, _ := json.Marshal(props) //nolint:errchkjson // The properties came from JSON.
	return Digest(string(raw))
}

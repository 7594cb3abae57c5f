package resource

import (
	"context"
)

func (s *Session) beginDelete(ctx context.Context, operation *Operation) error {
	record := s.Record()
	ours := record.Owner.StackID == "" || record.Owner.Is(s.Owner)
	neverMade, halfMade := ours && record.Stage == Claimed, ours && record.Stage == Creating
	if !record.Owns() && !neverMade {
		settings, err := s.importedSettings(ctx)
		if err == nil {
			err = s.requireLive(ctx, settings)
		}
		if err != nil {
			return err
		}
	}
	// The rollback of a create that failed takes back what it made, whatever OnDelete says, and nothing that it adopted.
	operation.Release = neverMade || record.releases(s.deleteSettings()) && !halfMade || record.Adopted && record.Stage != Live
	if record.Replaces == "" && (operation.Release || !record.Adopted) {
		return nil
	}
	// Nor does the rollback of a create that succeeded take what it adopted.
	back, err := s.RollingBack(ctx)
	if operation.Release = operation.Release || back && record.Adopted; !back {
		record.Replaces = ""
	}
	return err
}

// deleteSettings returns the request's properties if they are a whole model, else the ledger's.
func (s *Session) deleteSettings() map[string]any {
	record := s.Record()
	switch {
	case s.hasProperties():
		return s.props
	case record.Owns() || record.Stage == Claimed && record.Owner.Is(s.Owner):
		return record.Model
	}
	return identifierOf(s.schema, s.props)
}

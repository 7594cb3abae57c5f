package resource

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/engine/ledger"
)

// An import only reads, so the ledger has no record of an imported resource before its first update. A replacement
// learns of such a predecessor from CloudFormation.

// findImported returns the identifier of the imported resource that a create replaces, or "". The stack lists the old
// physical id only until the create has reported the new one.
func (s *Session) findImported(ctx context.Context) (string, error) {
	resources, err := cfnstack.Resources(ctx, s.API, s.Owner.StackID)
	at := slices.IndexFunc(resources, func(r types.StackResourceSummary) bool {
		return aws.ToString(r.LogicalResourceId) == s.Owner.LogicalID && !left(r) && !strings.HasPrefix(aws.ToString(r.ResourceType), "Custom::")
	})
	if at < 0 {
		return "", err
	}
	id, _ := identify(s.schema, identifierFrom(s.schema, aws.ToString(resources[at].PhysicalResourceId)))
	if id == "" || id == s.ID {
		return "", nil
	}
	record, err := recordOf(ctx, s.API, s.kind.TypeName(), id)
	if err != nil || record.Owns() || record.Stage == Claimed && record.Owner.Is(s.Owner) {
		return "", err
	}
	return id, nil
}

// imported returns a stand-in for the record of the imported predecessor, or nil. Its model is what AWS has. What only a
// template can say, such as OnDelete, is taken to be as in the replacement.
func (s *Session) imported(ctx context.Context) (*ledger.Item[Record], error) {
	id := s.Record().Replaces
	if id == "" {
		return nil, nil
	}
	return s.standIn(ctx, id, s.props)
}

func (s *Session) standIn(ctx context.Context, id string, replacement map[string]any) (*ledger.Item[Record], error) {
	item := &ledger.Item[Record]{Key: Key(s.kind.TypeName(), id)}
	reader := &Session{Run: s.Run, Action: Read, ID: id, kind: s.kind, schema: s.schema, item: item}
	identifier := identifierFrom(s.schema, id)
	live, err := reader.observe(ctx, identifier, func(map[string]any) bool { return true })
	item.Value = Record{Owner: s.Owner, Stage: Live, Model: overlay(overlay(replacement, live), identifier)}
	return item, err
}

// importedSettings is deleteSettings for a resource that has no record. Given only its identifier, one that has been
// replaced is taken to have the properties that its replacement declares, with the values that AWS has.
func (s *Session) importedSettings(ctx context.Context) (map[string]any, error) {
	if s.hasProperties() {
		return s.props, nil
	}
	items, err := s.Relatives(ctx)
	at := slices.IndexFunc(items, func(item *ledger.Item[Record]) bool { return item.Value.Replaces == s.ID })
	if err != nil || at < 0 {
		return s.deleteSettings(), err
	}
	declared, identifier := items[at].Value.Model, identifierOf(s.schema, s.props)
	item, err := s.standIn(ctx, s.ID, declared)
	maps.DeleteFunc(item.Value.Model, func(name string, _ any) bool { return declared[name] == nil && identifier[name] == nil })
	return item.Value.Model, err
}

// overlay returns base with the members of top laid over it, at any depth.
func overlay(base, top map[string]any) map[string]any {
	merged := maps.Clone(base)
	for name, value := range top {
		below, nested := base[name].(map[string]any)
		if above, ok := value.(map[string]any); ok && nested {
			value = overlay(below, above)
		}
		merged[name] = value
	}
	return merged
}

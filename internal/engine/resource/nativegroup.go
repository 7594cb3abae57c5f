package resource

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/ledger"
)

// NativeGroup stands in a type's place in the key of a record that no stack has asked for: that of a group whose busy
// hosts a deleted provider has left protected. The group's own deletion would hang on them, so the steward drains them then.
const NativeGroup = "NativeGroup"

// RecordTypes returns all that stands in a type's place in the keys of records.
func RecordTypes() []string { return slices.Concat(schema.Names(), []string{NativeGroup}) }

// nativeGroupLife ends such a record where no steward runs to end it.
const nativeGroupLife = 5 * 365 * 24 * time.Hour

// LeaveToSteward records a NativeGroup, with a memo that is made from the earlier one, if there is any.
func (s *Session) LeaveToSteward(ctx context.Context, groupName string, memo func(earlier json.RawMessage) any) error {
	_, err := ledger.Change(ctx, s.API, Key(NativeGroup, groupName), func(item *ledger.Item[Record]) bool {
		raw, _ := json.Marshal(memo(item.Value.Memo)) //nolint:errchkjson // A memo holds nothing that JSON cannot.
		item.Expires = s.Now().Add(nativeGroupLife)
		item.Value = Record{
			Owner: s.Owner, Stage: Live, Created: s.Now(), Wrote: item.Value.Wrote, Memo: raw,
			Operation: Operation{Token: s.token, Action: Create, Ended: true, SeenAt: s.Now()},
		}
		return true
	})
	return err
}

package resource

import (
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/step"
)

// Between returns an update that declares nothing new, through which the steward runs a type's steps between stack
// operations. It has a copy of the record and stores nothing, so the stack's last operation stays as it ended: the
// caller keeps the progress in the memo, and saves that through the fence.
func (d Definition[M, N]) Between(run *step.Run, fence *Fence, id string, record Record, memo *N) (Op[M, N], error) {
	model, err := d.Decode(record.Model)
	record.Operation = Operation{Token: undoToken, Action: Update}
	s := &Session{
		Run: run, Action: Update, ID: id, Owner: record.Owner, StackTags: record.StackTags,
		kind: d, token: undoToken, props: record.Model, item: &ledger.Item[Record]{Value: record}, fence: fence,
	}
	s.schema, _ = schema.For(d.Name)
	run.Save = fence.Announce
	return Op[M, N]{Session: s, Model: model, Previous: model, Memo: memo}, err
}

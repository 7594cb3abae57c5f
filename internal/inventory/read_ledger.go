package inventory

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
)

func (r *reader) readLedger(ctx context.Context) {
	r.say("the ledger")
	partitions := append(mapped(resource.RecordTypes(), resource.Partition), "cluster", "steward")
	found, names := &Ledger{}, r.names()
	for _, partition := range distinct(partitions) {
		items, err := ledger.Browse[json.RawMessage](ctx, r.api, partition)
		if missing, is := errors.AsType[*fault.Error](err); is && missing.Code == fault.InvalidRequest {
			return // There is no such table.
		}
		if !r.got(PartLedger, "", err) {
			return
		}
		for _, item := range items {
			record, readable := r.recordOf(item)
			_, id, _ := strings.Cut(item.Name, "#") // The steward's notes have the type in front.
			switch {
			case r.Only != nil && !mentions(item.Name+"|"+id, names) && (record.Resource == nil || r.Stack(record.Resource.StackID) == nil):
			case readable:
				found.Records = append(found.Records, record)
			default:
				r.Unknown = append(r.Unknown, Unknown{Part: PartLedger, Of: partition + " " + item.Name, Reason: "AnotherFormat"})
			}
		}
	}
	r.Ledger = found
}

func (r *reader) recordOf(item *ledger.Item[json.RawMessage]) (record Record, readable bool) {
	var data map[string]any
	if item.Err != nil || decode(item.Value, &data) != nil {
		return record, false
	}
	typeName, is := strings.CutPrefix(item.Partition, resource.Partition(""))
	record = Record{Partition: item.Partition, Name: item.Name, Revision: item.Revision, Expires: item.Expires, Data: encode(r.Salt.Record(typeName, data))}
	if !is {
		return record, true
	}
	var stored resource.Record
	err := json.Unmarshal(item.Value, &stored)
	op := stored.Operation
	record.Resource = &ResourceRecord{
		Type: typeName, StackID: stored.Owner.StackID, LogicalID: stored.Owner.LogicalID, Stage: string(stored.Stage),
		Action: string(op.Action), Started: op.Started, Ended: op.Ended, Failed: op.Failure() != nil, Unrestored: op.Unrestored,
		Abandoned: stored.Owns() && op.Abandoned(r.TakenAt),
	}
	return record, err == nil
}

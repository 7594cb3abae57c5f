package doctor

import (
	"encoding/json"
	"fmt"
	"strings"

	"cfn-ecs-capacity/internal/inventory"
)

// watchedGroup is the ledger's type for a native group that a deleted provider has left to the steward.
const watchedGroup = "NativeGroup"

type ledgerIndex struct {
	records []*record
	// recordOf and stewarded are by TYPE#ID. stewarded has the resources on which the steward has work under way.
	recordOf  map[string]*record
	stewarded map[string]bool
}

// record is what the rules use of a resource's record, in the ledger's format 1.
type record struct {
	*inventory.ResourceRecord `json:"-"`
	id                        string

	Model struct {
		Cluster              string
		ScaleIn              struct{ Force any }
		RestoreAfterRecreate any
		Policies             []struct{ PolicyName string }
		ScheduledActions     []struct{ ScheduledActionName string }
	}
	Operation struct{ Dropped *struct{ KeptBy string } }
	Memo      struct {
		Provider string
		Hold     struct {
			Min, Max  *struct{ Original int32 }
			Suspended []string
		}
	}
}

func (a *account) indexLedger() {
	a.ledgerIndex = ledgerIndex{recordOf: map[string]*record{}, stewarded: map[string]bool{}}
	if a.Ledger == nil {
		return
	}
	for _, item := range a.Ledger.Records {
		switch {
		case item.Resource != nil:
			r := &record{ResourceRecord: item.Resource, id: item.Name}
			// Each type has its own shapes of model and memo. What does not fit these is skipped, and the rest decoded.
			_ = json.Unmarshal(item.Data, r)
			a.records, a.recordOf[r.Type+"#"+r.id] = append(a.records, r), r
		case item.Partition == "steward":
			var notes struct{ Work *struct{} }
			a.stewarded[item.Name] = json.Unmarshal(item.Data, &notes) == nil && notes.Work != nil
		}
	}
}

// live returns the record of a resource that exists in AWS, or nil.
func (a *account) live(typeName, id string) *record {
	if r := a.recordOf[typeName+"#"+id]; r != nil && r.owns() {
		return r
	}
	return nil
}

func (r *record) owns() bool { return r.Stage == "live" || r.Stage == "creating" }

// working reports whether an operation, its stack or the steward is at work on a resource.
func (a *account) working(typeName, id string) bool {
	r := a.live(typeName, id)
	return r != nil && (r.Action != "" && !r.Ended && !r.Abandoned || a.stewarded[typeName+"#"+id] || a.stackByID[r.StackID].changing())
}

// clusterOf returns nil where the inventory does not have the resource's cluster.
func (a *account) clusterOf(r *record) *cluster {
	if name, _, composite := strings.Cut(r.id, "|"); composite {
		return a.clusterNamed[name]
	}
	if g := a.groupBehind[r.id]; g != nil && r.Type == ourProvider {
		return g.cluster
	}
	return a.clusterNamed[shortName(r.Model.Cluster)]
}

// isTrue reads a property, which a template may give as text.
func isTrue(value any) bool { return strings.EqualFold(fmt.Sprint(value), "true") }

func (r *record) String() string {
	if parts := strings.Split(r.StackID, "/"); len(parts) > 1 {
		return r.LogicalID + " of the stack " + parts[1]
	}
	return "the " + r.Type + " " + r.id
}

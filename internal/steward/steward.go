// Package steward does the work that falls between stack operations: scaling in, consolidating, restoring scaling, undoing
// what an abandoned operation left, and finishing a rollback that kept hosts or a delete that a stack has given up. It runs
// once a minute and keeps its progress in the ledger.
package steward

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/engine/quota"
	"cfn-ecs-capacity/internal/engine/resource"
)

// Mode says how much the steward may do.
type Mode string

// The modes. In any of them the steward puts back, or sees to its end, what it began while it was On.
const (
	Off Mode = "OFF"
	// Observe logs what the steward would do, and begins nothing.
	Observe Mode = "OBSERVE"
	On      Mode = "ON"
	// windingDown is the mode of a visit to such work.
	windingDown Mode = "winding down"
)

// A run ends inside its minute: no visit starts after startBy, and none lasts longer than visitLimit, plus the time to
// note its outcome.
const (
	startBy    = 30 * time.Second
	visitLimit = 20 * time.Second
)

// ParseMode reads a mode in any letter case.
func ParseMode(text string) (Mode, error) {
	mode := Mode(strings.ToUpper(text))
	if !slices.Contains([]Mode{Off, Observe, On}, mode) {
		return "", fmt.Errorf("the steward's mode must be OFF, OBSERVE or ON, not %q", text)
	}
	return mode, nil
}

// Run visits the resources that need it, once. The error names each that had trouble; the others were visited anyway.
func Run(ctx context.Context, env awsapi.Env, mode Mode) error {
	mode, err := ParseMode(string(mode))
	if err != nil {
		return err
	}
	started := env.Clock.Now()
	resources, err := Resources(ctx, awsapi.New(env))
	if err != nil && mode == Off { // Someone who has turned the steward off wants no alarm about its ledger.
		env.Log.WarnContext(ctx, "cannot look for work to wind down", "cause", err)
		return nil
	}
	if err != nil {
		return err
	}
	ctx, outbox := monitor.Open(ctx)
	defer outbox.Publish(ctx, env, publishLimit)
	troubles := []error{measure(ctx, env, resources)}
	var visits []*visit
	lists := map[string]*cluster.List{}
	for _, r := range resources {
		switch job, trouble := jobFor(r, started), r.Notes.Value.ErrorBackoff; {
		case mode != On && r.Err == nil && job != nil && r.begun():
			visits = append(visits, &visit{Resource: r, job: job, mode: windingDown, all: resources})
		case mode == Off:
		case r.Err != nil:
			troubles = append(troubles, r.Err)
		case job == nil:
		case !trouble.Holds(started):
			visits = append(visits, &visit{Resource: r, job: job, mode: mode, all: resources, lists: lists})
		case trouble.Count > toleratedErrors:
			// The alarm counts failed runs, and would clear during a long back-off.
			troubles = append(troubles, fmt.Errorf("%s %s: %s", r.Type, r.ID, trouble.Cause))
		}
	}
	agenda, pacer := newAgenda(visits, started), quota.NewSteward(awsapi.New(env), mode != On)
	for v := agenda.next(env.Clock.Now()); v != nil; v = agenda.next(env.Clock.Now()) {
		troubles = append(troubles, v.run(ctx, env, pacer))
	}
	pacer.Close(ctx)
	if agenda.due() > 0 {
		env.Log.WarnContext(ctx, "out of time; the next run starts with other resources", "unvisited", agenda.due())
	}
	return errors.Join(troubles...)
}

// Resource is what the ledger holds about one resource.
type Resource struct {
	Type, ID string
	Record   *ledger.Item[resource.Record]
	Notes    *ledger.Item[Notes]
	// Err is set when this version cannot read the record or the notes.
	Err error
}

// Resources returns the resources that have not been deleted or released, by type and identifier.
func Resources(ctx context.Context, api *awsapi.Clients) ([]Resource, error) {
	stored, err := ledger.Browse[Notes](ctx, api, notesPartition)
	if err != nil {
		return nil, awsapi.Explain(err)
	}
	notes := map[ledger.Key]*ledger.Item[Notes]{}
	for _, item := range stored {
		notes[item.Key] = item
	}
	var resources []Resource
	for _, name := range resource.RecordTypes() {
		records, err := ledger.Browse[resource.Record](ctx, api, resource.Partition(name))
		if err != nil {
			return nil, awsapi.Explain(err)
		}
		for _, record := range records {
			r := Resource{Type: name, ID: record.Name, Record: record, Notes: notes[notesKey(name, record.Name)]}
			if r.Notes == nil || r.Notes.Err == nil && !r.Notes.Value.about(record.Value) {
				r.Notes = &ledger.Item[Notes]{Key: notesKey(name, record.Name)}
			}
			if r.Err = errors.Join(record.Err, r.Notes.Err); record.Value.Stage != resource.Gone {
				resources = append(resources, r)
			}
		}
	}
	return resources, nil
}

package steward

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

const (
	renewing = "renewing hosts"
	// renewEvery is the number of minutes between two looks at a quiet group's hosts. It is a multiple of turnEvery.
	renewEvery = 10
	// shortestBatchPause outlasts a read from before a batch's last write.
	shortestBatchPause = 90 * time.Second
	// toleratedBatches is how many batches in a row may fail before that is worth an alarm.
	toleratedBatches = 1
	mostFailedHosts  = 200
)

// Renewals is the steward's memory of a group's batches.
type Renewals struct {
	// Ended is when the last one did.
	Ended time.Time `json:"ended,omitzero"`
	// Backoff holds off new ones after one that failed, and Failed holds the hosts of those, the latest last.
	Backoff Backoff  `json:"backoff,omitzero"`
	Failed  []string `json:"failed,omitempty"`
}

// renews reports whether the resource is a group that asks for any kind of renewal.
func (r Resource) renews() bool {
	model := r.Record.Value.Model
	return r.Type == autoscalinggroup.Type.Name && (model["MaxInstanceLifetime"] != nil || model["Renewal"] != nil || model["CapacityRebalance"] == true)
}

// renewal returns the batch that is under way and the image that has stopped renewals. Either may be nil.
func (r Resource) renewal() (*autoscalinggroup.Batch, *autoscalinggroup.BadImage) {
	var memo struct {
		Batch *autoscalinggroup.Batch    `json:"renewal"`
		Bad   *autoscalinggroup.BadImage `json:"badImage"`
	}
	if !r.renews() || json.Unmarshal(r.Record.Value.Memo, &memo) != nil {
		return nil, nil
	}
	if !memo.Batch.Of(r.Record.Value.Operation) {
		return nil, memo.Bad
	}
	return memo.Batch, memo.Bad
}

func (r Resource) inBatch() bool {
	batch, _ := r.renewal()
	return batch != nil
}

// BadImage returns the image that has stopped the group's renewals, or nil.
func (r Resource) BadImage() *autoscalinggroup.BadImage {
	_, bad := r.renewal()
	return bad
}

// renewGroup is the visit to a group that renews. A batch has the group to itself.
func (v *visit) renewGroup(ctx context.Context) error {
	batch, bad := v.renewal()
	err := v.renew(ctx, batch != nil)
	if v.memo != nil {
		batch, bad = v.renewal()
	}
	if err == nil && batch == nil && v.needsManaging(v.agenda.started) {
		err = v.manageGroup(ctx)
	}
	if err == nil {
		err = v.watchOwnProvider(ctx)
	}
	switch backoff := v.notes().Renewals.Backoff; {
	case v.mode == windingDown:
	case bad != nil:
		v.alert = errors.Join(v.alert, fmt.Errorf("%s. %s", strings.TrimSuffix(bad.String(), "."), bad.Advice()))
	case backoff.Count > toleratedBatches:
		v.alert = errors.Join(v.alert, fmt.Errorf("its last %d renewals have failed: %s", backoff.Count, backoff.Cause))
	}
	return err
}

// renewVisit is a visit that has reason to read a renewing group.
type renewVisit struct {
	*groupVisit
	renewer *autoscalinggroup.Renewer
}

func (v *visit) renew(ctx context.Context, begun bool) error {
	if work := v.notes().Work; !begun && work != nil && work.Kind == renewing {
		v.notes().Work = nil // A run died between the batch's end and the note of it.
	}
	if !begun && (v.mode == windingDown || v.begun() || v.Record.Value.Partial) {
		return nil
	}
	risks, err := v.readRisks(ctx)
	if err != nil || !begun && !risks.Found && !v.looksNow() {
		return err
	}
	r, err := v.visitToRenew(ctx, begun)
	if err != nil {
		return err
	}
	risky, err := r.atRisk(ctx, risks)
	switch {
	case err != nil:
		return err
	case begun && risky != nil && v.mode == On:
		r.renewer.Prefer(risky)
		return r.advanceBatch(ctx)
	case begun:
		return r.advanceBatch(ctx)
	case risky != nil:
		return r.beginBatch(ctx, risky)
	case r.live == nil || !v.looksNow():
		return nil
	}
	return r.look(ctx)
}

// looksNow reports whether this is the group's minute, or the last batch has ended so lately that another may be due.
func (v *visit) looksNow() bool {
	return v.minute(v.agenda.started)%renewEvery == 0 || v.now().Sub(v.notes().Renewals.Ended) < renewEvery*time.Minute
}

func (v *visit) visitToRenew(ctx context.Context, begun bool) (r *renewVisit, err error) {
	r = &renewVisit{groupVisit: &groupVisit{visit: v, own: new(autoscalinggroup.Memo)}}
	if err := v.loadMemo(r.own); err != nil {
		return nil, err
	}
	// The batch's progress is stored with every intent, as an operation's is.
	v.fence = resource.NewFence(v.api, func(ctx context.Context) error {
		if err := r.renewer.Checkpoint(); err != nil {
			return err
		}
		return v.announce(ctx)
	})
	if r.renewer, err = autoscalinggroup.NewRenewer(v.api, v.fence, v.ID, v.Record.Value, r.own); err != nil {
		return nil, err
	}
	if begun {
		if err := v.acquire(ctx, fleet.LeaseName(v.ID)); err != nil {
			return nil, err
		}
	}
	r.model = r.renewer.Model()
	r.live, err = r.renewer.Group(ctx)
	return r, err
}

// look begins a batch of hosts that are too old, have an earlier image or crowd a zone, if there are any and the time is right.
func (r *renewVisit) look(ctx context.Context) error {
	if r.renewer.LifetimeIsSet(r.live) && r.propose(ctx, "turn off Auto Scaling's own MaxInstanceLifetime, which would replace hosts unchecked") {
		return r.renewer.TakeLifetime(ctx, r.live)
	}
	if found, err := r.emptyBadPool(ctx); err != nil || found {
		return err
	}
	if err := r.reviewBadImage(ctx); err != nil || r.own.BadImage != nil {
		return err
	}
	renewals, now := &r.notes().Renewals, r.now()
	pause := max(time.Duration(aws.ToInt32(r.model.RollingUpdate.PauseSeconds))*time.Second, shortestBatchPause)
	if renewals.Backoff.Holds(now) || now.Sub(renewals.Ended) < pause || now.Sub(r.Record.Value.Operation.SeenAt) < fleet.QuietTime ||
		r.shrinkIsDue(now) || !r.renewer.WindowOpen() {
		return nil
	}
	batch, err := r.renewer.Due(ctx, r.live, renewals.Failed)
	if err == nil && batch == nil {
		batch, err = r.renewer.Uneven(ctx, r.live, renewals.Failed)
	}
	if err != nil {
		return err
	}
	if batch == nil {
		*renewals = Renewals{}
		return nil
	}
	stack, err := cfnstack.Find(ctx, r.api, r.Record.Value.Owner.StackID)
	if err != nil {
		return err
	}
	if cfnstack.InProgress(stack) || r.neighbourBusy() || r.neighbourRenews() {
		r.env.Log.InfoContext(ctx, "not renewing hosts yet: a stack operation or another renewal is at work in the stack or cluster")
		return nil
	}
	return r.beginBatch(ctx, batch)
}

// emptyBadPool reports whether the warm pool still has a bad image that the group has left behind. That batch moves no
// task, so it waits for no window.
func (r *renewVisit) emptyBadPool(ctx context.Context) (found bool, err error) {
	batch, err := r.renewer.BadPool(ctx, r.live)
	if err != nil || batch == nil {
		return false, err
	}
	if now := r.now(); now.Sub(r.notes().Renewals.Ended) < shortestBatchPause || now.Sub(r.Record.Value.Operation.SeenAt) < fleet.QuietTime || r.neighbourBusy() {
		return true, nil
	}
	return true, r.beginBatch(ctx, batch)
}

func (r *renewVisit) reviewBadImage(ctx context.Context) error {
	if forgotten, err := r.renewer.ReviewBadImage(ctx); err != nil || !forgotten || r.mode == Observe {
		return err
	}
	r.env.Log.InfoContext(ctx, "the image has changed, so hosts are renewed again")
	r.notes().Renewals = Renewals{}
	return r.saveRecord(ctx)
}

// neighbourRenews reports whether another group of the cluster has a batch under way, whose tasks may come here.
func (r *renewVisit) neighbourRenews() bool {
	return slices.ContainsFunc(r.all, func(other Resource) bool {
		cluster, _ := other.Record.Value.Model["Cluster"].(string)
		return other.Record != r.Record && awsapi.Name(cluster) == r.model.Cluster && other.inBatch()
	})
}

func (r *renewVisit) beginBatch(ctx context.Context, batch *autoscalinggroup.Batch) error {
	obstacle, err := r.renewer.Obstacle(ctx, r.live, batch)
	if err != nil {
		return err
	}
	if obstacle != "" {
		r.env.Log.InfoContext(ctx, "not renewing hosts yet: "+obstacle)
		return nil
	}
	if !r.propose(ctx, "replace %v: %s", slices.Concat(batch.Hosts, batch.StaleWarm), batch.Why) {
		return nil
	}
	if err := r.acquire(ctx, fleet.LeaseName(r.ID)); err != nil {
		return err
	}
	if err := r.renewer.Begin(ctx, r.live, batch); err != nil {
		return err
	}
	return r.advanceBatch(ctx)
}

// advanceBatch takes the batch one pass further.
func (r *renewVisit) advanceBatch(ctx context.Context) error {
	batch, stop := r.renewer.Batch(), ""
	switch {
	case r.mode == windingDown:
		stop = "StewardMode is no longer ON"
	case !batch.Spot && r.neighbourBusy():
		stop = "a stack operation has begun in the stack or cluster"
	}
	pause, trouble := r.renewer.Advance(ctx, r.live, stop)
	if err := r.renewer.Checkpoint(); err != nil {
		return err
	}
	if err := r.saveRecord(ctx); err != nil {
		return err
	}
	notes := r.notes()
	notes.Work = cmp.Or(notes.Work, &Work{Kind: renewing})
	work, at := notes.Work, batch.Progress
	work.Progress = step.State{Step: renewing + ": " + at.Step, Since: at.Since, Deadline: at.Deadline}
	if at.Failure != nil {
		work.CalledOff = at.Failure.Message
	}
	switch {
	case pause != nil:
		r.env.Log.InfoContext(ctx, renewing+": "+pause.Message)
		if pause.Reason != work.Reason {
			work.Reason, work.ProgressAt = pause.Reason, r.now()
		}
	case trouble == nil:
		r.concludeBatch(ctx, batch)
	}
	return trouble
}

func (r *renewVisit) concludeBatch(ctx context.Context, batch *autoscalinggroup.Batch) {
	notes, failure := r.notes(), batch.Progress.Failure
	renewals := &notes.Renewals
	notes.Work, renewals.Ended = nil, r.now()
	switch {
	case failure == nil:
		r.env.Log.InfoContext(ctx, "finished "+renewing, "instances", batch.Hosts)
		if !batch.Spot {
			renewals.Backoff = Backoff{}
		}
	case batch.CalledOff:
		r.env.Log.InfoContext(ctx, "stopped "+renewing, "cause", failure.Message)
	default:
		failed := slices.DeleteFunc(renewals.Failed, func(id string) bool { return slices.Contains(batch.Hosts, id) })
		failed = append(failed, batch.Hosts...)
		renewals.Failed = failed[max(0, len(failed)-mostFailedHosts):]
		count := renewals.Backoff.Count
		renewals.Backoff.extend(r.now(), shortestDrainBackoff, longestDrainBackoff, failure.Message)
		renewals.Backoff.Count = count + 1 // Two windows may lie further apart than a back-off remembers.
		r.env.Log.WarnContext(ctx, "failed "+renewing, "cause", failure.Message, "until", renewals.Backoff.Until)
	}
}

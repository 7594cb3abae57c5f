package providerlist

import (
	"context"
	"errors"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/step"
)

// othersBusy is how long an applied change waits for a cluster that only other changes keep busy.
const othersBusy = 3 * time.Minute

// The outcomes of Apply that callers tell apart.
var (
	ErrNoCluster = errors.New("the cluster does not exist")
	ErrInUse     = errors.New("ECS says that the capacity provider is in use")
)

// Apply makes the edits in one put and is done when ECS shows them. The first edit is about the caller's own provider.
// token names the operation; a later operation's edits of the same provider replace those still pending.
func Apply(ctx context.Context, run *step.Run, token, clusterName string, edits ...cluster.Edit) (step.Result, error) {
	list, err := cluster.Find(ctx, run.API, clusterName)
	if err != nil {
		return step.Done, err
	}
	if list == nil {
		return step.Done, ErrNoCluster
	}
	wanted := intent{ID: token + " " + run.Step + " " + edits[0].Provider, Edits: edits}
	r, leased, err := addIntent(ctx, run, list, wanted)
	if err == nil && leased {
		r, err = putPending(ctx, run.API, clusterName, r)
	}
	if err != nil {
		return step.Done, err
	}
	switch mine := r.find(wanted.ID); {
	case mine == nil || mine.pending():
		return r.spaced(r.obstacle(list), run), nil
	case mine.Applied:
		result, err := confirm(list, mine, run.Now())
		return r.spaced(result, run), err
	default:
		return step.Done, takeRefusal(ctx, run.API, clusterName, mine)
	}
}

// spaced keeps the operations that wait for one cluster to a few reads a second between them.
func (r *record) spaced(result step.Result, run *step.Run) step.Result {
	const perIntent, few = 200 * time.Millisecond, 10
	if len(r.Intents) <= few || run.Elapsed() > othersBusy {
		return result
	}
	return result.After(time.Duration(len(r.Intents)) * perIntent)
}

// addIntent puts the intent on the record if it is not there, and takes the lease if a put can be made now.
func addIntent(ctx context.Context, run *step.Run, list *cluster.List, wanted intent) (r *record, leased bool, err error) {
	// Other stacks will act on the intent, so only an operation that has just proved itself current may add it.
	ctx, cancel := run.API.Clock.WithDeadline(ctx, run.Now().Add(awsapi.CallTimeout))
	defer cancel()
	for proven := false; ; proven = true {
		unsaved := false
		r, err = changeRecord(ctx, run.API, list.Cluster, func(r *record, now time.Time) bool {
			mine := r.find(wanted.ID)
			leased, unsaved = false, mine == nil && !proven
			if mine == nil && r.needless(list, wanted, now) {
				unsaved = false
				r.Intents = append(r.Intents, intent{ID: wanted.ID, Edits: wanted.Edits, Applied: true}) // Not stored: for the caller only.
				return false
			}
			if unsaved || mine != nil && !mine.pending() {
				return false
			}
			changed := r.note(list, now)
			if mine == nil {
				r.drop(wanted.Edits[0].Provider)
				r.Intents = append(r.Intents, wanted)
				mine = r.find(wanted.ID)
			}
			if now.Sub(mine.At) > rememberFor/2 {
				mine.At, changed = now, true
			}
			leased = !list.Busy && r.staleReason(list) == "" && r.lease(wanted.ID, now)
			return changed || leased
		})
		if err != nil || !unsaved {
			return r, leased, err
		}
		if err := run.Save(ctx); err != nil {
			return nil, false, err
		}
	}
}

// needless reports whether the list already is as wanted, with no put of ours pending or unconfirmed.
func (r *record) needless(list *cluster.List, wanted intent, now time.Time) bool {
	return list.Shows(wanted.Edits...) && r.Holder == "" && r.trusts(list, now) && !slices.ContainsFunc(r.Intents, intent.pending)
}

func (r *record) lease(holder string, now time.Time) bool {
	if r.held(now) {
		return false
	}
	if r.Holder != "" {
		r.Unsure = now // The last holder never said how its put ended.
	}
	r.Holder, r.HeldUntil = holder, now.Add(ledger.LeaseTerm)
	return true
}

func (r *record) obstacle(list *cluster.List) step.Result {
	if list.Busy {
		return step.Wait("the cluster %s is busy with an earlier change", list.Cluster)
	}
	if reason := r.staleReason(list); reason != "" {
		return step.Wait("%s", reason)
	}
	return step.Wait("waiting for a turn to change the cluster %s", list.Cluster)
}

// confirm looks at the operation's own entry only: the others are not its business.
func confirm(list *cluster.List, mine *intent, now time.Time) (step.Result, error) {
	own := mine.Edits[0]
	statuses := list.AttachmentStatuses(own.Provider)
	switch {
	case !list.Shows(own):
		return step.Wait("ECS does not show the change to %s in the cluster %s yet", own.Provider, list.Cluster), nil
	case list.Busy && (now.Sub(mine.At) < othersBusy || slices.ContainsFunc(statuses, func(s string) bool { return s != "CREATED" })):
		return step.Wait("ECS is applying the change to the cluster %s", list.Cluster), nil
	case own.Verb == cluster.Attach && slices.Contains(statuses, "FAILED"):
		return step.Done, fault.New(fault.General, "ECS could not set up scaling or draining for %s in the cluster %s: check "+
			"that its Auto Scaling group exists and has the tag AmazonECSManaged", own.Provider, list.Cluster)
	}
	return step.Done, nil
}

// takeRefusal takes a refused intent off the record, so that asking again is a new attempt, and returns the refusal.
func takeRefusal(ctx context.Context, api *awsapi.Clients, clusterName string, mine *intent) error {
	_, err := changeRecord(ctx, api, clusterName, func(r *record, _ time.Time) bool {
		return r.find(mine.ID) != nil && r.drop(mine.Edits[0].Provider)
	})
	switch {
	case err != nil:
		return err
	case mine.InUse:
		return ErrInUse
	}
	return mine.Refusal
}

// Withdraw takes back what is still pending for a provider. It waits for a put under way, which may include it.
func Withdraw(ctx context.Context, api *awsapi.Clients, clusterName, provider string) (step.Result, error) {
	underWay := false
	_, err := changeRecord(ctx, api, clusterName, func(r *record, now time.Time) bool {
		pending := slices.ContainsFunc(r.Intents, func(i intent) bool { return i.pending() && i.Edits[0].Provider == provider })
		underWay = pending && r.held(now)
		return pending && !underWay && r.drop(provider)
	})
	if underWay {
		return step.Wait("a change to the cluster %s is under way", clusterName), err
	}
	return step.Done, err
}

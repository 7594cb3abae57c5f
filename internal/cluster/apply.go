package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/ledger"
	"cfn-ecs-capacity/internal/step"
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
func Apply(ctx context.Context, run *step.Run, token, cluster string, edits ...Edit) (step.Result, error) {
	list, err := describe(ctx, run.API, cluster)
	if err != nil {
		return step.Done, err
	}
	if list == nil {
		return step.Done, ErrNoCluster
	}
	wish := intent{ID: token + " " + run.Step + " " + edits[0].Provider, Edits: edits}
	b, leading, err := post(ctx, run, list, wish)
	if err == nil && leading {
		b, err = lead(ctx, run.API, cluster, b)
	}
	if err != nil {
		return step.Done, err
	}
	switch mine := b.find(wish.ID); {
	case mine == nil || mine.pending():
		return b.obstacle(list), nil
	case mine.Applied:
		return confirm(list, mine, run.Now())
	default:
		return step.Done, collect(ctx, run.API, cluster, mine)
	}
}

// post puts the wish on the board if it is not there, and takes the lease if a put can be made now.
func post(ctx context.Context, run *step.Run, list *List, wish intent) (b *board, leading bool, err error) {
	// Other stacks will act on the wish, so only an operation that has just proved itself current may post it.
	ctx, cancel := run.API.Clock.WithDeadline(ctx, run.Now().Add(awsapi.CallTimeout))
	defer cancel()
	for proven := false; ; proven = true {
		unposted := false
		b, err = changeBoard(ctx, run.API, list.Cluster, func(b *board, now time.Time) bool {
			mine := b.find(wish.ID)
			leading, unposted = false, mine == nil && !proven
			if mine == nil && b.needless(list, wish, now) {
				unposted = false
				b.Intents = append(b.Intents, intent{ID: wish.ID, Edits: wish.Edits, Applied: true}) // Not stored: for the caller only.
				return false
			}
			if unposted || mine != nil && !mine.pending() {
				return false
			}
			news := b.note(list, now)
			if mine == nil {
				b.drop(wish.Edits[0].Provider)
				b.Intents = append(b.Intents, wish)
				mine = b.find(wish.ID)
			}
			if now.Sub(mine.At) > memory/2 {
				mine.At, news = now, true
			}
			leading = !list.Busy && b.doubt(list) == "" && b.lease(wish.ID, now)
			return news || leading
		})
		if err != nil || !unposted {
			return b, leading, err
		}
		if err := run.Save(ctx); err != nil {
			return nil, false, err
		}
	}
}

// needless reports whether the list already is as wished, with nothing of ours pending or in doubt about it.
func (b *board) needless(list *List, wish intent, now time.Time) bool {
	return list.Shows(wish.Edits...) && b.Holder == "" && b.trusts(list, now) && !slices.ContainsFunc(b.Intents, intent.pending)
}

func (b *board) lease(holder string, now time.Time) bool {
	if b.held(now) {
		return false
	}
	if b.Holder != "" {
		b.Unsure = now // The last holder never said how its put ended.
	}
	b.Holder, b.HeldUntil = holder, now.Add(ledger.LeaseTerm)
	return true
}

func (b *board) obstacle(list *List) step.Result {
	if list.Busy {
		return step.Wait("the cluster %s is busy with an earlier change", list.Cluster)
	}
	if doubt := b.doubt(list); doubt != "" {
		return step.Wait("%s", doubt)
	}
	return step.Wait("waiting for a turn to change the cluster %s", list.Cluster)
}

// confirm looks at the operation's own entry only: the others are not its business.
func confirm(list *List, mine *intent, now time.Time) (step.Result, error) {
	own := mine.Edits[0]
	statuses := list.attachmentStatuses(own.Provider)
	switch {
	case !list.Shows(own):
		return step.Wait("ECS does not show the change to %s in the cluster %s yet", own.Provider, list.Cluster), nil
	case list.Busy && (now.Sub(mine.At) < othersBusy || slices.ContainsFunc(statuses, func(s string) bool { return s != "CREATED" })):
		return step.Wait("ECS is applying the change to the cluster %s", list.Cluster), nil
	case own.Verb == Attach && slices.Contains(statuses, "FAILED"):
		return step.Done, fault.New(fault.General, "ECS could not set up scaling or draining for %s in the cluster %s: check "+
			"that its Auto Scaling group exists and has the tag AmazonECSManaged", own.Provider, list.Cluster)
	}
	return step.Done, nil
}

// collect takes a refused intent off the board, so that asking again is a new attempt, and returns the refusal.
func collect(ctx context.Context, api *awsapi.Clients, cluster string, mine *intent) error {
	_, err := changeBoard(ctx, api, cluster, func(b *board, _ time.Time) bool {
		return b.find(mine.ID) != nil && b.drop(mine.Edits[0].Provider)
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
func Withdraw(ctx context.Context, api *awsapi.Clients, cluster, provider string) (step.Result, error) {
	underWay := false
	_, err := changeBoard(ctx, api, cluster, func(b *board, now time.Time) bool {
		pending := slices.ContainsFunc(b.Intents, func(i intent) bool { return i.pending() && i.Edits[0].Provider == provider })
		underWay = pending && b.held(now)
		return pending && !underWay && b.drop(provider)
	})
	if underWay {
		return step.Wait("a change to the cluster %s is under way", cluster), err
	}
	return step.Done, err
}

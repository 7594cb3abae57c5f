package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/provider"
)

// putMargin is the end of the lease in which no put is sent, so that none lands under the next holder.
const putMargin = 3 * awsapi.CallTimeout

// turn is what the lease's holder did.
type turn struct {
	// next is the list with the shared intents laid over it.
	next    *List
	shared  []intent
	refused map[string]*fault.Error
	// sent says that a put was made, and err how the turn ended.
	sent bool
	err  error
}

// lead makes one put for all pending intents, records the outcome and frees the lease.
func lead(ctx context.Context, api *awsapi.Clients, cluster string, leased *board) (*board, error) {
	t := &turn{refused: map[string]*fault.Error{}}
	putCtx, cancel := api.Clock.WithDeadline(ctx, leased.HeldUntil.Add(-putMargin))
	t.err = t.take(putCtx, api, cluster, leased)
	cancel()
	b, err := changeBoard(ctx, api, cluster, func(b *board, now time.Time) bool {
		// A holder that outstayed its lease says nothing: its successor already counts the put as possibly made.
		if b.Holder != leased.Holder || !b.HeldUntil.Equal(leased.HeldUntil) {
			return false
		}
		t.record(b, now)
		return true
	})
	if err == nil && !t.refusedByECS() {
		err = t.err
	}
	return b, err
}

func (t *turn) take(ctx context.Context, api *awsapi.Clients, cluster string, b *board) error {
	list, err := describe(ctx, api, cluster)
	if err != nil || list == nil || list.Busy || b.doubt(list) != "" {
		return err
	}
	managed, err := provider.ManagedInstances(ctx, api, list.Providers)
	if err != nil {
		return err
	}
	t.next = list
	for _, i := range b.batch() {
		if refusal, _ := t.next.Refusal(managed, i.Edits...); refusal != nil {
			t.refused[i.ID] = refusal
			continue
		}
		t.next, t.shared = t.next.With(i.Edits...), append(t.shared, i)
	}
	if len(t.shared) == 0 || t.next.equal(list) && b.trusts(list, api.Clock.Now()) {
		return nil
	}
	t.sent = true
	return put(ctx, api, t.next, managed)
}

// put replaces the list. Managed Instances providers stay in a cluster without being named, and ECS has at times
// refused a list that names them (hashicorp/terraform-provider-aws#44783 and #46346). So they are named only when ECS
// wants that for the default strategy.
func put(ctx context.Context, api *awsapi.Clients, list *List, managed []string) error {
	isManaged := func(name string) bool { return slices.Contains(managed, name) }
	in := &ecs.PutClusterCapacityProvidersInput{
		Cluster:                         &list.Cluster,
		CapacityProviders:               slices.DeleteFunc(append([]string{}, list.Providers...), isManaged),
		DefaultCapacityProviderStrategy: list.Default.Items(),
	}
	_, err := api.ECS().PutClusterCapacityProviders(ctx, in)
	if awsapi.Is(err, "InvalidParameterException") && slices.ContainsFunc(list.Default.Providers(), isManaged) {
		in.CapacityProviders = list.Providers
		_, err = api.ECS().PutClusterCapacityProviders(ctx, in)
	}
	return err
}

// refusedByECS reports whether the put failed for what it said, rather than for who sent it or when.
func (t *turn) refusedByECS() bool {
	return t.sent && (awsapi.Is(t.err, "ResourceInUseException") ||
		awsapi.Means(t.err, fault.InvalidRequest) || awsapi.Means(t.err, fault.LimitExceeded))
}

func (t *turn) record(b *board, now time.Time) {
	if t.sent && awsapi.MayHaveLanded(t.err) {
		// The put may still be on its way. The lease runs out instead, and the next holder is told to be unsure.
		b.HeldUntil = now.Add(awsapi.CallTimeout)
		return
	}
	b.Holder, b.HeldUntil = "", time.Time{}
	if t.err == nil {
		t.recordSuccess(b, now)
	}
	if !t.refusedByECS() {
		return
	}
	for _, shared := range t.shared {
		i := b.find(shared.ID)
		if i != nil && len(t.shared) > 1 {
			i.Alone = true
		} else if i != nil {
			i.Refusal, i.InUse, i.At = awsapi.Explain(t.err), awsapi.Is(t.err, "ResourceInUseException"), now
		}
	}
}

func (t *turn) recordSuccess(b *board, now time.Time) {
	for id, refusal := range t.refused {
		if i := b.find(id); i != nil {
			i.Refusal, i.At = refusal, now
		}
	}
	for _, shared := range t.shared {
		if i := b.find(shared.ID); i != nil {
			i.Applied, i.At = true, now
		}
		for _, edit := range shared.Edits {
			if t.sent {
				b.Written[edit.Provider] = written{t.next.place(edit.Provider), now}
			}
		}
	}
}

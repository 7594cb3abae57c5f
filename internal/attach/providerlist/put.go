package providerlist

import (
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/provider"
)

// putMargin is the end of the lease in which no put is sent, so that none lands under the next holder.
const putMargin = 3 * awsapi.CallTimeout

// putAttempt is what the lease's holder did.
type putAttempt struct {
	// next is the list with the shared intents laid over it.
	next    *cluster.List
	shared  []intent
	refused map[string]*fault.Error
	// sent says that a put was made, and err how the attempt ended.
	sent bool
	err  error
}

// putPending makes one put for all pending intents, records the outcome and frees the lease.
func putPending(ctx context.Context, api *awsapi.Clients, clusterName string, leased *record) (*record, error) {
	a := &putAttempt{refused: map[string]*fault.Error{}}
	putCtx, cancel := api.Clock.WithDeadline(ctx, leased.HeldUntil.Add(-putMargin))
	a.err = a.run(putCtx, api, clusterName, leased)
	cancel()
	r, err := changeRecord(ctx, api, clusterName, func(r *record, now time.Time) bool {
		// A holder that outstayed its lease says nothing: its successor already counts the put as possibly made.
		if r.Holder != leased.Holder || !r.HeldUntil.Equal(leased.HeldUntil) {
			return false
		}
		a.record(r, now)
		return true
	})
	if err == nil && !a.refusedByECS() {
		err = a.err
	}
	return r, err
}

func (a *putAttempt) run(ctx context.Context, api *awsapi.Clients, clusterName string, r *record) error {
	list, err := cluster.Find(ctx, api, clusterName)
	if err != nil || list == nil || list.Busy || r.staleReason(list) != "" {
		return err
	}
	managed, err := provider.ManagedInstances(ctx, api, list.Providers)
	if err != nil {
		return err
	}
	a.merge(list, managed, r.batch())
	if len(a.shared) == 0 || a.next.Equal(list) && r.trusts(list, api.Clock.Now()) {
		return nil
	}
	a.sent = true
	return put(ctx, api, a.next, managed)
}

// merge lays the intents over the list in their order, and leaves out any that ECS would refuse on top of those before it.
func (a *putAttempt) merge(list *cluster.List, managed []string, intents []intent) {
	a.next = list
	for _, i := range intents {
		if refusal, _ := a.next.Refusal(managed, i.Edits...); refusal != nil {
			a.refused[i.ID] = refusal
			continue
		}
		a.next, a.shared = a.next.With(i.Edits...), append(a.shared, i)
	}
}

// put replaces the list. Managed Instances providers stay in a cluster without being named, and ECS has at times
// refused a list that names them (hashicorp/terraform-provider-aws#44783 and #46346). So they are named only when ECS
// wants that for the default strategy.
func put(ctx context.Context, api *awsapi.Clients, list *cluster.List, managed []string) error {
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
func (a *putAttempt) refusedByECS() bool {
	return a.sent && (awsapi.Is(a.err, "ResourceInUseException") ||
		awsapi.Means(a.err, fault.InvalidRequest) || awsapi.Means(a.err, fault.LimitExceeded))
}

func (a *putAttempt) record(r *record, now time.Time) {
	if a.sent && awsapi.MayHaveLanded(a.err) {
		// The put may still be on its way. The lease runs out instead, and the next holder is told to be unsure.
		r.HeldUntil = now.Add(awsapi.CallTimeout)
		return
	}
	r.Holder, r.HeldUntil = "", time.Time{}
	if a.err == nil {
		a.recordSuccess(r, now)
	}
	if !a.refusedByECS() {
		return
	}
	for _, shared := range a.shared {
		i := r.find(shared.ID)
		if i != nil && len(a.shared) > 1 {
			i.Alone = true
		} else if i != nil {
			i.Refusal, i.InUse, i.At = awsapi.Explain(a.err), awsapi.Is(a.err, "ResourceInUseException"), now
		}
	}
}

func (a *putAttempt) recordSuccess(r *record, now time.Time) {
	for id, refusal := range a.refused {
		if i := r.find(id); i != nil {
			i.Refusal, i.At = refusal, now
		}
	}
	for _, shared := range a.shared {
		if i := r.find(shared.ID); i != nil {
			i.Applied, i.At = true, now
		}
		for _, edit := range shared.Edits {
			if a.sent {
				r.Written[edit.Provider] = written{a.next.Place(edit.Provider), now}
			}
		}
	}
}

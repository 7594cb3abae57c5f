package steward

import (
	"context"
	"errors"
	"fmt"
	"time"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/handlers/clustercapacityprovider"
	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/provider"
)

// missingConfirmedAfter is how long a provider must be missing from its cluster's list. It outlasts a stale read.
const missingConfirmedAfter = 170 * time.Second

// Missing is a provider that its cluster no longer lists, although a resource puts it there.
type Missing struct {
	Cluster  string    `json:"cluster"`
	Provider string    `json:"provider"`
	Since    time.Time `json:"since"`
}

// Confirmed reports whether it has been missing for too long to blame a read.
func (m *Missing) Confirmed(now time.Time) bool {
	return m != nil && now.Sub(m.Since) >= missingConfirmedAfter
}

func (m *Missing) String() string {
	return fmt.Sprintf("a writer elsewhere has dropped the capacity provider %s from the cluster %s", m.Provider, m.Cluster)
}

func (v *visit) watchAssociation(ctx context.Context) error {
	model, err := clustercapacityprovider.Type.Decode(v.Record.Value.Model)
	if err != nil {
		return err
	}
	return v.watch(ctx, model.Cluster, model.CapacityProvider)
}

func (v *visit) watchOwnProvider(ctx context.Context) error {
	model, err := autoscalinggroup.Type.Decode(v.Record.Value.Model)
	if err != nil {
		return err
	}
	memo := new(autoscalinggroup.Memo)
	if err := v.loadMemo(memo); err != nil || memo.Provider == "" {
		return err
	}
	return v.watch(ctx, model.Cluster, memo.Provider)
}

// watch reports a provider that has been dropped from a cluster. It does not put it back: the other writer would drop it
// again, and may have meant to.
func (v *visit) watch(ctx context.Context, clusterName, name string) error {
	if v.mode == windingDown {
		return nil
	}
	missing, err := v.missing(ctx, clusterName, name)
	notes := v.notes()
	switch {
	case err != nil:
		return err
	case !missing:
		notes.Missing = nil
		return nil
	case notes.Missing == nil && v.mode == Observe: // It keeps no notes, so it goes by the last operation's end.
		notes.Missing = &Missing{clusterName, name, v.Record.Value.Operation.SeenAt}
	case notes.Missing == nil:
		notes.Missing = &Missing{clusterName, name, v.now()}
	}
	if notes.Missing.Confirmed(v.now()) {
		v.alert = errors.New(notes.Missing.String())
	}
	return nil
}

// missing is false where the cluster or the provider itself has gone.
func (v *visit) missing(ctx context.Context, clusterName, name string) (_ bool, err error) {
	list, read := v.lists[clusterName]
	if !read {
		if list, err = providerlist.Find(ctx, v.api, clusterName); err != nil {
			return false, err
		}
		v.lists[clusterName] = list
	}
	if list == nil || list.Has(name) {
		return false, nil
	}
	if cluster.IsFargate(name) {
		return true, nil
	}
	live, err := provider.Find(ctx, v.api, name)
	return live != nil, err
}

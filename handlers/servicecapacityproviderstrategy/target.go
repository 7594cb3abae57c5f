package servicecapacityproviderstrategy

import (
	"context"
	"slices"

	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/service"
)

// wayBack is where an update returns to. It is empty for one that goes forward.
type wayBack struct {
	// given is the strategy that we had given the service, and found the one that it was on.
	given, found cluster.Strategy
}

// findWayBack returns the way back of a rollback, or of an update that changes nothing. Any other update leaves one in
// the memo. A property that someone sets back looks like a rollback, so the stack is asked.
func (h *strategy) findWayBack(ctx context.Context, s *service.Service) (wayBack, error) {
	if h.Record().Operation.Idle {
		return wayBack{h.Memo.Reached, s.Strategy()}, nil
	}
	if h.Reverting() {
		if rollingBack, err := h.RollingBack(ctx); err != nil || rollingBack {
			return wayBack{h.Memo.Earlier, h.Memo.Found}, err
		}
	}
	if !h.Record().Partial {
		h.Memo.Earlier, h.Memo.Found = h.Memo.Reached, s.Strategy()
	}
	return wayBack{}, nil
}

func (h *strategy) target(ctx context.Context, s *service.Service) (cluster.Strategy, error) {
	back, err := h.findWayBack(ctx, s)
	if err != nil {
		return nil, err
	}
	list, err := providerlist.Find(ctx, h.API, h.Model.Cluster)
	if err != nil {
		return nil, err
	}
	if list == nil {
		return nil, cluster.Missing(h.Model.Cluster)
	}
	usable := func(entries cluster.Strategy) bool {
		return len(entries) > 0 && !slices.ContainsFunc(entries, func(e cluster.Entry) bool { return !list.Has(e.CapacityProvider) })
	}
	code := fault.InvalidRequest
	if list.Busy || h.ReadsMayLag() {
		code = fault.Throttling // The change that would make this right may be on its way.
	}
	if h.Model.usesDefault() {
		switch {
		case usable(back.given): // The default as it is now may be what failed.
			return back.given, nil
		case usable(back.found):
			return back.found, nil
		case list.Default.Places():
			return list.Default, nil
		}
		return nil, fault.New(code, "the cluster %s has no default strategy that can place tasks: give a provider a "+
			"DefaultStrategy with a Weight, and make this resource depend on it", list.Cluster)
	}
	for _, name := range h.Model.CapacityProviderStrategy.Providers() {
		switch {
		case list.Has(name):
		case usable(back.found) && code == fault.InvalidRequest:
			h.API.Log.InfoContext(ctx, "the service stays as the update found it", "service", s.Name, "reason", name+" has left the cluster")
			return back.found, nil
		default:
			return nil, fault.New(code, "the capacity provider %s is not in the cluster %s: add a ClusterCapacityProvider, and "+
				"name the provider here by its attribute CapacityProviderName", name, list.Cluster)
		}
	}
	return h.Model.CapacityProviderStrategy, nil
}

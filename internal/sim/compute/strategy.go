package compute

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

type strategyItem = ecstypes.CapacityProviderStrategyItem

// strategy is a capacity provider strategy.
type strategy []strategyItem

func (s strategy) names(provider string) bool {
	return slices.ContainsFunc(s, func(item strategyItem) bool { return str(item.CapacityProvider) == provider })
}

// String is the same for strategies that differ only in order.
func (s strategy) String() string {
	items := mapped(s, func(item strategyItem) string {
		return fmt.Sprintf("%s(weight %d, base %d)", str(item.CapacityProvider), item.Weight, item.Base)
	})
	slices.Sort(items)
	return "[" + strings.Join(items, ", ") + "]"
}

// check applies the rules of the ECS API Reference, CapacityProviderStrategyItem, and of the ECS
// Developer Guide, "Amazon ECS launch types and capacity providers". Items use short names.
func (s strategy) check(attached []*provider) error {
	if len(s) > 20 {
		return invalidParameter("A capacity provider strategy can contain at most 20 capacity providers.")
	}
	bases, families := 0, map[string]bool{}
	for i, item := range s {
		p := providerNamed(attached, str(item.CapacityProvider))
		switch {
		case item.Base < 0 || item.Base > 100000:
			return invalidParameter("The specified base value '%d' is invalid. Specify an integer between 0 and 100000 and try again.", item.Base)
		case item.Weight < 0 || item.Weight > 1000:
			return invalidParameter("The specified weight value '%d' is invalid. Specify an integer between 0 and 1000 and try again.", item.Weight)
		case p == nil: // dask/dask-cloudprovider#328
			return invalidParameter("The specified capacity provider strategy cannot contain a capacity provider that is not " +
				"associated with the cluster. Associate the capacity provider with the cluster or specify a valid capacity provider and try again.")
		case s[:i].names(p.name):
			return invalidParameter("The specified capacity provider strategy contains duplicate capacity providers.")
		}
		families[strings.TrimSuffix(string(p.kind), "_SPOT")] = true
		if item.Base > 0 {
			bases++
		}
	}
	if bases > 1 {
		return invalidParameter("Only one capacity provider in a capacity provider strategy can have a base defined.")
	}
	if len(families) > 1 {
		return invalidParameter("A capacity provider strategy cannot contain a mix of capacity provider types.")
	}
	return nil
}

// checkWeights is a further rule for a strategy that is to place tasks. It holds for a single provider too
// (terraform-aws-modules/terraform-aws-ecs#27).
func (s strategy) checkWeights() error {
	if len(s) > 0 && !slices.ContainsFunc(s, func(item strategyItem) bool { return item.Weight > 0 }) {
		return invalidParameter("There are no capacity providers in the capacity provider strategy with a weight value greater " +
			"than zero. Specify a weight value greater than zero for at least one capacity provider and try again.")
	}
	return nil
}

// next names the provider of one more task, given the count on each: the base
// is filled first, then weights split the rest. It is "" for an empty strategy.
func (s strategy) next(counts map[string]int) string {
	best, bestLoad := "", 0.0
	for _, item := range s {
		name := str(item.CapacityProvider)
		above := counts[name] - int(item.Base)
		if above < 0 || len(s) == 1 {
			return name
		}
		if item.Weight == 0 {
			continue
		}
		if load := (float64(above) + 0.5) / float64(item.Weight); best == "" || load < bestLoad {
			best, bestLoad = name, load
		}
	}
	return best
}

// capacity says where tasks run: by a strategy or, without one, by a launch type.
type capacity struct {
	strategy   strategy
	launchType ecstypes.LaunchType
}

// resolveCapacity checks a request's choice. With no choice it takes a copy of the
// cluster's default strategy (hashicorp/terraform-provider-aws#11351), or else EC2.
func (cl *cluster) resolveCapacity(want capacity, def *definition) (capacity, error) {
	if want.launchType != "" && len(want.strategy) > 0 {
		return want, invalidParameter("Specifying both a launch type and capacity provider strategy is not supported. Remove one and try again.")
	}
	if want.launchType == "" && len(want.strategy) == 0 {
		if want.strategy = cl.cur.strategy; len(want.strategy) == 0 {
			want = capacity{launchType: ecstypes.LaunchTypeEc2}
		}
	}
	if err := cmp.Or(want.strategy.check(cl.cur.providers), want.strategy.checkWeights()); err != nil {
		return want, err
	}
	if kind := cl.launchTypeOf(want); !def.runsOn(kind) {
		return want, invalidParameter("Task definition does not support launch_type %s.", kind)
	}
	return want, nil
}

// launchTypeOf returns the kind of infrastructure behind a checked capacity.
func (cl *cluster) launchTypeOf(c capacity) ecstypes.LaunchType {
	if len(c.strategy) == 0 {
		return c.launchType
	}
	return cl.w.providers.byName[str(c.strategy[0].CapacityProvider)].launchType()
}

func (c capacity) String() string {
	if len(c.strategy) == 0 {
		return string(c.launchType)
	}
	return c.strategy.String()
}

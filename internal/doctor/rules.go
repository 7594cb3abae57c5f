package doctor

import "cfn-ecs-capacity/internal/inventory"

type rule struct {
	// name is public: scripts and --ignore go by it.
	name     string
	severity Severity
	find     func(*check) []Finding
}

// rules has the most severe first. docs/doctor.md has an entry for each.
var rules = []rule{
	{"force-delete", High, perGroup(forceDelete)},
	{"no-drain", High, perSettledGroup(noDrain)},
	{"hosts-unprotected", High, perSettledGroup(hostsUnprotected)},
	{"no-capacity", High, perService(noCapacity)},
	{"two-writers", High, perCluster(twoWriters)},
	{"provider-dropped", High, perCluster(providerDropped)},
	{"delete-hangs", Medium, perGroup(deleteHangs)},
	{"cannot-drain", Medium, perService(cannotDrain)},
	{"fits-nowhere-else", Medium, fitsNowhereElse},
	{"no-weight", Medium, noWeight},
	{"leftovers", Medium, leftovers},
	{"untagged", Medium, perSettledGroup(untagged)},
	{"protection-never-lifted", Medium, perSettledGroup(protectionNeverLifted)},
	{"scaling-suspended", Medium, perSettledGroup(scalingSuspended)},
	{"scaling-lost", Medium, scalingLost},
	{"provider-without-group", Medium, perCluster(providerWithoutGroup)},
	{"hosts-not-joined", Medium, perSettledGroup(hostsNotJoined)},
	{"unsupported-group", Medium, perGroup(unsupportedGroup)},
	{"lifetime-defeated", Low, perSettledGroup(lifetimeDefeated)},
	{"outdated-hosts", Low, perSettledGroup(outdatedHosts)},
	{"outdated-warm-pool", Low, perSettledGroup(outdatedWarmPool)},
	{"cluster-not-shareable", Advice, perCluster(clusterNotShareable)},
}

// Rules returns the names of the rules, the most severe first.
func Rules() []string {
	names := make([]string, len(rules))
	for i, r := range rules {
		names[i] = r.name
	}
	return names
}

// each collects the findings of a rule that has at most one for each item.
func each[T any](c *check, items []T, find func(*check, T) *Finding) (found []Finding) {
	for _, item := range items {
		if f := find(c, item); f != nil {
			found = append(found, *f)
		}
	}
	return found
}

func perCluster(find func(*check, *cluster) *Finding) func(*check) []Finding {
	return func(c *check) []Finding { return each(c, c.clusters, find) }
}

func perGroup(find func(*check, *group) *Finding) func(*check) []Finding {
	return func(c *check) []Finding {
		if !c.knowsGroups() {
			return nil
		}
		// A group with no provider is known to be a cluster's by its hosts.
		if c.strayGroups {
			for _, cl := range c.clusters {
				c.knows(inventory.PartContainerInstances, cl.Name)
			}
		}
		return each(c, c.groups, find)
	}
}

// perSettledGroup is for states that an operation passes through on its way.
func perSettledGroup(find func(*check, *group) *Finding) func(*check) []Finding {
	return perGroup(func(c *check, g *group) *Finding {
		if g.changing {
			return nil
		}
		return find(c, g)
	})
}

// perService visits the replica services that want tasks, on anything but Fargate.
func perService(find func(*check, *service) *Finding) func(*check) []Finding {
	return func(c *check) (found []Finding) {
		for _, cl := range c.clusters {
			if c.knows(inventory.PartServices, cl.Name) {
				found = append(found, each(c, where(cl.services, (*service).needsHosts), find)...)
			}
		}
		return found
	}
}

func where[T any](items []T, holds func(T) bool) (kept []T) {
	for _, item := range items {
		if holds(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

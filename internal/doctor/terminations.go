package doctor

import (
	"fmt"
	"slices"

	"cfn-ecs-capacity/internal/inventory"
)

// noDrain: Auto Scaling drains nothing. A terminating hook, ECS's or anyone's, is taken to drain the host.
func noDrain(c *check, g *group) *Finding {
	if len(g.members) == 0 || !c.knowsTasks(g.cluster) {
		return nil
	}
	busy := g.serving((*member).busy)
	if len(busy) == 0 {
		return nil
	}
	hooked := !c.knows(inventory.PartHooks, g.Name) ||
		slices.ContainsFunc(g.Hooks, func(h inventory.Hook) bool { return h.Transition == "autoscaling:EC2_INSTANCE_TERMINATING" })
	if !hooked {
		if f := c.unhooked(g, busy); f != nil {
			return f
		}
	}
	return c.undrainedSpot(g, busy)
}

func (c *check) unhooked(g *group, hosts []*member) *Finding {
	by := "an update of the stack, whose AutoScalingRollingUpdate takes protected hosts too,"
	if !c.rollsNatively(g) {
		if hosts = where(hosts, func(m *member) bool { return !m.Protected }); len(hosts) == 0 {
			return nil
		}
		if by = c.terminator(g); by == "" {
			return nil
		}
	}
	f := &Finding{
		Subject: g.subject(), Hosts: ids(hosts),
		Detail: fmt.Sprintf("The group has no terminating hook, so %s can terminate %s with no drain, and kill the tasks there.",
			by, counted(hosts, "busy host")),
	}
	switch {
	case g.drains():
		f.Fix = "The provider has managed draining, but its hook has been removed. Set ManagedDraining to DISABLED and back to ENABLED."
	case g.attached:
		f.Fix = "Set ManagedDraining: ENABLED on the provider " + g.provider.Name + "."
	default:
		f.Fix = "Give the group a capacity provider with ManagedDraining: ENABLED, and put that in the cluster."
	}
	return f
}

func (c *check) rollsNatively(g *group) bool {
	if g.ours || !c.inStack(g) {
		return false
	}
	r := c.declared(g.holder)
	if r == nil {
		return false
	}
	_, update, err := g.holder.stack.scope.GroupPolicies(r)
	if err != nil {
		c.cannotEvaluate(g.holder)
	}
	replacing, _ := update["AutoScalingReplacingUpdate"].(map[string]any)
	return update["AutoScalingRollingUpdate"] != nil && !isTrue(replacing["WillReplace"])
}

// terminator names what takes the group's unprotected hosts, or returns "". This project's own operations drain them first.
func (c *check) terminator(g *group) string {
	switch by := c.shrinker(g); {
	case by != "":
		return by
	case g.MaxInstanceLifetime > 0:
		return "MaxInstanceLifetime"
	case g.CapacityRebalance != nil && *g.CapacityRebalance:
		return "Capacity Rebalancing"
	case !g.ours:
		return "a lower size or an instance refresh"
	}
	return ""
}

// undrainedSpot counts only hosts whose user data is understood, as it is when it names the cluster that they have joined.
func (c *check) undrainedSpot(g *group, busy []*member) *Finding {
	if g.drains() || !c.knows(inventory.PartInstances, "") {
		return nil
	}
	undrained := memoized(func(s source) bool {
		launch := c.knownLaunch(s)
		return launch != nil && launch.UserData.Cluster == g.cluster.Name && !launch.UserData.SpotDraining
	})
	hosts := where(busy, func(m *member) bool { return m.Spot && undrained(sourceOf(m.LaunchTemplate, m.LaunchConfiguration)) })
	if len(hosts) == 0 {
		return nil
	}
	return &Finding{
		Subject: g.subject(), Hosts: ids(hosts),
		Detail: fmt.Sprintf("Nothing drains %s on an interruption notice, so the tasks there are killed two minutes later.",
			counted(hosts, "busy Spot host")),
		Fix: "Give the group a provider with ManagedDraining: ENABLED, or set ECS_ENABLE_SPOT_INSTANCE_DRAINING=true in the user data.",
	}
}

func memoized[K comparable, V any](f func(K) V) func(K) V {
	known := map[K]V{}
	return func(key K) V {
		if _, has := known[key]; !has {
			known[key] = f(key)
		}
		return known[key]
	}
}

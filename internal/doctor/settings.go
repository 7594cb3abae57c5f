package doctor

import (
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/inventory"
)

// longestBoot is how long an instance may take to join its cluster. Windows needs a good part of it.
const longestBoot = 30 * time.Minute

// scalingSuspended: Auto Scaling itself suspends a group whose launches have failed for a day (Auto Scaling User Guide, "Suspend
// and resume Amazon EC2 Auto Scaling processes").
func scalingSuspended(c *check, g *group) *Finding {
	processes := where([]string{"Launch", "Terminate", "AlarmNotification"}, g.suspended)
	if !g.scales() || len(processes) == 0 {
		return nil
	}
	return &Finding{
		Subject: g.subject(),
		Detail:  fmt.Sprintf("The group has %s suspended, so the managed scaling of %s cannot do its work.", some(processes), g.provider.Name),
		Fix:     "Find out why, in the group's activities or in CloudTrail, and then resume.",
		Commands: []string{c.command("aws autoscaling resume-processes",
			append([]string{"--auto-scaling-group-name", g.Name, "--scaling-processes"}, processes...)...)},
	}
}

func hostsNotJoined(c *check, g *group) *Finding {
	if g.cluster == nil {
		return nil
	}
	absent := g.serving(func(m *member) bool { return m.host == nil })
	if len(absent) == 0 || !c.knows(inventory.PartContainerInstances, "") || !c.knows(inventory.PartInstances, "") {
		return nil
	}
	if absent = where(absent, func(m *member) bool { return c.olderThan(m.LaunchedAt, longestBoot) }); len(absent) == 0 {
		return nil
	}
	return &Finding{
		Subject: g.subject(), Hosts: ids(absent),
		Detail: fmt.Sprintf("Over %s after launch, the cluster %s still lacks %s of the group. Such a host counts towards the group's size, and "+
			"runs no task.", count(int(longestBoot.Minutes()), "minute"), g.cluster.Name, counted(absent, "instance")),
		Fix: "Check ECS_CLUSTER in the user data, the instance profile and the route to ECS. The agent's log is in /var/log/ecs.",
	}
}

// unsupportedGroup: ECS Developer Guide, "Amazon ECS capacity providers for EC2 workloads".
func unsupportedGroup(_ *check, g *group) *Finding {
	weighted := func(o inventory.Override) bool { return o.WeightedCapacity != "" && o.WeightedCapacity != "1" }
	f := &Finding{Subject: g.subject()}
	switch {
	case !g.scales():
		return nil
	case g.MixedInstancesPolicy != nil && slices.ContainsFunc(g.MixedInstancesPolicy.LaunchTemplate.Overrides, weighted):
		f.Detail = "The group has instance weights, which capacity providers do not support: managed scaling counts hosts."
		f.Fix = "Remove WeightedCapacity, and give each size of instance a group and a provider of its own."
	case g.WarmPool != nil && g.WarmPool.ReusePolicy != nil && g.WarmPool.ReusePolicy.ReuseOnScaleIn:
		f.Detail = "The warm pool takes hosts back on a scale-in, which ECS does not support."
		f.Fix = "Set ReuseOnScaleIn to false."
	default:
		return nil
	}
	return f
}

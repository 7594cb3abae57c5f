package doctor

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/inventory"
)

// scaleInAfter is how long managed scaling lets a host be idle (ECS Developer Guide, "Automatically manage Amazon ECS capacity
// with cluster auto scaling").
const scaleInAfter = 15 * time.Minute

// untagged: ECS may write to a group only while it has the tag (AWS managed policy AmazonECSServiceRolePolicy), and a tag
// propagates only at launch.
func untagged(c *check, g *group) *Finding {
	if _, has := g.Tags.Get(tags.ECSManaged); !has && (g.scales() || g.drains()) {
		tag, _ := json.Marshal([]map[string]any{{
			"ResourceId": g.Name, "ResourceType": "auto-scaling-group", "Key": tags.ECSManaged, "Value": "", "PropagateAtLaunch": true,
		}})
		return &Finding{
			Subject: g.subject(),
			Detail: fmt.Sprintf("The group has lost the tag %s, without which ECS may not scale it, protect its hosts or end their drains.",
				tags.ECSManaged),
			Fix:      "Put the tag back, and declare it wherever the group's tags are set.",
			Commands: []string{c.command("aws autoscaling create-or-update-tags", "--tags", string(tag))},
		}
	}
	if !g.scales() || len(g.members) == 0 || !c.knows(inventory.PartInstances, "") {
		return nil
	}
	hosts := g.serving(func(m *member) bool { return m.State != "" && !m.ECSManaged })
	if len(hosts) == 0 {
		return nil
	}
	return &Finding{
		Subject: g.subject(), Hosts: ids(hosts),
		Detail: fmt.Sprintf("The tag %s is missing on %s, as on any that was launched before the provider was made. Managed scaling may "+
			"never remove such a host.", tags.ECSManaged, counted(hosts, "host")),
		Fix:      "Tag the hosts, and declare the tag on the group with PropagateAtLaunch.",
		Commands: []string{c.onHosts(hosts, "aws ec2 create-tags", "--tags", "Key="+tags.ECSManaged+",Value=", "--resources")},
	}
}

// hostsUnprotected leaves out idle hosts, whose protection ECS lifts on purpose.
func hostsUnprotected(c *check, g *group) *Finding {
	if !g.protects() || !c.knowsTasks(g.cluster) {
		return nil
	}
	hosts := g.serving(func(m *member) bool {
		return !m.Protected && m.busy() && slices.ContainsFunc(m.host.work, func(t *inventory.Task) bool { return t.LastStatus == "RUNNING" })
	})
	if len(hosts) == 0 {
		return nil
	}
	return &Finding{
		Subject: g.subject(), Hosts: ids(hosts),
		Detail: fmt.Sprintf("The provider %s has managed termination protection, yet tasks run on %s with no scale-in protection. A scale-in "+
			"may take a busy host in place of an idle one.", g.provider.Name, counted(hosts, "host")),
		Fix:      "Protect the hosts, and keep NewInstancesProtectedFromScaleIn true.",
		Commands: []string{c.setProtection(g, hosts, "--protected-from-scale-in")},
	}
}

func (a *account) setProtection(g *group, hosts []*member, flag string) string {
	return a.onHosts(hosts, "aws autoscaling set-instance-protection", "--auto-scaling-group-name", g.Name, flag, "--instance-ids")
}

// protectionNeverLifted: a scale-in skips protected hosts, and only managed termination protection lifts protection, though not
// always (aws/containers-roadmap#2814). A group that nothing shrinks loses nothing by it.
func protectionNeverLifted(c *check, g *group) *Finding {
	protected, surplus := g.serving((*member).protected), len(g.serving(always)) > int(g.DesiredCapacity)
	if len(protected) == 0 || g.protects() && !surplus || c.scalesInByForce(g) {
		return nil
	}
	f := &Finding{Subject: g.subject()}
	idle := g.serving(func(m *member) bool {
		return m.Protected && c.knowsTasks(g.cluster) && m.idle() && c.olderThan(m.host.RegisteredAt, scaleInAfter)
	})
	if surplus && len(idle) > 0 {
		f.Commands = []string{c.setProtection(g, idle, "--no-protected-from-scale-in")}
	}
	if g.protects() {
		if len(idle) == 0 {
			return nil
		}
		f.Hosts = ids(idle)
		f.Detail = fmt.Sprintf("The group is above its desired capacity of %d, and ECS has not lifted the protection of %s.",
			g.DesiredCapacity, counted(idle, "idle host"))
		f.Fix = "Check that the hosts are still idle, and lift it. ScaleIn.Force on a group of this project's type does that by itself."
		return f
	}
	const unlifted = "and no provider with managed termination protection lifts that"
	if surplus {
		f.Detail = fmt.Sprintf("The group stays above its desired capacity of %d. It has %s protected from scale-in, %s.",
			g.DesiredCapacity, counted(protected, "host"), unlifted)
	} else if by := c.shrinker(g); by != "" {
		f.Detail = fmt.Sprintf("The group will never scale in, although %s asks it to. It has %s protected from scale-in, %s.",
			by, counted(protected, "host"), unlifted)
	} else {
		return nil
	}
	f.Hosts = ids(protected)
	f.Fix = "Give it a provider with ManagedTerminationProtection: ENABLED. Or see that managed draining is on, and only then " +
		"set NewInstancesProtectedFromScaleIn to false and unprotect the hosts. A group of this project's type can have ScaleIn: {Force: true} instead."
	return f
}

// scalesInByForce reports whether the steward removes the group's protected surplus, or may.
func (c *check) scalesInByForce(g *group) bool {
	if g.ours && !c.knows(inventory.PartLedger, "") {
		return true
	}
	return g.record != nil && isTrue(g.record.Model.ScaleIn.Force)
}

// lifetimeDefeated: Auto Scaling User Guide, "Replace Auto Scaling instances based on maximum instance lifetime".
func lifetimeDefeated(c *check, g *group) *Finding {
	protected := g.serving((*member).protected)
	if g.ours || g.MaxInstanceLifetime == 0 || len(protected) == 0 {
		return nil
	}
	lifetime := time.Duration(g.MaxInstanceLifetime) * time.Second
	detail := fmt.Sprintf("MaxInstanceLifetime is %s, but it replaces no host that is protected from scale-in, and the group has %s.",
		count(int(lifetime.Hours()), "hour"), counted(protected, "such host"))
	if overdue := where(protected, func(m *member) bool { return c.olderThan(m.LaunchedAt, lifetime) }); len(overdue) > 0 {
		detail += fmt.Sprintf(" It has already passed for %d.", len(overdue))
	}
	return &Finding{
		Subject: g.subject(), Hosts: ids(protected), Detail: detail,
		Fix: "Rely on managed draining in place of protection, or use this project's type of group (ecscap migrate), whose protected " +
			"hosts the steward drains and replaces at that age.",
	}
}

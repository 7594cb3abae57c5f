package doctor

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/inventory"
)

// source is a launch template's version, or a launch configuration. It is zero for a configuration that has been deleted.
type source struct {
	inventory.TemplateRef
	configuration string
}

func sourceOf(template *inventory.TemplateRef, configuration string) source {
	if template != nil {
		return source{TemplateRef: *template}
	}
	return source{configuration: configuration}
}

// sources returns what new hosts may be launched from.
func (g *group) sources() []source {
	if g.MixedInstancesPolicy == nil {
		return []source{sourceOf(g.LaunchTemplate, g.LaunchConfiguration)}
	}
	mixed := g.MixedInstancesPolicy.LaunchTemplate
	all := []source{sourceOf(mixed.Template, "")}
	for _, override := range mixed.Overrides {
		if override.Template != nil {
			all = append(all, sourceOf(override.Template, ""))
		}
	}
	return all
}

// launchOf returns nil for a source that has been deleted, or has not been read.
func (a *account) launchOf(s source) *inventory.Launch {
	if s.TemplateRef == (inventory.TemplateRef{}) {
		if found := a.LaunchConfiguration(s.configuration); found != nil {
			return &found.Launch
		}
	} else if template := a.LaunchTemplate(cmp.Or(s.ID, s.Name)); template != nil {
		if version := template.Version(s.Version); version != nil {
			return &version.Launch
		}
	}
	return nil
}

func (c *check) knowsSource(s source) bool {
	if s.TemplateRef == (inventory.TemplateRef{}) {
		return c.knows(inventory.PartLaunchConfigurations, "")
	}
	return c.knows(inventory.PartLaunchTemplates, cmp.Or(s.ID, s.Name))
}

func (c *check) knownLaunch(s source) *inventory.Launch {
	if !c.knowsSource(s) {
		return nil
	}
	return c.launchOf(s)
}

// outdated returns the members that were launched otherwise than new ones will be. A new version with the same data outdates
// nothing, and an inventory has only some of the data, so only a difference in that counts.
func (c *check) outdated(g *group, members []*member) []*member {
	wanted := g.sources()
	differs := memoized(func(has source) bool {
		if slices.Contains(wanted, has) || !c.knowsSource(has) {
			return false
		}
		launch := c.launchOf(has)
		return !slices.ContainsFunc(wanted, func(s source) bool {
			current := c.knownLaunch(s)
			return current == nil || reflect.DeepEqual(current, launch)
		})
	})
	return where(members, func(m *member) bool { return differs(sourceOf(m.LaunchTemplate, m.LaunchConfiguration)) })
}

func outdatedHosts(c *check, g *group) *Finding {
	// Hosts that come and go may be those of an instance refresh.
	if slices.ContainsFunc(g.members, func(m *member) bool { return m.leaving() || strings.HasPrefix(m.LifecycleState, "Pending") }) {
		return nil
	}
	hosts := c.outdated(g, g.serving(always))
	if len(hosts) == 0 {
		return nil
	}
	f := &Finding{
		Subject: g.subject(), Hosts: ids(hosts),
		Detail: fmt.Sprintf("The group launches another image, instance type, profile or user data than it gave %s. A change applies to new "+
			"hosts only, so these stay as they are, and the next scale-out may be the first to try it.", counted(hosts, "host")),
		Fix: "The next update of the group replaces them, unless RollingUpdate.Enabled is false.",
	}
	if !g.ours {
		f.Fix = "Turn managed draining on, and start an instance refresh with ScaleInProtectedInstances set to Refresh. Or use ecscap migrate, " +
			"after which an update replaces hosts through a drain."
		f.Commands = c.migrate(g.holder)
	}
	return f
}

// outdatedWarmPool: a new version leaves a warm pool as it is (hashicorp/terraform#29499).
func outdatedWarmPool(c *check, g *group) *Finding {
	if g.WarmPool == nil || g.WarmPool.Status != "" || !c.knows(inventory.PartWarmPool, g.Name) {
		return nil
	}
	var warm []*member
	for i, instance := range g.WarmInstances {
		if !strings.Contains(instance.LifecycleState, "Terminat") {
			warm = append(warm, &member{Instance: &g.WarmInstances[i], group: g})
		}
	}
	if warm = c.outdated(g, warm); len(warm) == 0 {
		return nil
	}
	return &Finding{
		Subject: g.subject(), Hosts: ids(warm),
		Detail: fmt.Sprintf("The warm pool has %s from an earlier launch template, which the next scale-out will put in service.",
			counted(warm, "instance")),
		Fix: "Delete the warm pool and add it again. A group of this project's type refreshes its pool in every roll.",
	}
}

package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn/convert"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/inventory"
)

var updatable = []string{"CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE", "IMPORT_COMPLETE", "IMPORT_ROLLBACK_COMPLETE"}

// findStacks refuses a stack that cannot be updated, and an account of which a part is not known.
func (m *migration) findStacks(name string) error {
	root := m.inv.Stack(name)
	for _, s := range m.inv.Stacks {
		if root != nil && (s.ID == root.ID || s.RootID == root.ID) {
			m.stacks = append(m.stacks, m.inv.Stack(s.ID))
		}
	}
	for _, u := range m.inv.Unknown {
		ofOther := m.inv.Stack(u.Of) != nil && !slices.Contains(m.stacks, m.inv.Stack(u.Of)) && u.Part == inventory.PartTemplates
		if u.Part != inventory.PartLedger && !ofOther {
			return fmt.Errorf("a rehearsal needs the whole account, and its %s could not be read: %s", u.Part, strings.TrimSpace(u.Action+" "+u.Reason))
		}
	}
	switch {
	case root == nil:
		var names []string
		for _, s := range m.inv.Stacks {
			names = append(names, s.Name)
		}
		return fmt.Errorf("account %s has no stack %q with ECS capacity or services in %s%s", m.inv.Account, name, m.inv.Region, schema.Suggestion(name, names))
	case root.RootID != "":
		return fmt.Errorf("%s is a nested stack, which only its root may update: migrate %s", root.Name, cmp.Or(m.inv.Stack(root.RootID), &inventory.Stack{Name: root.RootID}).Name)
	}
	for _, s := range m.stacks {
		if !slices.Contains(updatable, s.Status) {
			return fmt.Errorf("%s is %s: it has to be at rest and able to be updated", s.Name, s.Status)
		}
	}
	m.root = &part{deployed: root}
	return nil
}

func (m *migration) resources() []inventory.Resource {
	var all []inventory.Resource
	for _, s := range m.stacks {
		all = append(all, s.Resources...)
	}
	return all
}

func (m *migration) holdsNative() bool {
	return slices.ContainsFunc(m.resources(), func(r inventory.Resource) bool { return convert.Concerns(r.Type) })
}

// groups returns the native groups that the stacks hold.
func (m *migration) groups() []*inventory.Group {
	var groups []*inventory.Group
	for _, r := range m.resources() {
		if g := m.inv.Group(r.PhysicalID); g != nil && r.Type == "AWS::AutoScaling::AutoScalingGroup" {
			groups = append(groups, g)
		}
	}
	return groups
}

func tagged(g *inventory.Group) bool {
	tag, _ := g.Tags.Get(tags.Manage)
	return tag.Value == "true"
}

// leaveAlone reports whether step 1 has no need to update a group, or might set its bounds over a schedule's.
func leaveAlone(g *inventory.Group) bool { return tagged(g) || len(g.Schedules) > 0 }

func liveOf(inv *inventory.Inventory) convert.Live {
	live := convert.Live{Groups: map[string]convert.Group{}, Providers: map[string]convert.Provider{}, Images: map[string]string{}}
	for i := range inv.Groups {
		if g := &inv.Groups[i]; clusterOf(inv, g) != "" {
			live.Groups[g.Name] = convert.Group{Cluster: clusterOf(inv, g), Protected: g.NewInstancesProtected}
		}
	}
	for _, p := range inv.Providers {
		if p.Group != nil && inv.Group(p.Group.ARN) != nil {
			live.Providers[p.Name] = convert.Provider{
				Group: inv.Group(p.Group.ARN).Name, Scaling: cmp.Or(p.Group.ManagedScaling.Status, "DISABLED"),
				Protection: cmp.Or(p.Group.ManagedTerminationProtection, "DISABLED"), Draining: cmp.Or(p.Group.ManagedDraining, "DISABLED"),
			}
		}
	}
	for _, t := range inv.LaunchTemplates {
		if latest := t.Version("$Latest"); latest != nil {
			live.Images[t.ID] = latest.ImageID
		}
	}
	for _, c := range inv.LaunchConfigurations {
		live.Images[c.Name] = c.ImageID
	}
	return live
}

// clusterOf goes by a group's hosts, then by its provider, and last by its user data. It returns "" if none tells.
func clusterOf(inv *inventory.Inventory, g *inventory.Group) string {
	own := map[string]bool{}
	for _, instance := range g.Instances {
		own[instance.ID] = true
	}
	for _, c := range inv.Clusters {
		if slices.ContainsFunc(c.ContainerInstances, func(host inventory.ContainerInstance) bool { return own[host.InstanceID] }) {
			return c.Name
		}
	}
	for _, c := range inv.Clusters {
		if slices.ContainsFunc(c.Providers, func(name string) bool {
			p := inv.Provider(name)
			return p != nil && p.Group != nil && p.Group.ARN == g.ARN
		}) {
			return c.Name
		}
	}
	if c := inv.LaunchConfiguration(g.LaunchConfiguration); c != nil {
		return c.UserData.Cluster
	}
	launch := g.LaunchTemplate
	if g.MixedInstancesPolicy != nil {
		launch = g.MixedInstancesPolicy.LaunchTemplate.Template
	}
	if launch != nil {
		if t := inv.LaunchTemplate(cmp.Or(launch.ID, launch.Name)); t != nil && t.Version(launch.Version) != nil {
			return t.Version(launch.Version).UserData.Cluster
		}
	}
	return ""
}

package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/fleet/packing"
	"cfn-ecs-capacity/internal/inventory"
)

// fitsNowhereElse asks of each host whether its services' tasks could go elsewhere. What it cannot tell, fits.
func fitsNowhereElse(c *check) (found []Finding) {
	for _, cl := range c.clusters {
		if !c.knows(inventory.PartServices, cl.Name) || !slices.ContainsFunc(cl.services, (*service).needsHosts) ||
			!c.knowsGroups() || !c.knowsTasks(cl) {
			continue
		}
		stuck, lacks := map[string][]string{}, map[string]string{}
		demands := c.demandsOf(cl)
		room := c.roomIn(cl, demands)
		for _, h := range cl.hosts {
			for _, shortage := range room.shortagesWithout(h, demands) {
				name := shortage.Services[0]
				if stuck[name] = append(stuck[name], h.InstanceID); lacks[name] == "" {
					lacks[name] = shortage.Lacks
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(stuck)) {
			found = append(found, nowhereToGo(cl.serviceNamed[name], stuck[name], lacks[name]))
		}
	}
	return found
}

func nowhereToGo(s *service, hosts []string, lacks string) Finding {
	f := Finding{
		Subject: s.subject(), Hosts: hosts,
		Detail: fmt.Sprintf("If the host %s drains or is lost, its tasks have nowhere to go until a host is added: %s.", hosts[0], lacks),
		Fix:    "Keep a spare host, or let managed scaling add one: turn it on, with a MaxSize above the group's size.",
	}
	if len(hosts) > 1 {
		f.Detail += fmt.Sprintf(" The same goes for %s.", count(len(hosts)-1, "other host"))
	}
	if len(s.runs.Strategy) == 0 {
		f.Fix = "Keep a spare host, or give the service a capacity provider strategy: managed scaling adds no host for a launch type."
	}
	return f
}

// demandsOf returns what one task needs, for each service that must make do with the hosts that there are.
func (c *check) demandsOf(cl *cluster) map[string]packing.Demand {
	demands := map[string]packing.Demand{}
	growing := slices.ContainsFunc(cl.groups, c.growsForAnyTask)
	for _, s := range where(cl.services, (*service).needsHosts) {
		providers := s.providers()
		if s.deploying() || len(providers) == 0 && growing || slices.ContainsFunc(providers, c.growsForItsTasks) {
			continue
		}
		definition := c.definitions[shortName(s.runs.TaskDefinition)]
		if !c.knows(inventory.PartTaskDefinitions, s.runs.TaskDefinition) || definition == nil {
			continue
		}
		task := packing.NewTask(ecstypes.Task{Group: new("service:" + s.Name)},
			ecstypes.Service{PlacementConstraints: inventory.As[[]ecstypes.PlacementConstraint](s.PlacementConstraints)},
			inventory.As[ecstypes.TaskDefinition](definition))
		task.Attributes, task.MemberOf = nil, equalities(task.MemberOf)
		demands[s.Name] = packing.Demand{Task: task, Providers: providers, Services: []string{s.Name}}
	}
	return demands
}

// growsForAnyTask reports whether hosts are on their way, or the group's own policies may add some.
func (c *check) growsForAnyTask(g *group) bool {
	booting := func(m *member) bool {
		return m.host == nil && !m.leaving() && !c.olderThan(m.LaunchedAt, longestBoot) || m.host != nil && m.host.Status == "REGISTERING"
	}
	return g.changing || len(g.serving(always)) < int(g.DesiredCapacity) || slices.ContainsFunc(g.members, booting) ||
		g.DesiredCapacity < g.MaxSize && (!c.knows(inventory.PartGroupPolicies, g.Name) || g.hasPolicy())
}

func (c *check) growsForItsTasks(provider string) bool {
	if c.growing == nil {
		c.growing = memoized(func(name string) bool {
			g := c.groupBehind[name]
			return g == nil || g.scales() && g.DesiredCapacity < g.MaxSize || c.growsForAnyTask(g)
		})
	}
	return c.growing(provider)
}

// equalities keeps the constraints that compare one attribute with plain text, each as NAME == VALUE.
func equalities(expressions []string) (kept []string) {
	for _, expression := range expressions {
		if match := equality.FindStringSubmatch(strings.TrimSpace(expression)); match != nil {
			kept = append(kept, attributeIs(match[1], match[2]))
		}
	}
	return kept
}

func attributeIs(name, value string) string { return "attribute:" + name + " == " + value }

package doctor

import (
	"fmt"
	"slices"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/fleet/packing"
	"cfn-ecs-capacity/internal/inventory"
)

func cannotDrain(_ *check, s *service) *Finding {
	config := s.DeploymentConfiguration
	percentages := &ecstypes.DeploymentConfiguration{MinimumHealthyPercent: config.MinimumHealthyPercent, MaximumPercent: config.MaximumPercent}
	if packing.Headroom(ecstypes.Service{DesiredCount: s.DesiredCount, DeploymentConfiguration: percentages}) > 0 {
		return nil
	}
	return &Finding{
		Subject: s.subject(),
		Detail: fmt.Sprintf("MinimumHealthyPercent %d and MaximumPercent %d, at a desired count of %d, let ECS neither start nor stop a task. "+
			"A drain of any of its hosts will never end.", *config.MinimumHealthyPercent, *config.MaximumPercent, s.DesiredCount),
		Fix: "Raise its MaximumPercent to 200. If two of its tasks must never overlap, lower its MinimumHealthyPercent to 0 instead.",
	}
}

func weightless(strategy []inventory.StrategyItem) bool {
	return len(strategy) > 0 && !slices.ContainsFunc(strategy, func(item inventory.StrategyItem) bool { return item.Weight > 0 })
}

// noWeight: ECS API Reference, CapacityProviderStrategyItem.
func noWeight(c *check) (found []Finding) {
	const fix = "Give a provider a Weight above zero, even if it is the only one."
	for _, cl := range c.clusters {
		if weightless(cl.DefaultStrategy) && !cl.changing {
			found = append(found, Finding{
				Subject: cl.subject(), Fix: fix,
				Detail: "No provider in the default strategy has a weight, so ECS will refuse a service or a task that relies on it.",
			})
		}
		c.knows(inventory.PartServices, cl.Name)
		for _, s := range cl.services {
			if s.Status == "ACTIVE" && weightless(s.runs.Strategy) {
				found = append(found, Finding{
					Subject: s.subject(), Fix: fix,
					Detail: "No provider in its strategy has a weight, so tasks beyond the base have nowhere to go.",
				})
			}
		}
	}
	return found
}

func noCapacity(c *check, s *service) *Finding {
	cl := s.cluster
	if !c.knowsGroups() || !c.knows(inventory.PartContainerInstances, cl.Name) {
		return nil
	}
	if s.runs.LaunchType == "EC2" && len(s.runs.Strategy) == 0 {
		return c.noHosts(s)
	}
	for _, name := range s.providers() {
		if why, fix := c.whyEmpty(cl, name); why != "" {
			return &Finding{
				Subject: s.subject(), Fix: fix + ", or take the provider out of the service's strategy.",
				Detail: fmt.Sprintf("Its strategy sends tasks to the capacity provider %s, where they cannot start: %s. It runs %d of %s.",
					name, why, s.RunningCount, count(int(s.DesiredCount), "task")),
			}
		}
	}
	return nil
}

// whyEmpty says why a provider has no host and will get none, and what to do. It returns "" for any other.
func (c *check) whyEmpty(cl *cluster, name string) (why, fix string) {
	g := c.groupBehind[name]
	switch {
	case c.providerChanging(name, cl):
	case !slices.Contains(cl.Providers, name):
		return "the cluster does not have it", "Put it in the cluster"
	case c.lostItsGroup(name):
		return "its group has been deleted", "Name another provider"
	case g == nil || len(g.members) > 0 || c.mayGetHosts(g):
	case g.MaxSize == 0:
		return "its group " + g.Name + " has a MaxSize of 0", "Raise MaxSize"
	case !g.scales():
		return "its group " + g.Name + " is empty, and has no managed scaling", "Turn managed scaling on, raise the group's size"
	}
	return "", ""
}

// mayGetHosts reports whether anything but managed scaling may add hosts to an empty group.
func (c *check) mayGetHosts(g *group) bool {
	return g.changing || g.DesiredCapacity > 0 || !c.knows(inventory.PartSchedules, g.Name) || len(g.Schedules) > 0 ||
		g.MaxSize > 0 && (g.managed().ManagedScaling.TargetCapacity < 100 && g.scales() || !c.knows(inventory.PartGroupPolicies, g.Name) || g.hasPolicy())
}

// noHosts: managed scaling ignores the tasks of a launch type (ECS Developer Guide, "Amazon ECS capacity providers").
func (c *check) noHosts(s *service) *Finding {
	if cl := s.cluster; len(cl.hosts) > 0 || cl.changing || len(cl.groups) == 0 && !c.olderThan(s.CreatedAt, longestBoot) ||
		slices.ContainsFunc(cl.groups, c.mayGetHosts) {
		return nil
	}
	return &Finding{
		Subject: s.subject(),
		Detail:  "It has the launch type EC2, and the cluster has no hosts. Managed scaling adds none for the tasks of a launch type.",
		Fix:     "Give it a capacity provider strategy, or raise a group's MinSize.",
	}
}

package inventory

import (
	"strconv"
	"strings"
)

func find[T any](list []T, is func(*T) bool) *T {
	for i := range list {
		if is(&list[i]) {
			return &list[i]
		}
	}
	return nil
}

// Cluster returns the cluster with this name or ARN, or nil.
func (inv *Inventory) Cluster(ref string) *Cluster {
	return find(inv.Clusters, func(c *Cluster) bool { return c.Name == ref || c.ARN == ref })
}

// Provider returns the provider with this name or ARN, or nil.
func (inv *Inventory) Provider(ref string) *Provider {
	return find(inv.Providers, func(p *Provider) bool { return p.Name == ref || p.ARN == ref })
}

// Group returns the group with this name or ARN, or nil. The ARN of a deleted group does not find a new one of its name.
func (inv *Inventory) Group(ref string) *Group {
	return find(inv.Groups, func(g *Group) bool { return g.Name == ref || g.ARN == ref })
}

// LaunchTemplate returns the template with this id or name, or nil.
func (inv *Inventory) LaunchTemplate(ref string) *LaunchTemplate {
	return find(inv.LaunchTemplates, func(t *LaunchTemplate) bool { return t.ID == ref || t.Name == ref })
}

// LaunchConfiguration returns the configuration with this name, or nil.
func (inv *Inventory) LaunchConfiguration(name string) *LaunchConfiguration {
	return find(inv.LaunchConfigurations, func(c *LaunchConfiguration) bool { return c.Name == name })
}

// TaskDefinition returns the definition with this ARN, or nil.
func (inv *Inventory) TaskDefinition(arn string) *TaskDefinition {
	return find(inv.TaskDefinitions, func(d *TaskDefinition) bool { return d.ARN == arn })
}

// Stack returns the stack with this name or id, or nil.
func (inv *Inventory) Stack(ref string) *Stack {
	return find(inv.Stacks, func(s *Stack) bool { return s.Name == ref || s.ID == ref })
}

// Service returns the service with this name or ARN, or nil.
func (c *Cluster) Service(ref string) *Service {
	return find(c.Services, func(s *Service) bool { return s.Name == ref || s.ARN == ref })
}

// Resource returns the resource with this logical id, or nil.
func (s *Stack) Resource(logicalID string) *Resource {
	return find(s.Resources, func(r *Resource) bool { return r.LogicalID == logicalID })
}

// Version returns the version that a number, $Latest or $Default stands for, or nil. An empty one is the default.
func (t *LaunchTemplate) Version(ref string) *LaunchTemplateVersion {
	number, _ := strconv.ParseInt(ref, 10, 64)
	switch ref {
	case "$Latest":
		number = t.LatestVersion
	case "$Default", "":
		number = t.DefaultVersion
	}
	return find(t.Versions, func(v *LaunchTemplateVersion) bool { return v.Number == number })
}

// DefinitionOf returns a task's definition, or nil.
func (inv *Inventory) DefinitionOf(task Task) *TaskDefinition {
	suffix := "/" + task.Definition
	return find(inv.TaskDefinitions, func(d *TaskDefinition) bool { return strings.HasSuffix(d.ARN, suffix) })
}

// Service returns the name of the task's service, or "" for a standalone task.
func (t Task) Service() string {
	if name, is := strings.CutPrefix(t.Group, "service:"); is {
		return name
	}
	return ""
}

package inventory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn/template"
)

func (r *reader) wanted(cluster string) bool {
	return r.Only == nil || slices.Contains(r.Only, cluster)
}

// choose takes, of the Region's providers, groups and stacks, those that have to do with the clusters.
func (r *reader) choose(ctx context.Context) {
	r.Providers = filtered(r.allProviders, func(p Provider) bool {
		return r.Only == nil || slices.ContainsFunc(r.Clusters, func(c Cluster) bool { return slices.Contains(c.Providers, p.Name) })
	})
	registered := map[string]bool{}
	for _, c := range r.Clusters {
		for _, host := range c.ContainerInstances {
			registered[host.InstanceID] = true
		}
	}
	r.Groups = filtered(r.allGroups, func(g Group) bool {
		return r.backsProvider(g) || slices.ContainsFunc(g.Instances, func(i Instance) bool { return registered[i.ID] }) || r.joins(ctx, g)
	})
	// A provider that has left its cluster's list still protects the hosts.
	r.Providers = filtered(r.allProviders, func(p Provider) bool {
		return r.Provider(p.Name) != nil || p.Group != nil && r.Group(p.Group.ARN) != nil
	})
	r.chooseStacks()
	if r.Only == nil {
		held := r.held("::AutoScalingGroup")
		r.Groups = filtered(r.allGroups, func(g Group) bool { return r.Group(g.Name) != nil || slices.Contains(held, g.Name) })
	}
}

func (r *reader) backsProvider(g Group) bool {
	_, managed := g.Tags.Get(tags.ECSManaged)
	return managed && r.Only == nil ||
		slices.ContainsFunc(r.Providers, func(p Provider) bool { return p.Group != nil && awsapi.Name(p.Group.ARN) == g.Name })
}

// joins reports whether the group's user data names one of the clusters.
func (r *reader) joins(ctx context.Context, g Group) bool {
	r.say("the user data of %s", g.Name)
	names := func(launch Launch) bool { return launch.UserData.Cluster != "" && r.wanted(launch.UserData.Cluster) }
	if c := r.configuration(ctx, g.LaunchConfiguration); c != nil {
		return names(c.Launch)
	}
	return slices.ContainsFunc(g.TemplateRefs(), func(ref TemplateRef) bool { v := r.version(ctx, ref); return v != nil && names(v.Launch) })
}

func (r *reader) chooseStacks() {
	names, roots := r.names(), map[string]bool{}
	for _, s := range r.allStacks {
		if slices.ContainsFunc(s.Resources, func(resource Resource) bool { return r.concerns(resource, names) }) {
			roots[cmp.Or(s.RootID, s.ID)] = true
		}
	}
	r.Stacks = filtered(r.allStacks, func(s Stack) bool { return roots[cmp.Or(s.RootID, s.ID)] })
}

// names holds what a physical id may call the things that have been chosen.
func (r *reader) names() map[string]bool {
	var names []string
	for _, c := range r.Clusters {
		names = append(append(names, c.Name), mapped(c.Services, func(s Service) string { return s.ARN })...)
	}
	for _, g := range r.Groups {
		names = append(append(names, g.Name, g.LaunchConfiguration), mapped(g.TemplateRefs(), func(ref TemplateRef) string { return ref.ID })...)
	}
	names = append(names, mapped(r.Providers, func(p Provider) string { return p.Name })...)
	names = append(names, mapped(r.ScalableTargets, func(t ScalableTarget) string { return t.ResourceID })...)
	set := map[string]bool{}
	for _, name := range distinct(names) {
		set[name] = true
	}
	return set
}

func (r *reader) concerns(resource Resource, names map[string]bool) bool {
	_, ours := template.SchemaOf(resource.Type)
	if r.Only == nil && (ours || strings.HasPrefix(resource.Type, "AWS::ECS::") && resource.Type != "AWS::ECS::TaskDefinition") {
		return true
	}
	return template.BearsOnCapacity(resource.Type) && (mentions(resource.PhysicalID, names) || r.scales(resource.PhysicalID))
}

// mentions reports whether an identifier, whose parts are joined by vertical bars, has one of the names.
func mentions(id string, names map[string]bool) bool {
	return slices.ContainsFunc(strings.Split(id, "|"), func(part string) bool {
		return names[part] || !strings.Contains(part, ":service/") && names[awsapi.Name(part)]
	})
}

// held returns the physical ids of the stacks' resources whose type ends so.
func (r *reader) held(typeName string) []string {
	var ids []string
	for _, s := range r.Stacks {
		for _, resource := range s.Resources {
			if strings.HasSuffix(resource.Type, typeName) && resource.Status != "DELETE_COMPLETE" {
				ids = append(ids, resource.PhysicalID)
			}
		}
	}
	return distinct(ids)
}

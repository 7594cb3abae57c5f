package convert

import (
	"maps"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/convert/source"
	"cfn-ecs-capacity/internal/cfn/template"
)

// kind is what a resource that leaves the template is.
type kind int

const (
	group kind = iota + 1
	provider
	associations
	// cluster is one that has a list of providers of its own.
	cluster
	target
	policy
	// forceDelete is a custom resource that deletes a group.
	forceDelete
)

const ecsTarget = "|ecs:service:DesiredCount|ecs"

// choose settles which resources leave, and reports whether any does.
func (c *conversion) choose() bool {
	for _, f := range c.files {
		f.chooseCapacity()
	}
	groups := slices.ContainsFunc(c.files, func(f *file) bool { return len(f.all(group)) > 0 })
	for _, f := range c.files {
		f.chooseClusters()
		f.choosePolicies()
		if groups {
			f.chooseCustom()
		}
		for _, r := range f.resources().Children() {
			if f.kinds[r.Name()] != 0 {
				f.leaving = append(f.leaving, r.Name())
			}
		}
	}
	if !slices.ContainsFunc(c.files, func(f *file) bool { return len(f.leaving) > 0 }) {
		return false
	}
	c.refuseSynthesised()
	return true
}

// FromCDK is why a stack of the CDK is refused.
const FromCDK = "the CDK has synthesised this stack, and its next deployment would undo edited templates: change the app, as docs/cdk.md describes"

// refuseSynthesised refuses a stack of the CDK, and drops the other reasons, which no edit of a template could meet.
func (c *conversion) refuseSynthesised() {
	for _, f := range c.files {
		signs := []source.Node{f.written.Get("Rules", "CheckBootstrapVersion")}
		for _, r := range f.resources().Children() {
			if signs = append(signs, r.Get("Metadata", "aws:cdk:path")); r.Get("Type").Text() == "AWS::CDK::Metadata" {
				signs = append(signs, r)
			}
		}
		if at := slices.IndexFunc(signs, source.Node.Exists); at >= 0 {
			c.problems = template.Problems{f.problem(signs[at].Path, FromCDK)}
			return
		}
	}
}

// all returns the logical ids of one kind, in the order of the file.
func (f *file) all(k kind) []string {
	var ids []string
	for _, r := range f.written.Get("Resources").Children() {
		if f.kinds[r.Name()] == k {
			ids = append(ids, r.Name())
		}
	}
	return ids
}

// Concerns reports whether a stack with a resource of this type may have something to convert.
func Concerns(typeName string) bool {
	return slices.Contains([]string{groupType, providerType, associationsType, clusterType, targetType}, typeName)
}

// kindOf returns 0 for what stays native.
func (c *conversion) kindOf(r Resource) kind {
	_, joins := c.live.Groups[r.PhysicalID]
	_, backed := c.live.Providers[r.PhysicalID]
	switch {
	case r.Type == groupType && joins:
		return group
	case r.Type == providerType && backed:
		return provider
	case r.Type == associationsType:
		return associations
	case r.Type == targetType && strings.HasSuffix(r.PhysicalID, ecsTarget):
		return target
	}
	return 0
}

func (f *file) chooseCapacity() {
	for _, u := range f.uses {
		for _, id := range slices.Sorted(maps.Keys(u.Resources)) {
			switch k := f.kindOf(u.Resources[id]); {
			case k == 0:
			case f.typeOf(id) != u.Resources[id].Type:
				f.refuse(f.resource(id), "is in the stack, but a loop, an include or a macro makes it: write it out, and deploy that first")
			default:
				f.kinds[id] = k
			}
		}
	}
	for _, r := range f.resources().Children() {
		id := r.Name()
		switch typeName := f.typeOf(id); {
		case f.kinds[id] != 0 && slices.ContainsFunc(f.uses, func(u *use) bool { return f.kindOf(u.Resources[id]) == 0 }):
			f.refuse(r, "can be adopted in only some of the stacks that use this template: give those a template of their own")
		case f.kinds[id] != 0 && !r.Get("Properties").IsMap():
			f.refuse(r.Get("Properties"), "is given by a function, and has to be edited: write it out")
		case f.kinds[id] != 0, !Concerns(typeName), typeName == clusterType:
		case !f.deployed(id):
			f.note("%s stays native: a condition leaves it out, so there is nothing to adopt.", id)
		case typeName == groupType:
			f.note("%s stays native: its hosts are not known to join a cluster.", id)
		}
	}
}

func (f *file) deployed(id string) bool {
	return slices.ContainsFunc(f.uses, func(u *use) bool { return u.Resources[id].Type != "" })
}

// chooseClusters takes a cluster whose own list would overwrite ours. One that lists only Fargate has no other writer.
func (f *file) chooseClusters() {
	for _, r := range f.resources().Children() {
		id, list := r.Name(), r.Get("Properties", "CapacityProviders")
		if f.typeOf(id) != clusterType || !f.deployed(id) || !list.Exists() || list.IsList() && len(list.Children()) == 0 {
			continue
		}
		fargate := list.IsList() && !slices.ContainsFunc(list.Children(), func(n source.Node) bool {
			return n.Text() != "FARGATE" && n.Text() != "FARGATE_SPOT"
		})
		switch {
		case fargate && !f.associated(physical(id)(f.uses[0])):
			f.note("%s keeps its CapacityProviders, which are all Fargate's. Add no ClusterCapacityProvider to that cluster.", id)
		case slices.ContainsFunc(f.uses, func(u *use) bool { return physical(id)(u) == "" }):
			f.refuse(r, "is in only some of the stacks that use this template: give those a template of their own")
		default:
			f.kinds[id] = cluster
		}
	}
}

func (c *conversion) associated(clusterName string) bool {
	return slices.ContainsFunc(c.files, func(f *file) bool {
		return slices.ContainsFunc(f.uses, func(u *use) bool {
			return slices.Contains(slices.Collect(maps.Values(u.Resources)), Resource{associationsType, clusterName})
		})
	})
}

// choosePolicies leaves a policy native if it has a condition or a DeletionPolicy of its own.
func (f *file) choosePolicies() {
	for _, r := range f.resources().Children() {
		id := r.Name()
		if on := f.targetOf(id); on != "" && f.conditionOf(id) == f.conditionOf(on) && same(keptPolicy(r), keptPolicy(f.resource(on))) {
			f.kinds[id] = policy
		}
	}
}

// targetOf returns the target that a policy is on, or "".
func (f *file) targetOf(id string) string {
	if f.typeOf(id) != policyType {
		return ""
	}
	properties := f.written.Get("Resources", id, "Properties")
	for _, on := range f.all(target) {
		if refOf(properties.Get("ScalingTargetId")) == on || same(properties.Get("ResourceId"), f.written.Get("Resources", on, "Properties", "ResourceId")) {
			return on
		}
	}
	return ""
}

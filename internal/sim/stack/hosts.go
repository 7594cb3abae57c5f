package stack

import (
	"cmp"
	"slices"
	"strings"
)

// Note adds to the notes.
func (r *Runner) Note(text string) { r.note(text) }

// revisions lists what the stack is heading for first.
func (s *Stack) revisions() []*revision {
	if s.Status == UpdateInProgress && s.pending != nil {
		return []*revision{s.pending, s.current}
	}
	return []*revision{s.current}
}

// Metadata returns a resource's Metadata as cfn-init would fetch it now: nil if the stack has no such resource.
func (r *Runner) Metadata(nameOrID, logicalID string) (metadata map[string]any, known bool) {
	s, err := r.named(nameOrID)
	if err != nil {
		return nil, false
	}
	for _, v := range s.revisions() {
		if resource := v.resources[logicalID]; resource != nil {
			metadata, err := resource.metadata()
			return metadata, err == nil
		}
	}
	return nil, !slices.Contains(s.revisions()[0].order, logicalID)
}

// ClusterOf returns the Cluster of a group's resource or, where it has none, the first that its stack has or names.
func (r *Runner) ClusterOf(group string) string {
	for _, s := range r.Stacks() {
		for _, v := range s.revisions() {
			var own *Resource
			var first string
			for _, id := range v.order {
				if resource := v.resources[id]; resource != nil {
					if first = cmp.Or(first, resource.cluster()); resource.isGroup(group) {
						own = resource
					}
				}
			}
			if own != nil {
				return cmp.Or(own.cluster(), first)
			}
		}
	}
	return ""
}

func (r *Resource) cluster() string {
	if r.Type == "AWS::ECS::Cluster" {
		return r.PhysicalID
	}
	name, _ := r.Properties["Cluster"].(string)
	return name
}

// isGroup goes by a generated name's parts for a custom resource, which has no physical id until it is complete.
func (r *Resource) isGroup(name string) bool {
	declared, _ := r.Properties["AutoScalingGroupName"].(string)
	return strings.HasSuffix(r.Type, "::AutoScalingGroup") &&
		(cmp.Or(r.PhysicalID, declared) == name || r.PhysicalID+declared == "" && strings.Contains(name, "-"+r.LogicalID+"-"))
}

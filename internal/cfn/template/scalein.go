package template

import (
	"strings"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/provider"
)

// scaleInProblems finds the providers under whose managed scaling a group of this project's type could only grow.
func (s *Scope) scaleInProblems() Problems {
	var problems Problems
	for _, r := range s.Resources() {
		if !r.is("CapacityProvider") && r.Type != provider.NativeType {
			continue
		}
		block, _ := s.evaluated(r).field("AutoScalingGroupProvider")
		if !scalesUnprotected(block.value, r.Type == provider.NativeType) {
			continue
		}
		for _, g := range s.Resources() {
			if g.is("AutoScalingGroup") && s.backs(g, r) && keepsIdleHosts(s.evaluated(g)) {
				at := locate(block.value, block.line, []string{"ManagedTerminationProtection"})
				problems = append(problems, Problem{s.template.File, at.line, "Resources." + r.ID + ".Properties." + block.name + at.path,
					provider.NeverScalesIn(g.ID)})
			}
		}
	}
	return problems
}

// is reports whether the resource is of this project's type of that name.
func (r *Resource) is(name string) bool {
	schema, ours := SchemaOf(r.Type)
	return ours && schema.Name == name
}

// says reports whether a value is known to be the word, in any letter case.
func (n *node) says(word string) bool { return n.is(scalar) && strings.EqualFold(n.text, word) }

// scalesUnprotected reports whether an AutoScalingGroupProvider has managed scaling without termination protection, which
// only the native type leaves off by default.
func scalesUnprotected(block *node, native bool) bool {
	scaling, protection := block.get("ManagedScaling"), block.get("ManagedTerminationProtection")
	scales := scaling.get("Status").says("ENABLED") || !native && scaling.is(object) && scaling.get("Status").absent()
	return scales && (protection.says("DISABLED") || native && protection.absent())
}

// backs reports whether a provider names the group.
func (s *Scope) backs(group, p *Resource) bool {
	const block = "AutoScalingGroupProvider"
	for _, property := range []string{"AutoScalingGroupArn", "AutoScalingGroupName"} {
		written := s.chosen(s.chosen(p.body.get("Properties").get(block)).get(property))
		if value := s.evaluated(p).get(block).get(property); value.is(scalar) {
			return s.evaluated(group).get("AutoScalingGroupName").plain() == awsapi.Name(value.text)
		}
		if s.refersTo(written, group, "AutoScalingGroupName", "AutoScalingGroupARN") {
			return true
		}
	}
	return false
}

// keepsIdleHosts reports whether a group that can grow protects its hosts by default, and removes none by force.
func keepsIdleHosts(group *node) bool {
	least, most, scaleIn := group.get("MinSize"), group.get("MaxSize"), group.get("ScaleIn")
	unforced := !scaleIn.is(unknown) && (scaleIn.get("Force").absent() || scaleIn.get("Force").says("false"))
	return unforced && least.is(scalar) && most.is(scalar) && least.text != most.text && group.get("NewInstancesProtectedFromScaleIn").absent()
}

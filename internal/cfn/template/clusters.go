package template

import (
	"fmt"
	"slices"
	"strconv"

	"cfn-ecs-capacity/internal/awsapi"
)

const (
	clusterType      = "AWS::ECS::Cluster"
	associationsType = "AWS::ECS::ClusterCapacityProviderAssociations"
)

// member is one of this project's resources that puts a provider in a cluster.
type member struct {
	*Resource
	// share is its DefaultStrategy, and sharePath leads there from its properties.
	share     field
	sharePath string
}

// clusterProblems finds the faults that lie between the resources of one cluster.
func (s *Scope) clusterProblems() Problems {
	members := map[string][]member{}
	for _, r := range s.Resources() {
		if m, joins := s.memberOf(r); joins {
			cluster := s.clusterOf(r)
			members[cluster] = append(members[cluster], m)
		}
	}
	var problems Problems
	for _, r := range s.Resources() {
		switch r.Type {
		case clusterType:
			problems = slices.Concat(problems, s.ownList(r, members[r.ID]), s.weightless(members[r.ID]))
		case associationsType:
			if ours := members[s.clusterOf(r)]; len(ours) > 0 {
				problems = append(problems, Problem{s.template.File, r.Line, "Resources." + r.ID, overwrites(ours[0])})
			}
		}
	}
	return problems
}

// evaluated returns nil for properties with a fault, which is reported elsewhere.
func (s *Scope) evaluated(r *Resource) *node {
	if _, done := s.properties[r]; !done {
		s.properties[r], _ = s.eval(r.body.get("Properties"))
	}
	return s.properties[r]
}

func (s *Scope) memberOf(r *Resource) (member, bool) {
	schema, ours := SchemaOf(r.Type)
	if !ours {
		return member{}, false
	}
	holder, path := s.evaluated(r), "DefaultStrategy"
	if schema.Name == "AutoScalingGroup" {
		holder, path = holder.get("CapacityProvider"), "CapacityProvider."+path
	} else if schema.Name != "ClusterCapacityProvider" {
		holder = nil
	}
	share, _ := holder.field("DefaultStrategy")
	return member{r, share, path}, holder.is(object)
}

// clusterOf returns the logical id of a resource's cluster, or else a text that only the same cluster has.
func (s *Scope) clusterOf(r *Resource) string {
	written := r.body.get("Properties").get("Cluster")
	if value := s.evaluated(r).get("Cluster"); value.is(scalar) {
		name := awsapi.Name(value.text)
		for _, other := range s.Resources() {
			if other.Type == clusterType && s.evaluated(other).get("ClusterName").plain() == name {
				return other.ID
			}
		}
		return "named " + name
	}
	written = s.chosen(written)
	for _, other := range s.Resources() {
		if other.Type == clusterType && s.refersTo(written, other, "ClusterName", "Arn") {
			return other.ID
		}
	}
	return fmt.Sprint("written as ", written.plain())
}

// chosen returns the branch that a Fn::If takes, and any other value as it is.
func (s *Scope) chosen(n *node) *node {
	if name, argument := n.call(); name == "Fn::If" && len(argument.items) == 3 {
		if s.holds(argument.items[0].text) {
			return s.chosen(argument.items[1])
		}
		return s.chosen(argument.items[2])
	}
	return n
}

// refersTo reports whether a value is a resource's Ref or ARN, or is written just as its name is.
func (s *Scope) refersTo(n *node, r *Resource, nameProperty, arn string) bool {
	function, argument := n.call()
	forms := map[string][]string{
		"Ref":        {r.ID},
		"Fn::GetAtt": {r.ID + "." + arn, "[" + r.ID + " " + arn + "]"},
		"Fn::Sub":    {"${" + r.ID + "}", "${" + r.ID + "." + arn + "}"},
	}
	name := s.chosen(r.body.get("Properties").get(nameProperty))
	return slices.Contains(forms[function], fmt.Sprint(argument.plain())) || !name.absent() && fmt.Sprint(name.plain()) == fmt.Sprint(n.plain())
}

func overwrites(ours member) string {
	return "writes the cluster's whole list of capacity providers, and so would drop that of " + ours.ID +
		": give each provider a ClusterCapacityProvider instead"
}

func (s *Scope) ownList(cluster *Resource, ours []member) Problems {
	for _, name := range []string{"CapacityProviders", "DefaultCapacityProviderStrategy"} {
		if f, _ := s.evaluated(cluster).field(name); len(ours) > 0 && (f.value.is(unknown) || f.value.is(list) && len(f.value.items) > 0) {
			return Problems{{s.template.File, f.line, "Resources." + cluster.ID + ".Properties." + name, overwrites(ours[0])}}
		}
	}
	return nil
}

// weightless is for a cluster of this template. Any other may have a weight from another stack.
func (s *Scope) weightless(ours []member) Problems {
	ours = slices.DeleteFunc(slices.Clone(ours), func(m member) bool { return m.share.value.absent() })
	if len(ours) == 0 || slices.ContainsFunc(ours, member.mayHaveWeight) {
		return nil
	}
	return Problems{{
		s.template.File, ours[0].share.line, "Resources." + ours[0].ID + ".Properties." + ours[0].sharePath,
		"no provider in the cluster's default strategy has a Weight above zero, so ECS would refuse every service that uses it: give one a Weight",
	}}
}

func (m member) mayHaveWeight() bool {
	weight := m.share.value.get("Weight")
	if weight.absent() {
		return !m.share.value.is(object)
	}
	number, err := strconv.ParseFloat(weight.text, 64)
	return err != nil || number != 0
}

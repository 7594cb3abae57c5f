package convert

import (
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/convert/source"
)

// implied are the properties of a native target or policy that follow from Cluster and Service.
var implied = []string{"ResourceId", "ScalableDimension", "ServiceNamespace", "RoleARN", "ScalingTargetId"}

func (a *adoption) policiesOf(id string) []string {
	return slices.DeleteFunc(a.all(policy), func(other string) bool { return a.targetOf(other) != id })
}

// planScaling keeps alarms native: they keep their names and their state, and their policies their ARNs.
func (a *adoption) planScaling() {
	for _, id := range a.all(target) {
		name := a.rename(id)
		a.standIns[id] = standIn{value: fn("Join", "", source.List{a.properties(id).Get("ResourceId").Copy(), ecsTarget})}
		a.standIns[id+".Id"] = a.standIns[id]
		for i, other := range a.policiesOf(id) {
			a.standIns[other] = standIn{value: fn("Select", i, getAtt(name+".PolicyArns"))}
			a.standIns[other+".Arn"], a.successors[other] = a.standIns[other], []string{name}
		}
	}
}

func (a *adoption) writeTarget(id string) {
	clusterName, service := splitResourceID(a.properties(id).Get("ResourceId"))
	var policies source.List
	for _, other := range a.policiesOf(id) {
		a.changed(other, "becomes a policy of "+a.renamed[id]+".")
		pairs := except(a.properties(other), implied...)
		if len(pairs) > 0 {
			pairs[0].Comments = append(a.resource(other).Comments(), pairs[0].Comments...)
		}
		policies = append(policies, pairs)
	}
	if len(policies) > 0 {
		a.properties(id).Get("Policies").Set(policies)
	}
	a.retype(id, "ServiceAutoScaling", source.Map{source.P("Cluster", clusterName), source.P("Service", service)}, a.policiesOf(id)...)
	for _, name := range implied {
		a.properties(id).Get(name).Delete()
	}
}

var (
	resourceID  = regexp.MustCompile(`^service/([^/]+)/([^/]+)$`)
	oneVariable = regexp.MustCompile(`^\$\{([^!}][^}]*)\}$`)
)

// splitResourceID takes service/CLUSTER/SERVICE apart: here if it is written in one of the usual ways, and else in the
// deployment.
func splitResourceID(n source.Node) (clusterName, service any) {
	name, argument := n.Call()
	if match := resourceID.FindStringSubmatch(n.Text()); match != nil {
		return match[1], match[2]
	}
	if match := resourceID.FindStringSubmatch(argument.Text()); match != nil && name == "Fn::Sub" {
		return substitution(match[1]), substitution(match[2])
	}
	if name == "Fn::Join" && argument.Get("0").Text() == "/" {
		if parts := argument.Get("1").Children(); len(parts) == 3 && parts[0].Text() == "service" {
			return parts[1].Copy(), parts[2].Copy()
		}
	}
	return fn("Select", 1, fn("Split", "/", n.Copy())), fn("Select", 2, fn("Split", "/", n.Copy()))
}

func substitution(text string) any {
	switch match := oneVariable.FindStringSubmatch(text); {
	case !strings.Contains(text, "${"):
		return text
	case match == nil:
		return source.Call{Name: "Fn::Sub", Argument: text}
	case strings.Contains(match[1], "."):
		return getAtt(match[1])
	default:
		return ref(match[1])
	}
}

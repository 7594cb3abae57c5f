package convert

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/convert/source"
)

// member is one provider's place in the list of an association or a cluster.
type member struct {
	// list is the logical id of that resource.
	list string
	// name gives the provider, and provider is its logical id if this template has it.
	name     source.Node
	provider string
	// when has the ways in which it is in the list, and shares its entries in the default strategy.
	when   []guard
	shares []item
	// It goes into a group, or else becomes a resource with this id.
	group, id string
}

func (a *adoption) planMembers() {
	for _, id := range a.leaving {
		if a.kinds[id] == associations || a.kinds[id] == cluster {
			a.readList(id)
		}
	}
	for _, id := range a.all(provider) {
		if m := a.soleMember(id); m != nil {
			m.group, m.id = a.groupOf(id), a.renamed[a.groupOf(id)]
			a.standIns[id], a.successors[id] = attribute(m.id+".CapacityProviderName"), []string{m.id}
		} else {
			a.rename(id)
		}
	}
	for _, m := range a.members {
		if m.id == "" {
			m.id = a.fresh(m.stem() + "InCluster")
			a.origin[m.id] = m.list
		}
		// Nothing can wait for what a further condition may leave out.
		if a.kinds[m.list] == associations && always(m.when) {
			a.successors[m.list] = append(a.successors[m.list], m.id)
		}
	}
}

func (a *adoption) readList(id string) {
	properties, first := a.properties(id), len(a.members)
	find := func(name source.Node) *member {
		for _, m := range a.members[first:] {
			if same(m.name, name) || m.provider != "" && m.provider == a.providerNamed(name) {
				return m
			}
		}
		return nil
	}
	for _, entry := range a.items(properties.Get("CapacityProviders"), nil) {
		m := find(entry.value)
		if m == nil {
			m = &member{list: id, name: entry.value, provider: a.providerNamed(entry.value)}
			a.members = append(a.members, m)
		}
		m.when = append(m.when, entry.when)
	}
	for _, entry := range a.items(properties.Get("DefaultCapacityProviderStrategy"), nil) {
		if m := find(entry.value.Get("CapacityProvider")); m != nil {
			m.shares = append(m.shares, entry)
		} else {
			a.refuse(entry.value, "names its provider otherwise than CapacityProviders does: write both alike, and deploy that first")
		}
	}
	if a.kinds[id] == cluster {
		const arn = "arn:${AWS::Partition}:ecs:${AWS::Region}:${AWS::AccountId}:cluster/${%s}"
		a.standIns[id+".Arn"] = standIn{source.Call{Name: "Fn::Sub", Argument: fmt.Sprintf(arn, id)}, fmt.Sprintf(arn, id)}
		return
	}
	// Ref gives an association's cluster.
	stand := standIn{value: properties.Get("Cluster").Copy()}
	if name := refOf(properties.Get("Cluster")); name != "" {
		stand.inSub = "${" + name + "}"
	}
	a.standIns[id] = stand
}

// providerNamed returns the logical id of the provider that a value names, or "".
func (a *adoption) providerNamed(name source.Node) string {
	for _, id := range a.all(provider) {
		if deployed, same := a.common(physical(id)); refOf(name) == id || same && name.Text() == deployed {
			return id
		}
	}
	return ""
}

// soleMember returns a provider's place in its cluster, if the two can go into the provider's group. A group then needs
// only a new name to be replaced.
func (a *adoption) soleMember(id string) *member {
	places := slices.DeleteFunc(slices.Clone(a.members), func(m *member) bool { return m.provider != id })
	of := a.groupOf(id)
	if len(places) != 1 || of == "" {
		return nil
	}
	m := places[0]
	condition := a.conditionOf(m.list)
	if !always(m.when) {
		if len(m.when) > 1 || len(m.when[0]) > 1 || !m.when[0][0].holds || condition != "" && condition != m.when[0][0].name {
			return nil
		}
		condition = m.when[0][0].name
	}
	keeps := func(other string) bool {
		return a.resource(other).Get("DeletionPolicy").Exists() && a.resource(other).Get("DeletionPolicy").Text() != "Delete"
	}
	if a.conditionOf(id) != condition || a.conditionOf(of) != condition || keeps(id) != keeps(of) || keeps(m.list) && !keeps(of) {
		return nil
	}
	return m
}

var word = regexp.MustCompile(`[A-Za-z0-9]+`)

// stem makes a logical id of a provider's name: FargateSpot of FARGATE_SPOT.
func (m *member) stem() string {
	if id := cmp.Or(m.provider, refOf(m.name)); id != "" {
		return strings.Join(word.FindAllString(id, -1), "")
	}
	stem := ""
	for _, part := range word.FindAllString(m.name.Text(), -1) {
		stem += strings.ToUpper(part[:1]) + strings.ToLower(part[1:])
	}
	return cmp.Or(stem[:min(len(stem), 100)], "Provider")
}

func (a *adoption) clusterOfList(id string) any {
	if a.kinds[id] == cluster {
		return ref(id)
	}
	return a.properties(id).Get("Cluster").Copy()
}

// share returns the DefaultStrategy property, if there is one.
func (a *adoption) share(m *member) source.Map {
	var value any = ref("AWS::NoValue")
	for _, entry := range slices.Backward(m.shares) {
		share := except(entry.value.Now(), "CapacityProvider")
		if len(entry.when) == 0 || slices.EqualFunc([]guard{entry.when}, m.when, slices.Equal) {
			value = share
		} else {
			value = fn("If", a.condition("", entry.when), share, value)
		}
	}
	if len(m.shares) == 0 {
		return nil
	}
	return source.Map{source.P("DefaultStrategy", value)}
}

// writeMembers puts a resource for each provider where the list was.
func (a *adoption) writeMembers(id string) {
	r := a.resource(id)
	comments := r.Comments()
	var added []any
	var names []string
	for _, m := range a.members {
		if m.list != id {
			continue
		}
		if names = append(names, m.id); m.group != "" {
			continue
		}
		body := source.Map{source.P("Type", a.typeName("ClusterCapacityProvider"))}
		if condition := a.condition(a.conditionOf(id), m.when...); condition != "" {
			body = append(body, source.P("Condition", condition))
		}
		if kept := r.Get("DeletionPolicy"); kept.Text() == "Retain" {
			body = append(body, source.P(kept.Name(), "RetainExceptOnCreate"))
		} else if kept.Exists() {
			body = append(body, kept.Pair())
		}
		ids := a.waitsOf(m.id, id)
		if refOf(m.name) == "" {
			addOnce(&ids, a.successors[m.provider]...)
		}
		if len(ids) > 0 {
			body = append(body, source.P("DependsOn", waits(ids)))
		}
		properties := a.adopting(source.Map{source.P("Cluster", a.clusterOfList(id)), source.P("CapacityProvider", m.name.Now().Copy())})
		added = append(added, source.Pair{Key: m.id, Value: append(body, source.P("Properties", append(properties, a.share(m)...))), Comments: comments})
		comments = nil
	}
	a.resources().InsertAfter(id, added...)
	a.changed(id, "hands its providers to "+cmp.Or(strings.Join(names, ", "), "nothing: it has none")+".")
}

// writeCluster takes a cluster out of the stack, and leaves a parameter of its name. Taking only the list off it makes
// CloudFormation put an empty one, which ECS refuses while a provider is in use (aws/aws-cdk#15366).
func (a *adoption) writeCluster(id string) {
	a.writeMembers(id)
	a.parameter(id, physical(id))
	a.changed(id, "leaves the stack and keeps running, and a parameter has its name. Deleting the stack will leave the empty cluster, "+
		"unless you import it again without CapacityProviders.")
}

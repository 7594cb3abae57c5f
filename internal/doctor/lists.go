package doctor

import (
	"fmt"
	"slices"

	"cfn-ecs-capacity/internal/inventory"
)

// writer is a native resource that sets a cluster's whole list of providers.
type writer struct {
	*held
	// names may have digests, and values that are not known.
	names []string
}

func (c *check) writersOf(cl *cluster) (writers []writer) {
	c.knowsStacks()
	for _, h := range slices.Concat(c.holders[[2]string{clusterType, cl.Name}], c.holders[[2]string{associationsType, cl.Name}]) {
		properties, _ := c.properties(h)
		names := texts(properties["CapacityProviders"])
		if properties != nil && (h.Type == associationsType || len(names) > 0) {
			writers = append(writers, writer{h, names})
		}
	}
	return writers
}

// place is a provider that one of this project's resources puts in a cluster.
type place struct {
	provider string
	by       *record
}

func (c *check) placesIn(cl *cluster) (places []place) {
	c.knows(inventory.PartLedger, "")
	for _, r := range c.records {
		if r.Stage != "live" || c.clusterOf(r) != cl || c.working(r.Type, r.id) || r.Action == "DELETE" {
			continue
		}
		if r.Type == ourAssociation {
			places = append(places, place{r.id[min(len(cl.Name)+1, len(r.id)):], r})
		} else if r.Type == ourGroup && r.Memo.Provider != "" {
			places = append(places, place{r.Memo.Provider, r})
		}
	}
	return places
}

// twoWriters: PutClusterCapacityProviders replaces the whole list (ECS API Reference), and both native types call it.
func twoWriters(c *check, cl *cluster) *Finding {
	writers := c.writersOf(cl)
	if len(writers) == 0 || cl.changing || slices.ContainsFunc(writers, writer.changing) {
		return nil
	}
	first := writers[0]
	f := &Finding{
		Subject: cl.subject(), Commands: c.migrate(first.held),
		Fix: "Name every provider in one resource, and let nothing else write the list. Or use ecscap migrate, after which each stack adds its own.",
	}
	if len(writers) > 1 {
		f.Detail = fmt.Sprintf("%s and %s each write the cluster's whole list of capacity providers. An update of either drops those that "+
			"only the other names, or fails if a service uses one.", first.held, writers[1].held)
		return f
	}
	others := c.notNamedBy(first, cl)
	for _, p := range c.placesIn(cl) {
		others = append(others, p.provider)
	}
	if len(others) == 0 {
		return nil
	}
	f.Detail = fmt.Sprintf("%s writes the cluster's whole list of capacity providers, and something else has added %s. Its next update "+
		"drops what it does not name, or fails if a service uses that.", first.held, some(slices.Compact(slices.Sorted(slices.Values(others)))))
	return f
}

// notNamedBy leaves out Managed Instances, which stay whatever the list says (hashicorp/terraform-provider-aws#46346).
func (c *check) notNamedBy(w writer, cl *cluster) []string {
	return where(cl.Providers, func(name string) bool {
		named := slices.ContainsFunc(w.names, func(held string) bool { return c.Same(shortName(held), name) })
		p := c.providers[name]
		return !named && (isFargate(name) || c.knows(inventory.PartProviders, "") && p != nil && p.Group != nil)
	})
}

func providerDropped(c *check, cl *cluster) *Finding {
	var dropped []string
	for _, p := range c.placesIn(cl) {
		if !slices.Contains(cl.Providers, p.provider) {
			dropped = append(dropped, fmt.Sprintf("%s (from %s)", p.provider, p.by))
		}
	}
	if len(dropped) == 0 || cl.changing {
		return nil
	}
	return &Finding{
		Subject: cl.subject(),
		Detail: fmt.Sprintf("A writer elsewhere has dropped %s from the cluster's capacity providers. No service can use a dropped provider, "+
			"and ECS neither scales nor drains its hosts.", some(dropped)),
		Fix: "Stop that writer from setting the cluster's whole list. The resource's next update puts the provider back.",
	}
}

// clusterNotShareable: the native association is one for each cluster, and its create is refused where the cluster has providers
// (aws/containers-roadmap#631). That matters only for a cluster with hosts, which another stack can name.
func clusterNotShareable(c *check, cl *cluster) *Finding {
	if !slices.ContainsFunc(cl.Providers, func(name string) bool { return !isFargate(name) }) {
		return nil
	}
	writers := c.writersOf(cl)
	if len(writers) != 1 {
		return nil
	}
	w := writers[0]
	why := c.whyShared(cl, w.stack)
	if why == "" {
		return nil
	}
	return &Finding{
		Subject: cl.subject(), Commands: c.migrate(w.held),
		Detail: fmt.Sprintf("Other stacks can use the cluster, since %s, but none can add capacity to it. %s holds its whole list of capacity "+
			"providers, so a second %s will be refused.", why, w.held, associationsType),
		Fix: fmt.Sprintf("Add every new provider to %s. Or use ecscap migrate, after which any stack can add its own.", w.LogicalID),
	}
}

func (c *check) whyShared(cl *cluster, writer *stack) string {
	h := c.holder(clusterType, cl.Name)
	if h == nil && !c.knowsStacks() {
		return ""
	}
	if h == nil || h.stack.root != writer.root {
		return "it was made outside the stack that gives it capacity"
	}
	if properties, _ := c.properties(h); properties["ClusterName"] != nil {
		return "it has a fixed name"
	}
	exported := func(e inventory.Export) bool { return e.Value == cl.Name || e.Value == cl.ARN }
	if c.knows(inventory.PartExports, "") && slices.ContainsFunc(c.Exports, exported) {
		return "it is exported"
	}
	return ""
}

// providerWithoutGroup: nothing stops the deletion of a group that backs a provider (aws/containers-roadmap#76).
func providerWithoutGroup(c *check, cl *cluster) *Finding {
	lost := where(cl.Providers, func(name string) bool {
		return !isFargate(name) && c.knowsGroups() && c.lostItsGroup(name) && !c.providerChanging(name, cl)
	})
	if len(lost) == 0 {
		return nil
	}
	return &Finding{
		Subject: cl.subject(),
		Detail: fmt.Sprintf("The group behind the capacity provider %s has been deleted, so tasks that are sent there never start. A new group "+
			"of the same name has another ARN.", some(lost)),
		Fix: "Take the provider out of every strategy and out of the cluster, and delete it. A provider's group cannot be changed.",
	}
}

func (a *account) lostItsGroup(name string) bool {
	p := a.providers[name]
	return p != nil && p.Group != nil && a.groupBehind[name] == nil
}

package doctor

import (
	"fmt"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/inventory"
)

// leftovers finds what this project's own operations have left, once nothing is at work on it.
func leftovers(c *check) []Finding {
	c.knows(inventory.PartLedger, "")
	groups := map[string]*group{}
	for _, g := range c.groups {
		groups[g.Name] = g
	}
	return each(c, c.records, func(c *check, r *record) *Finding {
		var g *group
		if r.Type == ourGroup {
			c.knows(inventory.PartGroups, "")
			g = groups[r.id]
		}
		examined := !c.narrowed || g != nil || slices.Contains(c.clusters, c.clusterOf(r))
		if !examined || !r.owns() || c.working(r.Type, r.id) {
			return nil
		}
		return c.leftBy(r, g)
	})
}

func (c *check) leftBy(r *record, g *group) *Finding {
	const putBack = "The steward puts back what it changed, if its mode is ON. So does the resource's next update or delete."
	verb, changes := strings.ToLower(r.Action), stillChanged(r, g)
	f := &Finding{Subject: "resource " + r.Type + " " + r.id, Commands: []string{c.command("ecscap status")}}
	switch dropped := r.Operation.Dropped; {
	case r.Unrestored:
		f.Detail, f.Fix = fmt.Sprintf("The %s of %s failed, and could not put everything back.", verb, r), putBack
	case r.Abandoned:
		f.Detail, f.Fix = fmt.Sprintf("The %s of %s is unfinished, and nothing drives it any more.", verb, r), putBack
	case r.Action == "DELETE" && r.Failed && (dropped == nil || dropped.KeptBy == ""):
		f.Detail = fmt.Sprintf("The delete of %s failed, and it is still running.", r)
		f.Fix = "Remove what blocks it, which ecscap status names. Then delete the stack again; if a cleanup has dropped the resource, the " +
			"steward deletes it. To keep it, use ecscap release."
	case len(changes) > 0:
		f.Detail = fmt.Sprintf("The last %s of %s has ended without putting everything back.", verb, r)
		f.Fix = "The next update that succeeds puts it back. After a rollback that kept hosts the steward does, once the tasks fit on fewer."
	default:
		return nil
	}
	if g != nil {
		draining := g.serving(func(m *member) bool { return m.host != nil && m.host.Status == "DRAINING" })
		if f.Hosts = ids(draining); len(draining) > 0 {
			changes = append(changes, counted(draining, "host")+" in DRAINING")
		}
	}
	if len(changes) > 0 {
		f.Detail += " It has left " + strings.Join(changes, ", ") + "."
	}
	return f
}

// stillChanged words the sizes and processes that an operation changed for its own purposes, and that the group still has.
func stillChanged(r *record, g *group) (changes []string) {
	if g == nil {
		return nil
	}
	hold := r.Memo.Hold
	if hold.Min != nil && hold.Min.Original != g.MinSize {
		changes = append(changes, fmt.Sprintf("MinSize at %d instead of %d", g.MinSize, hold.Min.Original))
	}
	if hold.Max != nil && hold.Max.Original != g.MaxSize {
		changes = append(changes, fmt.Sprintf("MaxSize at %d instead of %d", g.MaxSize, hold.Max.Original))
	}
	for _, process := range where(hold.Suspended, g.suspended) {
		changes = append(changes, process+" suspended")
	}
	return changes
}

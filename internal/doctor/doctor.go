// Package doctor says what in an inventory will hang, kill tasks or never scale. Its rules are pure: they call nothing, and
// know no time but the inventory's.
package doctor

import (
	"cmp"
	"maps"
	"slices"

	"cfn-ecs-capacity/internal/inventory"
)

// Severity says what a finding costs.
type Severity string

// The severities.
const (
	// High: tasks can be killed, or cannot start.
	High Severity = "high"
	// Medium: an operation will hang or fail, or something does not scale.
	Medium Severity = "medium"
	// Low: nothing fails by itself.
	Low Severity = "low"
	// Advice: nothing is wrong, but a usual next step would fail. It is not a finding.
	Advice Severity = "advice"
)

// Finding is one thing that will go wrong. Its JSON names are a public format.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Subject  string   `json:"subject"`
	Detail   string   `json:"detail"`
	Fix      string   `json:"fix"`
	// Commands are for a shell, and belong to the fix.
	Commands []string `json:"commands,omitempty"`
	// Hosts has all of the instances that the detail counts.
	Hosts []string `json:"hosts,omitempty"`
}

// Undecided is a rule that may have missed something.
type Undecided struct {
	Rule    string              `json:"rule"`
	Unknown []inventory.Unknown `json:"unknown"`
}

// Report is what the rules say of an inventory.
type Report struct {
	// Findings has the most severe first, and those of one rule together.
	Findings  []Finding   `json:"findings"`
	Advice    []Finding   `json:"advice,omitempty"`
	Undecided []Undecided `json:"undecided,omitempty"`
	// Changing names the groups and clusters whose passing state was not judged, since an operation is at work on them.
	Changing []string `json:"changing,omitempty"`
	Examined Examined `json:"examined"`
}

// Examined counts what the rules have looked at.
type Examined struct {
	Clusters int `json:"clusters"`
	Groups   int `json:"groups"`
	Hosts    int `json:"hosts"`
	Services int `json:"services"`
}

// Options narrow an examination.
type Options struct {
	// Clusters are names or ARNs. With none, all are examined.
	Clusters []string
	// Ignore names rules.
	Ignore []string
}

// Examine applies the rules.
func Examine(inv *inventory.Inventory, options Options) Report {
	a := index(inv)
	a.narrow(options.Clusters)
	report := a.summary()
	for _, r := range rules {
		if slices.Contains(options.Ignore, r.name) {
			continue
		}
		c := &check{account: a, missed: map[inventory.Unknown]bool{}}
		c.knows(inventory.PartClusters, "")
		for _, f := range r.find(c) {
			if f.Rule, f.Severity = r.name, r.severity; r.severity == Advice {
				report.Advice = append(report.Advice, f)
			} else {
				report.Findings = append(report.Findings, f)
			}
		}
		if len(c.missed) > 0 && r.severity != Advice {
			report.Undecided = append(report.Undecided, Undecided{r.name, slices.SortedFunc(maps.Keys(c.missed), byPart)})
		}
	}
	return report
}

func byPart(a, b inventory.Unknown) int {
	return cmp.Or(cmp.Compare(a.Part, b.Part), cmp.Compare(a.Of, b.Of), cmp.Compare(a.Action, b.Action), cmp.Compare(a.Reason, b.Reason))
}

func (a *account) summary() Report {
	report := Report{Findings: []Finding{}, Examined: Examined{Clusters: len(a.clusters), Groups: len(a.groups)}}
	for _, cl := range a.clusters {
		report.Examined.Hosts += len(cl.hosts)
		report.Examined.Services += len(cl.services)
		if cl.changing {
			report.Changing = append(report.Changing, cl.subject())
		}
	}
	for _, g := range a.groups {
		if g.changing {
			report.Changing = append(report.Changing, g.subject())
		}
	}
	return report
}

// check is one rule's view of the account. It notes what the rule has asked for in vain.
type check struct {
	*account
	missed map[inventory.Unknown]bool
	// growing remembers which providers may add hosts.
	growing func(provider string) bool
}

// knows is Inventory.Knows, in constant time for one subject.
func (c *check) knows(part inventory.Part, of string) bool {
	unread := c.unread[part]
	if of == "" {
		for _, u := range unread {
			c.missed[u] = true
		}
		return len(unread) == 0
	}
	for _, key := range []string{"", of} {
		if u, is := unread[key]; is {
			c.missed[u] = true
			return false
		}
	}
	return true
}

// knowsTasks reports whether it can be told which of the cluster's hosts are busy.
func (c *check) knowsTasks(cl *cluster) bool {
	return cl != nil && c.knows(inventory.PartContainerInstances, cl.Name) && c.knows(inventory.PartTasks, cl.Name) &&
		c.knows(inventory.PartServices, cl.Name)
}

// knowsStacks reports whether something that no stack is seen to hold is in none.
func (c *check) knowsStacks() bool {
	return c.knows(inventory.PartStacks, "") && c.knows(inventory.PartStackResources, "")
}

// knowsGroups reports whether the groups and their providers have been read.
func (c *check) knowsGroups() bool {
	return c.knows(inventory.PartGroups, "") && c.knows(inventory.PartProviders, "")
}

// inStack reports whether a stack is known to hold the group.
func (c *check) inStack(g *group) bool {
	if g.holder == nil {
		c.knowsStacks()
	}
	return g.holder != nil
}

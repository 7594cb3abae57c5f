package doctor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory"
)

// deleteHangs: CloudFormation sets a native group's sizes to zero and waits, and nothing lifts protection once the provider
// has gone (aws/aws-cdk#18179, aws/containers-roadmap#2862).
func deleteHangs(c *check, g *group) *Finding {
	protected := g.serving((*member).protected)
	if len(protected) == 0 || g.ours || !c.inStack(g) {
		return nil
	}
	if !c.deletedWithStack(g.holder) || c.liftedOnDelete(g) {
		return nil
	}
	if found, known := c.deletersOf(g); len(found) > 0 || !known {
		return nil
	}
	return &Finding{
		Subject: "stack " + g.holder.stack.Name, Hosts: ids(protected),
		Detail: fmt.Sprintf("Deleting the stack, or removing or replacing %s, will hang for hours and fail. The group %s has %s protected "+
			"from scale-in. CloudFormation sets its sizes to zero and waits, and ECS lifts no protection once the provider has gone.",
			g.holder.LogicalID, g.Name, counted(protected, "host")),
		Fix: "Before such an operation, move or stop the hosts' tasks, wait until they have stopped, and lift the protection with " +
			"aws autoscaling set-instance-protection. Or use ecscap migrate, after which a delete drains the hosts.",
		Commands: c.migrate(g.holder),
	}
}

// liftedOnDelete reports whether this project's provider type or the steward will see to the hosts, or may.
func (c *check) liftedOnDelete(g *group) bool {
	if g.provider == nil {
		return !c.knows(inventory.PartLedger, "") || c.live(watchedGroup, g.Name) != nil
	}
	name := g.provider.Name
	return c.holder(nativeProviderType, name) == nil &&
		(c.holder(ourProvider, name) != nil || !c.knows(inventory.PartLedger, "") || c.live(ourProvider, name) != nil)
}

// forceDelete: a forced delete terminates every instance, protected or not, and runs no hook (Auto Scaling API Reference,
// DeleteAutoScalingGroup).
func forceDelete(c *check, g *group) *Finding {
	found, _ := c.deletersOf(g)
	if len(found) == 0 || strings.HasPrefix(g.DeletionProtection, "prevent-") {
		return nil
	}
	h := found[0]
	f := &Finding{
		Subject: "stack " + h.stack.Name, Hosts: ids(g.members),
		Detail: fmt.Sprintf("The custom resource %s (%s) looks like one that force-deletes the group %s. Removing, renaming or replacing it, "+
			"or deleting the stack, then terminates every host of the group with no drain.", h.LogicalID, h.Type, g.Name),
		Fix: "Give it DeletionPolicy: Retain, in an update of its own, before you change or remove it.",
	}
	if !g.ours {
		f.Fix += " A delete then hangs on any protected hosts: ecscap migrate takes the resource out safely, and makes the delete drain them."
		f.Commands = c.migrate(h)
	}
	return f
}

// deleters are the custom resources that delete a group, and what kept the search for them from being complete.
type deleters struct {
	of     map[*group][]*held
	missed map[inventory.Unknown]bool
}

func (c *check) deletersOf(g *group) (found []*held, known bool) {
	if c.deleters == nil {
		c.deleters = findDeleters(c.account)
	}
	maps.Copy(c.missed, c.deleters.missed)
	return c.deleters.of[g], len(c.deleters.missed) == 0
}

// A function's code is not in an inventory, so a custom resource is judged by its names and by what its role may do.
var soundsLikeDelete = regexp.MustCompile(`(?i)destroy|force.?del|teardown|(asg|group)(delete|remov|clean)|(delete|remove|cleanup)(asg|autoscalinggroup|group)`)

const deleteAction = "autoscaling:DeleteAutoScalingGroup"

func findDeleters(a *account) *deleters {
	c := &check{account: a, missed: map[inventory.Unknown]bool{}}
	found := &deleters{of: map[*group][]*held{}, missed: c.missed}
	c.knowsStacks()
	called := map[string]*group{}
	for _, g := range a.groups {
		called[g.Name], called[g.ARN], called[a.Salt.Text(g.Name)] = g, g, g
	}
	for _, h := range where(a.resources, isForeignCustom) {
		groups := c.groupsNamedBy(h, called)
		if len(groups) == 0 || !c.deletedWithStack(h) || !soundsLikeDelete.MatchString(h.LogicalID+" "+h.Type) && !mayDeleteGroups(h) {
			continue
		}
		for g := range groups {
			found.of[g] = append(found.of[g], h)
		}
	}
	return found
}

func isForeignCustom(h *held) bool {
	_, ours := template.SchemaOf(h.Type)
	return h.Type == "AWS::CloudFormation::CustomResource" || template.IsCustom(h.Type) && !ours
}

// groupsNamedBy looks in a custom resource's properties, and in those of its function.
func (c *check) groupsNamedBy(h *held, called map[string]*group) map[*group]bool {
	properties, referred := c.properties(h)
	names := texts(properties)
	for _, other := range referred {
		if strings.HasSuffix(other.Type, "::Function") {
			properties, further := c.properties(other)
			names, referred = append(names, texts(properties)...), slices.Concat(referred, further)
		}
	}
	groups := map[*group]bool{}
	for _, other := range referred {
		if strings.HasSuffix(other.Type, "::AutoScalingGroup") {
			names = append(names, other.PhysicalID)
		}
	}
	for _, name := range names {
		if g := called[name]; g != nil {
			groups[g] = true
		}
	}
	return groups
}

// mayDeleteGroups reports whether a policy among all that the resource depends on names the action.
func mayDeleteGroups(h *held) bool {
	s := h.stack
	seen := map[string]bool{h.LogicalID: true}
	for queue := []string{h.LogicalID}; len(queue) > 0; queue = queue[1:] {
		r := s.scope.Template().Resource(queue[0])
		if r.ID != h.LogicalID && !strings.HasPrefix(r.Type, "AWS::IAM::") && !strings.HasSuffix(r.Type, "::Function") {
			continue
		}
		if slices.Contains(texts(s.bodies[r.ID]), deleteAction) {
			return true
		}
		needs, _ := s.scope.Dependencies(r) // One that is not created leaves nothing to follow.
		for _, id := range needs {
			if !seen[id] {
				seen[id], queue = true, append(queue, id)
			}
		}
	}
	return false
}

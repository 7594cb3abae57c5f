package doctor

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/inventory"
)

// restoredWithin is how long a new target may wait for its policies, or a new service for the steward to restore its scaling.
const restoredWithin = 10 * time.Minute

var policyARN = regexp.MustCompile(`:resource/ecs/(service/[^:]+):policyName/([^|]+?)(?::createdBy/[^|]*)?(?:\||$)`)

// expectation is what stacks and alarms expect of one service's scaling.
type expectation struct {
	// by is the resource that declares the target or a policy, if any does.
	by                  fmt.Stringer
	policies, schedules []string
	// alarms has pairs of an alarm's name and the ARN of a policy that it runs.
	alarms   [][2]string
	changing bool
	ours     *record
}

// scalingLost: deleting a service deregisters its target with every policy, and a new service of the name starts with none
// (hashicorp/terraform-provider-aws#10432).
func scalingLost(c *check) (found []Finding) {
	if !c.knows(inventory.PartScalableTargets, "") || !c.knows(inventory.PartTargetPolicies, "") {
		return nil
	}
	targets := map[string]*inventory.ScalableTarget{}
	for i, t := range c.ScalableTargets {
		targets[t.ResourceID] = &c.ScalableTargets[i]
	}
	expected, complete := c.expectations()
	for _, cl := range c.clusters {
		c.knows(inventory.PartServices, cl.Name)
		found = append(found, each(c, cl.services, func(c *check, s *service) *Finding {
			id := "service/" + cl.Name + "/" + s.Name
			if e := expected[id]; s.Status == "ACTIVE" && !e.changing {
				return c.lostScaling(s, targets[id], e, complete)
			}
			return nil
		})...)
	}
	return found
}

// expectations are by the target's resource id.
func (c *check) expectations() (all map[string]expectation, complete bool) {
	all = map[string]expectation{}
	for _, h := range c.resources {
		id, _, _ := strings.Cut(h.PhysicalID, "|")
		e := all[id]
		if match := policyARN.FindStringSubmatch(h.PhysicalID); match != nil && h.Type == policyType {
			id, e = match[1], all[match[1]]
			e.policies = append(e.policies, match[2])
		} else if h.Type != targetType {
			continue
		}
		e.by, e.changing = h, e.changing || h.changing()
		all[id] = e
	}
	for _, r := range c.records {
		if r.Type != ourScaling || !r.owns() {
			continue
		}
		e := expectation{by: r, ours: r, changing: c.working(r.Type, r.id) || r.Action == "DELETE"}
		for _, p := range r.Model.Policies {
			e.policies = append(e.policies, p.PolicyName)
		}
		for _, action := range r.Model.ScheduledActions {
			e.schedules = append(e.schedules, action.ScheduledActionName)
		}
		all["service/"+strings.Replace(r.id, "|", "/", 1)] = e
	}
	c.knows(inventory.PartAlarms, "")
	for _, alarm := range c.Alarms {
		for _, arn := range slices.Concat(alarm.AlarmActions, alarm.OKActions, alarm.InsufficientDataActions) {
			// The alarms of target tracking go with their policy, in their own time.
			if match := policyARN.FindStringSubmatch(arn); match != nil && alarm.ActionsEnabled && !strings.HasPrefix(alarm.Name, "TargetTracking-") {
				e := all[match[1]]
				e.alarms = append(e.alarms, [2]string{alarm.Name, arn})
				all[match[1]] = e
			}
		}
	}
	return all, c.knowsStacks() && c.knows(inventory.PartLedger, "")
}

func (c *check) lostScaling(s *service, t *inventory.ScalableTarget, e expectation, complete bool) *Finding {
	if e.ours != nil && isTrue(e.ours.Model.RestoreAfterRecreate) && t == nil && !c.olderThan(s.CreatedAt, restoredWithin) {
		return nil
	}
	f := &Finding{
		Subject: s.subject(),
		Fix: "CloudFormation does not notice. Remove the scaling resources from the template in one update, and add them again in the next. " +
			"After ecscap migrate, RestoreAfterRecreate puts them back by itself.",
	}
	if e.ours != nil {
		f.Fix = "The resource's next update puts it back. With RestoreAfterRecreate, the steward does so whenever the service is created again."
	}
	if t == nil {
		if e.by == nil {
			return nil
		}
		f.Detail = fmt.Sprintf("It does not scale: %s declares scaling for it, but it has no scalable target. A service that is deleted and "+
			"created again loses its target and policies.", e.by)
		return f
	}
	if lost := c.missing(t, e); len(lost) > 0 {
		f.Detail = fmt.Sprintf("Its scalable target has lost %s. See %s.", some(lost), e.by)
		return f
	}
	if dead := deadAlarms(t, e); len(dead) > 0 {
		f.Detail = fmt.Sprintf("The scaling policy that the alarm %s runs no longer exists. A policy that is created again has another ARN.", some(dead))
		f.Fix = "Point the alarm at the policy's present ARN, or delete it."
		return f
	}
	if complete && e.by == nil && len(t.Policies) == 0 && t.MinCapacity < t.MaxCapacity && c.olderThan(t.CreatedAt, restoredWithin) &&
		c.knows(inventory.PartTargetSchedules, "") && len(t.Schedules) == 0 {
		f.Detail = fmt.Sprintf("Its scalable target allows %d to %d tasks, but has neither a policy nor a scheduled action, so it never scales.",
			t.MinCapacity, t.MaxCapacity)
		f.Fix = "Put its policies back, or deregister the target."
		return f
	}
	return nil
}

// missing words the policies and scheduled actions that are declared and do not exist.
func (c *check) missing(t *inventory.ScalableTarget, e expectation) (lost []string) {
	for _, name := range e.policies {
		if !slices.ContainsFunc(t.Policies, func(p inventory.ScalingPolicy) bool { return c.Same(name, p.Name) }) {
			lost = append(lost, "the policy "+name)
		}
	}
	for _, name := range e.schedules {
		if c.knows(inventory.PartTargetSchedules, "") &&
			!slices.ContainsFunc(t.Schedules, func(s inventory.TargetSchedule) bool { return c.Same(name, s.Name) }) {
			lost = append(lost, "the scheduled action "+name)
		}
	}
	return lost
}

func deadAlarms(t *inventory.ScalableTarget, e expectation) (names []string) {
	for _, alarm := range e.alarms {
		if !slices.ContainsFunc(t.Policies, func(p inventory.ScalingPolicy) bool { return p.ARN == alarm[1] }) {
			names = append(names, alarm[0])
		}
	}
	return slices.Compact(names)
}

package stack

import (
	"fmt"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/native"
)

// checkPolicies refuses a group's invalid policies before any write, unless they refer to other resources.
func (p *plan) checkPolicies(d *template.Resource) error {
	if d.Type != native.GroupType {
		if d.Has("UpdatePolicy") || d.Has("CreationPolicy") {
			p.runner.note("The UpdatePolicy and CreationPolicy of " + d.ID + " are not played: only those of an Auto Scaling group are.")
		}
		return nil
	}
	creation, update, unresolved := p.scope.GroupPolicies(d)
	if _, err := native.ParsePolicies(creation, update); err != nil && unresolved == nil {
		return fmt.Errorf("%s.%w", d.ID, err)
	}
	return nil
}

// resolvePolicies gives a group its policies, and what it needs to tell whether its hosts signal.
func (p *plan) resolvePolicies(r *Resource, d *template.Resource) error {
	if d.Type != native.GroupType {
		return nil
	}
	creation, update, err := p.scope.GroupPolicies(d)
	if err == nil {
		r.policies, err = native.ParsePolicies(creation, update)
	}
	r.template = templateView{p}
	return err
}

// templateView is a plan as a native resource may see it.
type templateView struct{ plan *plan }

func (v templateView) Metadata(logicalID string) (map[string]any, error) {
	if r, declared := v.plan.declared[logicalID]; declared {
		return r.metadata()
	}
	return nil, fmt.Errorf("%s is not in the stack", logicalID)
}

func (v templateView) LaunchConfiguration(name string) map[string]any {
	for _, id := range v.plan.order {
		if r := v.plan.resources[id]; r != nil && r.PhysicalID == name && r.Type == "AWS::AutoScaling::LaunchConfiguration" {
			return v.plan.runner.launchable(r)
		}
	}
	return nil
}

// progress records an event of a native resource that is still at work.
func (j job) progress(text string) {
	status := UpdateInProgress
	if old := j.stack.Resource(j.resource.LogicalID); old == nil || old == j.resource {
		status = CreateInProgress
	}
	r := j.resource
	j.operation.record(Event{LogicalID: r.LogicalID, Type: r.Type, PhysicalID: r.PhysicalID, Status: status, Reason: text, Progress: true})
}

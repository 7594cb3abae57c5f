package stack

import (
	"cmp"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/cloud"
)

func (r *Runner) named(nameOrID string) (*Stack, error) {
	stacks := r.Stacks()
	at := slices.IndexFunc(stacks, func(s *Stack) bool { return s.Name == nameOrID || s.ID == nameOrID })
	if at < 0 {
		return nil, cloud.Errorf("ValidationError", "Stack with id %s does not exist", nameOrID)
	}
	return stacks[at], nil
}

// listStacks is ListStacks, for the stacks that have not been deleted.
func (r *Runner) listStacks(_ *cloud.Call, in *cloudformation.ListStacksInput) (*cloudformation.ListStacksOutput, error) {
	out := &cloudformation.ListStacksOutput{}
	for _, s := range r.Stacks() {
		if status := types.StackStatus(s.Status); len(in.StackStatusFilter) == 0 || slices.Contains(in.StackStatusFilter, status) {
			summary := types.StackSummary{StackName: new(s.Name), StackId: new(s.ID), StackStatus: status}
			summary.CreationTime, summary.LastUpdatedTime = r.created(s), r.lastUpdated(s)
			summary.ParentId, summary.RootId = s.lineage()
			out.StackSummaries = append(out.StackSummaries, summary)
		}
	}
	return out, nil
}

// lineage returns nil for a stack that is not nested.
func (s *Stack) lineage() (parentID, rootID *string) {
	if s.parent == nil {
		return nil, nil
	}
	return new(s.parent.ID), new(s.root().ID)
}

// lastUpdated returns when the stack's last update or import began, or nil if it has had none.
func (r *Runner) lastUpdated(s *Stack) *time.Time {
	for _, e := range slices.Backward(r.events) {
		if e.Stack != s.Name || e.LogicalID != "" {
			continue
		}
		if e.Status == UpdateInProgress || e.Status == ImportInProgress {
			return &e.At
		}
		if e.Status == CreateInProgress {
			break
		}
	}
	return nil
}

// getTemplate is GetTemplate. Which template it returns during an update is not documented. Here it is the one that the
// stack is heading for: the new one, and the old one from the start of a rollback.
func (r *Runner) getTemplate(_ *cloud.Call, in *cloudformation.GetTemplateInput) (*cloudformation.GetTemplateOutput, error) {
	s, err := r.named(aws.ToString(in.StackName))
	if err != nil {
		return nil, err
	}
	shown := s.current
	switch {
	case r.gateway.Quirk(QuirkOldTemplate):
		shown = cmp.Or(s.retiring, s.current)
	case s.Status == UpdateInProgress:
		shown = s.pending
	}
	if in.TemplateStage == types.TemplateStageOriginal {
		return &cloudformation.GetTemplateOutput{TemplateBody: new(template.AsReturned(cmp.Or(shown.original, shown.body)))}, nil
	}
	return &cloudformation.GetTemplateOutput{TemplateBody: new(template.AsReturned(shown.body))}, nil
}

// listResources is ListStackResources, for a stack that has not been deleted.
func (r *Runner) listResources(_ *cloud.Call, in *cloudformation.ListStackResourcesInput) (*cloudformation.ListStackResourcesOutput, error) {
	s, err := r.named(aws.ToString(in.StackName))
	if err != nil {
		return nil, err
	}
	summaries, next, err := page(r.summaries(s), in.NextToken)
	return &cloudformation.ListStackResourcesOutput{StackResourceSummaries: summaries, NextToken: next}, err
}

// findResources is DescribeStackResources by physical id: the resources of a stack that has it. Which stack that is when
// several have is not documented.
func (r *Runner) findResources(_ *cloud.Call, in *cloudformation.DescribeStackResourcesInput) (*cloudformation.DescribeStackResourcesOutput, error) {
	id := aws.ToString(in.PhysicalResourceId)
	for _, s := range r.Stacks() {
		all := r.summaries(s)
		if !slices.ContainsFunc(all, func(one types.StackResourceSummary) bool { return *one.PhysicalResourceId == id }) {
			continue
		}
		out := &cloudformation.DescribeStackResourcesOutput{}
		for _, one := range all[:min(len(all), 100)] {
			out.StackResources = append(out.StackResources, types.StackResource{
				StackId: new(s.ID), StackName: new(s.Name), LogicalResourceId: one.LogicalResourceId, PhysicalResourceId: one.PhysicalResourceId,
				ResourceType: one.ResourceType, ResourceStatus: one.ResourceStatus, Timestamp: one.LastUpdatedTimestamp,
			})
		}
		return out, nil
	}
	return nil, cloud.Errorf("ValidationError", "Stack for %s does not exist", id)
}

// describeResource is DescribeStackResource, with the Metadata of the last template that had the resource.
func (r *Runner) describeResource(_ *cloud.Call, in *cloudformation.DescribeStackResourceInput) (*cloudformation.DescribeStackResourceOutput, error) {
	s, err := r.named(aws.ToString(in.StackName))
	if err != nil {
		return nil, err
	}
	id := aws.ToString(in.LogicalResourceId)
	for _, v := range []*revision{s.pending, s.current, s.retiring} {
		if v == nil || v.resources[id] == nil {
			continue
		}
		resource := v.resources[id]
		last := r.lastChange(s.Name, resource)
		metadata, err := resource.metadata()
		detail := &types.StackResourceDetail{
			LogicalResourceId: &id, PhysicalResourceId: new(resource.PhysicalID), ResourceType: new(resource.Type),
			ResourceStatus: types.ResourceStatus(last.Status), LastUpdatedTimestamp: &last.At, Metadata: new(string(encode(metadata))),
		}
		return &cloudformation.DescribeStackResourceOutput{StackResourceDetail: detail}, err
	}
	return nil, cloud.Errorf("ValidationError", "Resource %s does not exist for stack %s", id, s.Name)
}

// summaries has one entry for each logical id that has been worked on, with its newest physical id. One that an update
// has removed is assumed to stay until the cleanup ends.
func (r *Runner) summaries(s *Stack) []types.StackResourceSummary {
	var all []types.StackResourceSummary
	seen := map[string]bool{}
	for _, v := range []*revision{s.pending, s.current, s.retiring} {
		if v == nil {
			continue
		}
		for _, id := range v.order {
			resource := v.resources[id]
			if resource == nil || resource.PhysicalID == "" || seen[id] {
				continue
			}
			seen[id] = true
			last := r.lastChange(s.Name, resource)
			all = append(all, types.StackResourceSummary{
				LogicalResourceId: &id, PhysicalResourceId: new(resource.PhysicalID), ResourceType: new(resource.Type),
				ResourceStatus: types.ResourceStatus(last.Status), LastUpdatedTimestamp: &last.At,
			})
		}
	}
	return all
}

func (r *Runner) lastChange(stack string, resource *Resource) Event {
	for _, e := range slices.Backward(r.events) {
		if e.Stack == stack && e.LogicalID == resource.LogicalID && e.PhysicalID == resource.PhysicalID && !e.Progress {
			return e
		}
	}
	// The create has reported its identifier since its first event.
	return Event{At: r.loop.Now(), Status: CreateInProgress}
}

package stack

import (
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// resourcePage is short on purpose: CloudFormation ends a page by its size in bytes, so no count can be relied on.
const resourcePage = 5

func (r *Runner) named(nameOrID string) (*Stack, error) {
	stacks := r.Stacks()
	at := slices.IndexFunc(stacks, func(s *Stack) bool { return s.Name == nameOrID || s.ID == nameOrID })
	if at < 0 {
		return nil, cloud.Errorf("ValidationError", "Stack with id %s does not exist", nameOrID)
	}
	return stacks[at], nil
}

// describeStack is DescribeStacks for one stack, as far as its status.
func (r *Runner) describeStack(_ *cloud.Call, in *cloudformation.DescribeStacksInput) (*cloudformation.DescribeStacksOutput, error) {
	s, err := r.named(aws.ToString(in.StackName))
	if err != nil {
		return nil, err
	}
	return &cloudformation.DescribeStacksOutput{
		Stacks: []types.Stack{{StackName: new(s.Name), StackId: new(s.ID), StackStatus: types.StackStatus(s.Status)}},
	}, nil
}

// listResources is ListStackResources, for a stack that has not been deleted.
func (r *Runner) listResources(_ *cloud.Call, in *cloudformation.ListStackResourcesInput) (*cloudformation.ListStackResourcesOutput, error) {
	s, err := r.named(aws.ToString(in.StackName))
	if err != nil {
		return nil, err
	}
	all, start := r.summaries(s), 0
	if in.NextToken != nil {
		n, err := strconv.Atoi(*in.NextToken)
		if err != nil || n < 0 {
			return nil, cloud.Errorf("ValidationError", "Invalid NextToken")
		}
		start = min(n, len(all))
	}
	out := &cloudformation.ListStackResourcesOutput{StackResourceSummaries: all[start:min(start+resourcePage, len(all))]}
	if start+resourcePage < len(all) {
		out.NextToken = new(strconv.Itoa(start + resourcePage))
	}
	return out, nil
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

package stack

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// shortPage is short on purpose: CloudFormation ends a page by its size in bytes, so no count can be relied on.
const shortPage = 5

func page[T any](all []T, token *string) ([]T, *string, error) {
	start, err := strconv.Atoi(cmp.Or(aws.ToString(token), "0"))
	if err != nil || start < 0 {
		return nil, nil, cloud.Errorf("ValidationError", "Invalid NextToken")
	}
	rest := all[min(start, len(all)):]
	if len(rest) <= shortPage {
		return rest, nil, nil
	}
	return rest[:shortPage], new(strconv.Itoa(start + shortPage)), nil
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// describeStacks is DescribeStacks, for the stacks that have not been deleted.
func (r *Runner) describeStacks(_ *cloud.Call, in *cloudformation.DescribeStacksInput) (*cloudformation.DescribeStacksOutput, error) {
	stacks := r.Stacks()
	if in.StackName != nil {
		s, err := r.named(*in.StackName)
		if err != nil {
			return nil, err
		}
		stacks = []*Stack{s}
	}
	stacks, next, err := page(stacks, in.NextToken)
	out := &cloudformation.DescribeStacksOutput{Stacks: []types.Stack{}, NextToken: next}
	for _, s := range stacks {
		out.Stacks = append(out.Stacks, r.describe(s))
	}
	return out, err
}

// describe has asterisks for a NoEcho parameter (CloudFormation User Guide, "Parameters section syntax reference").
func (r *Runner) describe(s *Stack) types.Stack {
	out := types.Stack{
		StackName: new(s.Name), StackId: new(s.ID), StackStatus: types.StackStatus(s.Status),
		CreationTime: r.created(s), LastUpdatedTime: r.lastUpdated(s),
	}
	out.ParentId, out.RootId = s.lineage()
	if s.changeSet != nil {
		out.ChangeSetId = &s.changeSet.id
	}
	v := s.revisions()[0]
	for _, p := range v.parameters {
		if p.NoEcho {
			p.Value, p.Resolved = "****", ""
		}
		out.Parameters = append(out.Parameters, types.Parameter{ParameterKey: &p.Name, ParameterValue: &p.Value, ResolvedValue: optional(p.Resolved)})
	}
	for _, key := range slices.Sorted(maps.Keys(v.tags)) {
		out.Tags = append(out.Tags, types.Tag{Key: &key, Value: new(v.tags[key])})
	}
	for _, o := range s.current.outputs {
		out.Outputs = append(out.Outputs, types.Output{OutputKey: &o.Name, OutputValue: &o.Value, ExportName: optional(o.Export)})
	}
	return out
}

// created returns when the stack's create began, or nil if it came about in another way.
func (r *Runner) created(s *Stack) *time.Time {
	for _, e := range slices.Backward(r.events) {
		if e.Stack == s.Name && e.LogicalID == "" && e.Status == CreateInProgress {
			return &e.At
		}
	}
	return nil
}

// listExports is ListExports. It has those of Options.Exports too, as the exports of a stack that does not exist.
func (r *Runner) listExports(_ *cloud.Call, in *cloudformation.ListExportsInput) (*cloudformation.ListExportsOutput, error) {
	all := []types.Export{}
	for name, value := range r.options.Exports {
		if owner, _ := r.exporter(name); owner == nil {
			all = append(all, types.Export{Name: &name, Value: &value, ExportingStackId: new(r.gateway.ARN("cloudformation", "stack/exports/simulated"))})
		}
	}
	for _, s := range r.Stacks() {
		for _, o := range s.current.outputs {
			if o.Export != "" {
				all = append(all, types.Export{Name: &o.Export, Value: &o.Value, ExportingStackId: &s.ID})
			}
		}
	}
	for _, e := range r.outsideExports() {
		all = append(all, types.Export{Name: &e.Name, Value: &e.Value, ExportingStackId: &e.StackID})
	}
	slices.SortFunc(all, func(a, b types.Export) int { return strings.Compare(*a.Name, *b.Name) })
	exports, next, err := page(all, in.NextToken)
	return &cloudformation.ListExportsOutput{Exports: exports, NextToken: next}, err
}

// listImports is ListImports. That an export which nobody imports is an error, and its words, are assumed.
func (r *Runner) listImports(_ *cloud.Call, in *cloudformation.ListImportsInput) (*cloudformation.ListImportsOutput, error) {
	name := aws.ToString(in.ExportName)
	all := r.outsideImporters(name)
	for _, s := range r.Stacks() {
		if s.current.imports[name] || s.pending != nil && s.pending.imports[name] {
			all = append(all, s.Name)
		}
	}
	if len(all) == 0 {
		return nil, cloud.Errorf("ValidationError", "Export '%s' is not imported by any stack.", name)
	}
	imports, next, err := page(all, in.NextToken)
	return &cloudformation.ListImportsOutput{Imports: imports, NextToken: next}, err
}

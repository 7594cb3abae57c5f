package inventory

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory/redact"
)

// listStacks reads the resources of every stack: no tag leads from a cluster to the stacks that write its provider list.
func (r *reader) listStacks(ctx context.Context) {
	r.say("stacks")
	pages := cloudformation.NewDescribeStacksPaginator(r.api.CloudFormation(), &cloudformation.DescribeStacksInput{})
	found, err := all(ctx, pages, func(page *cloudformation.DescribeStacksOutput) []Stack { return As[[]Stack](page.Stacks) })
	r.got(PartStacks, "", err)
	found = filtered(found, func(s Stack) bool { return s.Status != string(types.StackStatusDeleteComplete) })
	r.allStacks = sortedBy(found, func(s Stack) string { return s.Name })
	for i := range r.allStacks {
		r.say("stacks: %d of %d", i, len(r.allStacks))
		s := &r.allStacks[i]
		resources, err := cfnstack.Resources(ctx, r.api, s.ID)
		r.got(PartStackResources, s.Name, err)
		s.Resources = sortedBy(As[[]Resource](resources), func(resource Resource) string { return resource.LogicalID })
	}
}

func (r *reader) readStacks(ctx context.Context) {
	held := map[string]*redact.Stack{}
	for i := range r.Stacks {
		s := &r.Stacks[i]
		r.say("the template of %s", s.Name)
		s.Parameters = sortedBy(s.Parameters, func(p Parameter) string { return p.Key })
		s.Outputs = sortedBy(s.Outputs, func(o Output) string { return o.Key })
		s.Capabilities, s.Tags = distinct(s.Capabilities), r.tags(s.Tags)
		held[s.ID] = r.readTemplate(ctx, s)
	}
	redactor := r.redactor()
	r.redactStacks(redactor, held)
	r.readExports(ctx, redactor)
}

// readTemplate returns what is to be redacted of a stack.
func (r *reader) readTemplate(ctx context.Context, s *Stack) *redact.Stack {
	held := &redact.Stack{Parameters: map[string]*string{}, Resolved: map[string]*string{}, Outputs: map[string]*string{}, Nested: map[string]*redact.Stack{}}
	for i, p := range s.Parameters {
		held.Parameters[p.Key], held.Resolved[p.Key] = &s.Parameters[i].Value, &s.Parameters[i].Resolved
	}
	for i, o := range s.Outputs {
		held.Outputs[o.Key] = &s.Outputs[i].Value
	}
	body, err := cfnstack.Template(ctx, r.api, s.ID)
	if !r.got(PartTemplates, s.Name, err) {
		return held
	}
	text, err := template.ToJSON([]byte(body))
	if err != nil || decode(text, &held.Template) != nil || held.Template == nil {
		r.Unknown = append(r.Unknown, Unknown{Part: PartTemplates, Of: s.Name, Reason: "NotATemplate"}) // The cause could quote a secret.
		return held
	}
	in := &cloudformation.GetTemplateInput{StackName: &s.ID, TemplateStage: types.TemplateStageOriginal}
	if out, err := r.api.CloudFormation().GetTemplate(ctx, in); r.got(PartTemplates, s.Name, err) {
		s.Original = aws.ToString(out.TemplateBody)
	}
	return held
}

// redactor may keep any text that the inventory has anyway.
func (r *reader) redactor() *redact.Redactor {
	redactor, rest := redact.New(r.Salt), *r.Inventory
	rest.Stacks, rest.Salt, rest.Unknown = nil, "", nil
	redactor.Allow(As[any](rest))
	for _, s := range r.Stacks {
		redactor.Allow(s.Name)
		for _, resource := range s.Resources {
			if template.BearsOnCapacity(resource.Type) {
				redactor.Allow(resource.PhysicalID)
			}
		}
	}
	return redactor
}

func (r *reader) redactStacks(redactor *redact.Redactor, held map[string]*redact.Stack) {
	var stacks []*redact.Stack
	for _, s := range r.Stacks {
		stacks = append(stacks, held[s.ID])
		for _, resource := range s.Resources {
			if child := r.Stack(resource.PhysicalID); child != nil && child.ParentID == s.ID {
				held[s.ID].Nested[resource.LogicalID] = held[child.ID]
			}
		}
	}
	redactor.Stacks(stacks)
	for i := range r.Stacks {
		s := &r.Stacks[i]
		if redacted := held[s.ID].Template; redacted != nil {
			s.Template = encode(redacted)
		}
		for j, resource := range s.Resources {
			s.Resources[j].PhysicalID = redactor.Value(resource.PhysicalID)
		}
	}
}

func (r *reader) readExports(ctx context.Context, redactor *redact.Redactor) {
	r.say("exports")
	pages := cloudformation.NewListExportsPaginator(r.api.CloudFormation(), &cloudformation.ListExportsInput{})
	found, err := all(ctx, pages, func(page *cloudformation.ListExportsOutput) []Export { return As[[]Export](page.Exports) })
	r.got(PartExports, "", err)
	r.Exports = sortedBy(found, func(e Export) string { return e.Name })
	for i := range r.Exports {
		e := &r.Exports[i]
		switch s := r.Stack(e.StackID); {
		case s != nil:
			// Its stack's template has told whether it comes from a secret.
			value := r.Salt.Text(e.Value)
			if o := find(s.Outputs, func(o *Output) bool { return o.ExportName == e.Name }); o != nil {
				value = o.Value
			}
			e.Value, e.ImportedBy = value, r.importers(ctx, e.Name)
		case redact.IsSmall(e.Value) && !slices.ContainsFunc(r.importers(ctx, e.Name), func(name string) bool { return r.Stack(name) != nil }):
			e.Value = redact.Hidden
		default:
			e.Value = redactor.Value(e.Value)
		}
	}
}

func (r *reader) importers(ctx context.Context, export string) []string {
	pages := cloudformation.NewListImportsPaginator(r.api.CloudFormation(), &cloudformation.ListImportsInput{ExportName: &export})
	names, err := all(ctx, pages, func(page *cloudformation.ListImportsOutput) []string { return page.Imports })
	r.got(PartImports, export, awsapi.Tolerate(err, fault.InvalidRequest)) // That is the answer if nobody imports it.
	return distinct(names)
}

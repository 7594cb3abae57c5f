package installation

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// stack takes a name or an id.
func (a *Account) stack(name *string) (*Stack, error) {
	for _, s := range a.Stacks {
		if s.Name == *name || s.id == *name {
			return s, nil
		}
	}
	return nil, invalid("Stack with id %s does not exist", *name)
}

func (a *Account) handleReads() {
	handle(a, func(in *cfn.DescribeStacksInput) (*cfn.DescribeStacksOutput, error) {
		if s, err := a.stack(in.StackName); err == nil {
			s.look()
		}
		s, err := a.stack(in.StackName)
		if err != nil {
			return nil, err
		}
		stack := types.Stack{StackName: &s.Name, StackId: &s.id, StackStatus: s.Status, StackStatusReason: s.reason}
		for key, value := range s.Parameters {
			stack.Parameters = append(stack.Parameters, types.Parameter{ParameterKey: &key, ParameterValue: &value})
		}
		for _, o := range s.outputs {
			stack.Outputs = append(stack.Outputs, types.Output{OutputKey: &o.Name, OutputValue: &o.Value})
		}
		return &cfn.DescribeStacksOutput{Stacks: []types.Stack{stack}}, nil
	})
	handle(a, func(in *cfn.DescribeStackEventsInput) (*cfn.DescribeStackEventsOutput, error) {
		s, err := a.stack(in.StackName)
		if err != nil {
			return nil, err
		}
		events := slices.Clone(s.events)
		slices.Reverse(events)
		return &cfn.DescribeStackEventsOutput{StackEvents: events}, nil
	})
	handle(a, func(in *cfn.ListStackResourcesInput) (*cfn.ListStackResourcesOutput, error) {
		out := &cfn.ListStackResourcesOutput{}
		if s, err := a.stack(in.StackName); err == nil {
			for _, r := range s.Resources {
				out.StackResourceSummaries = append(out.StackResourceSummaries, types.StackResourceSummary{
					LogicalResourceId: &r.ID, PhysicalResourceId: &r.Physical, ResourceType: &r.Type, ResourceStatus: types.ResourceStatusCreateComplete,
				})
			}
		}
		return out, nil
	})
	handle(a, func(*cfn.ListExportsInput) (*cfn.ListExportsOutput, error) {
		out := &cfn.ListExportsOutput{}
		for _, s := range a.Stacks {
			for _, o := range s.outputs {
				if o.Export != "" {
					out.Exports = append(out.Exports, types.Export{Name: &o.Export, Value: &o.Value, ExportingStackId: &s.id})
				}
			}
		}
		return out, nil
	})
}

func (a *Account) handleWrites() {
	handle(a, func(in *cfn.CreateStackInput) (*cfn.CreateStackOutput, error) {
		if a.Stacks[*in.StackName] != nil {
			return nil, cloud.Errorf("AlreadyExistsException", "Stack [%s] already exists", *in.StackName)
		}
		s := a.newStack(*in.StackName)
		err := a.request(s, in.TemplateBody, in.TemplateURL, in.Parameters, in.Capabilities, in.ClientRequestToken)
		return &cfn.CreateStackOutput{StackId: &s.id}, err
	})
	handle(a, func(in *cfn.UpdateStackInput) (*cfn.UpdateStackOutput, error) {
		s, err := a.stack(in.StackName)
		if err != nil {
			return nil, err
		}
		if !slices.Contains([]types.StackStatus{"CREATE_COMPLETE", "UPDATE_COMPLETE", "UPDATE_ROLLBACK_COMPLETE"}, s.Status) {
			return nil, invalid("Stack:%s is in %s state and can not be updated.", s.id, s.Status)
		}
		return &cfn.UpdateStackOutput{StackId: &s.id}, a.request(s, in.TemplateBody, in.TemplateURL, in.Parameters, in.Capabilities, in.ClientRequestToken)
	})
	handle(a, func(in *cfn.DeleteStackInput) (*cfn.DeleteStackOutput, error) {
		s, err := a.stack(in.StackName)
		if err != nil {
			return &cfn.DeleteStackOutput{}, nil //nolint:nilerr // CloudFormation accepts it.
		}
		if s.finish != nil {
			return nil, invalid("Stack [%s] cannot be deleted while in status %s", s.Name, s.Status)
		}
		s.token = in.ClientRequestToken
		a.startDelete(s)
		return &cfn.DeleteStackOutput{}, nil
	})
}

// request checks a create or an update, and starts it.
func (a *Account) request(s *Stack, body, location *string, given []types.Parameter, capabilities []types.Capability, token *string) error {
	text, err := a.templateOf(body, location)
	if err != nil {
		return err
	}
	if strings.Contains(text, "AWS::IAM::") && !slices.Contains(capabilities, types.CapabilityCapabilityIam) {
		return cloud.Errorf("InsufficientCapabilitiesException", "Requires capabilities : [CAPABILITY_IAM]")
	}
	if strings.Contains(text, "AWS::Serverless") {
		return cloud.Errorf("InsufficientCapabilitiesException", "Requires capabilities : [CAPABILITY_AUTO_EXPAND]")
	}
	parameters := map[string]string{}
	for _, p := range given {
		value, known := aws.ToString(p.ParameterValue), true
		if aws.ToBool(p.UsePreviousValue) {
			value, known = s.Parameters[*p.ParameterKey]
		}
		if parameters[*p.ParameterKey] = value; !known {
			return invalid("Invalid input for parameter key %s. Cannot specify usePreviousValue as true for a parameter key not in the previous template", *p.ParameterKey)
		}
	}
	if text == s.Template && maps.Equal(parameters, s.Parameters) {
		return invalid("No updates are to be performed.")
	}
	s.token = token
	return a.start(s, text, parameters)
}

func (a *Account) templateOf(body, location *string) (string, error) {
	if location == nil {
		if len(*body) > 51_200 {
			return "", invalid("templateBody: Member must have length less than or equal to 51200")
		}
		return *body, nil
	}
	at, err := url.Parse(*location)
	if err != nil {
		return "", err
	}
	bucket, inS3 := strings.CutSuffix(at.Host, ".s3."+a.Gateway.Region+".amazonaws.com")
	if !inS3 || at.Scheme != "https" {
		return "", invalid("TemplateURL must be a supported URL.")
	}
	text, err := a.Download("s3://" + bucket + at.Path)
	return string(text), err
}

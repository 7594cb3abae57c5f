package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/template"
)

// longestOperation is how long a stack is waited for. Registering takes a minute or two for each type.
const longestOperation = 3 * time.Hour

// Stack is a stack as it was last seen. Nil is one that does not exist.
type Stack types.Stack

func describe(ctx context.Context, cfn *cloudformation.Client, name string) (*Stack, error) {
	out, err := cfn.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	switch {
	case awsapi.Is(err, "ValidationError") && strings.Contains(err.Error(), "does not exist"):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("read the stack %s: %w", name, err)
	case len(out.Stacks) == 0 || out.Stacks[0].StackStatus == types.StackStatusDeleteComplete:
		return nil, nil
	}
	return (*Stack)(&out.Stacks[0]), nil
}

func (s *Stack) name() string { return aws.ToString(s.StackName) }

// Output returns "" when the stack or its output is missing.
func (s *Stack) Output(key string) string {
	if s != nil {
		for _, o := range s.Outputs {
			if aws.ToString(o.OutputKey) == key {
				return aws.ToString(o.OutputValue)
			}
		}
	}
	return ""
}

// values returns the stack's parameters.
func (s *Stack) values() map[string]string {
	values := map[string]string{}
	if s != nil {
		for _, p := range s.Parameters {
			values[aws.ToString(p.ParameterKey)] = aws.ToString(p.ParameterValue)
		}
	}
	return values
}

// busy reports whether the status will change by itself. A stack in review waits for someone to execute a change set.
func (s *Stack) busy() bool {
	return s != nil && strings.HasSuffix(string(s.StackStatus), "_IN_PROGRESS") && s.StackStatus != types.StackStatusReviewInProgress
}

// dead reports whether the stack can only be deleted: it was never created, or it is half deleted.
func (s *Stack) dead() bool {
	return s != nil && slices.Contains([]types.StackStatus{
		types.StackStatusReviewInProgress, types.StackStatusCreateFailed, types.StackStatusRollbackComplete,
		types.StackStatusRollbackFailed, types.StackStatusDeleteFailed,
	}, s.StackStatus)
}

// alive returns nil for a dead stack, which a deployment starts anew.
func (s *Stack) alive() *Stack {
	if s.dead() {
		return nil
	}
	return s
}

// checkUpdatable refuses a stack that needs a person's decision first.
func (s *Stack) checkUpdatable(region string) error {
	if s == nil {
		return nil
	}
	command, stuck := map[types.StackStatus]string{
		types.StackStatusUpdateRollbackFailed: "continue-update-rollback", types.StackStatusUpdateFailed: "rollback-stack",
	}[s.StackStatus]
	if !stuck {
		return nil
	}
	return fmt.Errorf("the stack %s is %s. Remove the cause, which its events name, and run this first:\n"+
		"  aws cloudformation %s --stack-name %[1]s --region %[4]s", s.name(), s.StackStatus, command, region)
}

// Await returns a stack once no operation is under way on it, such as one that an interrupted run has started.
func (a *Account) Await(ctx context.Context, name string) (*Stack, error) {
	stack, err := describe(ctx, a.cfn, name)
	if !stack.busy() {
		return stack, err
	}
	a.Say("Waiting for the stack %s, which is %s", name, stack.StackStatus)
	return a.follow(ctx, name, &progress{})
}

// follow waits for the end of a stack's operation, and prints the events of one that has the progress's token.
func (a *Account) follow(ctx context.Context, name string, p *progress) (stack *Stack, err error) {
	err = a.poll(ctx, longestOperation, func() (bool, error) {
		if stack, err = describe(ctx, a.cfn, name); stack != nil && p.token != "" {
			p.report(ctx, a, stack)
		}
		return !stack.busy(), err
	})
	if err != nil {
		return nil, fmt.Errorf("the stack %s goes on by itself, and another run will wait for it: %w", name, err)
	}
	return stack, nil
}

// Template is a template's text. One of over 51,200 bytes must also have a URL in S3 (CloudFormation User Guide,
// "Understand CloudFormation quotas").
type Template struct {
	Text []byte
	URL  string
}

// errDeployment marks a stack operation that has ended, and has failed.
var errDeployment = errors.New("the deployment failed")

// Deploy creates or updates a stack, and waits. A parameter that is left out keeps its value.
func (a *Account) Deploy(ctx context.Context, name string, t Template, given map[string]string) (*Stack, error) {
	old, err := a.cleared(ctx, name)
	if err == nil {
		err = old.checkUpdatable(a.Region)
	}
	if err != nil {
		return nil, err
	}
	parameters, err := parametersFor(t, old, given)
	if err != nil {
		return nil, err
	}
	body, url := new(string(t.Text)), (*string)(nil)
	if t.URL != "" {
		body, url = nil, &t.URL
	}
	p, capabilities := newProgress(), []types.Capability{types.CapabilityCapabilityIam}
	a.Say("Deploying the stack %s", name)
	if old == nil {
		_, err = a.cfn.CreateStack(ctx, &cloudformation.CreateStackInput{
			StackName: &name, TemplateBody: body, TemplateURL: url, Parameters: parameters, Capabilities: capabilities, ClientRequestToken: &p.token,
		})
	} else {
		_, err = a.cfn.UpdateStack(ctx, &cloudformation.UpdateStackInput{
			StackName: &name, TemplateBody: body, TemplateURL: url, Parameters: parameters, Capabilities: capabilities, ClientRequestToken: &p.token,
		})
	}
	if awsapi.Is(err, "ValidationError") && strings.Contains(err.Error(), "No updates are to be performed") {
		a.Say("  It is up to date.")
		return old, nil
	}
	if !accepted(err) {
		return nil, fmt.Errorf("deploy the stack %s: %w", name, err)
	}
	stack, err := a.follow(ctx, name, p)
	switch {
	case err != nil:
		return nil, err
	case stack == nil:
		return nil, fmt.Errorf("%w: the stack %s has been deleted", errDeployment, name)
	case stack.StackStatus != types.StackStatusCreateComplete && stack.StackStatus != types.StackStatusUpdateComplete:
		return nil, fmt.Errorf("%w: %s", errDeployment, p.explain(stack))
	}
	return stack, nil
}

// accepted reports whether an operation has started, as it has when the SDK repeats a request whose reply was lost.
func accepted(err error) bool { return err == nil || awsapi.Is(err, "TokenAlreadyExistsException") }

func parametersFor(t Template, old *Stack, given map[string]string) ([]types.Parameter, error) {
	parsed, err := template.Parse("template", t.Text)
	if err != nil {
		return nil, err
	}
	var parameters []types.Parameter
	for _, key := range slices.Sorted(maps.Keys(given)) {
		parameters = append(parameters, types.Parameter{ParameterKey: &key, ParameterValue: new(given[key])})
	}
	for _, key := range slices.Sorted(maps.Keys(old.values())) {
		if _, replaced := given[key]; !replaced && parsed.HasParameter(key) {
			parameters = append(parameters, types.Parameter{ParameterKey: &key, UsePreviousValue: new(true)})
		}
	}
	return parameters, nil
}

// cleared is Await that deletes a dead stack.
func (a *Account) cleared(ctx context.Context, name string) (*Stack, error) {
	stack, err := a.Await(ctx, name)
	if stack.dead() {
		return nil, a.deleteStack(ctx, stack)
	}
	return stack, err
}

func (a *Account) deleteStack(ctx context.Context, stack *Stack) error {
	if stack == nil {
		return nil
	}
	a.Say("Deleting the stack %s, which is %s", stack.name(), stack.StackStatus)
	p := newProgress()
	if _, err := a.cfn.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: stack.StackName, ClientRequestToken: &p.token}); !accepted(err) {
		return fmt.Errorf("delete the stack %s: %w", stack.name(), err)
	}
	left, err := a.follow(ctx, stack.name(), p)
	if left != nil {
		return fmt.Errorf("the deletion failed: %s", p.explain(left))
	}
	return err
}

// resources returns the physical ids of a stack's resources of one type.
func (a *Account) resources(ctx context.Context, stack *Stack, kind string) ([]string, error) {
	var ids []string
	pages := cloudformation.NewListStackResourcesPaginator(a.cfn, &cloudformation.ListStackResourcesInput{StackName: stack.StackId})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("list the resources of the stack %s: %w", stack.name(), err)
		}
		for _, r := range page.StackResourceSummaries {
			if aws.ToString(r.ResourceType) == kind && aws.ToString(r.PhysicalResourceId) != "" && r.ResourceStatus != types.ResourceStatusDeleteComplete {
				ids = append(ids, *r.PhysicalResourceId)
			}
		}
	}
	return ids, nil
}

//go:build install

package install_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	cfn "github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"go.yaml.in/yaml/v3"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// cloudFormation is as much of the service as the two CLIs and the installer call. Of a template's resources it
// makes only the ledger and the buckets, which are moto's.
type cloudFormation struct {
	account *sim.Account
	s3      string
	stacks  map[string]*fakeStack
	// pending holds each stack's change set.
	pending map[string]*fakeStack
	types   map[string][]*typeVersion
	// logGroups holds those that types were registered with.
	logGroups map[string]bool
	serial    int
}

type fakeStack struct {
	status     types.StackStatus
	template   string
	parameters map[string]string
	defaults   map[string]string
	outputs    []types.Output
}

type typeVersion struct {
	arn, role, url string
	serial         int
	isDefault      bool
}

func handle[In, Out any](f *cloudFormation, fn func(*In) (*Out, error)) {
	input := reflect.TypeFor[In]()
	var fields []string
	for field := range input.Fields() {
		fields = append(fields, field.Name)
	}
	cloud.Handle(f.account.Gateway, "cloudformation", strings.TrimSuffix(input.Name(), "Input"),
		func(_ *cloud.Call, in *In) (*Out, error) { return fn(in) }, fields...)
}

func newCloudFormation(account *sim.Account, s3 string) *cloudFormation {
	f := &cloudFormation{
		account: account, s3: s3, logGroups: map[string]bool{},
		stacks: map[string]*fakeStack{}, pending: map[string]*fakeStack{}, types: map[string][]*typeVersion{},
	}
	f.handleStacks()
	f.handleChangeSets()
	f.handleRegistration()
	f.handleTypes()
	return f
}

func (f *cloudFormation) handleStacks() {
	handle(f, func(in *cfn.DescribeStacksInput) (*cfn.DescribeStacksOutput, error) {
		s := f.stacks[*in.StackName]
		if s == nil {
			return nil, cloud.Errorf("ValidationError", "Stack with id %s does not exist", *in.StackName)
		}
		stack := types.Stack{StackName: in.StackName, StackStatus: s.status, Outputs: s.outputs}
		for key, otherwise := range s.defaults {
			stack.Parameters = append(stack.Parameters, types.Parameter{ParameterKey: &key, ParameterValue: new(cmp.Or(s.parameters[key], otherwise))})
		}
		return &cfn.DescribeStacksOutput{Stacks: []types.Stack{stack}}, nil
	})
	handle(f, func(*cfn.ListStackResourcesInput) (*cfn.ListStackResourcesOutput, error) {
		return &cfn.ListStackResourcesOutput{}, nil
	})
	handle(f, func(in *cfn.CreateStackInput) (*cfn.CreateStackOutput, error) {
		if f.stacks[*in.StackName] != nil {
			return nil, cloud.Errorf("AlreadyExistsException", "Stack [%s] already exists", *in.StackName)
		}
		return &cfn.CreateStackOutput{StackId: in.StackName}, f.apply(*in.StackName, &fakeStack{template: *in.TemplateBody})
	})
	handle(f, func(*cfn.UpdateStackInput) (*cfn.UpdateStackOutput, error) {
		return nil, cloud.Errorf("ValidationError", "No updates are to be performed.")
	})
	handle(f, func(in *cfn.DeleteStackInput) (*cfn.DeleteStackOutput, error) {
		if s := f.stacks[*in.StackName]; s != nil && slices.ContainsFunc(s.outputs, isBucket) {
			if err := f.bucket(http.MethodDelete, *in.StackName); err != nil {
				return nil, err
			}
		}
		delete(f.stacks, *in.StackName)
		return &cfn.DeleteStackOutput{}, nil
	})
}

func (f *cloudFormation) handleChangeSets() {
	handle(f, func(in *cfn.GetTemplateSummaryInput) (*cfn.GetTemplateSummaryOutput, error) {
		out := &cfn.GetTemplateSummaryOutput{Parameters: []types.ParameterDeclaration{}}
		for key := range f.stacks[*in.StackName].parameters {
			out.Parameters = append(out.Parameters, types.ParameterDeclaration{ParameterKey: &key})
		}
		return out, nil
	})
	handle(f, func(in *cfn.CreateChangeSetInput) (*cfn.CreateChangeSetOutput, error) {
		old := f.stacks[*in.StackName]
		if old != nil && old.status == types.StackStatusRollbackComplete {
			return nil, cloud.Errorf("ValidationError", "Stack is in ROLLBACK_COMPLETE state and can not be updated.")
		}
		next := &fakeStack{template: *in.TemplateBody, parameters: map[string]string{}}
		for _, p := range in.Parameters {
			if next.parameters[*p.ParameterKey] = aws.ToString(p.ParameterValue); aws.ToBool(p.UsePreviousValue) {
				next.parameters[*p.ParameterKey] = old.parameters[*p.ParameterKey]
			}
		}
		f.pending[*in.StackName] = next
		return &cfn.CreateChangeSetOutput{Id: in.ChangeSetName}, nil
	})
	handle(f, func(in *cfn.DescribeChangeSetInput) (*cfn.DescribeChangeSetOutput, error) {
		old, next := f.stacks[*in.StackName], f.pending[*in.StackName]
		if old != nil && old.template == next.template && maps.Equal(old.parameters, next.parameters) {
			return &cfn.DescribeChangeSetOutput{
				Status: types.ChangeSetStatusFailed, StatusReason: aws.String("The submitted information didn't contain changes."),
			}, nil
		}
		return &cfn.DescribeChangeSetOutput{Status: types.ChangeSetStatusCreateComplete}, nil
	})
	handle(f, func(in *cfn.ExecuteChangeSetInput) (*cfn.ExecuteChangeSetOutput, error) {
		return &cfn.ExecuteChangeSetOutput{}, f.apply(*in.StackName, f.pending[*in.StackName])
	})
}

func isBucket(o types.Output) bool { return strings.HasSuffix(*o.OutputKey, "BucketName") }

// apply gives the stack the outputs that its template declares.
func (f *cloudFormation) apply(name string, next *fakeStack) error {
	var template struct {
		Parameters map[string]struct {
			Default string `yaml:"Default"`
		} `yaml:"Parameters"`
		Resources map[string]any `yaml:"Resources"`
		Outputs   map[string]any `yaml:"Outputs"`
	}
	if err := yaml.Unmarshal([]byte(next.template), &template); err != nil {
		return err
	}
	next.defaults = map[string]string{}
	for key, declared := range template.Parameters {
		next.defaults[key] = declared.Default
	}
	for key := range template.Outputs {
		o := types.Output{OutputKey: &key, OutputValue: aws.String("arn:aws:iam::123456789012:role/" + key)}
		if isBucket(o) {
			o.OutputValue = aws.String(strings.ToLower(name))
		}
		next.outputs = append(next.outputs, o)
	}
	old := f.stacks[name]
	f.stacks[name], next.status = next, types.StackStatusUpdateComplete
	if old != nil {
		return nil
	}
	next.status = types.StackStatusCreateComplete
	if template.Resources["Ledger"] != nil && next.parameters["LedgerTable"] != "EXISTING" {
		if len(f.account.Dynamo.Snapshot()) > 0 {
			next.status = types.StackStatusRollbackComplete
			return nil
		}
		f.account.Dynamo.AddTable(sim.LedgerTable, "pk", "sk", "expires")
	}
	if slices.ContainsFunc(next.outputs, isBucket) {
		return f.bucket(http.MethodPut, name)
	}
	return nil
}

func (f *cloudFormation) bucket(method, stack string) error {
	request, err := http.NewRequest(method, f.s3+"/"+strings.ToLower(stack), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return cloud.Errorf("ValidationError", "%s of the bucket of %s: %s", method, stack, response.Status)
	}
	return nil
}

func (f *cloudFormation) addVersion(name, role, url string) *typeVersion {
	f.serial++
	arn := f.account.Gateway.ARN("cloudformation", fmt.Sprintf("type/resource/%s/%08d", strings.ReplaceAll(name, "::", "-"), f.serial))
	version := &typeVersion{arn: arn, role: role, url: url, serial: f.serial, isDefault: len(f.types[name]) == 0}
	f.types[name] = append(f.types[name], version)
	return version
}

func (f *cloudFormation) defaultVersion(name string) *typeVersion {
	return f.types[name][slices.IndexFunc(f.types[name], func(v *typeVersion) bool { return v.isDefault })]
}

func (f *cloudFormation) typeOf(arn string) string {
	return strings.ReplaceAll(strings.Split(arn, "/")[2], "-", "::")
}

func (f *cloudFormation) handleRegistration() {
	handle(f, func(in *cfn.RegisterTypeInput) (*cfn.RegisterTypeOutput, error) {
		if len(f.types[*in.TypeName]) >= 50 {
			return nil, cloud.Errorf("CFNRegistryException", "Maximum number of versions exceeded.")
		}
		f.logGroups[*in.LoggingConfig.LogGroupName] = true
		version := f.addVersion(*in.TypeName, aws.ToString(in.ExecutionRoleArn), *in.SchemaHandlerPackage)
		return &cfn.RegisterTypeOutput{RegistrationToken: &version.arn}, nil
	})
	handle(f, func(in *cfn.DescribeTypeRegistrationInput) (*cfn.DescribeTypeRegistrationOutput, error) {
		return &cfn.DescribeTypeRegistrationOutput{ProgressStatus: types.RegistrationStatusComplete, TypeVersionArn: in.RegistrationToken}, nil
	})
	handle(f, func(in *cfn.SetTypeDefaultVersionInput) (*cfn.SetTypeDefaultVersionOutput, error) {
		for _, version := range f.types[f.typeOf(*in.Arn)] {
			version.isDefault = version.arn == *in.Arn
		}
		return &cfn.SetTypeDefaultVersionOutput{}, nil
	})
	handle(f, func(in *cfn.DeregisterTypeInput) (*cfn.DeregisterTypeOutput, error) {
		if in.Arn == nil && len(f.types[*in.TypeName]) == 1 {
			delete(f.types, *in.TypeName)
			return &cfn.DeregisterTypeOutput{}, nil
		}
		if in.Arn == nil || f.defaultVersion(f.typeOf(*in.Arn)).arn == *in.Arn {
			return nil, cloud.Errorf("CFNRegistryException", "The default version must be deregistered last.")
		}
		name := f.typeOf(*in.Arn)
		f.types[name] = slices.DeleteFunc(f.types[name], func(v *typeVersion) bool { return v.arn == *in.Arn })
		return &cfn.DeregisterTypeOutput{}, nil
	})
}

func (f *cloudFormation) handleTypes() {
	handle(f, func(*cfn.ListTypesInput) (*cfn.ListTypesOutput, error) {
		out := &cfn.ListTypesOutput{}
		for name := range f.types {
			out.TypeSummaries = append(out.TypeSummaries, types.TypeSummary{TypeName: &name})
		}
		return out, nil
	})
	handle(f, func(in *cfn.DescribeTypeInput) (*cfn.DescribeTypeOutput, error) {
		return &cfn.DescribeTypeOutput{ExecutionRoleArn: &f.defaultVersion(*in.TypeName).role}, nil
	})
	handle(f, func(in *cfn.ListTypeVersionsInput) (*cfn.ListTypeVersionsOutput, error) {
		if f.types[*in.TypeName] == nil {
			return nil, cloud.Errorf("CFNRegistryException", "The type does not exist.")
		}
		out := &cfn.ListTypeVersionsOutput{}
		for _, v := range slices.Backward(f.types[*in.TypeName]) {
			out.TypeVersionSummaries = append(out.TypeVersionSummaries, types.TypeVersionSummary{
				Arn: &v.arn, VersionId: aws.String(fmt.Sprint(v.serial)), IsDefaultVersion: &v.isDefault,
				TimeCreated: aws.Time(time.Unix(int64(v.serial), 0)),
			})
		}
		return out, nil
	})
}

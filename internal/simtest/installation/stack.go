package installation

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/cfn/template"
)

// Stack is a stack. An operation has its effects at once, and shows as in progress to the first look.
type Stack struct {
	Name       string
	Status     types.StackStatus
	Template   string
	Parameters map[string]string
	// Resources are in the order in which they were deployed.
	Resources []*Resource

	id            string
	reason, token *string
	outputs       []template.Output
	events        []types.StackEvent
	// finish ends the operation in progress, once that has been seen.
	finish func()
	seen   bool
}

func (a *Account) newStack(name string) *Stack {
	return &Stack{Name: name, id: a.Gateway.ARN("cloudformation", fmt.Sprintf("stack/%s/%d", name, a.next()))}
}

// Resource returns the resource with this logical id, or nil.
func (s *Stack) Resource(id string) *Resource { return byID(s.Resources, id) }

func byID(resources []*Resource, id string) *Resource {
	if i := slices.IndexFunc(resources, func(r *Resource) bool { return r.ID == id }); i >= 0 {
		return resources[i]
	}
	return nil
}

// Output returns "" for an output that is missing.
func (s *Stack) Output(name string) string {
	if i := slices.IndexFunc(s.outputs, func(o template.Output) bool { return o.Name == name }); i >= 0 {
		return s.outputs[i].Value
	}
	return ""
}

func (s *Stack) begin(status types.StackStatus, finish func()) {
	s.Status, s.reason, s.finish, s.seen = status, nil, finish, false
}

func (s *Stack) look() {
	if s.finish != nil && s.seen {
		finish := s.finish
		s.finish = nil
		finish()
	}
	s.seen = true
}

func (s *Stack) event(id, status string, cause error) {
	event := types.StackEvent{
		EventId: new(strconv.Itoa(len(s.events))), ClientRequestToken: s.token, LogicalResourceId: &id, ResourceStatus: types.ResourceStatus(status),
	}
	if cause != nil {
		event.ResourceStatusReason = new(cause.Error())
	}
	s.events = append(s.events, event)
}

// Deploy creates or updates a stack to its end, as someone else's tool or a StackSet would.
func (a *Account) Deploy(name, text string, parameters map[string]string) (*Stack, error) {
	s := a.Stacks[name]
	if s == nil {
		s = a.newStack(name)
	}
	if err := a.start(s, text, parameters); err != nil {
		return nil, err
	}
	s.look()
	s.look()
	if s.Status != types.StackStatusCreateComplete && s.Status != types.StackStatusUpdateComplete {
		return s, fmt.Errorf("the stack %s is %s: %s", name, s.Status, *s.reason)
	}
	return s, nil
}

// operation is a create or an update.
type operation struct {
	*Account
	stack *Stack
	scope *template.Scope
	// done has the resources as the template declares them, as far as the operation has come.
	done []*Resource
}

func (a *Account) start(s *Stack, text string, given map[string]string) error {
	op := &operation{Account: a, stack: s}
	parsed, err := template.Parse(s.Name, []byte(text))
	if err == nil {
		op.scope, err = parsed.Bind(template.Environment{
			Region: a.Gateway.Region, AccountID: a.Gateway.AccountID, StackName: s.Name, StackID: s.id, Parameters: given,
			Attribute: func(id, name string) (any, error) { return byID(op.done, id).attribute(a, name), nil },
		})
	}
	if err != nil {
		return invalid("%v", err)
	}
	parameters := map[string]string{}
	for _, name := range parsed.ParameterNames() {
		parameters[name], _ = parsed.Default(name)
	}
	maps.Copy(parameters, given)
	verb, rolledBack := "UPDATE", types.StackStatusUpdateRollbackComplete
	if a.Stacks[s.Name] == nil {
		a.Stacks[s.Name], verb, rolledBack = s, "CREATE", types.StackStatusRollbackComplete
		s.Parameters = parameters
	}
	outputs, err := op.run()
	s.begin(types.StackStatus(verb+"_IN_PROGRESS"), func() {
		if err != nil {
			op.rollBack()
			s.Status, s.reason = rolledBack, new(err.Error())
			return
		}
		op.cleanUp()
		s.Status, s.Template, s.Parameters, s.Resources, s.outputs = types.StackStatus(verb+"_COMPLETE"), text, parameters, op.done, outputs
	})
	return nil
}

// run deploys the last resource of the file first, so that only declared dependencies give the order.
func (op *operation) run() ([]template.Output, error) {
	for _, r := range slices.Backward(op.scope.Resources()) {
		if err := op.deploy(r); err != nil {
			return nil, err
		}
	}
	return op.scope.Outputs()
}

func (op *operation) deploy(declared *template.Resource) error {
	if byID(op.done, declared.ID) != nil {
		return nil
	}
	needs, err := op.scope.Dependencies(declared)
	for _, id := range needs {
		if err == nil {
			err = op.deploy(op.scope.Template().Resource(id))
		}
	}
	if err != nil {
		return err
	}
	r, err := evaluate(op.scope, declared)
	if err != nil {
		return err
	}
	old, verb := op.stack.Resource(r.ID), "CREATE"
	if old != nil {
		r.Physical, verb = old.Physical, "UPDATE"
	}
	if old == nil || !reflect.DeepEqual(old.Properties, r.Properties) {
		if err := op.apply(op.stack, old, r); err != nil {
			op.stack.event(r.ID, verb+"_FAILED", err)
			return err
		}
		op.stack.event(r.ID, verb+"_COMPLETE", nil)
	}
	op.done = append(op.done, r)
	return nil
}

// cleanUp deletes what an update has dropped or replaced. A failure here does not fail the update.
func (op *operation) cleanUp() {
	for _, old := range slices.Backward(op.stack.Resources) {
		r := byID(op.done, old.ID)
		if r == nil && old.deletionPolicy == "Delete" || r != nil && r.Physical != old.Physical && r.replacePolicy == "Delete" {
			_ = op.remove(old)
		}
	}
}

func (op *operation) rollBack() {
	for _, r := range slices.Backward(op.done) {
		if old := op.stack.Resource(r.ID); old != nil && old.Type == defaultType {
			_ = op.SetDefault(old.text("TypeVersionArn"))
		}
	}
	for _, r := range slices.Backward(op.done) {
		// The replacement that a rollback gives up is deleted whatever its policies say.
		if old := op.stack.Resource(r.ID); old == nil && r.deletionPolicy != "Retain" || old != nil && old.Physical != r.Physical {
			_ = op.remove(r)
		}
	}
}

func (a *Account) startDelete(s *Stack) {
	before := s.Status
	s.begin(types.StackStatusDeleteInProgress, func() {
		if a.Imported && slices.ContainsFunc(s.outputs, func(o template.Output) bool { return o.Export != "" }) {
			s.Status, s.reason = before, new("Delete canceled. Cannot delete an export as it is in use by app.")
			return
		}
		for _, r := range slices.Backward(s.Resources) {
			if r.deletionPolicy != "Delete" {
				continue
			}
			if err := a.remove(r); err != nil {
				s.event(r.ID, "DELETE_FAILED", err)
				s.Status = types.StackStatusDeleteFailed
				return
			}
		}
		delete(a.Stacks, s.Name)
	})
}

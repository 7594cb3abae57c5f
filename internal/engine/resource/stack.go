package resource

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi/cfnstack"
)

// RollingBack reports whether the operation takes back an earlier one for a stack that is rolling back. A request looks
// the same when a person removes the resource or sets a property back, so CloudFormation is asked.
func (s *Session) RollingBack(ctx context.Context) (bool, error) {
	switch {
	case s.Record().Operation.Dropped != nil: // The stack's status is that of some later operation.
		return false, nil
	case s.Action == Delete && s.Record().Stage != Live:
		return true, nil
	case s.Action == Update && !s.Reverting():
		return false, nil
	}
	status, err := s.StackStatus(ctx)
	if err == nil && status == types.StackStatusDeleteInProgress && s.stack.RootId != nil {
		// A nested stack that an update has made is deleted by its rollback.
		var root types.Stack
		root, err = cfnstack.Find(ctx, s.API, *s.stack.RootId)
		return strings.Contains(string(root.StackStatus), "ROLLBACK") && strings.HasSuffix(string(root.StackStatus), "IN_PROGRESS"), err
	}
	return strings.Contains(string(status), "ROLLBACK"), err
}

// StackStatus returns the status of the resource's stack, or "" outside a stack.
func (s *Session) StackStatus(ctx context.Context) (types.StackStatus, error) {
	stack, err := s.Stack(ctx)
	return stack.StackStatus, err
}

// Stack returns the resource's stack, or an empty one outside a stack.
func (s *Session) Stack(ctx context.Context) (stack types.Stack, err error) {
	if s.stack.StackStatus == "" {
		s.stack, err = cfnstack.Find(ctx, s.API, s.Owner.StackID)
	}
	return s.stack, err
}

// StackResources returns the resources of the resource's stack, and none outside a stack. It is the way to tell a
// stack's services, which CloudFormation does not tag (aws-cloudformation/cloudformation-coverage-roadmap#2062).
func (s *Session) StackResources(ctx context.Context) ([]types.StackResourceSummary, error) {
	var err error
	if s.stackResources == nil {
		s.stackResources, err = cfnstack.Resources(ctx, s.API, s.Owner.StackID)
	}
	return s.stackResources, err
}

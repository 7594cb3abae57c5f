package resource

import (
	"context"
	"maps"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi/cfnstack"
)

// RevertsDrift reports whether an update is to put back what has drifted, also where the template has not changed. Ask
// before the operation's first write.
//
// CloudFormation does not say which previous properties a drift-aware change set sends (CloudFormation User Guide,
// "Using drift-aware change sets"), so they play no part. An update that declares nothing new can have no other purpose,
// unless it is a rollback. Of any other, CloudFormation is asked.
func (s *Session) RevertsDrift(ctx context.Context) (bool, error) {
	// A custom resource has no drift, and gets an update that declares nothing new when its ServiceTimeout changes.
	if s.Action != Update || s.custom {
		return false, nil
	}
	stack, err := s.Stack(ctx)
	switch record := s.Record(); {
	case err != nil || strings.Contains(string(stack.StackStatus), "ROLLBACK"):
		return false, err
	case record.Operation.Idle && reflect.DeepEqual(record.Model, s.props) && maps.Equal(record.StackTags, s.StackTags):
		return true, nil
	case stack.ChangeSetId == nil:
		return false, nil
	}
	set, err := cfnstack.ChangeSet(ctx, s.API, *stack.ChangeSetId)
	if err != nil || set == nil {
		return false, err
	}
	return set.DeploymentMode == types.DeploymentModeRevertDrift && set.ExecutionStatus == types.ExecutionStatusExecuteInProgress, nil
}

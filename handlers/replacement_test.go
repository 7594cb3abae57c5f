package handlers_test

import (
	"fmt"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// replace does what a stack does for a change of a create-only property.
func (a *account) replace(old, next model) {
	a.Helper()
	a.create("app", next).succeeds()
	a.remove("app", old).succeeds()
}

// rollBack prepares the delete by which a stack takes back a replacement. From then on every stack is in that rollback.
func (a *account) rollBack(replacement model) *operation {
	cloud.Handle(a.Gateway, "cloudformation", "DescribeStacks",
		func(*cloud.Call, *cloudformation.DescribeStacksInput) (*cloudformation.DescribeStacksOutput, error) {
			return &cloudformation.DescribeStacksOutput{
				Stacks: []cfntypes.Stack{{StackStatus: cfntypes.StackStatusUpdateRollbackCompleteCleanupInProgress}},
			}, nil
		}, "StackName")
	return a.remove("app", replacement)
}

func TestAnEntryIsNotHandedBackToALaterNamesakeOfThePredecessor(t *testing.T) {
	a := newAccount(t)
	a.create("platform", provider()).succeeds()
	green := weighted(1).with("CapacityProvider: green")
	a.create("app", weighted(1)).succeeds()
	a.replace(weighted(1), green)

	a.replace(green, weighted(5))
	assert.Equal(t, map[string]compute.Share{"blue": {Weight: 5}}, a.Compute.DefaultStrategy("shop"))
}

func TestAProviderRenamedBackIsNotTakenForItsOldSelf(t *testing.T) {
	a := newAccount(t)
	renamed := provider().with("Name: lime")
	a.create("app", provider()).succeeds()
	a.replace(provider(), renamed)

	a.replace(renamed, provider())
	a.read(provider()).succeeds()
}

func TestARenameAndItsRollbackWaitForECSToFreeTheGroup(t *testing.T) {
	a := newAccount(t, compute.QuirkGroupFreedLate)
	renamed := provider().with("Name: lime")
	a.create("app", provider()).succeeds()
	a.create("app", renamed).untilSays("has not yet freed the group green").succeeds()

	a.rollBack(renamed).untilSays("has not yet freed the group green").succeeds()
	a.read(provider()).succeeds()
}

// The stack sends no Delete for the old name, so its record stays, as it does until a rollback.
func TestDeletingARenamedProviderDoesNotRestoreARetainedPredecessor(t *testing.T) {
	a := newAccount(t)
	named := func(name string) stack.Input {
		parsed, err := template.Parse("stack.yml", fmt.Appendf(nil, `
Resources:
  Provider:
    Type: Org::ECS::CapacityProvider
    UpdateReplacePolicy: Retain
    Properties: {Name: %s, AutoScalingGroupProvider: {AutoScalingGroupName: green}}`, name))
		require.NoError(t, err)
		return stack.Input{Template: parsed}
	}
	require.NoError(t, a.runner.Create("app", named("green")).Err())
	require.NoError(t, a.runner.Update("app", named("lime")).Err())

	require.NoError(t, a.runner.Delete("app").Err())
	assert.NotContains(t, a.Snapshot(), "provider/lime")
	assert.NotContains(t, a.Snapshot(), "provider/green")
}

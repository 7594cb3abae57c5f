package handlers_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
)

func TestADeleteStraightAfterARefusedPlacementRestoresTheServicesOwn(t *testing.T) {
	a := newAccount(t)
	a.putProviders("blue")
	byHand[ecs.UpdateServiceOutput](a, &ecs.UpdateServiceInput{Cluster: new("shop"), Service: new("web"), AvailabilityZoneRebalancing: "ENABLED"})
	byZone := strategy().with(`PlacementStrategies: [{Type: spread, Field: "attribute:ecs.availability-zone"}]`)
	a.create("move", byZone).succeeds()
	a.update("move", byZone, strategy().with("PlacementStrategies: [{Type: binpack, Field: memory}]")).fails(fault.InvalidRequest, "rebalancing on")

	a.remove("move", byZone).succeeds()
	a.pass(time.Minute)
	out := byHand[ecs.DescribeServicesOutput](a, &ecs.DescribeServicesInput{Cluster: new("shop"), Services: []string{"web"}})
	assert.Empty(t, out.Services[0].PlacementStrategy)
}

func TestAnAdoptionThatIsCancelledAtAnyPointLeavesTheResource(t *testing.T) {
	for _, m := range []model{association(), provider(), group().with("MinSize: 1"), scaling()} {
		t.Run(m.kind, func(t *testing.T) {
			changed := m.with("AdoptExisting: true, %s", map[string]string{
				association().kind: "DefaultStrategy: {Weight: 7}", provider().kind: "Tags: [{Key: team, Value: web}]",
				group().kind: "MaxSize: 17", scaling().kind: "MaxCapacity: 17",
			}[m.kind])
			for invocations, ended := 1, false; !ended; invocations++ {
				a := newAccount(t)
				a.create("first", m.with("OnDelete: RELEASE")).succeeds()
				a.remove("first", m.with("OnDelete: RELEASE")).succeeds()
				op := a.create("second", changed)
				for range invocations {
					response := op.invoke()
					assert.NotEqual(t, resource.Failed, response.Status, response.Message)
					ended = response.Status != resource.InProgress
				}
				before := a.writes()
				a.remove("second", changed).end()
				if m.kind == association().kind && !ended {
					assert.Zero(t, a.weight(), "the default entry goes back, after %d invocations", invocations)
				} else {
					assert.Equal(t, before, a.writes(), "after %d invocations", invocations)
				}
				a.read(m).succeeds()
			}
		})
	}
}

func TestANestedStackThatARollbackDeletesReleasesWhatItAdopted(t *testing.T) {
	for root, stays := range map[cfntypes.StackStatus]bool{
		cfntypes.StackStatusUpdateRollbackCompleteCleanupInProgress: true, cfntypes.StackStatusUpdateRollbackComplete: false,
	} {
		a := newAccount(t)
		a.putProviders("blue")
		adopting := association().with("AdoptExisting: true, OnDelete: DELETE")
		a.create("app", adopting).succeeds()
		cloud.Handle(a.Gateway, "cloudformation", "DescribeStacks",
			func(_ *cloud.Call, in *cloudformation.DescribeStacksInput) (*cloudformation.DescribeStacksOutput, error) {
				described := cfntypes.Stack{StackStatus: cfntypes.StackStatusDeleteInProgress, RootId: new("root")}
				if *in.StackName == "root" {
					described = cfntypes.Stack{StackStatus: root}
				}
				return &cloudformation.DescribeStacksOutput{Stacks: []cfntypes.Stack{described}}, nil
			}, "StackName")

		a.remove("app", adopting).succeeds()
		assert.Equal(t, stays, a.attached(), root)
	}
}

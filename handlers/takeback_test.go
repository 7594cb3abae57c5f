package handlers_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/resource"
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

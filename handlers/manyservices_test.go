package handlers_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// manyServices is a number of services that takes three pages to list.
const manyServices = 120

// accountWithManyServices has many services on blue, and green as the default. Listing services is so slow that no
// invocation gets past its second page.
func accountWithManyServices(t *testing.T, blue model) *account {
	t.Helper()
	a := newAccount(t)
	a.create("platform", provider()).succeeds()
	a.create("platform", weighted(1).with("CapacityProvider: green")).succeeds()
	a.create("app", blue).succeeds()
	for i := range manyServices {
		a.addServiceOnBlue(fmt.Sprint("service-", i))
	}
	a.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if c.Operation == "ListServices" {
			return cloud.Fault{Kind: cloud.PauseAfter, Delay: 6 * time.Second}
		}
		return cloud.Fault{}
	})
	return a
}

func (a *account) addServiceOnBlue(name string, tagged ...ecstypes.Tag) {
	byHand[ecs.CreateServiceOutput](a, &ecs.CreateServiceInput{
		Cluster: new("shop"), ServiceName: &name, TaskDefinition: new("web"), DesiredCount: new(int32(0)), Tags: tagged,
		CapacityProviderStrategy: []ecstypes.CapacityProviderStrategyItem{{CapacityProvider: new("blue"), Weight: 1}},
	})
	a.pass(time.Second)
}

func evacuated() model { return association().with("Evacuation: {Services: MOVE_TO_CLUSTER_DEFAULT}") }

func TestTheServicesOfEveryPageAreCountedOnce(t *testing.T) {
	a := accountWithManyServices(t, association())
	a.remove("app", association()).untilSays("looking through the services").
		fails(fault.InvalidRequest, fmt.Sprintf("and %d more", manyServices-5))
}

func TestTheServicesOfEveryPageAreMovedOnce(t *testing.T) {
	a := accountWithManyServices(t, evacuated())
	a.remove("app", evacuated()).succeeds()
	assert.Equal(t, []string{"green"}, a.Compute.Providers("shop"))
	assert.Equal(t, manyServices, a.Gateway.ProductWrites()["ecs:UpdateService"])
}

func TestAServiceOnTheLastPageKeepsTheOthersFromMoving(t *testing.T) {
	a := accountWithManyServices(t, evacuated())
	a.addServiceOnBlue("pinned", ecstypes.Tag{Key: new(tags.Move), Value: new("never")})

	before := a.writes()
	a.remove("app", evacuated()).fails(fault.InvalidRequest, "the service pinned")
	assert.Equal(t, before, a.writes())
}

package steward

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAResourceIsKnownUnderAnyTypeThatCanHoldIt(t *testing.T) {
	const clusterARN = "arn:aws:ecs:eu-west-1:111122223333:cluster/shop"
	for _, c := range []struct {
		cfnType, physicalID, typeName, id string
		want                              bool
	}{
		{"Acme::ECS::AutoScalingGroup", "blue", "AutoScalingGroup", "blue", true},
		{"AWS::AutoScaling::AutoScalingGroup", "blue", "AutoScalingGroup", "blue", true},
		{"AWS::ECS::CapacityProvider", "blue", "AutoScalingGroup", "blue", false},
		{"Custom::CapacityProvider", "green", "CapacityProvider", "blue", false},
		{"Custom::ClusterCapacityProvider", clusterARN + "|blue", "ClusterCapacityProvider", "shop|blue", true},
		{"AWS::ECS::ClusterCapacityProviderAssociations", "shop", "ClusterCapacityProvider", "shop|blue", true},
		{"AWS::ECS::ClusterCapacityProviderAssociations", "shop", "ServiceAutoScaling", "shop|web", false},
		{"AWS::ApplicationAutoScaling::ScalableTarget", "service/shop/web|ecs:service:DesiredCount|ecs", "ServiceAutoScaling", "shop|web", true},
	} {
		assert.Equal(t, c.want, standsFor(c.cfnType, c.physicalID, c.typeName, c.id), "%+v", c)
	}
}

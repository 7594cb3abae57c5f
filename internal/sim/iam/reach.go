// Package iam tells which Auto Scaling groups a run has needed the installed roles to reach.
package iam

import (
	"reflect"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// WatchUntagged returns a function that lists the groups which this project has so far written to, although the roles'
// default statements would not have let it.
func WatchUntagged(a *sim.Account) func() []string {
	var names []string
	a.Gateway.Intercept(func(c *cloud.Call) (none cloud.Fault) {
		touchesGroup := c.Service == "autoscaling" && c.Operation != "CreateAutoScalingGroup" || c.Operation == "CreateCapacityProvider"
		if !c.Principal.Product || !c.Write || !touchesGroup {
			return none
		}
		name := GroupOf(a, c)
		g, exists := a.Compute.Group(name)
		if _, made := g.Tags[tags.Mark]; exists && !made && g.Tags[tags.Manage] != "true" && !slices.Contains(names, name) {
			names = append(names, name)
		}
		return none
	})
	return func() []string { return slices.Clone(names) }
}

// GroupOf returns the name of the group that a call is about, or "".
func GroupOf(a *sim.Account, c *cloud.Call) string {
	switch in := c.Input.(type) {
	case *ecs.CreateCapacityProviderInput:
		return awsapi.Name(aws.ToString(in.AutoScalingGroupProvider.AutoScalingGroupArn))
	case *autoscaling.CreateOrUpdateTagsInput:
		return aws.ToString(in.Tags[0].ResourceId)
	case *autoscaling.DeleteTagsInput:
		return aws.ToString(in.Tags[0].ResourceId)
	case *autoscaling.TerminateInstanceInAutoScalingGroupInput:
		for _, host := range a.Compute.Hosts("") {
			if host.InstanceID == aws.ToString(in.InstanceId) {
				return host.Group
			}
		}
	}
	if field := reflect.ValueOf(c.Input).Elem().FieldByName("AutoScalingGroupName"); field.IsValid() {
		name, _ := reflect.TypeAssert[*string](field)
		return aws.ToString(name)
	}
	return ""
}

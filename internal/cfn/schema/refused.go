package schema

import (
	"slices"
	"strconv"
	"strings"
)

const (
	managedInstances = "is for Managed Instances, whose hosts AWS runs with no group to drain: keep that provider native"
	oneEntry         = "is the cluster's whole list, and this type is one provider's place in it: "
	impliedTarget    = "follows from Cluster and Service: leave it out"
	ownAlarm         = "for that, leave Alarm out, and give a native alarm the policy's ARN from PolicyArns"
	beyondThreshold  = "is not supported, as this alarm only holds a metric against a fixed threshold; " + ownAlarm
)

// refused holds why a type does not take a property of its native twin, by type and by path without indexes.
var refused = map[string]map[string]string{
	"AutoScalingGroup": {
		"Context":                   "is reserved by AWS: leave it out",
		"InstanceId":                "makes the group from a running instance, which leaves nothing to compare hosts with: use LaunchTemplate",
		"NotificationConfiguration": "is deprecated by AWS: make it an item of NotificationConfigurations",
		"MixedInstancesPolicy.LaunchTemplate.Overrides.WeightedCapacity": "is not supported, because ECS's capacity providers and this " +
			"type's drains count hosts: leave it out",
	},
	"CapacityProvider": {"ClusterName": managedInstances, "ManagedInstancesProvider": managedInstances},
	"ClusterCapacityProvider": {
		"CapacityProviders":               oneEntry + "make one resource for each, with CapacityProvider",
		"DefaultCapacityProviderStrategy": oneEntry + "give its own Weight and Base in DefaultStrategy",
	},
	"ServiceAutoScaling": {
		"ResourceId": impliedTarget, "ScalableDimension": impliedTarget, "ServiceNamespace": impliedTarget,
		"RoleARN":             "has no effect on an ECS service, which is scaled by a service-linked role: leave it out",
		"Policies.ResourceId": impliedTarget, "Policies.ScalableDimension": impliedTarget,
		"Policies.ServiceNamespace": impliedTarget, "Policies.ScalingTargetId": impliedTarget,

		"Policies.Alarm.AlarmName":           "is made from the cluster, the service and the policy, by which the alarm is known as this resource's: leave it out",
		"Policies.Alarm.ActionsEnabled":      "would keep the alarm from running its policy: use SuspendedState",
		"Policies.Alarm.ActionConfiguration": "is not supported, as this alarm's action is its policy; " + ownAlarm,
		"Policies.Alarm.EvaluationCriteria":  beyondThreshold, "Policies.Alarm.EvaluationInterval": beyondThreshold,
		"Policies.Alarm.EvaluationWindow": beyondThreshold, "Policies.Alarm.ThresholdMetricId": beyondThreshold,
		"Policies.Alarm.WarmUpConfiguration": beyondThreshold,
	},
}

// refusal returns why the native property at a path is not taken, or "".
func (s *Schema) refusal(path []string) string {
	names := slices.DeleteFunc(slices.Clone(path), func(part string) bool {
		_, err := strconv.Atoi(part)
		return err == nil
	})
	return refused[s.Name][strings.Join(names, ".")]
}

// Offered returns the Choices that a new template may use. $Latest and $Default match a pattern only for a rollback's sake,
// and the processes that operations need only so that their refusal can say why.
func (n *Node) Offered() []string {
	withheld := []string{"$Latest", "$Default", "Launch", "Terminate", "AddToLoadBalancer"}
	return slices.DeleteFunc(slices.Clone(n.Choices), func(choice string) bool { return slices.Contains(withheld, choice) })
}

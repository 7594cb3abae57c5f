package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/stretchr/testify/assert"
)

// propertyScenarios are about the properties that the group shares with AWS's type.
func propertyScenarios() []Scenario {
	return []Scenario{
		{Name: "group-settings-are-created-and-changed", Body: settingsAreCreatedAndChanged},
		{Name: "group-settings-are-added-and-removed", Body: settingsAreAddedAndRemoved},
		{Name: "group-settings-changed-by-hand-have-drifted", Allow: Allowance{Drift: []string{"shop/Hosts"}}, Body: settingsDrift},
		{Name: "group-update-leaves-what-others-added", Body: updateLeavesForeignSettings},
	}
}

const (
	topicARN   = "arn:aws:sns:us-east-1:123456789012:"
	roleARN    = "arn:aws:iam::123456789012:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"
	targetsARN = "arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/"
)

// value is a property as a template gives it, and as liveSettings then shows it.
type value struct{ declared, live string }

// settings has two values for each optional property. Some are in odd letter case or order, and some are zero.
func settings() map[string][2]value {
	return map[string][2]value{
		"CapacityRebalance":                {{"true", "true"}, {`"False"`, "false"}},
		"Cooldown":                         {{`"60"`, "60"}, {"0", "0"}},
		"DefaultInstanceWarmup":            {{"120", "120"}, {"0", "0"}},
		"DeletionProtection":               {{"Prevent-All-Deletion", "prevent-all-deletion"}, {"prevent-force-deletion", "prevent-force-deletion"}},
		"HealthCheckGracePeriod":           {{"90", "90"}, {"0", "0"}},
		"HealthCheckType":                  {{"elb", "ELB"}, {`"EBS,ELB"`, "EBS,ELB"}},
		"MaxInstanceLifetime":              {{"604800", ""}, {"86400", ""}}, // It is the steward's, and stays off in Auto Scaling.
		"NewInstancesProtectedFromScaleIn": {{"false", "false"}, {"true", "true"}},
		"PlacementGroup":                   {{"near", "near"}, {"far", "far"}},
		"ServiceLinkedRoleARN":             {{roleARN + "_one", roleARN + "_one"}, {roleARN + "_two", roleARN + "_two"}},
		"TerminationPolicies":              {{"[oldestinstance, Default]", "OldestInstance Default"}, {"[NewestInstance]", "NewestInstance"}},
		"LoadBalancerNames":                {{"[b, a]", "a b"}, {"[c, b]", "b c"}},
		"AvailabilityZoneDistribution": {
			{"{CapacityDistributionStrategy: Reservations-Then-Balanced}", "reservations-then-balanced"},
			{"{CapacityDistributionStrategy: balanced-only}", "balanced-only"}},
		"AvailabilityZoneImpairmentPolicy": {
			{"{ZonalShiftEnabled: true, ImpairedZoneHealthCheckBehavior: ignoreunhealthy}", "IgnoreUnhealthy"},
			{"{ZonalShiftEnabled: true, ImpairedZoneHealthCheckBehavior: ReplaceUnhealthy}", "ReplaceUnhealthy"}},
		"InstanceLifecyclePolicy": {
			{"{RetentionTriggers: {TerminateHookAbandon: Retain}}", "retain"}, {"{RetentionTriggers: {TerminateHookAbandon: terminate}}", "terminate"}},
		"TargetGroupARNs": {
			{"[" + targetsARN + "b/2, " + targetsARN + "a/1]", "a/1 b/2"},
			{"[" + targetsARN + "c/3, " + targetsARN + "b/2]", "b/2 c/3"}},
		"CapacityReservationSpecification": {
			{"{CapacityReservationPreference: capacity-reservations-first, CapacityReservationTarget: {CapacityReservationIds: [cr-1]}}",
				"capacity-reservations-first cr-1"},
			{"{CapacityReservationPreference: NONE}", "none"}},
		"InstanceMaintenancePolicy": {
			{"{MinHealthyPercentage: 100, MaxHealthyPercentage: 150}", "100 150"},
			{"{MinHealthyPercentage: 0, MaxHealthyPercentage: 100}", "0 100"}},
		"MetricsCollection": {
			{"[{Granularity: 1minute, Metrics: [GroupMinSize, GroupMaxSize]}]", "GroupMaxSize GroupMinSize"},
			{"[{Granularity: 1Minute, Metrics: [GroupTotalInstances, GroupMinSize]}]", "GroupMinSize GroupTotalInstances"}},
		"NotificationConfigurations": {
			{`[{TopicARN: "` + topicARN + `ops", NotificationTypes: ["autoscaling:EC2_INSTANCE_TERMINATE", "autoscaling:ec2_instance_launch"]},
			   {TopicARN: "` + topicARN + `audit", NotificationTypes: ["autoscaling:EC2_INSTANCE_LAUNCH"]}]`, "audit:LAUNCH ops:LAUNCH ops:TERMINATE"},
			{`[{TopicARN: "` + topicARN + `ops", NotificationTypes: ["autoscaling:EC2_INSTANCE_LAUNCH_ERROR"]}]`, "ops:LAUNCH_ERROR"}},
		"LifecycleHookSpecificationList": {
			{`[{LifecycleHookName: warm, LifecycleTransition: "autoscaling:EC2_INSTANCE_LAUNCHING", HeartbeatTimeout: 30, DefaultResult: continue},
			   {LifecycleHookName: bye, LifecycleTransition: "autoscaling:EC2_INSTANCE_TERMINATING"}]`, "bye:3600:ABANDON warm:30:CONTINUE"},
			{`[{LifecycleHookName: warm, LifecycleTransition: "autoscaling:EC2_INSTANCE_LAUNCHING"}]`, "warm:3600:ABANDON"}},
	}
}

// withSettings gives the group Hosts the first or the second value of every setting, and returns what should be live.
func (t Template) withSettings(which int) (Template, map[string]string) {
	live := map[string]string{}
	var declared []string
	for name, values := range settings() {
		live[name] = values[which].live
		declared = append(declared, name+": "+strings.ReplaceAll(values[which].declared, "\t", " "))
	}
	slices.Sort(declared)
	return t.Set("Hosts", "%s", strings.Join(declared, ", ")), live
}

// liveSettings shows each of the settings. One that is absent shows as AWS's default.
func (w *World) liveSettings(name string) map[string]string {
	g := w.describeGroup(name)
	live := map[string]string{
		"CapacityRebalance":                fmt.Sprint(aws.ToBool(g.CapacityRebalance)),
		"Cooldown":                         number(g.DefaultCooldown),
		"DefaultInstanceWarmup":            number(g.DefaultInstanceWarmup),
		"DeletionProtection":               strings.TrimPrefix(string(g.DeletionProtection), "none"),
		"HealthCheckGracePeriod":           fmt.Sprint(aws.ToInt32(g.HealthCheckGracePeriod)),
		"HealthCheckType":                  aws.ToString(g.HealthCheckType),
		"MaxInstanceLifetime":              number(g.MaxInstanceLifetime),
		"NewInstancesProtectedFromScaleIn": fmt.Sprint(aws.ToBool(g.NewInstancesProtectedFromScaleIn)),
		"PlacementGroup":                   aws.ToString(g.PlacementGroup),
		"ServiceLinkedRoleARN":             aws.ToString(g.ServiceLinkedRoleARN),
		"TerminationPolicies":              strings.Join(g.TerminationPolicies, " "),
		"TargetGroupARNs":                  listed(g.TargetGroupARNs, func(arn string) string { return strings.TrimPrefix(arn, targetsARN) }),
		"MetricsCollection":                listed(g.EnabledMetrics, func(m astypes.EnabledMetric) string { return *m.Metric }),
		"NotificationConfigurations":       w.notifications(name),
		"LifecycleHookSpecificationList":   w.hooks(name),
		"LoadBalancerNames":                listed(g.LoadBalancerNames, strings.Clone),
		"AvailabilityZoneDistribution":     string(g.AvailabilityZoneDistribution.CapacityDistributionStrategy),
		"InstanceLifecyclePolicy":          "terminate",
	}
	if p := g.InstanceLifecyclePolicy; p != nil {
		live["InstanceLifecyclePolicy"] = string(p.RetentionTriggers.TerminateHookAbandon)
	}
	if p := g.AvailabilityZoneImpairmentPolicy; p != nil && *p.ZonalShiftEnabled {
		live["AvailabilityZoneImpairmentPolicy"] = string(p.ImpairedZoneHealthCheckBehavior)
	}
	if r := g.CapacityReservationSpecification; r != nil && r.CapacityReservationPreference != "default" {
		words := []string{string(r.CapacityReservationPreference)}
		if r.CapacityReservationTarget != nil {
			words = append(words, r.CapacityReservationTarget.CapacityReservationIds...)
		}
		live["CapacityReservationSpecification"] = strings.Join(words, " ")
	}
	if p := g.InstanceMaintenancePolicy; p != nil {
		live["InstanceMaintenancePolicy"] = number(p.MinHealthyPercentage) + " " + number(p.MaxHealthyPercentage)
	}
	return live
}

func number(n *int32) string {
	if n == nil {
		return ""
	}
	return fmt.Sprint(*n)
}

func listed[Item any](items []Item, word func(Item) string) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = word(item)
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func (w *World) hooks(group string) string {
	out := byHand[autoscaling.DescribeLifecycleHooksOutput](w, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: &group})
	return listed(out.LifecycleHooks, func(h astypes.LifecycleHook) string {
		return *h.LifecycleHookName + ":" + number(h.HeartbeatTimeout) + ":" + aws.ToString(h.DefaultResult)
	})
}

func (w *World) notifications(group string) string {
	out := byHand[autoscaling.DescribeNotificationConfigurationsOutput](w,
		&autoscaling.DescribeNotificationConfigurationsInput{AutoScalingGroupNames: []string{group}})
	return listed(out.NotificationConfigurations, func(n astypes.NotificationConfiguration) string {
		return strings.TrimPrefix(*n.TopicARN, topicARN) + ":" + strings.TrimPrefix(*n.NotificationType, "autoscaling:EC2_INSTANCE_")
	})
}

func settingsAreCreatedAndChanged(t T, w *World) {
	first, firstLive := emptyGroup().withSettings(0)
	second, secondLive := emptyGroup().withSettings(1)

	w.Begin()
	w.Create("shop", first)
	assert.Equal(t, firstLive, w.liveSettings("hosts"))
	assert.Empty(t, w.Drift("shop"))
	w.Update("shop", second)
	assert.Equal(t, secondLive, w.liveSettings("hosts"))
}

func settingsAreAddedAndRemoved(t T, w *World) {
	full, live := emptyGroup().withSettings(0)
	w.Create("shop", emptyGroup())
	defaults := w.liveSettings("hosts")
	assert.Equal(t, "true", defaults["NewInstancesProtectedFromScaleIn"])

	w.Begin()
	w.Update("shop", full)
	assert.Equal(t, live, w.liveSettings("hosts"))
	w.Update("shop", emptyGroup())
	assert.Equal(t, defaults, w.liveSettings("hosts"))
}

func settingsDrift(t T, w *World) {
	declared, live := emptyGroup().withTeamTag("one").withSettings(1)
	w.Create("shop", declared)
	want := []string{"Hosts.LaunchTemplate", "Hosts.MaxSize", "Hosts.Tags", "Hosts.VPCZoneIdentifier"}
	for name := range live {
		want = append(want, "Hosts."+name)
	}

	w.Begin()
	w.changeEverySettingByHand()
	assert.ElementsMatch(t, want, w.Drift("shop"))
}

func (w *World) changeEverySettingByHand() {
	name := new("hosts")
	byHand[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: name, MaxSize: new(int32(3)), VPCZoneIdentifier: new("subnet-1"),
		LaunchTemplate:    &astypes.LaunchTemplateSpecification{LaunchTemplateName: new("shop"), Version: new("$Latest")},
		CapacityRebalance: new(true), DefaultCooldown: new(int32(7)), DefaultInstanceWarmup: new(int32(-1)), DeletionProtection: "none",
		HealthCheckGracePeriod: new(int32(7)), HealthCheckType: new("EC2"), MaxInstanceLifetime: new(int32(172800)),
		NewInstancesProtectedFromScaleIn: new(false), PlacementGroup: new(""), ServiceLinkedRoleARN: new(roleARN),
		TerminationPolicies:              []string{"Default"},
		CapacityReservationSpecification: &astypes.CapacityReservationSpecification{CapacityReservationPreference: "default"},
		InstanceMaintenancePolicy:        &astypes.InstanceMaintenancePolicy{MinHealthyPercentage: new(int32(7)), MaxHealthyPercentage: new(int32(100))},
		AvailabilityZoneDistribution:     &astypes.AvailabilityZoneDistribution{CapacityDistributionStrategy: "balanced-best-effort"},
		AvailabilityZoneImpairmentPolicy: &astypes.AvailabilityZoneImpairmentPolicy{ZonalShiftEnabled: new(false), ImpairedZoneHealthCheckBehavior: "IgnoreUnhealthy"},
		InstanceLifecyclePolicy:          &astypes.InstanceLifecyclePolicy{RetentionTriggers: &astypes.RetentionTriggers{TerminateHookAbandon: "retain"}},
	})
	byHand[autoscaling.DetachLoadBalancersOutput](w, &autoscaling.DetachLoadBalancersInput{AutoScalingGroupName: name, LoadBalancerNames: []string{"b"}})
	byHand[autoscaling.DetachLoadBalancerTargetGroupsOutput](w,
		&autoscaling.DetachLoadBalancerTargetGroupsInput{AutoScalingGroupName: name, TargetGroupARNs: []string{targetsARN + "b/2"}})
	byHand[autoscaling.DisableMetricsCollectionOutput](w,
		&autoscaling.DisableMetricsCollectionInput{AutoScalingGroupName: name, Metrics: []string{"GroupMinSize"}})
	byHand[autoscaling.DeleteNotificationConfigurationOutput](w,
		&autoscaling.DeleteNotificationConfigurationInput{AutoScalingGroupName: name, TopicARN: new(topicARN + "ops")})
	byHand[autoscaling.DeleteLifecycleHookOutput](w,
		&autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: name, LifecycleHookName: new("warm")})
	w.tagGroupByHand("team", "two")
}

func (w *World) tagGroupByHand(key, value string) {
	byHand[autoscaling.CreateOrUpdateTagsOutput](w, &autoscaling.CreateOrUpdateTagsInput{Tags: []astypes.Tag{{
		ResourceId: new("hosts"), ResourceType: new("auto-scaling-group"), Key: &key, Value: &value, PropagateAtLaunch: new(true),
	}}})
}

func updateLeavesForeignSettings(t T, w *World) {
	bare, name := join(cluster(), capacity("Hosts", 0)), new("hosts")
	full, _ := bare.withTeamTag("one").withSettings(1)
	w.Create("shop", full)
	w.tagGroupByHand("cost-centre", "7")
	byHand[autoscaling.AttachLoadBalancerTargetGroupsOutput](w,
		&autoscaling.AttachLoadBalancerTargetGroupsInput{AutoScalingGroupName: name, TargetGroupARNs: []string{targetsARN + "z/9"}})
	byHand[autoscaling.PutNotificationConfigurationOutput](w, &autoscaling.PutNotificationConfigurationInput{
		AutoScalingGroupName: name, TopicARN: new(topicARN + "theirs"), NotificationTypes: []string{"autoscaling:EC2_INSTANCE_LAUNCH"},
	})

	w.Begin()
	w.Update("shop", bare)
	live := w.liveSettings("hosts")
	assert.Equal(t, "z/9", live["TargetGroupARNs"])
	assert.Equal(t, "theirs:LAUNCH", live["NotificationConfigurations"])
	assert.Equal(t, "ecs-managed-draining-termination-hook:3600:CONTINUE", live["LifecycleHookSpecificationList"])
	assert.Equal(t, "7", w.groupTags("hosts")["cost-centre"])
	assert.NotContains(t, w.groupTags("hosts"), "team")
}

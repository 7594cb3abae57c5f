package compute

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	nameField = "AutoScalingGroupName"

	// Limits of the Auto Scaling User Guide, "Quotas for Auto Scaling resources and groups".
	tagsPerCall    = 25
	sourcesPerCall = 10

	allProcesses = "Launch Terminate AddToLoadBalancer AlarmNotification AZRebalance HealthCheck InstanceRefresh " +
		"ReplaceUnhealthy ScheduledActions RemoveFromLoadBalancerLowPriority"
	allMetrics = "GroupMinSize GroupMaxSize GroupDesiredCapacity GroupInServiceInstances GroupPendingInstances GroupStandbyInstances " +
		"GroupTerminatingInstances GroupTotalInstances GroupInServiceCapacity GroupPendingCapacity GroupStandbyCapacity " +
		"GroupTerminatingCapacity GroupTotalCapacity WarmPoolDesiredCapacity WarmPoolWarmedCapacity WarmPoolPendingCapacity " +
		"WarmPoolTerminatingCapacity WarmPoolTotalCapacity WarmPoolMinSize GroupAndWarmPoolDesiredCapacity GroupAndWarmPoolTotalCapacity"
	allNotifications = "autoscaling:EC2_INSTANCE_LAUNCH autoscaling:EC2_INSTANCE_LAUNCH_ERROR autoscaling:EC2_INSTANCE_TERMINATE " +
		"autoscaling:EC2_INSTANCE_TERMINATE_ERROR autoscaling:TEST_NOTIFICATION"
)

func (w *World) handleGroupSettings() {
	const as = serviceAutoScaling
	cloud.Handle(w.gw, as, "SuspendProcesses", w.suspendProcesses, nameField, "ScalingProcesses")
	cloud.Handle(w.gw, as, "ResumeProcesses", w.resumeProcesses, nameField, "ScalingProcesses")
	cloud.Handle(w.gw, as, "CreateOrUpdateTags", w.putGroupTags, "Tags")
	cloud.Handle(w.gw, as, "DeleteTags", w.deleteGroupTags, "Tags")
	cloud.Handle(w.gw, as, "EnableMetricsCollection", w.enableMetrics, nameField, "Granularity", "Metrics")
	cloud.Handle(w.gw, as, "DisableMetricsCollection", w.disableMetrics, nameField, "Metrics")
	cloud.Handle(w.gw, as, "PutNotificationConfiguration", w.putNotifications, nameField, "TopicARN", "NotificationTypes")
	cloud.Handle(w.gw, as, "DeleteNotificationConfiguration", w.deleteNotifications, nameField, "TopicARN")
	cloud.Handle(w.gw, as, "DescribeNotificationConfigurations", w.describeNotifications, "AutoScalingGroupNames", "MaxRecords", "NextToken")
	w.handleTraffic()
	w.handleRefreshes()
}

// choose checks names against the words of all. No names means all of them.
func choose(kind string, names []string, all string) ([]string, error) {
	known := strings.Fields(all)
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, validationError("The %s '%s' is not valid.", kind, name)
		}
	}
	if len(names) == 0 {
		return known, nil
	}
	return names, nil
}

func (g *group) suspend(process, reason string) {
	g.change().SuspendedProcesses = upsert(g.cur.spec.SuspendedProcesses,
		astypes.SuspendedProcess{ProcessName: &process, SuspensionReason: &reason},
		func(p astypes.SuspendedProcess) string { return *p.ProcessName })
}

func (w *World) suspendProcesses(_ *cloud.Call, in *autoscaling.SuspendProcessesInput) (*autoscaling.SuspendProcessesOutput, error) {
	g, groupErr := w.changeableGroup(in.AutoScalingGroupName)
	processes, err := choose("scaling process", in.ScalingProcesses, allProcesses)
	if err := cmp.Or(groupErr, err); err != nil {
		return nil, err
	}
	for _, process := range processes {
		g.suspend(process, "User suspended at "+w.now().UTC().Format(time.RFC3339))
	}
	return &autoscaling.SuspendProcessesOutput{}, nil
}

func (w *World) resumeProcesses(c *cloud.Call, in *autoscaling.ResumeProcessesInput) (*autoscaling.ResumeProcessesOutput, error) {
	g, groupErr := w.changeableGroup(in.AutoScalingGroupName)
	processes, err := choose("scaling process", in.ScalingProcesses, allProcesses)
	if err := cmp.Or(groupErr, err); err != nil {
		return nil, err
	}
	if g.cur.suspends(processTerminate) && slices.Contains(processes, processTerminate) {
		g.shrunkBy = caller(c)
	}
	g.change().SuspendedProcesses = filtered(g.cur.spec.SuspendedProcesses,
		func(p astypes.SuspendedProcess) bool { return !slices.Contains(processes, *p.ProcessName) })
	g.failures = launchFailures{}
	return &autoscaling.ResumeProcessesOutput{}, nil
}

// checkTags words a tag's length as autoscaling/create_or_update_tags_key_and_value_length_boundary does.
func (g *group) checkTags(c *cloud.Call, tags []astypes.Tag) error {
	for i, t := range tags {
		switch member := fmt.Sprintf("tags.%d.member.", i+1); {
		case utf8.RuneCountInString(str(t.Key)) > tagKeyLength:
			return cloud.TooLong("ValidationError", *t.Key, member+"key", tagKeyLength)
		case utf8.RuneCountInString(str(t.Value)) > tagValueLength:
			return cloud.TooLong("ValidationError", *t.Value, member+"value", tagValueLength)
		}
	}
	return cmp.Or(
		cmp.Or(mapped(tags, func(t astypes.Tag) error { return checkTag(c, str(t.Key), str(t.Value)) })...),
		checkTagCount(c, mapped(g.tagsWith(tags), groupTagKey)),
	)
}

// taggedGroup returns the group that the tags of a request are for.
func (w *World) taggedGroup(c *cloud.Call, tags []astypes.Tag) (*group, error) {
	if err := checkBatch(c, "Tags", len(tags), tagsPerCall); err != nil {
		return nil, err
	}
	for _, t := range tags {
		if t.ResourceId == nil || str(t.ResourceType) != "auto-scaling-group" {
			return nil, validationError("Incomplete tags information for these tags: a tag needs a ResourceId and the ResourceType auto-scaling-group.")
		}
		if *t.ResourceId != *tags[0].ResourceId {
			return nil, cloud.NotModelled("tags for several groups in one call")
		}
	}
	return w.changeableGroup(tags[0].ResourceId)
}

// putGroupTags reaches only instances that launch later (Auto Scaling User Guide, "Tag Auto Scaling groups and instances").
func (w *World) putGroupTags(c *cloud.Call, in *autoscaling.CreateOrUpdateTagsInput) (*autoscaling.CreateOrUpdateTagsOutput, error) {
	g, err := w.taggedGroup(c, in.Tags)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(in.Tags, func(t astypes.Tag) bool { return t.PropagateAtLaunch == nil }) {
		return nil, validationError("Incomplete tags information for these tags: a tag needs PropagateAtLaunch.")
	}
	if err := g.checkTags(c, in.Tags); err != nil {
		return nil, err
	}
	g.setTags(in.Tags)
	g.provider.syncGroup()
	return &autoscaling.CreateOrUpdateTagsOutput{}, nil
}

func (w *World) deleteGroupTags(c *cloud.Call, in *autoscaling.DeleteTagsInput) (*autoscaling.DeleteTagsOutput, error) {
	g, err := w.taggedGroup(c, in.Tags)
	badKey := cmp.Or(mapped(in.Tags, func(t astypes.Tag) error { return checkTag(c, str(t.Key), "") })...)
	if err := cmp.Or(err, badKey); err != nil {
		return nil, err
	}
	for _, t := range in.Tags {
		g.removeTag(*t.Key)
	}
	return &autoscaling.DeleteTagsOutput{}, nil
}

func (w *World) enableMetrics(_ *cloud.Call, in *autoscaling.EnableMetricsCollectionInput) (*autoscaling.EnableMetricsCollectionOutput, error) {
	g, groupErr := w.changeableGroup(in.AutoScalingGroupName)
	metrics, metricErr := choose("metric", in.Metrics, allMetrics)
	_, err := choose("granularity", []string{str(in.Granularity)}, "1Minute")
	if err := cmp.Or(groupErr, metricErr, err); err != nil {
		return nil, err
	}
	spec := g.change()
	for _, metric := range metrics {
		spec.EnabledMetrics = upsert(spec.EnabledMetrics, astypes.EnabledMetric{Metric: &metric, Granularity: in.Granularity},
			func(m astypes.EnabledMetric) string { return *m.Metric })
	}
	return &autoscaling.EnableMetricsCollectionOutput{}, nil
}

func (w *World) disableMetrics(_ *cloud.Call, in *autoscaling.DisableMetricsCollectionInput) (*autoscaling.DisableMetricsCollectionOutput, error) {
	g, groupErr := w.changeableGroup(in.AutoScalingGroupName)
	metrics, err := choose("metric", in.Metrics, allMetrics)
	if err := cmp.Or(groupErr, err); err != nil {
		return nil, err
	}
	g.change().EnabledMetrics = filtered(g.cur.spec.EnabledMetrics, func(m astypes.EnabledMetric) bool { return !slices.Contains(metrics, *m.Metric) })
	return &autoscaling.DisableMetricsCollectionOutput{}, nil
}

func (s *groupState) notificationsExcept(topic *string) []astypes.NotificationConfiguration {
	return filtered(s.notifications, func(n astypes.NotificationConfiguration) bool { return str(n.TopicARN) != str(topic) })
}

// putNotifications replaces what the topic had.
func (w *World) putNotifications(c *cloud.Call, in *autoscaling.PutNotificationConfigurationInput) (*autoscaling.PutNotificationConfigurationOutput, error) {
	g, groupErr := w.changeableGroup(in.AutoScalingGroupName)
	kinds, err := choose("notification type", in.NotificationTypes, allNotifications)
	if err := cmp.Or(groupErr, err, checkBatch(c, "NotificationTypes", len(in.NotificationTypes), 10)); err != nil {
		return nil, err
	}
	g.edit(w).notifications = with(g.cur.notificationsExcept(in.TopicARN), mapped(kinds, func(kind string) astypes.NotificationConfiguration {
		return astypes.NotificationConfiguration{AutoScalingGroupName: &g.name, TopicARN: in.TopicARN, NotificationType: &kind}
	})...)
	return &autoscaling.PutNotificationConfigurationOutput{}, nil
}

// deleteNotifications refuses a topic that the group does not have (autoscaling/delete_notification_config_nonexistent_rejected).
func (w *World) deleteNotifications(_ *cloud.Call, in *autoscaling.DeleteNotificationConfigurationInput) (*autoscaling.DeleteNotificationConfigurationOutput, error) {
	g, err := w.changeableGroup(in.AutoScalingGroupName)
	if err != nil {
		return nil, err
	}
	rest := g.cur.notificationsExcept(in.TopicARN)
	if len(rest) == len(g.cur.notifications) {
		return nil, validationError("Notification Topic '%s' doesn't exist for '%s'", str(in.TopicARN), w.gw.AccountID)
	}
	g.edit(w).notifications = rest
	return &autoscaling.DeleteNotificationConfigurationOutput{}, nil
}

func (w *World) describeNotifications(c *cloud.Call, in *autoscaling.DescribeNotificationConfigurationsInput) (*autoscaling.DescribeNotificationConfigurationsOutput, error) {
	m := w.moment(c, w.lat.StaleSettings)
	var all []astypes.NotificationConfiguration
	for _, g := range w.groups.all {
		if !g.cur.gone && selects(in.AutoScalingGroupNames, g.name) {
			all = append(all, g.at(m).notifications...)
		}
	}
	found, next, err := page(w, c, paging{in.NextToken, in.MaxRecords, 50, 100}, all, nil)
	return &autoscaling.DescribeNotificationConfigurationsOutput{NotificationConfigurations: shuffled(w, c, found), NextToken: next}, err
}

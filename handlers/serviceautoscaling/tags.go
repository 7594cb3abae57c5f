package serviceautoscaling

import (
	"context"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/engine/resource"
)

// targetHolder stands for the target among the holders of tags. An alarm goes by its policy's name, which is never empty.
const targetHolder = ""

func (m *Model) tagHolders() []string {
	holders := []string{targetHolder}
	for _, policy := range m.Policies {
		if policy.Alarm != nil {
			holders = append(holders, policy.PolicyName)
		}
	}
	return holders
}

func (m *Model) tagsOf(holder string) []tags.Tag {
	if holder == targetHolder {
		return m.Tags
	}
	if policy := m.policy(holder); policy != nil && policy.Alarm != nil {
		return policy.Alarm.Tags
	}
	return nil
}

func (o *observed) arnOf(holder string) string {
	if holder == targetHolder {
		return o.arn
	}
	return aws.ToString(o.alarms[holder].AlarmArn)
}

func (m *memo) claimTags(model *Model) {
	for _, holder := range model.tagHolders() {
		keys := m.TagKeys[holder]
		for _, tag := range model.tagsOf(holder) {
			keys = append(keys, tag.Key)
		}
		m.setTagKeys(holder, keys)
	}
}

func (m *memo) setTagKeys(holder string, keys []string) {
	if len(keys) == 0 {
		delete(m.TagKeys, holder)
		return
	}
	if m.TagKeys == nil {
		m.TagKeys = map[string][]string{}
	}
	m.TagKeys[holder] = slices.Compact(slices.Sorted(slices.Values(keys)))
}

// addTags completes what Read reports. Each holder takes a call, so it asks only about those that have tags in the
// template, unless there is none to go by.
func (t target) addTags(ctx context.Context, model *Model, live *observed, all bool) error {
	for _, holder := range model.tagHolders() {
		declared := t.model.tagsOf(holder)
		if live.arnOf(holder) == "" || len(declared) == 0 && !all {
			continue
		}
		found, err := t.readTags(ctx, holder, live.arnOf(holder))
		if awsapi.Tolerate(err, fault.NotFound) != nil {
			return err
		}
		if reported := tags.Reported(found, nil, declared); holder == targetHolder {
			model.Tags = reported
		} else {
			model.policy(holder).Alarm.Tags = reported
		}
	}
	return nil
}

// retags returns one change for each holder that has, or had, tags in the template.
func (t target) retags(live *observed) []change {
	var changes []change
	for _, holder := range t.model.tagHolders() {
		what := "the tags of the alarm of policy " + holder
		if holder == targetHolder {
			what = "the tags of the scalable target"
		}
		changes = append(changes, change{what, len(t.memo.TagKeys[holder]) > 0, func(ctx context.Context) error {
			return t.retag(ctx, holder, live.arnOf(holder))
		}})
	}
	return changes
}

func (t target) retag(ctx context.Context, holder, arn string) error {
	if arn == "" {
		return fault.New(fault.NotFound, "it does not show in AWS's reads")
	}
	live, err := t.readTags(ctx, holder, arn)
	if err != nil {
		return err
	}
	wanted, earlier := tags.Wanted(nil, t.model.tagsOf(holder)), tags.Set{}
	for _, key := range t.memo.TagKeys[holder] {
		earlier[key] = tags.Tag{Key: key}
	}
	write, remove := tags.Diff(live, wanted, earlier)
	if err := t.removeTags(ctx, holder, arn, remove); err != nil {
		return err
	}
	if err := t.writeTags(ctx, holder, arn, write); err != nil {
		return err
	}
	t.memo.setTagKeys(holder, slices.Collect(maps.Keys(wanted)))
	return nil
}

func (t target) readTags(ctx context.Context, holder, arn string) (tags.Set, error) {
	if holder == targetHolder {
		out, err := t.api.AppScaling().ListTagsForResource(ctx, &aas.ListTagsForResourceInput{ResourceARN: &arn})
		if err != nil {
			return nil, holderGone(err)
		}
		return tags.Wanted(out.Tags, nil), nil
	}
	out, err := t.api.CloudWatch().ListTagsForResource(ctx, &cloudwatch.ListTagsForResourceInput{ResourceARN: &arn})
	if err != nil {
		return nil, holderGone(err)
	}
	return tags.Wanted(nil, resource.Recast[[]tags.Tag](out.Tags)), nil
}

func (t target) writeTags(ctx context.Context, holder, arn string, list []tags.Tag) (err error) {
	switch {
	case len(list) == 0:
	case holder == targetHolder:
		values := map[string]string{}
		for _, tag := range list {
			values[tag.Key] = tag.Value
		}
		_, err = t.api.AppScaling().TagResource(ctx, &aas.TagResourceInput{ResourceARN: &arn, Tags: values})
	default:
		_, err = t.api.CloudWatch().TagResource(ctx, &cloudwatch.TagResourceInput{ResourceARN: &arn, Tags: resource.Recast[[]cwtypes.Tag](list)})
	}
	return holderGone(err)
}

func (t target) removeTags(ctx context.Context, holder, arn string, keys []string) (err error) {
	switch {
	case len(keys) == 0:
	case holder == targetHolder:
		_, err = t.api.AppScaling().UntagResource(ctx, &aas.UntagResourceInput{ResourceARN: &arn, TagKeys: keys})
	default:
		_, err = t.api.CloudWatch().UntagResource(ctx, &cloudwatch.UntagResourceInput{ResourceARN: &arn, TagKeys: keys})
	}
	return holderGone(err)
}

// holderGone is not in the error table because DynamoDB has the same code for a missing table.
func holderGone(err error) error {
	if awsapi.Is(err, "ResourceNotFoundException") {
		return fault.New(fault.NotFound, "%s", awsapi.Explain(err).Message)
	}
	return err
}

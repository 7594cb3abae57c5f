package scaling

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	aas "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	cwtypes "github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// tagProblem says what is wrong with a set of tags, or returns "". Both services have the same rules.
func tagProblem(tags map[string]string) string {
	if len(tags) > maxTags {
		return "A resource can have at most 50 tags"
	}
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		if strings.HasPrefix(strings.ToLower(key), "aws:") {
			return "Tag keys that start with aws: are reserved: " + key
		}
		if key == "" || len([]rune(key)) > 128 || len([]rune(tags[key])) > 256 {
			return "A tag has a key of 1 to 128 characters and a value of at most 256: " + key
		}
	}
	return ""
}

func (t *target) addTags(tags map[string]string) error {
	maps.Copy(t.tags, tags)
	if len(t.tags) > maxTags {
		return cloud.Errorf("TooManyTagsException", "%s", tagProblem(t.tags))
	}
	if problem := tagProblem(t.tags); problem != "" {
		return invalid("%s", problem)
	}
	return nil
}

func (a *alarm) addTags(tags []cwtypes.Tag) error {
	for _, tag := range tags {
		a.tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	if problem := tagProblem(a.tags); problem != "" {
		return cloud.Errorf("InvalidParameterValue", "%s", problem)
	}
	return nil
}

func noSuchResource(arn *string) error {
	return cloud.Errorf("ResourceNotFoundException", "The resource %s does not exist", aws.ToString(arn))
}

// targetAt returns a copy of the target that had the ARN lag ago.
func (s *Service) targetAt(arn *string, lag time.Duration) (*target, error) {
	for _, t := range s.targets.list(nil, lag) {
		if t.arn == aws.ToString(arn) {
			return t.edit(), nil
		}
	}
	return nil, noSuchResource(arn)
}

func (s *Service) listTargetTags(c *cloud.Call, in *aas.ListTagsForResourceInput) (*aas.ListTagsForResourceOutput, error) {
	t, err := s.targetAt(in.ResourceARN, c.Lag())
	if err != nil {
		return nil, err
	}
	return &aas.ListTagsForResourceOutput{Tags: t.tags}, nil
}

func (s *Service) tagTarget(_ *cloud.Call, in *aas.TagResourceInput) (*aas.TagResourceOutput, error) {
	t, err := s.targetAt(in.ResourceARN, 0)
	if err == nil {
		err = t.addTags(in.Tags)
	}
	if err != nil {
		return nil, err
	}
	s.targets.set(t.id, t)
	return &aas.TagResourceOutput{}, nil
}

func (s *Service) untagTarget(_ *cloud.Call, in *aas.UntagResourceInput) (*aas.UntagResourceOutput, error) {
	t, err := s.targetAt(in.ResourceARN, 0)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(t.tags, func(key, _ string) bool { return slices.Contains(in.TagKeys, key) })
	s.targets.set(t.id, t)
	return &aas.UntagResourceOutput{}, nil
}

// alarmAt returns a copy of the alarm that had the ARN lag ago.
func (s *Service) alarmAt(arn *string, lag time.Duration) (*alarm, error) {
	_, name, _ := strings.Cut(aws.ToString(arn), ":alarm:")
	stored := s.alarms.get(name, lag)
	if stored == nil {
		return nil, noSuchResource(arn)
	}
	a := *stored
	a.tags = maps.Clone(a.tags)
	return &a, nil
}

func (s *Service) listAlarmTags(c *cloud.Call, in *cloudwatch.ListTagsForResourceInput) (*cloudwatch.ListTagsForResourceOutput, error) {
	a, err := s.alarmAt(in.ResourceARN, c.Lag())
	if err != nil {
		return nil, err
	}
	out := &cloudwatch.ListTagsForResourceOutput{Tags: []cwtypes.Tag{}}
	for _, key := range slices.Sorted(maps.Keys(a.tags)) {
		out.Tags = append(out.Tags, cwtypes.Tag{Key: &key, Value: new(a.tags[key])})
	}
	return out, nil
}

func (s *Service) tagAlarm(_ *cloud.Call, in *cloudwatch.TagResourceInput) (*cloudwatch.TagResourceOutput, error) {
	a, err := s.alarmAt(in.ResourceARN, 0)
	if err == nil {
		err = a.addTags(in.Tags)
	}
	if err != nil {
		return nil, err
	}
	s.alarms.set(a.name(), a)
	return &cloudwatch.TagResourceOutput{}, nil
}

func (s *Service) untagAlarm(_ *cloud.Call, in *cloudwatch.UntagResourceInput) (*cloudwatch.UntagResourceOutput, error) {
	a, err := s.alarmAt(in.ResourceARN, 0)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(a.tags, func(key, _ string) bool { return slices.Contains(in.TagKeys, key) })
	s.alarms.set(a.name(), a)
	return &cloudwatch.UntagResourceOutput{}, nil
}

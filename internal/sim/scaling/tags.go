package scaling

import (
	"maps"
	"slices"
	"strings"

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

// targetByARN returns a copy of the target.
func (s *Service) targetByARN(c *cloud.Call, arn *string) (*target, error) {
	for _, t := range s.targets.list(nil, c.Lag) {
		if t.arn == aws.ToString(arn) {
			return t.edit(), nil
		}
	}
	return nil, cloud.Errorf("ResourceNotFoundException", "No scalable target found for %s", aws.ToString(arn))
}

func (s *Service) tagTarget(c *cloud.Call, in *aas.TagResourceInput) (*aas.TagResourceOutput, error) {
	t, err := s.targetByARN(c, in.ResourceARN)
	if err != nil {
		return nil, err
	}
	if err := t.addTags(in.Tags); err != nil {
		return nil, err
	}
	s.save(t, c.Principal)
	return &aas.TagResourceOutput{}, nil
}

func (s *Service) untagTarget(c *cloud.Call, in *aas.UntagResourceInput) (*aas.UntagResourceOutput, error) {
	t, err := s.targetByARN(c, in.ResourceARN)
	if err != nil {
		return nil, err
	}
	for _, key := range in.TagKeys {
		delete(t.tags, key)
	}
	s.save(t, c.Principal)
	return &aas.UntagResourceOutput{}, nil
}

func (s *Service) listTargetTags(c *cloud.Call, in *aas.ListTagsForResourceInput) (*aas.ListTagsForResourceOutput, error) {
	t, err := s.targetByARN(c, in.ResourceARN)
	if err != nil {
		return nil, err
	}
	return &aas.ListTagsForResourceOutput{Tags: t.tags}, nil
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

// alarmByARN returns a copy of the alarm.
func (s *Service) alarmByARN(c *cloud.Call, arn *string) (*alarm, error) {
	name, ok := strings.CutPrefix(aws.ToString(arn), s.alarmARN(""))
	if a := s.alarms.get(name, c.Lag); ok && a != nil {
		return a.edit(), nil
	}
	return nil, cloud.Errorf("ResourceNotFoundException", "No alarm found for %s", aws.ToString(arn))
}

func (s *Service) tagAlarm(c *cloud.Call, in *cloudwatch.TagResourceInput) (*cloudwatch.TagResourceOutput, error) {
	a, err := s.alarmByARN(c, in.ResourceARN)
	if err != nil {
		return nil, err
	}
	if err := a.addTags(in.Tags); err != nil {
		return nil, err
	}
	s.alarms.set(a.name(), a)
	return &cloudwatch.TagResourceOutput{}, nil
}

func (s *Service) untagAlarm(c *cloud.Call, in *cloudwatch.UntagResourceInput) (*cloudwatch.UntagResourceOutput, error) {
	a, err := s.alarmByARN(c, in.ResourceARN)
	if err != nil {
		return nil, err
	}
	for _, key := range in.TagKeys {
		delete(a.tags, key)
	}
	s.alarms.set(a.name(), a)
	return &cloudwatch.UntagResourceOutput{}, nil
}

func (s *Service) listAlarmTags(c *cloud.Call, in *cloudwatch.ListTagsForResourceInput) (*cloudwatch.ListTagsForResourceOutput, error) {
	a, err := s.alarmByARN(c, in.ResourceARN)
	if err != nil {
		return nil, err
	}
	out := &cloudwatch.ListTagsForResourceOutput{Tags: []cwtypes.Tag{}}
	for _, key := range slices.Sorted(maps.Keys(a.tags)) {
		out.Tags = append(out.Tags, cwtypes.Tag{Key: &key, Value: aws.String(a.tags[key])})
	}
	return out, nil
}

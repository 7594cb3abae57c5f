package scaling

import (
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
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

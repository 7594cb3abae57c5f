package install

import (
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi/tags"
)

var anyAction = regexp.MustCompile(``)

const marking = `Condition: {"Null": {"aws:RequestTag/` + tags.Mark + `": "false"}}`

// groupScopes keep the writes to groups that the types created, or that their owner has opened to them (Auto Scaling
// User Guide, "Tags for security"). An action goes to each that matches. Tagging is such a write too, so the roles cannot
// open a group to themselves.
var groupScopes = []scope{
	{"NewGroups", regexp.MustCompile(`:CreateAutoScalingGroup$`), "Resource: \"*\"\n" + marking},
	// AWS may check the tags of a create as a write of their own. A group that does not exist yet has an asterisk for its
	// id, and the policy variable ${*} matches only that.
	{"TagsOfNewGroups", regexp.MustCompile(`:CreateOrUpdateTags$`),
		"Resource: !Sub arn:${AWS::Partition}:autoscaling:${AWS::Region}:${AWS::AccountId}:autoScalingGroup:${!*}:autoScalingGroupName/*\n" + marking},
	{"CreatedGroups", anyAction, `Resource: "*"
Condition: {"Null": {"autoscaling:ResourceTag/` + tags.Mark + `": "false"}}`},
	{"TaggedGroups", anyAction, `Resource: "*"
Condition: {StringEquals: {"autoscaling:ResourceTag/` + tags.Manage + `": "true"}}`},
}

func splitGroupWrites(actions []string) (groupWrites, others []string) {
	for _, action := range actions {
		if strings.HasPrefix(action, "autoscaling:") && !reads.MatchString(action) {
			groupWrites = append(groupWrites, action)
		} else {
			others = append(others, action)
		}
	}
	return groupWrites, others
}

func groupStatements(writes []string) []string {
	if len(writes) == 0 {
		return nil
	}
	var lines []string
	for _, s := range groupScopes {
		lines = append(lines, s.statement(slices.DeleteFunc(slices.Clone(writes), func(action string) bool { return !s.actions.MatchString(action) }))...)
	}
	lines = append(lines, "- !If", "  - NoListedGroups", "  - !Ref AWS::NoValue")
	for _, line := range (scope{sid: "ListedGroups", limit: "Resource: !Ref AutoScalingGroupArns"}).statement(writes) {
		lines = append(lines, "  "+line)
	}
	return lines
}

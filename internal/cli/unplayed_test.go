package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatBearsOnCapacityAndIsNotPlayedHasANoteOfItsOwn(t *testing.T) {
	child := writeFile(t, "child.yml", `Resources:
  Box: {Type: AWS::EC2::Instance}
  Policy: {Type: AWS::AutoScaling::ScalingPolicy}
  Config: {Type: AWS::CodeDeploy::DeploymentConfig}
  Nightly: {Type: AWS::Events::Rule, Properties: {Targets: [{Id: job, EcsParameters: {TaskCount: 1}}]}}
  Mail: {Type: AWS::Events::Rule, Properties: {Targets: [{Id: topic}]}}`)
	parent := writeFile(t, "parent.yml", "Resources:\n  Child: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: '"+child+"'}}")

	notes := strings.Join(tryJSON(t, 0, parent, parent).Notes, "\n")
	assert.Equal(t, 4, strings.Count(notes, " is not played: "), notes)
	assert.Contains(t, notes, "Box (AWS::EC2::Instance) is not played: it launches no instance")
	assert.Contains(t, notes, "Nightly (AWS::Events::Rule) is not played: it starts no task")
	assert.NotContains(t, notes, "Mail")
}

func TestATaskSetIsRefused(t *testing.T) {
	r := run(t, "try", writeFile(t, "set.yml", "Resources:\n  Blue: {Type: AWS::ECS::TaskSet}"))

	assert.Equal(t, 1, r.code)
	assert.Contains(t, r.err, "set.yml:2: Resources.Blue: a task set is not played")
}

func TestAGroupsOwnLaunchHookIsCompleted(t *testing.T) {
	const hook = `LifecycleHookSpecificationList: [{LifecycleHookName: boot, LifecycleTransition: "autoscaling:EC2_INSTANCE_LAUNCHING"}]`
	d := tryJSON(t, 0, editedNested(t, "capacity.yml", "MinSize", hook+"\n      MinSize"))

	assert.Equal(t, 2, d.Operations[0].Hosts["launched"])
	assert.Contains(t, strings.Join(d.Notes, "\n"), "have the launch hook boot, which is assumed to be completed at once")
}

func TestAMistypedParameterKeepsItsValueToItself(t *testing.T) {
	for line, want := range map[string]string{
		"try a.yml -p hunter2":                                    "--parameter: write it as KEY=VALUE",
		"try a.yml --then A=1 --then A=hunter2":                   "--then: A is given twice",
		"try a.yml --value =hunter2":                              "--value: write it as KEY=VALUE",
		"validate a.yml -p ParameterKey=A,ParameterValue=hunter2": "--parameter: write it as KEY=VALUE",
		"validate a.yml -p A=1 B=hunter2":                         "B=... is not a file",
	} {
		r := run(t, strings.Fields(line)...)
		assert.Equal(t, 2, r.code, line)
		assert.Contains(t, r.err, want)
		assert.NotContains(t, r.out+r.err, "hunter2")
	}
}

func TestAReplacementSeesANewTaskDefinitionInAnEarlierNestedStack(t *testing.T) {
	toArm := []string{"--then", "Name=green", "--then", "Type=m7g.large", "--then", "Architecture=ARM64"}
	const main = "testdata/architecture/main.yml"

	update := tryJSON(t, 0, append([]string{main}, toArm...)...).Operations[1]
	assert.Equal(t, 2, update.Hosts["terminated"])
	assert.EqualValues(t, 2, update.Services[0]["lowest"])

	// Made after the group, the definition cannot be known.
	folder := editedFolder(t, filepath.Dir(main), "main.yml", "    DependsOn: Task\n", "", "      TemplateURL: task.yml\n", "      TemplateURL: task.yml\n      Tags: [{Key: after, Value: !Ref Hosts}]\n")
	r := run(t, append([]string{"try", filepath.Join(folder, "main.yml")}, toArm...)...)
	assert.Equal(t, 1, r.code)
	assert.Contains(t, r.err, "add the new group beside the old one")
	assert.NotContains(t, r.out, "harm:")
}

package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func headings(out string) []string {
	return regexp.MustCompile(`(?m)^(Create|Update|Delete) stack [\w-]+`).FindAllString(out, -1)
}

func TestTryCreatesUpdatesAndDeletes(t *testing.T) {
	next := edited(t, hosts, "ami-0aaaaaaaaaaaaaaaa", "ami-0bbbbbbbbbbbbbbbb")

	out := succeed(t, "try", hosts, next)

	assert.Equal(t, []string{"Create stack hosts", "Update stack hosts", "Delete stack hosts"}, headings(out))
	assert.Regexp(t, `CREATE_COMPLETE after \w+\n +hosts: 2 now, 2 launched, 0 terminated\n +tasks: 4 now, 0 moved, 0 killed`, out)
	assert.Regexp(t, `UPDATE_COMPLETE after \w+\n +hosts: 2 now, 2 launched, 2 terminated\n +tasks: 4 now, 4 moved, 0 killed`, out)
	assert.Regexp(t, `DELETE_COMPLETE after \w+\n +hosts: 0 now, 0 launched, 2 terminated`, out)
	assert.Contains(t, out, "inert stand-ins: AWS::Logs::LogGroup.")
	assert.NotContains(t, out, "Left in the account")
	assert.Equal(t, out, succeed(t, "try", hosts, next), "a run is repeatable")
}

func TestTheTimelineHasOnlyWhatChangedUnlessVerbose(t *testing.T) {
	brief, verbose := succeed(t, "try", hosts), succeed(t, "try", "-v", hosts)

	last := map[string]string{}
	for _, line := range regexp.MustCompile(`(?m)^ +\d+:\d\d:\d\d  (\S+) +(.*)$`).FindAllStringSubmatch(brief, -1) {
		assert.NotEqual(t, last[line[1]], line[2], line[0])
		last[line[1]] = line[2]
	}
	assert.Equal(t, "DELETE_COMPLETE", last["Hosts"])
	assert.NotContains(t, last, "Logs")
	assert.NotContains(t, brief, "to deadline")
	assert.Contains(t, verbose, "to deadline")
	assert.Regexp(t, `Logs +CREATE_IN_PROGRESS`, verbose)
}

func TestTryTakesParametersWithCommasAndChangesThemLater(t *testing.T) {
	out := succeed(t, "try", "-p", "Size=3", hosts, "-p", "Subnets=subnet-0aaaaaaaaaaaaaaaa,subnet-0bbbbbbbbbbbbbbbb",
		"--then", "Image=ami-0bbbbbbbbbbbbbbbb", "--stack-name", "Mine")

	assert.Contains(t, out, "Update stack Mine to "+hosts+" with another Image\n")
	assert.Contains(t, out, "hosts: 3 now, 3 launched, 3 terminated")
}

func TestTryRunsTheTypesAsCustomResources(t *testing.T) {
	patient := edited(t, hosts, "CapacityProvider: {}", "CapacityProvider: {}\n      Drain: {TimeoutMinutes: 240}")

	succeed(t, "try", "--custom", hosts)
	succeed(t, "try", patient)
	assert.Contains(t, run(t, "try", "--custom", patient).err, "ServiceTimeout")
}

func TestAFailedOperationEndsTheTrial(t *testing.T) {
	astray := edited(t, hosts, "ECS_CLUSTER=${Cluster}", "ECS_CLUSTER=elsewhere")
	for name, c := range map[string]struct {
		files      []string
		status     string
		operations int
	}{
		"create": {[]string{astray, hosts}, "ROLLBACK_COMPLETE", 1},
		"update": {[]string{hosts, astray, hosts}, "UPDATE_ROLLBACK_COMPLETE", 2},
	} {
		t.Run(name, func(t *testing.T) {
			r := run(t, append([]string{"try"}, c.files...)...)

			assert.Equal(t, 1, r.code)
			assert.Len(t, headings(r.out), c.operations)
			assert.Contains(t, r.out, "\n  "+c.status+" after ")
			assert.Contains(t, r.err, "ecscap try: stack hosts: "+c.status+": Hosts: ")
			assert.NotContains(t, r.out, "Every operation completed")
		})
	}
}

func TestAParameterWithNoValueIsNamedBeforeAnythingRuns(t *testing.T) {
	r := run(t, "try", hosts, edited(t, hosts, ", Default: 2", ""))

	assert.Equal(t, 1, r.code)
	assert.Contains(t, r.err, "Parameters.Size: has no default")
	assert.Empty(t, r.out)
}

func TestWithCreatesOtherStacksFirstAndDeletesThemLast(t *testing.T) {
	out := succeed(t, "try", fargate, "--with", hosts, "-p", "Size=1")

	assert.Equal(t, []string{"Create stack hosts", "Create stack stack-fargate", "Delete stack stack-fargate", "Delete stack hosts"}, headings(out))
	assert.NotContains(t, out, "shared-cluster", "the export is the real one")
}

func TestAClusterFromElsewhereGetsAStandIn(t *testing.T) {
	for name, cluster := range map[string]string{
		"prod":                    "arn:aws:ecs:us-east-1:123456789012:cluster/prod",
		"staging":                 "staging",
		"stand-in-network-shared": `!ImportValue "network:shared"`,
	} {
		out := succeed(t, "try", edited(t, fargate, "!ImportValue shared-cluster", cluster))
		assert.Contains(t, out, "No template has the cluster "+name+": an empty one stands in")
	}
}

func TestAMisspeltClusterGetsNoStandIn(t *testing.T) {
	r := run(t, "try", edited(t, fargate, "!ImportValue shared-cluster", "mian"), "--with", hosts)

	assert.Equal(t, 1, r.code)
	assert.Contains(t, r.err, "mian")
}

func TestTryListsWhatADeleteLeaves(t *testing.T) {
	kept := writeFile(t, "kept.yml", "Resources: {C: {Type: AWS::ECS::Cluster, DeletionPolicy: Retain, Properties: {ClusterName: kept}}}")

	assert.Contains(t, succeed(t, "try", kept), "Left in the account\n  - cluster/kept\n")
}

func TestRunForShowsWhatAScheduleDoes(t *testing.T) {
	scheduled := edited(t, hosts, "Outputs:", `  Evening:
    Type: AWS::AutoScaling::ScheduledAction
    Properties: {AutoScalingGroupName: !Ref Hosts, MinSize: 5, Recurrence: 0 13 * * *}
Outputs:`)

	out := succeed(t, "try", scheduled, "--run-for", "2h")

	assert.Regexp(t, `Mon 13:0\d +5 hosts, 4 tasks\n  Ended after 120 runs of the steward`, out)
}

func TestAnyFileNameGivesAStackName(t *testing.T) {
	const topic = "Resources: {Topic: {Type: AWS::SNS::Topic}}"
	for file, want := range map[string]string{
		"My Stack (copy).template.yml": "My-Stack-copy",
		"01_network.yml":               "stack-01-network",
		"集群.yml":                       "stack",
		strings.Repeat("a", 200):       strings.Repeat("a", 100),
	} {
		path := writeFile(t, file, topic)
		assert.Equal(t, []string{"Create stack " + want, "Create stack " + want + "-2"}, headings(succeed(t, "try", path, "--with", path))[:2])
	}
}

func TestValuesReplaceStandIns(t *testing.T) {
	for _, source := range []string{
		"!ImportValue net.Name", `"{{resolve:ssm:net.Name}}"`, "{Fn::GetStackOutput: {StackName: net, OutputName: Name}}",
	} {
		out := succeed(t, "try", edited(t, fargate, "!ImportValue shared-cluster", source), "--value", "net.Name=prod")
		assert.Contains(t, out, "No template has the cluster prod:", source)
	}
}

func TestAStackReadsAnothersOutput(t *testing.T) {
	reading := func(output string) string {
		return edited(t, fargate, "!ImportValue shared-cluster", "{Fn::GetStackOutput: {StackName: hosts, OutputName: "+output+"}}")
	}

	succeed(t, "try", reading("Cluster"), "--with", hosts)
	assert.Contains(t, run(t, "try", reading("Klaster"), "--with", hosts).err, "stack hosts has no output Klaster")
}

func TestAServiceWithNoClusterRunsInTheDefaultOne(t *testing.T) {
	out := succeed(t, "try", writeFile(t, "web.yml", `
Resources:
  Task: {Type: AWS::ECS::TaskDefinition, Properties: {ContainerDefinitions: [{Name: web, Image: web, Memory: 512}]}}
  Web: {Type: AWS::ECS::Service, Properties: {TaskDefinition: !Ref Task, DesiredCount: 0}}
`))

	assert.Contains(t, out, "No template has the cluster default:")
}

func TestKilledTasksAreCountedAndNamed(t *testing.T) {
	cramped := edited(t, hosts, "CapacityProvider: {}",
		"CapacityProvider: {ManagedDraining: DISABLED}\n      Drain: {TimeoutMinutes: 5, OnTimeout: TERMINATE}", "MaxSize: 6", "MaxSize: !Ref Size")

	out := succeed(t, "try", cramped, "--then", "Size=0")

	assert.Regexp(t, `4 killed\n +a task of web on i-`, out)
	assert.Contains(t, out, "service main/web fell to 0 healthy tasks, under its minimum of 4")
}

func TestAFileNamedAfterECSDoesNotSpoilGeneratedNames(t *testing.T) {
	path := writeFile(t, "ecs-cluster.yml", `
Resources:
  Launch: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {ImageId: ami-1, InstanceType: m6i.large}}}
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {MinSize: 0, MaxSize: 1, VPCZoneIdentifier: [subnet-1], LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}}
  Provider: {Type: AWS::ECS::CapacityProvider, Properties: {AutoScalingGroupProvider: {AutoScalingGroupArn: !Ref Group}}}
`)

	succeed(t, "try", path)
	assert.Contains(t, run(t, "try", path, "--stack-name", "ecs-cluster").err, "cannot be prefixed")
}

func TestAGroupTooLargeToSimulateIsRefused(t *testing.T) {
	r := run(t, "try", edited(t, hosts, "MaxSize: 6", "MaxSize: 30000"), "--then", "Size=10001")

	assert.Equal(t, 1, r.code)
	assert.Contains(t, r.err, ":19: Resources.Hosts.Properties.MinSize: 10001 is beyond the simulator's limit of 10000 hosts in a template's group")
	assert.Empty(t, r.out)
}

func TestAWarmPoolThatWouldFillAHugeMaximumIsRefused(t *testing.T) {
	unbounded := edited(t, hosts, "MaxSize: 6", "MaxSize: 2000000000")
	pool := "\nResources:\n  Pool: {Type: AWS::AutoScaling::WarmPool, Properties: {AutoScalingGroupName: !Ref Hosts}}\n"

	r := run(t, "try", edited(t, unbounded, "\nResources:\n", pool))

	assert.Equal(t, 1, r.code)
	assert.Contains(t, r.err, "Resources.Pool.Properties.MaxGroupPreparedCapacity: without it the pool fills to its group's MaxSize, "+
		"and 2000000000 is beyond the simulator's limit of 20000")
	assert.Empty(t, r.out)
	succeed(t, "try", unbounded)
}

func TestTryNotesAGroupThatTheRolesCouldNotChange(t *testing.T) {
	const tagged, note = "../../examples/native-group.yml", "lacks the tag ecs-capacity:manage=true"

	assert.Contains(t, succeed(t, "try", edited(t, tagged, "ecs-capacity:manage", "team")), note)
	assert.NotContains(t, succeed(t, "try", tagged), note)
	assert.NotContains(t, succeed(t, "try", hosts), note)
}

package cli_test

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/steward"
)

// oneHost has one host, on which serveAccount starts a task that never ends.
const oneHost = `
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: shop}}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: {ImageId: ami-1, InstanceType: m5.large, UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}}
  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      AutoScalingGroupName: blue
      Cluster: !Ref Cluster
      MinSize: 0
      MaxSize: 1
      DesiredCapacity: 1
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      ScaleIn: {Force: true}
  Task: {Type: AWS::ECS::TaskDefinition, Properties: {Family: checkout, ContainerDefinitions: [{Name: checkout, Image: checkout, Memory: 512}]}}`

// serveAccount plays a story that begins with the stack "shop" at the given time before now, and points the AWS
// configuration at the account as the story leaves it.
func serveAccount(t *testing.T, ago time.Duration, story func(*sim.Account, *stack.Runner)) {
	t.Helper()
	account := sim.New(sim.Options{Start: time.Now().Add(-ago), SkipWire: true})
	t.Cleanup(account.Close)
	stacks := stack.New(account.Gateway, stack.Options{Steward: func(ctx context.Context, env awsapi.Env) error {
		return steward.Run(ctx, env, steward.On)
	}})
	parsed, err := template.Parse("shop.yml", []byte(oneHost))
	require.NoError(t, err)
	require.NoError(t, stacks.Create("shop", stack.Input{Template: parsed}).Err())
	_, err = cloud.Do[ecs.RunTaskOutput](account.Gateway, cloud.Admin(), &ecs.RunTaskInput{Cluster: new("shop"), TaskDefinition: new("checkout")})
	require.NoError(t, err)
	story(account, stacks)
	useAccount(t, account)
}

// useAccount serves the account on loopback, and points the AWS configuration at it.
func useAccount(t *testing.T, account *sim.Account) {
	t.Helper()
	server, err := account.Gateway.Listen("127.0.0.1:0", 1)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": account.Gateway.Region,
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_PROFILE": "", "AWS_DEFAULT_REGION": "",
		"AWS_CONFIG_FILE":             writeFile(t, "config", "[profile ops]\nregion = eu-north-1\naws_access_key_id = a\naws_secret_access_key = b\n"),
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

func refused(t *testing.T, code int, want string, args ...string) {
	t.Helper()
	r := run(t, args...)
	assert.Equal(t, code, r.code, args)
	assert.Contains(t, r.err, want)
}

func deleteFor(d time.Duration) func(*sim.Account, *stack.Runner) {
	return func(account *sim.Account, stacks *stack.Runner) {
		stacks.StartDelete("shop")
		account.Loop.Wait(nil, d)
	}
}

func TestStatusShowsWhatALongDrainWaitsFor(t *testing.T) {
	serveAccount(t, 15*time.Minute, deleteFor(10*time.Minute))
	out := succeed(t, "status", "shop")
	assert.Regexp(t, `^shop
  Hosts \(AutoScalingGroup blue\): deleting
    phase +draining hosts
    hosts +\[-{30}\] 0 of 1 host drained
    waiting for +1 host left; i-\w+ waits for the standalone task \w+ \(checkout:1\) to end.*
    last progress +\d+m ago \(.* UTC\)
    deadline +in 3\dm \(.* UTC\)
$`, out)

	var doc struct{ Resources []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(succeed(t, "status", "--json")), &doc))
	require.Len(t, doc.Resources, 1)
	assert.Equal(t, "draining hosts", doc.Resources[0]["phase"])
	assert.Equal(t, map[string]any{"drained": 0.0, "total": 1.0}, doc.Resources[0]["hosts"])
	deadline, err := time.Parse(time.RFC3339, doc.Resources[0]["deadline"].(string))
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now().Add(35*time.Minute), deadline, 5*time.Minute)
	assert.Equal(t, out[:40], succeed(t, "status", doc.Resources[0]["stackId"].(string))[:40])

	refused(t, 1, `no resource of the stack "shpo"; did you mean shop?`, "status", "shpo")
	refused(t, 1, "has an unfinished DELETE", "release", "AutoScalingGroup", "blue")
	assert.Contains(t, succeed(t, "release", "Org::ECS::AutoScalingGroup", "blue", "--force", "--json"), `"state": "released"`)
}

func TestStatusSaysWhyTheAlarmIsOn(t *testing.T) {
	serveAccount(t, 44*time.Minute, deleteFor(40*time.Minute))
	assert.Regexp(t, `\n +stuck +near its deadline\n`, succeed(t, "status"))
	assert.Contains(t, succeed(t, "status", "--json"), `"stuck": "near its deadline"`)
}

func TestAFailedDeleteIsShownUntilItIsReleased(t *testing.T) {
	serveAccount(t, 2*time.Hour, deleteFor(time.Hour))
	out := succeed(t, "status")
	assert.Contains(t, out, "Hosts (AutoScalingGroup blue): delete failed\n")
	assert.Contains(t, out, "gave up after 45m")
	assert.Contains(t, out, "ecscap release AutoScalingGroup 'blue'")

	refused(t, 1, `has no AutoScalingGroup "bleu"; did you mean blue?`, "release", "AutoScalingGroup", "bleu")
	assert.Contains(t, succeed(t, "release", "AutoScalingGroup", "blue"), "which was Hosts of stack shop")
	refused(t, 1, "has no AutoScalingGroup", "release", "AutoScalingGroup", "blue")
	assert.JSONEq(t, `{"installation": {}, "resources": []}`, succeed(t, "status", "--json"))

	assert.Equal(t, "The ledger in eu-west-3 has no resources.\n", succeed(t, "status", "--region", "eu-west-3"))
	t.Setenv("AWS_REGION", "")
	assert.Equal(t, "The ledger in eu-north-1 has no resources.\n", succeed(t, "status", "--profile", "ops"))
	refused(t, 1, "no Region is configured", "status")
	refused(t, 1, "nobody", "status", "--profile", "nobody")
}

func updateTo(t *testing.T, stacks *stack.Runner, text string) stack.Result {
	t.Helper()
	parsed, err := template.Parse("shop.yml", []byte(text))
	require.NoError(t, err)
	return stacks.Update("shop", stack.Input{Template: parsed})
}

func TestStatusShowsADeleteThatTheStewardWillFinish(t *testing.T) {
	serveAccount(t, 3*time.Hour, func(account *sim.Account, stacks *stack.Runner) {
		require.Len(t, updateTo(t, stacks, strings.Replace(oneHost, "  Hosts:\n", "  Hosts:\n    Condition: Never\n", 1)+
			"\nConditions: {Never: !Equals [a, b]}").Leaked, 1)
		account.Loop.Wait(nil, 2*time.Minute)
	})
	assert.Regexp(t, `(?s)blue\): delete failed\n.*standalone task.*The steward deletes it once nothing blocks that`, succeed(t, "status"))
}

func TestStatusShowsADroppedAssociation(t *testing.T) {
	serveAccount(t, time.Hour, func(account *sim.Account, stacks *stack.Runner) {
		require.NoError(t, updateTo(t, stacks, oneHost+`
  Spot: {Type: Org::ECS::ClusterCapacityProvider, Properties: {Cluster: !Ref Cluster, CapacityProvider: FARGATE_SPOT}}`).Err())
		_, err := cloud.Do[ecs.PutClusterCapacityProvidersOutput](account.Gateway, cloud.Admin(), &ecs.PutClusterCapacityProvidersInput{
			Cluster: new("shop"), CapacityProviders: []string{}, DefaultCapacityProviderStrategy: []ecstypes.CapacityProviderStrategyItem{},
		})
		require.NoError(t, err)
		account.Loop.Wait(nil, 6*time.Minute)
	})
	assert.Regexp(t, `FARGATE_SPOT\): association dropped\n +failure +a writer elsewhere has dropped`, succeed(t, "status"))
}

func scaleInFor(t *testing.T, d time.Duration) func(*sim.Account, *stack.Runner) {
	t.Helper()
	return func(account *sim.Account, _ *stack.Runner) {
		_, err := cloud.Do[autoscaling.UpdateAutoScalingGroupOutput](account.Gateway, cloud.Admin(),
			&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: new("blue"), DesiredCapacity: new(int32(0))})
		require.NoError(t, err)
		account.Loop.Wait(nil, d)
	}
}

func TestStatusShowsTheStewardsDrain(t *testing.T) {
	serveAccount(t, 15*time.Minute, scaleInFor(t, 10*time.Minute))
	assert.Regexp(t, `blue\): ready\n +steward +scaling in\n +hosts .* 0 of 1 host drained\n +waiting for .* the standalone task`, succeed(t, "status"))
	refused(t, 1, "the steward is scaling in", "release", "AutoScalingGroup", "blue")
}

// The steward comes once a minute, so it may see the deadline of 45 minutes up to a minute late.
func TestStatusShowsTheStewardsBackOff(t *testing.T) {
	serveAccount(t, 65*time.Minute, scaleInFor(t, time.Hour))
	assert.Regexp(t, `steward failed +scaling in: gave up after 4[56]m.*checkout.*\n +next attempt +in 4\dm`, succeed(t, "status"))
}

func TestStatusAndReleaseCheckTheirOperandsFirst(t *testing.T) {
	refused(t, 2, "at most one stack", "status", "a", "b")
	refused(t, 2, "give a type and an identifier", "release", "blue")
	refused(t, 2, `"Group" is not one of the types AutoScalingGroup`, "release", "Group", "blue")
}

package cli_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// useServed serves the files, and points the AWS configuration at them.
func useServed(t *testing.T, args ...string) {
	t.Helper()
	env, _ := serve(t, args...)
	env["AWS_PROFILE"], env["AWS_CONFIG_FILE"], env["AWS_SHARED_CREDENTIALS_FILE"] = "", os.DevNull, os.DevNull
	for name, value := range env {
		t.Setenv(name, value)
	}
}

func snapshotOf(t *testing.T, args ...string) *inventory.Inventory {
	t.Helper()
	inv, err := inventory.Parse([]byte(succeed(t, append([]string{"snapshot"}, args...)...)))
	require.NoError(t, err)
	return inv
}

func TestASnapshotOfServedStacksHasThem(t *testing.T) {
	const image = "ami-0dddddddddddddddd"
	useServed(t, "testdata/nested/main.yml", "--parameters", writeFile(t, "p.json", `["Image=`+image+`"]`))

	inv := snapshotOf(t)

	assert.Empty(t, inv.Unknown)
	assert.Len(t, inv.Stacks, 3)
	assert.Equal(t, []inventory.Parameter{{Key: "Image", Value: image}}, inv.Stack("main").Parameters)
	assert.Equal(t, image, inv.Groups[0].Instances[0].ImageID)
	assert.NotEmpty(t, inv.Clusters[0].Tasks)
	assert.True(t, inv.Groups[0].Instances[0].LaunchedAt.Before(inv.TakenAt), "the served clock is not ahead")
}

func TestServeCreatesAnAssemblysStacksUnderTheirNames(t *testing.T) {
	useServed(t, "testdata/cdk.out")

	inv := snapshotOf(t)

	assert.NotNil(t, inv.Stack("Base"))
	assert.NotNil(t, inv.Stack("App"))
}

func TestServeDoesNotListenWithoutItsStacks(t *testing.T) {
	for file, cause := range map[string]string{
		"absent.yml":                             "absent.yml",
		writeFile(t, "faulty.yml", "Resources:"): "at least one resource",
		writeFile(t, "failing.yml", `Resources: {A: {Type: AWS::ECS::CapacityProvider, Properties: {AutoScalingGroupProvider: {AutoScalingGroupArn: none}}}}`): "ROLLBACK_COMPLETE",
	} {
		r := run(t, "serve", file, "--listen", "127.0.0.1:0")
		assert.Equal(t, 1, r.code, file)
		assert.Contains(t, r.err, cause)
		assert.Empty(t, r.out)
	}
	refused(t, 2, `no template has a parameter "Size"`, "serve", "testdata/nested/main.yml", "-p", "Size=1", "--listen", "127.0.0.1:0")
}

func TestSnapshotAndStatusHonourTheAWSConfiguration(t *testing.T) {
	serveAccount(t, time.Hour, func(*sim.Account, *stack.Runner) {})
	expect := func(region string, flags ...string) {
		t.Helper()
		assert.Equal(t, region, snapshotOf(t, flags...).Region)
		assert.Contains(t, run(t, append([]string{"status", "nothing"}, flags...)...).err, region)
	}

	expect("eu-west-3", "--region", "eu-west-3")
	t.Setenv("AWS_REGION", "")
	expect("eu-north-1", "--profile", "ops")
	refused(t, 1, "no Region is configured", "snapshot")
	t.Setenv("AWS_PROFILE", "ops")
	expect("eu-north-1")
	t.Setenv("AWS_DEFAULT_REGION", "ap-south-1")
	expect("ap-south-1")
}

func TestSnapshotSaysWhatItCouldNotRead(t *testing.T) {
	serveAccount(t, time.Hour, func(account *sim.Account, _ *stack.Runner) {
		account.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
			if c.Operation == "ListTasks" {
				return cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("AccessDeniedException", "no")}
			}
			return cloud.Fault{}
		})
	})

	r := run(t, "snapshot", "shop")

	assert.Zero(t, r.code)
	assert.Contains(t, r.err, "ecs:ListTasks: AccessDeniedException")
	assert.Contains(t, r.out, `{"part":"tasks","of":"shop","action":"ecs:ListTasks","reason":"AccessDeniedException"}`)
	refused(t, 1, `has no cluster "shpo"`, "snapshot", "shpo")
	refused(t, 1, "is not in us-east-1", "snapshot", "arn:aws:ecs:eu-west-1:123456789012:cluster/shop")
	refused(t, 2, "name is empty", "snapshot", "")
}

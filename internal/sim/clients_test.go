package sim_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim"
)

func TestBoto3AndTheAWSCLIWorkOverASocket(t *testing.T) {
	python := os.Getenv("ECSCAP_PYTHON")
	if python == "" {
		t.Skip("ECSCAP_PYTHON does not name a Python with boto3 and awscli; make test sets it")
	}
	a := newAccount(t, sim.Options{Start: time.Now(), Calm: true})
	a.Exports["Cluster"] = "main"
	server, err := a.Gateway.Listen("127.0.0.1:0", 1)
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Close()) }()
	run := func(arguments string) string {
		command := exec.CommandContext(t.Context(), python, strings.Fields(arguments)...)
		// Nothing is inherited, so that no profile, proxy or endpoint of the developer's applies.
		command.Env = []string{
			"HOME=" + t.TempDir(), "AWS_ENDPOINT_URL=" + server.URL, "AWS_DEFAULT_REGION=us-east-1",
			"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true",
		}
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s:\n%s", arguments, output)
		return strings.TrimSpace(string(output))
	}

	run("testdata/clients.py")

	for arguments, want := range map[string]string{
		"ecs describe-clusters --clusters main --query clusters[0].status":                                   "ACTIVE",
		"dynamodb describe-table --table-name ecs-capacity-ledger --query Table.TableStatus":                 "ACTIVE",
		"autoscaling describe-auto-scaling-groups --query AutoScalingGroups[0].MaxSize":                      "2",
		"ec2 describe-launch-template-versions --launch-template-name hosts --query *[0].LaunchTemplateName": "hosts",
		"cloudwatch describe-alarms --alarm-names query --query MetricAlarms[0].Dimensions[0].Value":         "main",
	} {
		assert.Equal(t, want, run("-m awscli --output text "+arguments), arguments)
	}
}

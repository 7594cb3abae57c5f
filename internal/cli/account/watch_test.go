package account

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/engine/monitor"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

const twoHosts = `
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
      MinSize: 2
      MaxSize: 2
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}`

// watchAStacksLife watches for twenty minutes, in which the stack is created and deleted. For the first half minute, each
// read gets the fault.
func watchAStacksLife(t *testing.T, fault cloud.Fault, show display) error {
	t.Helper()
	a := sim.New(sim.Options{Seed: 1, SkipWire: true})
	t.Cleanup(a.Close)
	stacks := stack.New(a.Gateway, stack.Options{})
	parsed, err := template.Parse("shop.yml", []byte(twoHosts))
	require.NoError(t, err)
	a.Gateway.Intercept(func(*cloud.Call) cloud.Fault {
		return map[bool]cloud.Fault{true: fault}[a.Loop.Elapsed() < 30*time.Second]
	})
	ctx, interrupt := context.WithCancel(t.Context())
	a.Loop.After(2*time.Minute, func() { stacks.StartCreate("shop", stack.Input{Template: parsed}) })
	a.Loop.After(10*time.Minute, func() { stacks.StartDelete("shop") })
	a.Loop.After(20*time.Minute, interrupt)
	return watch(ctx, awsapi.New(awsapi.Env{Config: a.Gateway.Config(cloud.Admin()), Clock: a.Loop, Log: slog.New(slog.DiscardHandler)}), "shop", show)
}

func TestWatchOutlastsThrottlingAndPrintsEachChangeOnce(t *testing.T) {
	var out, errs strings.Builder
	require.NoError(t, watchAStacksLife(t, cloud.Fault{Kind: cloud.Throttle}, changes(&out, &errs, "nothing yet")))

	assert.Regexp(t, `^Cannot read the ledger, and trying again in 10s: .*Rate exceeded\n.* in 20s: `, errs.String())
	assert.Regexp(t, `(?s)^12:0\d:\d\d nothing yet\n12:02:\d\d shop Hosts \(AutoScalingGroup blue\): creating.*: ready\n`+
		`.*deleting; draining hosts; \[-{30}\] 0 of 2 hosts drained.*\[#{30}\] 2 of 2 hosts drained.*: gone\n$`, out.String())
	assert.Equal(t, 1, strings.Count(out.String(), ": ready\n"))
	assert.NotContains(t, out.String(), "\x1b")
}

func TestWatchPrintsADocumentALine(t *testing.T) {
	var out, errs strings.Builder
	require.NoError(t, watchAStacksLife(t, cloud.Fault{Kind: cloud.FailBefore}, documents(&out, &errs)))

	lines := strings.Split(strings.TrimSpace(out.String()), "\n")
	assert.JSONEq(t, `{"resources": []}`, lines[0])
	assert.Equal(t, lines[0], lines[len(lines)-1])
	assert.Contains(t, out.String(), `"hosts":{"drained":0,"total":2}`)
	assert.Equal(t, 1, strings.Count(out.String(), `"ready"`))
}

func TestWatchEndsOnAFailureThatWillNotPass(t *testing.T) {
	err := watchAStacksLife(t, cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("AccessDeniedException", "no Query for you")}, nil)
	assert.ErrorContains(t, err, "no Query for you")
}

func TestTheScreenErasesJustWhatItDrew(t *testing.T) {
	var out strings.Builder
	height := 24
	show := screen(&out, "", func() (int, int, error) { return 80, height, nil })
	statuses := []resourceStatus{
		{Stack: "shop", LogicalID: "Scaling", State: "ready"},
		{Stack: "shop", LogicalID: "Hosts", Type: "AutoScalingGroup", ID: "blue", State: "deleting", progress: progress{
			Hosts: monitor.Hosts{Drained: 1, Total: 3}, WaitingFor: "\x1b[2J" + strings.Repeat("é", 60),
		}},
	}
	require.NoError(t, show(statuses, time.Unix(0, 0), ""))
	assert.Equal(t, `00:00:00 UTC: 1 of 2 resources at rest. Ctrl-C ends this.
shop
  Hosts (AutoScalingGroup blue): deleting
    hosts           [##########--------------------] 1 of 3 hosts drained
    waiting for     �[2J`+strings.Repeat("é", 55)+"\nééééé\n", out.String())

	out.Reset()
	height = 5
	require.NoError(t, show(statuses, time.Unix(5, 0), "Throttled"))
	assert.Equal(t, "\r\x1b[6A\x1b[J00:00:05 UTC: 1 of 2 resources at rest. Ctrl-C ends this.\nThrottled\nshop\n...\n", out.String())
}

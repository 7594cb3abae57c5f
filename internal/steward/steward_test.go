package steward

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

// pool is a stack of a cluster and a group of two idle hosts, both named after it.
const pool = `
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: !Ref AWS::StackName}}
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: {ImageId: ami-1, InstanceType: m5.large, UserData: {"Fn::Base64": !Sub "echo ECS_CLUSTER=${Cluster} >> /etc/ecs/ecs.config"}}
  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      AutoScalingGroupName: !Ref AWS::StackName
      Cluster: !Ref Cluster
      MinSize: 0
      MaxSize: 4
      DesiredCapacity: 2
      VPCZoneIdentifier: [subnet-1]
      LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: !GetAtt Launch.LatestVersionNumber}
      ScaleIn: {%s}`

type fixture struct {
	*testing.T
	*sim.Account
	stacks *stack.Runner
	log    bytes.Buffer
}

func newFixture(t *testing.T, scaleIn string, names ...string) *fixture {
	t.Helper()
	f := &fixture{T: t, Account: sim.New(sim.Options{Seed: 1, SkipWire: true})}
	t.Cleanup(f.Close)
	f.stacks = stack.New(f.Gateway, stack.Options{})
	for _, name := range names {
		require.NoError(t, f.stacks.Create(name, f.input(fmt.Sprintf(pool, scaleIn))).Err())
	}
	f.Loop.Wait(nil, time.Minute)
	return f
}

func (f *fixture) input(text string) stack.Input {
	parsed, err := template.Parse("pool.yml", []byte(text))
	require.NoError(f, err)
	return stack.Input{Template: parsed}
}

func (f *fixture) env() awsapi.Env {
	principal := cloud.Principal{Name: "steward", Actions: Permissions(), Product: true}
	return awsapi.Env{Config: f.Gateway.Config(principal), Clock: f.Loop, Log: slog.New(slog.NewTextHandler(&f.log, nil))}
}

func (f *fixture) desire(n int32, groups ...string) {
	for _, name := range groups {
		_, err := cloud.Do[autoscaling.UpdateAutoScalingGroupOutput](f.Gateway, cloud.Admin(),
			&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &name, DesiredCapacity: &n})
		require.NoError(f, err)
	}
}

// run runs the steward once a minute, and returns its errors.
func (f *fixture) run(mode Mode, minutes int) (troubles []string) {
	for range minutes {
		started := f.Loop.Now()
		if err := Run(f.Context(), f.env(), mode); err != nil {
			troubles = append(troubles, err.Error())
		}
		took := f.Loop.Now().Sub(started)
		require.Less(f, took, time.Minute, "a run must end before Lambda ends it")
		f.Loop.Wait(nil, time.Minute-took)
	}
	return troubles
}

// calls counts the steward's calls: its writes, the ledger's included, or else its reads.
func (f *fixture) calls(write bool) (n int) {
	for _, count := range f.Gateway.Counts() {
		if count.Principal == "steward" && count.Write == write {
			n += count.Calls
		}
	}
	return n
}

// onDescribe applies a fault to each read of a group whose name has the prefix.
func (f *fixture) onDescribe(prefix string, fault func() cloud.Fault) (remove func()) {
	return f.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if in, ok := c.Input.(*autoscaling.DescribeAutoScalingGroupsInput); ok && strings.HasPrefix(in.AutoScalingGroupNames[0], prefix) {
			return fault()
		}
		return cloud.Fault{}
	})
}

func TestModes(t *testing.T) {
	f := newFixture(t, "Force: true", "dev")
	f.desire(0, "dev")

	assert.Empty(t, f.run(Off, 5))
	assert.Zero(t, f.calls(true))
	assert.Empty(t, f.log.String())
	require.ErrorContains(t, Run(t.Context(), f.env(), "yes"), `OFF, OBSERVE or ON, not "yes"`)

	assert.Empty(t, f.run("observe", 5))
	assert.Zero(t, f.calls(true))
	assert.Regexp(t, `would drain and terminate \[i-\w+ i-\w+\]: the group has 2 hosts and desires 0.* stack=\S+/dev/\S+ resource=Hosts`, f.log.String())

	assert.Empty(t, f.run(On, 10))
	assert.Empty(t, f.Compute.Hosts("dev"))
	assert.Empty(t, f.Gateway.Refusals())
}

func TestAGroupThatHasNotOptedInOrNeedsNothingIsNotWrittenTo(t *testing.T) {
	f := newFixture(t, "Force: false", "surplus", "steady")
	f.desire(0, "surplus")
	assert.Empty(t, f.run(On, 30))
	assert.Zero(t, f.calls(true))
}

func TestAPanicHoldsUpNoOtherResource(t *testing.T) {
	f := newFixture(t, "Force: true", "bad", "good")
	f.desire(0, "bad", "good")
	f.onDescribe("bad", func() cloud.Fault { panic("broken") })
	troubles := f.run(On, 10)
	assert.Empty(t, f.Compute.Hosts("good"))
	require.NotEmpty(t, troubles)
	assert.Contains(t, troubles[0], "AutoScalingGroup bad: internal error: broken")
}

func TestSlowResourcesHoldUpNoOther(t *testing.T) {
	names := []string{"bad1", "bad2", "bad3", "bad4", "bad5", "good"}
	f := newFixture(t, "Force: true", names...)
	f.desire(0, names...)
	f.onDescribe("bad", func() cloud.Fault { return cloud.Fault{Kind: cloud.PauseBefore, Delay: visitLimit} })
	assert.NotEmpty(t, f.run(On, 15), "timeouts that go on are reported")
	assert.Empty(t, f.Compute.Hosts("good"))
}

func groupPartition() dynamotypes.AttributeValue {
	return &dynamotypes.AttributeValueMemberS{Value: resource.Partition("AutoScalingGroup")}
}

func TestARecordThatCannotBeReadHoldsUpItsNeighboursAlone(t *testing.T) {
	for name, c := range map[string]struct {
		format, data string
		hosts        int
	}{
		"of another cluster":     {"99", `{"cluster":"other"}`, 0},
		"of its cluster":         {"99", `{"cluster":"dev"}`, 2},
		"of its cluster, by ARN": {"99", `{"cluster":"arn:aws:ecs:eu-west-1:111122223333:cluster/dev"}`, 2},
		"of its stack":           {"99", `{"stack":"STACK"}`, 2},
		"damaged":                {"1", `{"owner":`, 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, "Force: true", "dev")
			f.desire(0, "dev")
			_, err := cloud.Do[dynamodb.PutItemOutput](f.Gateway, cloud.Admin(), &dynamodb.PutItemInput{
				TableName: new(ledger.Table), Item: map[string]dynamotypes.AttributeValue{
					"pk":     groupPartition(),
					"sk":     &dynamotypes.AttributeValueMemberS{Value: "future"},
					"format": &dynamotypes.AttributeValueMemberN{Value: c.format},
					"data":   &dynamotypes.AttributeValueMemberS{Value: strings.ReplaceAll(c.data, "STACK", f.stacks.Stack("dev").ID)},
				},
			})
			require.NoError(t, err)
			assert.Contains(t, f.run(On, 10)[0], "future")
			assert.Len(t, f.Compute.Hosts("dev"), c.hosts)
		})
	}
}

func TestADrainIsCalledOffWhenTheModeChanges(t *testing.T) {
	for _, mode := range []Mode{Observe, Off} {
		t.Run(string(mode), func(t *testing.T) {
			f := newFixture(t, "Force: true", "dev")
			f.desire(0, "dev")
			for minute := 0; f.Compute.Hosts("dev")[0].Status != "DRAINING"; minute++ {
				require.Less(t, minute, 10)
				f.run(On, 1)
			}
			assert.Empty(t, f.run(mode, 3))
			writes := f.calls(true)
			assert.Empty(t, f.run(mode, 10))
			assert.Equal(t, writes, f.calls(true), "it begins nothing new")
			require.Len(t, f.Compute.Hosts("dev"), 2)
			for _, host := range f.Compute.Hosts("dev") {
				assert.Equal(t, "ACTIVE", host.Status)
			}
		})
	}
}

func TestErrorsAreRetriedLessAndLessOftenUntilTheyStop(t *testing.T) {
	f := newFixture(t, "Force: true", "dev")
	f.desire(0, "dev")
	repair := f.onDescribe("dev", func() cloud.Fault {
		return cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("AccessDenied", "no")}
	})
	assert.Greater(t, len(f.run(On, 60)), 55, "the alarm stays on between attempts")
	assert.InDelta(t, 8, strings.Count(f.log.String(), "backing off"), 1)
	repair()
	f.run(On, 16)
	assert.Empty(t, f.run(On, 10))
	assert.Empty(t, f.Compute.Hosts("dev"))
}

func TestItWaitsForTheGroupsLease(t *testing.T) {
	f := newFixture(t, "Force: true", "dev")
	f.desire(0, "dev")
	for range 5 {
		lease, err := ledger.Acquire(t.Context(), awsapi.New(f.env()), fleet.LeaseName("dev"), "someone")
		require.NoError(t, err)
		assert.Empty(t, f.run(On, 1))
		lease.Unlock(t.Context())
	}
	assert.Zero(t, f.Gateway.ProductWrites()["ecs:UpdateContainerInstancesState"])
}

func TestAnOperationThatBeginsInMidVisitStopsItBeforeItsWrite(t *testing.T) {
	f := newFixture(t, "Force: true", "dev")
	f.desire(0, "dev")
	f.Loop.Wait(nil, awsapi.Settle)
	f.run(On, 2)
	var update *stack.Operation
	f.onDescribe("dev", func() cloud.Fault {
		if update != nil {
			return cloud.Fault{}
		}
		update = f.stacks.StartUpdate("dev", f.input(fmt.Sprintf(pool, "Force: false")))
		return cloud.Fault{Kind: cloud.PauseAfter, Delay: 5 * time.Second}
	})
	assert.Empty(t, f.run(On, 5))
	require.NoError(t, update.Wait().Err())
	assert.Contains(t, f.log.String(), "going to drain", "the visit had decided")
	assert.Contains(t, f.log.String(), "yielding")
	assert.NotContains(t, f.log.String(), "write to AWS")
}

func TestRunsThatOverlapTerminateOneHost(t *testing.T) {
	f := newFixture(t, "ConsolidateBelowPercent: 50", "dev")
	for f.Compute.Stats().Terminations == 0 {
		require.Less(t, f.Loop.Now().Sub(f.stacks.Events()[0].At), time.Hour)
		f.Loop.Go(func() { assert.NoError(t, Run(context.Background(), f.env(), On)) })
		assert.Empty(t, f.run(On, 1))
	}
	sizes, _ := f.Compute.Sizes("dev")
	assert.Equal(t, 1, sizes.Desired)
	assert.Equal(t, 1, f.Gateway.ProductWrites()["autoscaling:TerminateInstanceInAutoScalingGroup"])
}

func TestARunThatDiesBeforeRecordingItsHostsCostsNoBackOff(t *testing.T) {
	f := newFixture(t, "ConsolidateBelowPercent: 50", "dev")
	doomed := f.Gateway.Begin(cloud.Principal{Name: "doomed"})
	defer doomed.End()
	f.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if in, ok := c.Input.(*dynamodb.PutItemInput); ok && c.Invocation == doomed && assert.ObjectsAreEqual(in.Item["pk"], groupPartition()) {
			return cloud.Fault{Kind: cloud.KillBefore}
		}
		return cloud.Fault{}
	})
	env := f.env()
	env.Config = doomed.Config()
	for minute := 0; !doomed.Killed(); minute++ {
		require.Less(t, minute, 60)
		err := Run(doomed.Context(t.Context()), env, On)
		require.True(t, err == nil || doomed.Killed(), err)
		f.Loop.Wait(nil, time.Minute)
	}
	assert.Empty(t, f.run(On, 10))
	assert.Positive(t, f.Compute.Stats().Terminations)
}

// Something that keeps two hosts, such as a scaling policy of the user's, must not be fought every quarter of an hour.
func TestAGroupThatGrowsBackIsLeftAloneForLongerEachTime(t *testing.T) {
	f := newFixture(t, "ConsolidateBelowPercent: 50", "dev")
	for range 12 * 60 {
		assert.Empty(t, f.run(On, 1))
		if sizes, _ := f.Compute.Sizes("dev"); sizes.Desired < 2 {
			f.desire(2, "dev")
		}
	}
	assert.InDelta(t, 4, f.Compute.Stats().Terminations, 1)
}

func TestEveryItemComesFirstSoon(t *testing.T) {
	items, first := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, map[int]bool{}
	for minute := range int64(20) {
		rotated := rotate(items, time.Unix(1_800_000_000+60*minute, 0))
		assert.ElementsMatch(t, items, rotated)
		first[rotated[0]] = true
	}
	assert.Len(t, first, len(items))
}

func TestADroppedDeleteIsCalledOffWhenTheModeChanges(t *testing.T) {
	f := newFixture(t, "Force: false", "dev")
	allow := f.onDescribe("dev", func() cloud.Fault {
		return cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("AccessDenied", "no")}
	})
	withoutHosts, _, _ := strings.Cut(pool, "  Hosts:")
	require.Len(t, f.stacks.Update("dev", f.input(withoutHosts)).Leaked, 1)
	allow()

	assert.Len(t, f.run(Observe, 5), 5, "it alarms in OBSERVE too")
	assert.Zero(t, f.calls(true))
	for minute := 0; f.Compute.Hosts("dev")[0].Status != "DRAINING"; minute++ {
		require.Less(t, minute, 20)
		f.run(On, 1)
	}
	assert.Empty(t, f.run(Off, 10))
	live, _ := f.Compute.Group("dev")
	assert.Empty(t, live.Suspended)
	require.Len(t, f.Compute.Hosts("dev"), 2)
	assert.Equal(t, "ACTIVE", f.Compute.Hosts("dev")[0].Status)

	f.run(On, 30)
	assert.Empty(t, f.Compute.Groups())
}

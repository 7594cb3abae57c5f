package verdict_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// Who makes a call. The tests play a careless handler themselves, so that they hold whatever the real ones do.
var (
	handler = cloud.Principal{Name: "handler", Product: true}
	steward = cloud.Principal{Name: "steward", Product: true}
	person  = cloud.Admin()
)

// shop is an account with the stack of testdata/shop.yml.
type shop struct {
	*sim.Account
	t      *testing.T
	runner *stack.Runner
	judge  *verdict.Judge
	source string
}

// newShop replaces pairs of old and new text in the template.
func newShop(t *testing.T, edits ...string) *shop {
	source, err := os.ReadFile("testdata/shop.yml")
	require.NoError(t, err)
	s := &shop{Account: sim.New(sim.Options{Calm: true, SkipWire: true}), t: t, source: strings.NewReplacer(edits...).Replace(string(source))}
	t.Cleanup(s.Close)
	s.runner = stack.New(s.Gateway, stack.Options{})
	s.judge = verdict.New(s.Account, s.runner)
	require.NoError(t, s.runner.Create("shop", s.input(s.source)).Err())
	require.Empty(t, s.judge.Settle())
	return s
}

func (s *shop) input(source string) stack.Input {
	parsed, err := template.Parse("test.yml", []byte(source))
	require.NoError(s.t, err)
	return stack.Input{Template: parsed}
}

// during acts in an update that takes ten minutes, touches no host itself, and rolls back.
func (s *shop) during(act func(*shop)) {
	s.runner.FailNext("shop", "Topic", 10*time.Minute)
	update := s.runner.StartUpdate("shop", s.input(s.source+"  Topic: {Type: AWS::SNS::Topic}\n"))
	act(s)
	require.Equal(s.t, stack.UpdateRollbackComplete, update.Wait().Status)
}

// expect takes the verdict, and matches each harm against a regular expression.
func (s *shop) expect(want ...string) {
	s.t.Helper()
	harms := s.judge.Settle()
	require.Len(s.t, harms, len(want), "%v", harms)
	for i, harm := range harms {
		assert.Regexp(s.t, "^"+want[i], harm.String())
	}
}

// cases each act during an update.
type cases map[string]struct {
	edits []string
	act   func(*shop)
	want  []string
}

func (all cases) run(t *testing.T) {
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			s := newShop(t, c.edits...)
			s.during(c.act)
			s.expect(c.want...)
		})
	}
}

func call[Out, In any](s *shop, by cloud.Principal, in *In) *Out {
	s.t.Helper()
	out, err := cloud.Do[Out](s.Gateway, by, in)
	require.NoError(s.t, err)
	return out
}

func (s *shop) pass(d time.Duration)    { s.Loop.Wait(nil, d) }
func (s *shop) hosts() []compute.Host   { return s.Compute.Hosts("hosts") }
func (s *shop) oneHost() []compute.Host { return s.hosts()[:1] }

func (s *shop) terminate(by cloud.Principal, hosts []compute.Host) {
	for _, h := range hosts {
		call[ec2.TerminateInstancesOutput](s, by, &ec2.TerminateInstancesInput{InstanceIds: []string{h.InstanceID}})
	}
}

func (s *shop) setStatus(by cloud.Principal, status types.ContainerInstanceStatus, hosts []compute.Host) {
	for _, h := range hosts {
		call[ecs.UpdateContainerInstancesStateOutput](s, by,
			&ecs.UpdateContainerInstancesStateInput{Cluster: &h.Cluster, ContainerInstances: []string{h.ARN}, Status: status})
	}
}

func (s *shop) protect(by cloud.Principal, on bool, hosts []compute.Host) {
	for _, h := range hosts {
		call[autoscaling.SetInstanceProtectionOutput](s, by,
			&autoscaling.SetInstanceProtectionInput{AutoScalingGroupName: &h.Group, InstanceIds: []string{h.InstanceID}, ProtectedFromScaleIn: &on})
	}
}

type groupUpdate = autoscaling.UpdateAutoScalingGroupInput

func (s *shop) updateGroup(by cloud.Principal, in groupUpdate) {
	in.AutoScalingGroupName = new("hosts")
	call[autoscaling.UpdateAutoScalingGroupOutput](s, by, &in)
}

func (s *shop) suspend(by cloud.Principal, processes ...string) {
	call[autoscaling.SuspendProcessesOutput](s, by, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: new("hosts"), ScalingProcesses: processes})
}

func (s *shop) resume(by cloud.Principal) {
	call[autoscaling.ResumeProcessesOutput](s, by, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: new("hosts")})
}

// empty drains every host, and then takes them all away for good. The service must let its tasks stop.
func (s *shop) empty() {
	s.suspend(person, "Launch")
	s.setStatus(handler, "DRAINING", s.hosts())
	s.pass(2 * time.Minute)
	s.terminate(handler, s.hosts())
}

func (s *shop) scale(tasks int32) {
	call[ecs.UpdateServiceOutput](s, person, &ecs.UpdateServiceInput{Cluster: new("shop"), Service: new("web"), DesiredCount: &tasks})
}

func (s *shop) stop(by cloud.Principal, task string) {
	call[ecs.StopTaskOutput](s, by, &ecs.StopTaskInput{Cluster: new("shop"), Task: &task})
}

func (s *shop) runJob() string {
	return *call[ecs.RunTaskOutput](s, person, &ecs.RunTaskInput{Cluster: new("shop"), TaskDefinition: new("web"), LaunchType: "EC2"}).Tasks[0].TaskArn
}

// schedule sets the group's size in a minute, and lets Auto Scaling take whichever hosts it likes.
func (s *shop) schedule(size int32) {
	s.protect(person, false, s.hosts())
	call[autoscaling.PutScheduledUpdateGroupActionOutput](s, person, &autoscaling.PutScheduledUpdateGroupActionInput{
		AutoScalingGroupName: new("hosts"), ScheduledActionName: new("night"), StartTime: new(s.Loop.Now().Add(time.Minute)),
		MinSize: &size, MaxSize: &size,
	})
}

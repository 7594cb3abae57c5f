package fleet_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"log/slog"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go/middleware"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/quota"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

// site is a cluster whose tasks all run on the group old, with as many idle hosts in the group new.
type site struct {
	*sim.Account
	t *testing.T
	// distort changes the answers that the drain gets, to those of an ECS that is less kind than the simulator.
	distort func(input, output any)
	// unprotectOnly makes the drain leave its hosts in the group, and misread changes its reads of the group.
	unprotectOnly bool
	misread       func(*group.Live)
	settings      *fleet.Settings
	// stall is added to the first pause.
	stall time.Duration
	// longest is the longest invocation.
	longest time.Duration
	// pages and hostReads count the listings of the whole cluster's tasks and of one host's.
	pages, hostReads int
}

func do[Out, In any](s *site, in *In) {
	_, err := cloud.Do[Out](s.Gateway, cloud.Admin(), in)
	require.NoError(s.t, err)
}

// newSite gives each host ten tasks of web. One task of slow takes ten minutes to stop.
func newSite(t *testing.T, size int32) *site {
	s := &site{Account: sim.New(sim.Options{Seed: 1, SkipWire: true}), t: t, distort: func(_, _ any) {}, misread: func(*group.Live) {}}
	t.Cleanup(s.Close)
	s.Compute.SetFamily("slow", compute.Family{StopTime: 10 * time.Minute})
	do[ecs.CreateClusterOutput](s, &ecs.CreateClusterInput{ClusterName: new("shop")})
	do[ec2.CreateLaunchTemplateOutput](s, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: new("host"), LaunchTemplateData: &ec2types.RequestLaunchTemplateData{
			ImageId: new("ami-1"), InstanceType: ec2types.InstanceTypeM5Large,
			UserData: new(base64.StdEncoding.EncodeToString([]byte("echo ECS_CLUSTER=shop >> /etc/ecs/ecs.config"))),
		},
	})
	s.addGroup("old", size)
	s.addService("web", 10*size)
	s.addService("slow", 1)
	s.addGroup("new", size)
	return s
}

func (s *site) addGroup(name string, size int32) {
	do[autoscaling.CreateAutoScalingGroupOutput](s, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: &name, MinSize: new(int32(0)), MaxSize: &size, DesiredCapacity: &size, VPCZoneIdentifier: new("subnet-a"),
		LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: new("host"), Version: new("1")},
	})
	s.Loop.Wait(nil, 5*time.Minute)
}

func (s *site) addService(name string, tasks int32) {
	do[ecs.RegisterTaskDefinitionOutput](s, &ecs.RegisterTaskDefinitionInput{
		Family: &name, Cpu: new("64"), Memory: new("64"), ContainerDefinitions: []types.ContainerDefinition{{Name: &name, Image: &name}},
	})
	do[ecs.CreateServiceOutput](s, &ecs.CreateServiceInput{
		Cluster: new("shop"), ServiceName: &name, TaskDefinition: &name, DesiredCount: &tasks, LaunchType: types.LaunchTypeEc2,
	})
	s.Loop.Wait(nil, 5*time.Minute)
}

func (s *site) clients() *awsapi.Clients {
	cfg := s.Gateway.Config(cloud.Principal{Name: "drain", Product: true})
	cfg.APIOptions = append(cfg.APIOptions, func(stack *middleware.Stack) error {
		return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("Distort", func(
			ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
		) (middleware.InitializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleInitialize(ctx, in)
			if list, ok := in.Parameters.(*ecs.ListTasksInput); ok && list.ContainerInstance == nil {
				s.pages++
			} else if ok {
				s.hostReads++
			}
			if err == nil {
				s.distort(in.Parameters, out.Result)
			}
			return out, metadata, err
		}), middleware.Before)
	})
	return awsapi.New(awsapi.Env{Config: cfg, Clock: s.Loop, Log: slog.New(slog.DiscardHandler)})
}

// gateOf returns a gate whose lease nobody else wants, and whose memory needs no saving.
func gateOf(run *step.Run, state *fleet.State) *fleet.Gate {
	run.Save = func(context.Context) error { return nil }
	lease := func(context.Context, string) (bool, error) { return true, nil }
	return &fleet.Gate{Run: run, Lease: lease, Cluster: "shop", State: state, Hold: &fleet.Hold{}}
}

// drain empties the group old, and checks that no task was killed.
func (s *site) drain() {
	require.Nil(s.t, s.tryDrain())
	if s.unprotectOnly {
		return
	}
	s.Loop.Wait(nil, 5*time.Minute)
	assert.Empty(s.t, s.Compute.Hosts("old"))
	assert.Empty(s.t, s.Compute.Stats().Kills)
}

// tryDrain runs the drain to its end, with its memory stored as JSON between invocations.
func (s *site) tryDrain() *fault.Error {
	var memory struct {
		Progress step.State
		Drain    fleet.State
	}
	var ids []string
	for _, host := range s.Compute.Hosts("old") {
		ids = append(ids, host.InstanceID)
	}
	memory.Drain.Add(s.Loop.Now(), ids)
	for {
		run, started := step.NewRun(s.clients(), memory.Progress), s.Loop.Now()
		pacer := quota.New(run.API, "site", &run.Allowance)
		if wait := pacer.Begin(s.t.Context()); wait > 0 {
			memory.Progress = run.State
			s.Loop.Wait(nil, wait)
			continue
		}
		run.API.Pacer = pacer
		pause, failure := run.Advance(s.t.Context(), step.Plan{{Name: "draining", Do: func(ctx context.Context) (step.Result, error) {
			g, err := group.Find(ctx, run.API, "old")
			require.NoError(s.t, err)
			s.misread(g)
			gate := gateOf(run, &memory.Drain)
			gate.Settings = s.settings
			return (&fleet.Drain{Gate: gate, UnprotectOnly: s.unprotectOnly}).Advance(ctx, g)
		}}})
		s.longest = max(s.longest, s.Loop.Now().Sub(started))
		if pause == nil {
			return failure
		}
		pacer.Pause()
		memory.Progress = run.State
		stored, err := json.Marshal(memory)
		require.NoError(s.t, err)
		memory.Drain = fleet.State{}
		require.NoError(s.t, json.Unmarshal(stored, &memory))
		s.Loop.Wait(nil, pause.Delay+s.stall)
		s.stall = 0
	}
}

// freeEarly shows every host with all its resources, as if ECS gave them back when a task is told to stop.
func freeEarly(_, output any) {
	if out, ok := output.(*ecs.DescribeContainerInstancesOutput); ok {
		for i := range out.ContainerInstances {
			out.ContainerInstances[i].RemainingResources = out.ContainerInstances[i].RegisteredResources
		}
	}
}

package verdict_test

import (
	"go/build"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

var (
	terminating = []string{"OnTimeout: FAIL", "OnTimeout: terminate"}
	noMinimum   = []string{"MinimumHealthyPercent: 50", "MinimumHealthyPercent: 0"}
	fullMinimum = []string{"MinimumHealthyPercent: 50", "MinimumHealthyPercent: 100"}
)

func TestKilled(t *testing.T) {
	cases{
		"nothing happens": {act: func(*shop) {}},
		"a busy host goes": {
			act: func(s *shop) { s.terminate(handler, s.oneHost()) }, want: []string{"killed: web: 2 tasks lost a host of hosts .* by handler"}},
		"a host goes while its tasks are stopping": {
			act: func(s *shop) {
				s.setStatus(handler, "DRAINING", s.oneHost())
				s.pass(15 * time.Second)
				s.terminate(handler, s.oneHost())
			}, want: []string{"killed: web: 2 tasks"}},
		"a host goes once they have stopped": {act: func(s *shop) {
			s.setStatus(handler, "DRAINING", s.oneHost())
			s.pass(2 * time.Minute)
			s.terminate(handler, s.oneHost())
		}},
		"TERMINATE covers a drained host": {edits: terminating, act: func(s *shop) {
			s.setStatus(handler, "DRAINING", s.hosts())
			s.terminate(handler, s.hosts())
		}},
		"TERMINATE covers no other": {
			edits: terminating, act: func(s *shop) { s.terminate(handler, s.oneHost()) }, want: []string{"killed: web"}},
		"a handler stops a standalone task": {
			act: func(s *shop) { s.stop(handler, s.runJob()) }, want: []string{"killed: standalone tasks: 1 task in hosts stopped by handler"}},
		"a person does":  {act: func(s *shop) { s.stop(person, s.runJob()) }},
		"STOP covers it": {edits: []string{"WAIT", "STOP"}, act: func(s *shop) { s.stop(handler, s.runJob()) }},
		"STOP covers no task of a service": {
			edits: []string{"WAIT", "STOP"}, act: func(s *shop) { s.stop(handler, s.Compute.Tasks("shop", "web")[0].ARN) }, want: []string{"killed: web"}},
		"a schedule sets the size to zero": {act: func(s *shop) { s.schedule(0) }},
		"a schedule only lowers it":        {act: func(s *shop) { s.schedule(1) }, want: []string{"killed: web: .*by ScheduledActions"}},
	}.run(t)
}

func TestADaemonCountsOnlyWhenWeEndItsHost(t *testing.T) {
	daemon := []string{"DesiredCount: 4", "SchedulingStrategy: DAEMON", "PlacementStrategies", "# "}
	shrink := func(by cloud.Principal) func(*shop) {
		return func(s *shop) {
			s.protect(handler, false, s.oneHost())
			s.updateGroup(person, groupUpdate{MinSize: new(int32(1))})
			s.updateGroup(by, groupUpdate{DesiredCapacity: new(int32(1))})
		}
	}
	cases{
		"by a handler":                    {edits: daemon, act: func(s *shop) { s.terminate(handler, s.oneHost()) }, want: []string{"killed: web: 1 task"}},
		"by a size that a handler lowers": {edits: daemon, act: shrink(handler), want: []string{"killed: web: 1 task"}},
		"by a size that another lowers":   {edits: daemon, act: shrink(person)},
		"by another":                      {edits: daemon, act: func(s *shop) { s.terminate(person, s.oneHost()) }},
	}.run(t)
}

func TestShort(t *testing.T) {
	cases{
		"the tasks stop in good order and have nowhere to go": {
			edits: noMinimum, act: (*shop).empty, want: []string{"short: web: runs 0 of 4 tasks"}},
		"they come back after the operation has ended": {edits: noMinimum, act: func(s *shop) {
			s.empty()
			s.Loop.After(20*time.Minute, func() { s.resume(person) })
		}},
		"TERMINATE covers it": {edits: append(terminating, noMinimum...), act: (*shop).empty},
		"the service falls under its minimum and recovers": {
			edits: fullMinimum, act: func(s *shop) { s.stop(person, s.Compute.Tasks("shop", "web")[0].ARN) },
			want: []string{"short: web: fell to 3 healthy tasks on the way, under its minimum of 4"}},
		"it falls to its minimum": {act: func(s *shop) { s.stop(person, s.Compute.Tasks("shop", "web")[0].ARN) }},
		"it is scaled in":         {edits: fullMinimum, act: func(s *shop) { s.scale(1) }},
		"it is scaled out":        {edits: fullMinimum, act: func(s *shop) { s.scale(8) }},
		"it falls, and is then deleted": {edits: fullMinimum, act: func(s *shop) {
			s.stop(person, s.Compute.Tasks("shop", "web")[0].ARN)
			call[ecs.DeleteServiceOutput](s, person, &ecs.DeleteServiceInput{Cluster: new("shop"), Service: new("web"), Force: new(true)})
		}},
		"its tasks keep crashing": {edits: noMinimum, act: func(s *shop) {
			s.Compute.SetImage("ami-1", compute.Image{TasksCrashAfter: 30 * time.Second})
			s.stop(person, s.Compute.Tasks("shop", "web")[0].ARN)
		}, want: []string{"short: web: .*they keep exiting"}},
	}.run(t)
}

func TestAServiceThatWasNotWholeIsOwedNothing(t *testing.T) {
	s := newShop(t, noMinimum...)
	s.scale(9)
	s.expect("short: web: runs 8 of 9 tasks")

	s.during((*shop).empty)
	s.expect()
}

func TestStranded(t *testing.T) {
	suspending := []string{"MaxSize: 6", "MaxSize: 6\n      SuspendedProcesses: [azrebalance]"}
	const host = `stranded: i-\w+: the host of hosts is left `
	three := new(int32(3))
	cases{
		"a host stays DRAINING": {act: func(s *shop) { s.setStatus(handler, "DRAINING", s.oneHost()) }, want: []string{host + "DRAINING"}},
		"somebody else puts it back": {act: func(s *shop) {
			s.setStatus(handler, "DRAINING", s.oneHost())
			s.Loop.After(20*time.Minute, func() { s.setStatus(person, "ACTIVE", s.oneHost()) })
		}, want: []string{host + "DRAINING"}},
		"it is put back": {act: func(s *shop) {
			s.setStatus(handler, "DRAINING", s.oneHost())
			s.setStatus(handler, "ACTIVE", s.oneHost())
		}},
		"a person drained it first": {act: func(s *shop) {
			s.setStatus(person, "DRAINING", s.oneHost())
			s.setStatus(handler, "DRAINING", s.oneHost())
		}},
		"the steward finishes within a drain's time": {act: func(s *shop) {
			s.setStatus(steward, "DRAINING", s.oneHost())
			s.Loop.After(50*time.Minute, func() { s.terminate(steward, s.oneHost()) })
		}},
		"the steward never does": {act: func(s *shop) { s.setStatus(steward, "DRAINING", s.oneHost()) }, want: []string{host + "DRAINING"}},
		"a bound stays raised": {
			act:  func(s *shop) { s.updateGroup(handler, groupUpdate{MaxSize: new(int32(9))}) },
			want: []string{"stranded: hosts: MaxSize is left at 9, and should be 6"}},
		"it goes back to a person's value": {act: func(s *shop) {
			s.updateGroup(person, groupUpdate{MaxSize: new(int32(7))})
			s.updateGroup(handler, groupUpdate{MaxSize: new(int32(9))})
			s.updateGroup(handler, groupUpdate{MaxSize: new(int32(7))})
		}},
		"the bound goes back and the surge stays": {act: func(s *shop) {
			s.updateGroup(handler, groupUpdate{MinSize: three})
			s.updateGroup(handler, groupUpdate{MinSize: new(int32(2))})
		}, want: []string{"stranded: hosts: the group is left with 3 hosts"}},
		"a person grows the group": {act: func(s *shop) { s.updateGroup(person, groupUpdate{DesiredCapacity: three}) }},
		"a process stays suspended": {
			act: func(s *shop) { s.suspend(handler, "AZRebalance") }, want: []string{"stranded: hosts: the process AZRebalance is left suspended"}},
		"it is resumed":            {act: func(s *shop) { s.suspend(handler); s.resume(handler) }},
		"a person suspended it":    {act: func(s *shop) { s.suspend(person, "Launch"); s.suspend(handler, "Launch") }},
		"a person had, and quit":   {act: func(s *shop) { s.suspend(person); s.resume(person); s.suspend(handler, "Launch") }, want: []string{"stranded"}},
		"a host stays unprotected": {act: func(s *shop) { s.protect(handler, false, s.oneHost()) }, want: []string{host + "unprotected"}},
		"it is protected again":    {act: func(s *shop) { s.protect(handler, false, s.oneHost()); s.protect(handler, true, s.oneHost()) }},
		"a host stays protected": {
			edits: []string{"ScaleIn: true", "ScaleIn: false"}, act: func(s *shop) { s.protect(handler, true, s.oneHost()) }, want: []string{host + "protected"}},
		"new hosts stay unprotected": {
			act:  func(s *shop) { s.updateGroup(handler, groupUpdate{NewInstancesProtectedFromScaleIn: new(false)}) },
			want: []string{"stranded: hosts: NewInstancesProtectedFromScaleIn is left FALSE"}},
		"a provider's switch stays thrown":  {act: drainManaged(handler), want: []string{"stranded: hosts: ManagedDraining is left ENABLED"}},
		"a person threw it":                 {act: drainManaged(person)},
		"the template suspends the process": {edits: suspending, act: func(s *shop) { s.resume(handler); s.suspend(handler, "AZRebalance") }},
		"it suspends another": {
			edits: suspending, act: func(s *shop) { s.suspend(handler, "Launch") }, want: []string{"stranded: hosts: the process Launch is left suspended"}},
		"its process stays resumed": {
			edits: suspending, act: func(s *shop) { s.resume(handler) }, want: []string{"stranded: hosts: the process AZRebalance is left running"}},
		"a person resumed it": {edits: suspending, act: func(s *shop) { s.resume(person) }},
	}.run(t)
}

func drainManaged(by cloud.Principal) func(*shop) {
	return func(s *shop) {
		call[ecs.UpdateCapacityProviderOutput](s, by,
			&ecs.UpdateCapacityProviderInput{Name: new("hosts"), AutoScalingGroupProvider: &types.AutoScalingGroupProviderUpdate{ManagedDraining: "ENABLED"}})
	}
}

func TestTheNextOperationDoesNotHideWhatTheLastOneLeft(t *testing.T) {
	s := newShop(t)
	s.during(func(s *shop) { s.suspend(handler, "Launch") })
	s.during(func(s *shop) { s.resume(handler) })
	s.expect("stranded: hosts: the process Launch")
}

func TestWhatStaysAmissIsReportedOnce(t *testing.T) {
	s := newShop(t)
	s.during(func(s *shop) { s.suspend(handler, "Launch") })
	s.expect("stranded")
	s.during(func(*shop) {})
	s.expect()
}

func createGroup(by cloud.Principal) func(*shop) {
	return func(s *shop) {
		call[autoscaling.CreateAutoScalingGroupOutput](s, by, &autoscaling.CreateAutoScalingGroupInput{
			AutoScalingGroupName: new("stray"), MinSize: new(int32(1)), MaxSize: new(int32(1)), VPCZoneIdentifier: new("subnet-1"),
			LaunchTemplate: &astypes.LaunchTemplateSpecification{LaunchTemplateName: new("shop")},
		})
	}
}

func TestLeakedByACreateThatReportedNothing(t *testing.T) {
	cases{
		"a group":    {act: createGroup(handler), want: []string{"leaked: stray: the group .* with 1 host"}},
		"a person's": {act: createGroup(person)},
		"a provider": {act: func(s *shop) {
			createGroup(person)(s)
			call[ecs.CreateCapacityProviderOutput](s, handler,
				&ecs.CreateCapacityProviderInput{Name: new("lost"), AutoScalingGroupProvider: &types.AutoScalingGroupProvider{AutoScalingGroupArn: new("stray")}})
		}, want: []string{"leaked: lost: the capacity provider"}},
	}.run(t)
}

func TestLeakedByACleanup(t *testing.T) {
	const (
		native = "Type: AWS::AutoScaling::AutoScalingGroup, Properties: {"
		ours   = "Type: Org::ECS::AutoScalingGroup, Properties: {Cluster: shop, CapacityProvider: {}, "
		rest   = "AutoScalingGroupName: more, MinSize: 1, MaxSize: 1, VPCZoneIdentifier: [subnet-1], LaunchTemplate: {LaunchTemplateId: !Ref Launch, Version: 1}}"
	)
	for name, c := range map[string]struct {
		resource string
		stays    bool
		want     []string
	}{
		"deleted":                     {resource: native},
		"given up on":                 {native + "NewInstancesProtectedFromScaleIn: true, ", true, []string{"leaked: more: the group"}},
		"retained":                    {resource: "DeletionPolicy: Retain, " + native, stays: true},
		"released, with its provider": {resource: ours + "OnDelete: RELEASE, ", stays: true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t)
			require.NoError(t, s.runner.Update("shop", s.input(s.source+"  More: {"+c.resource+rest+"}\n")).Err())
			s.expect()
			require.True(t, s.runner.Update("shop", s.input(s.source)).Completed())
			s.expect(c.want...)
			_, stays := s.Compute.Group("more")
			assert.Equal(t, c.stays, stays)
		})
	}
}

func TestTheVerdictImportsNothingOfTheProduct(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	require.NoError(t, err)
	for _, path := range pkg.Imports {
		if own, ours := strings.CutPrefix(path, "cfn-ecs-capacity/"); ours {
			assert.Regexp(t, "^internal/(sim(/|$)|cfn/template$)", own)
		}
	}
}

package native

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// RollingUpdate is the principal of what a rolling update does for its own purposes.
const RollingUpdate = "cloudformation's rolling update"

// The limits of the CloudFormation Template Reference, "UpdatePolicy attribute". That resourceLimit also bounds the wait
// for a terminating instance is assumed.
const (
	inServiceLimit = time.Hour
	resourceLimit  = 36 * time.Hour
)

// roll is one rolling update. AWS documents its settings but not its course: the temporary sizes, the order of the steps
// and the events are those that guardian/testing-asg-rolling-update has recorded.
type roll struct {
	*session
	rollingPolicy
	// known holds the instances that need not be waited for.
	known map[string]bool
	// before is the group as the roll began. The last surge instances to go get no replacement.
	before types.AutoScalingGroup
	surge  int
	tally  tally
}

func rollGroup(s *session, policy rollingPolicy) (err error) {
	group, err := findGroup(s, s.ID)
	if err != nil {
		return err
	}
	r := &roll{session: s, rollingPolicy: policy, known: map[string]bool{}}
	maxSize, _ := strconv.Atoi(s.text("MaxSize")) // The write reports one that is no number.
	if maxSize > 0 && r.MinInstancesInService >= maxSize && !s.RollingBack && len(s.obsolete(group)) > 0 {
		return fmt.Errorf("MinInstancesInService (%d) must be less than the autoscaling group's MaxSize (%d)", r.MinInstancesInService, maxSize)
	}
	if r.MinSuccessfulInstancesPercent != nil && !r.WaitOnResourceSignals {
		s.Note("The MinSuccessfulInstancesPercent of " + s.LogicalID + " has no effect here. AWS documents that it needs WaitOnResourceSignals.")
	}
	earlier := idsOf(group, counts)
	for _, id := range earlier {
		r.known[id] = true
	}
	resume, err := r.suspend(group)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, resume()) }()
	if err := r.write(group); err != nil {
		return err
	}
	if r.before, err = findGroup(s, s.ID); err != nil {
		return err
	}
	obsolete := slices.DeleteFunc(s.obsolete(r.before), func(id string) bool { return !slices.Contains(earlier, id) })
	if len(obsolete) == 0 {
		return nil
	}
	return r.replace(obsolete)
}

// suspend is assumed to resume only what it has suspended, and to do so after a failure too.
func (r *roll) suspend(group types.AutoScalingGroup) (resume func() error, err error) {
	processes := slices.DeleteFunc(slices.Clone(r.SuspendProcesses), func(name string) bool {
		return slices.ContainsFunc(group.SuspendedProcesses, func(p types.SuspendedProcess) bool { return *p.ProcessName == name })
	})
	if len(processes) == 0 {
		return func() error { return nil }, nil
	}
	name := aws.String(r.ID)
	return func() error {
		return rollCall[autoscaling.ResumeProcessesOutput](r, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: name, ScalingProcesses: processes})
	}, rollCall[autoscaling.SuspendProcessesOutput](r, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: name, ScalingProcesses: processes})
}

// write writes the group's settings. The instances that a higher size adds must signal too.
func (r *roll) write(group types.AutoScalingGroup) error {
	if err := writeGroup(r.session); err != nil {
		return err
	}
	// A lower size takes its instances first.
	if err := r.Gateway.Loop.Sleep(r.ctx, 2*firstPoll); err != nil {
		return err
	}
	now, err := findGroup(r.session, r.ID)
	if added := int(aws.ToInt32(now.DesiredCapacity) - *group.DesiredCapacity); err == nil && added > 0 {
		r.tally = tally{total: added, percent: r.MinSuccessfulInstancesPercent}
		return r.awaitNew()
	}
	return err
}

// replace leaves the temporary sizes as they are when it fails. The rollback then restores only what the template has.
func (r *roll) replace(obsolete []string) error {
	size := max(1, min(or(r.MaxBatchSize, 1), int(*r.before.MaxSize)-r.MinInstancesInService, len(obsolete)))
	r.tally = tally{total: len(obsolete), percent: r.MinSuccessfulInstancesPercent}
	r.say("Rolling update initiated. Terminating %d obsolete instance(s) in batches of %d%s.%s", len(obsolete), size, r.keeping(), r.waiting())
	if err := r.raiseSizes(min(r.MinInstancesInService+size, int(*r.before.MaxSize))); err != nil {
		return err
	}
	left := len(obsolete)
	for batch := range slices.Chunk(obsolete, size) {
		replaced := max(0, min(len(batch), left-r.surge))
		left -= len(batch)
		if err := r.terminate(batch, replaced); err != nil {
			return err
		}
		r.say("Successfully terminated instance(s) [%s] (Progress %d%%).", strings.Join(batch, ","), (len(obsolete)-left)*100/len(obsolete))
		if err := r.awaitNew(); err != nil {
			return err
		}
	}
	if r.surge == 0 {
		return nil
	}
	return r.setSizes(r.before.MinSize, r.before.DesiredCapacity)
}

func (r *roll) keeping() string {
	if r.MinInstancesInService == 0 {
		return ""
	}
	return fmt.Sprintf(", while keeping at least %d instance(s) in service", r.MinInstancesInService)
}

func (r *roll) waiting() string {
	switch {
	case r.WaitOnResourceSignals:
		return fmt.Sprintf(" Waiting on resource signals with a timeout of %s when new instances are added to the autoscaling group.", cmp.Or(r.PauseTime, usualTimeout))
	case r.PauseTime.duration() > 0:
		return fmt.Sprintf(" Pausing for %s when new instances are added to the autoscaling group.", r.PauseTime)
	}
	return ""
}

func (r *roll) raiseSizes(to int) error {
	if r.surge = max(0, to-int(*r.before.DesiredCapacity)); r.surge == 0 {
		return nil
	}
	r.say("Temporarily setting autoscaling group MinSize and DesiredCapacity to %d.", to)
	if err := r.setSizes(new(int32(to)), new(int32(to))); err != nil {
		return err
	}
	return r.awaitNew()
}

func (r *roll) setSizes(least, desired *int32) error {
	return rollCall[autoscaling.UpdateAutoScalingGroupOutput](r,
		&autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: aws.String(r.ID), MinSize: least, DesiredCapacity: desired})
}

// terminate asks for each instance by name, which scale-in protection does not stop and lifecycle hooks hold up.
func (r *roll) terminate(batch []string, replaced int) error {
	r.say("Terminating instance(s) [%s]; replacing with %d new instance(s).", strings.Join(batch, ","), replaced)
	if replaced < len(batch) {
		if err := r.setSizes(r.before.MinSize, nil); err != nil {
			return err
		}
	}
	for i, id := range batch {
		if err := r.terminateOne(id, i >= replaced); err != nil {
			return err
		}
	}
	return r.until(resourceLimit, func() error {
		group, err := findGroup(r.session, r.ID)
		for _, in := range group.Instances {
			if slices.Contains(batch, *in.InstanceId) {
				return pending("instance %s is still %s", *in.InstanceId, in.LifecycleState)
			}
		}
		return err
	})
}

// terminateOne allows for what scaling has done meanwhile.
func (r *roll) terminateOne(id string, forGood bool) error {
	group, err := findGroup(r.session, r.ID)
	if err != nil || !slices.Contains(idsOf(group, counts), id) {
		return err
	}
	return rollCall[autoscaling.TerminateInstanceInAutoScalingGroupOutput](r, &autoscaling.TerminateInstanceInAutoScalingGroupInput{
		InstanceId: &id, ShouldDecrementDesiredCapacity: new(forGood && *group.DesiredCapacity > *group.MinSize),
	})
}

// awaitNew waits for the group to be at its size, and then for the signals of its new instances or for the pause.
func (r *roll) awaitNew() error {
	group, err := untilInService(r.session, inServiceLimit)
	serving := idsOf(group, inService)
	if errors.Is(err, errPending) && len(serving) >= share(int(*group.DesiredCapacity), r.MinActiveInstancesPercent) {
		err = nil
	}
	fresh := slices.DeleteFunc(serving, func(id string) bool { return r.known[id] })
	if err != nil || len(fresh) == 0 {
		return err
	}
	for _, id := range fresh {
		r.known[id] = true
	}
	if r.WaitOnResourceSignals {
		return r.awaitSignals(fresh)
	}
	if r.PauseTime.duration() > 0 {
		r.say("New instance(s) added to autoscaling group - Pausing for %s.", r.PauseTime)
	}
	return r.Gateway.Loop.Sleep(r.ctx, r.PauseTime.duration())
}

func (r *roll) awaitSignals(fresh []string) error {
	timeout := cmp.Or(r.PauseTime, usualTimeout)
	r.say("New instance(s) added to autoscaling group - Waiting on %d resource signal(s) with a timeout of %s.", len(fresh), timeout)
	received, err := r.signals(fresh, len(fresh), timeout.duration())
	if err != nil {
		return err
	}
	if received < len(fresh) {
		r.say("Failed to receive %d resource signal(s) for the current batch. Each resource signal timeout is counted as a FAILURE.", len(fresh)-received)
	}
	return r.tally.add(received, len(fresh)-received)
}

func rollCall[Out, In any](r *roll, in *In) error {
	_, err := cloud.Do[Out](r.Gateway, cloud.Principal{Name: RollingUpdate}, in)
	return err
}

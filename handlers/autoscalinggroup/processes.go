package autoscalinggroup

import (
	"context"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

// neededProcesses says why a template may not keep a process suspended (Auto Scaling User Guide, "Considerations for
// suspending processes"). Lifting one for an operation would set off whatever its suspension had held back.
var neededProcesses = map[string]string{
	group.Launch:        "the group could get no host, in a create or a roll or in place of one that fails",
	group.Terminate:     "no host could leave, in a roll, a shrink or a delete",
	"AddToLoadBalancer": "a roll would leave the group's load balancers with no host",
}

// suspensions is what SuspendedProcesses has done to the group.
type suspensions struct {
	// Declared holds the processes that it keeps suspended, or may.
	Declared []string `json:"declared,omitempty"`
	// Found holds those of them that someone else had suspended first. A rollback leaves these suspended.
	Found []string `json:"found,omitempty"`
}

func (m *Model) checkProcesses() (problems []schema.Problem) {
	for i, process := range m.SuspendedProcesses {
		var cause string
		switch own := m.CapacityProvider; {
		case neededProcesses[process] != "":
			cause = process + " cannot be kept suspended, because " + neededProcesses[process] + ": leave it out"
		case process == group.Alarms && own != nil && own.Scales():
			cause = process + " cannot be kept suspended under managed scaling, which would then add no host for waiting tasks: leave it " +
				"out, or set CapacityProvider.ManagedScaling.Status to DISABLED"
		default:
			continue
		}
		problems = append(problems, resource.Problem(cause, "SuspendedProcesses", strconv.Itoa(i)))
	}
	return problems
}

// droppedProcesses returns those that the template has stopped keeping suspended.
func (h *handler) droppedProcesses() []string {
	memo := h.Memo.Processes
	if h.Memo.Sizing != nil && h.rollsBack() {
		return without(without(memo.Declared, memo.Found), h.Model.SuspendedProcesses)
	}
	// An imported group has no memo.
	return without(slices.Concat(memo.Declared, h.Previous.SuspendedProcesses), h.Model.SuspendedProcesses)
}

// checkResume refuses to give up the suspension of rebalancing where that would kill tasks, and the update may not even
// out the zones.
func (h *handler) checkResume(ctx context.Context, g *group.Live) error {
	if h.Action != resource.Update || *h.Model.rolling().Enabled || h.rollsBack() || !g.Suspended(group.Rebalance) {
		return nil
	}
	err := h.gate.CheckResume(ctx, g, h.droppedProcesses(), h.configuration(g).ChangesZones(g))
	if fleet.Refused(err) {
		err = fault.Invalid("%s. Keep it in SuspendedProcesses, or set RollingUpdate.Enabled to true so that the update evens them out "+
			"through a drain", causeOf(err))
	}
	return err
}

// ifSuspending spares a group that has nothing to do with SuspendedProcesses the read.
func (h *handler) ifSuspending(do groupStep) step.Func {
	return func(ctx context.Context) (step.Result, error) {
		if len(h.Model.SuspendedProcesses)+len(h.droppedProcesses()) == 0 {
			return step.Done, nil
		}
		return h.on(do)(ctx)
	}
}

func (h *handler) suspendProcesses(ctx context.Context, g *group.Live) (step.Result, error) {
	if err := h.checkResume(ctx, g); err != nil {
		return step.Done, err
	}
	memo := &h.Memo.Processes
	for _, process := range h.Model.SuspendedProcesses {
		if slices.Contains(memo.Declared, process) {
			continue
		}
		if memo.Declared = append(memo.Declared, process); g.Suspended(process) && !slices.Contains(h.Memo.Hold.Suspended, process) {
			memo.Found = append(memo.Found, process)
		}
	}
	return step.Done, h.gate.SuspendDeclared(ctx, g)
}

// giveUpSuspensions comes late in an update, so that one which fails has resumed nothing. The steps after it even out the
// zones and end the hold.
func (h *handler) giveUpSuspensions(context.Context) (step.Result, error) {
	memo, wanted := &h.Memo.Processes, h.Model.SuspendedProcesses
	h.gate.ResumeWithHold(h.droppedProcesses()...)
	gone := without(memo.Declared, wanted)
	memo.Declared, memo.Found = without(memo.Declared, gone), without(memo.Found, gone)
	return step.Done, nil
}

// readProcesses leaves out what a person, or an operation for the time being, has suspended beside the template's.
func (h *handler) readProcesses(_ context.Context, g *group.Live, live *Model) error {
	processes := slices.Clone(h.Model.SuspendedProcesses)
	if !h.Model.hasProperties() {
		for _, p := range g.SuspendedProcesses {
			processes = append(processes, aws.ToString(p.ProcessName))
		}
		processes = without(slices.Sorted(slices.Values(processes)), h.Memo.Hold.Suspended)
	}
	live.SuspendedProcesses = slices.DeleteFunc(processes, func(p string) bool { return !g.Suspended(p) || neededProcesses[p] != "" })
	return nil
}

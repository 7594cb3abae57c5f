// Package fleet is the one gate for whatever can cost a host or a task: draining, terminating, lifting protection,
// lowering a size, resuming a process, changing zones, ending a hook, deleting a group or a provider.
//
//	view, result, err := gate.Observe(ctx, g, change) // the evidence that the change needs
//	risks := fleet.AtRisk(view, change)               // pure: what the change could cost, and why
//	err = gate.Apply(ctx, view, change)               // the only code that may write it
//
// What could not be read is at risk, and never idle. Package awsapi refuses these writes from anywhere else.
package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet/packing"
)

var permit = awsapi.TakePermit()

// Gate is one invocation's way to one group's hosts.
type Gate struct {
	*step.Run
	// Lease takes a lease for the rest of the invocation, and reports false when someone else has it.
	Lease func(ctx context.Context, name string) (bool, error)
	// Cluster is where the hosts are expected. Those that are not there, or all if it is "", are looked for everywhere.
	Cluster  string
	Settings *Settings
	// Undrained says that managed draining is about to end, so that its hook protects nothing for long.
	Undrained bool
	// Declared holds the processes that the group's template keeps suspended. No hold resumes one.
	Declared []string
	// State and Hold are the intents, and what undoes them. They belong in a memo.
	State *State
	Hold  *Hold

	daemons map[string][]string
	recent  recent
}

// Change is something that can end a host or its tasks.
type Change interface {
	// observe adds to the view the evidence that risks needs. It writes nothing.
	observe(context.Context, *Gate, *View) (step.Result, error)
	risks(*View) []Risk
	// write records the intent and what undoes it, and then makes the change.
	write(context.Context, *Gate, *View) error
}

// View is what is known about a group, as far as one change needs it.
type View struct {
	Group *group.Live
	Taken time.Time
	// Idle holds the instances that have been seen to run nothing but daemons.
	Idle map[string]bool
	// ManagedDraining says that ECS has been seen to drain the hosts that Auto Scaling takes by itself.
	ManagedDraining bool
	// Workload is what the hosts to be drained run. Demand is the part of it that must find a place in Capacity.
	Workload *Workload
	Demand   []packing.Demand
	Capacity []packing.HostSet
}

// Risk is a way in which a change could cost tasks.
type Risk struct {
	// Services names the services at risk, where they are known.
	Services []string
	// Cause is a sentence that names what is at risk and why. Advice says what to do about it.
	Cause, Advice string
	// Waived says that the template, or a rollback, accepts it.
	Waived bool
}

// Refusal is the failure of a change that would leave, or has left, a service short.
type Refusal struct {
	failure *fault.Error
	Risks   []Risk
}

func (r *Refusal) Error() string { return r.failure.Message }
func (r *Refusal) Unwrap() error { return r.failure }

// RisksOf returns the risks for which err is a refusal, or none.
func RisksOf(err error) []Risk {
	if refusal, is := errors.AsType[*Refusal](err); is {
		return refusal.Risks
	}
	return nil
}

// Refused reports whether err is a Refusal.
func Refused(err error) bool { return len(RisksOf(err)) > 0 }

// refusalOf returns the refusal for the risks that no waiver covers, or nil.
func refusalOf(code fault.Code, risks []Risk) *Refusal {
	const mostNamed = 3
	risks = slices.DeleteFunc(slices.Clone(risks), func(r Risk) bool { return r.Waived })
	if len(risks) == 0 {
		return nil
	}
	var causes []string
	for _, risk := range risks[:min(len(risks), mostNamed)] {
		causes = append(causes, risk.Cause)
	}
	if more := len(risks) - len(causes); more > 0 {
		causes = append(causes, fmt.Sprintf("and %d more", more))
	}
	return &Refusal{fault.New(code, "%s. %s", strings.Join(causes, "; "), risks[0].Advice), risks}
}

// Observe gathers the evidence for a change. A large group's takes several invocations, and is kept in State meanwhile.
func (gt *Gate) Observe(ctx context.Context, g *group.Live, change Change) (*View, step.Result, error) {
	view := &View{Group: g, Idle: map[string]bool{}}
	result, err := change.observe(ctx, gt, view)
	view.Taken = gt.Now()
	return view, result, err
}

// AtRisk returns what the change could cost, and why.
func AtRisk(view *View, change Change) []Risk { return change.risks(view) }

// Apply makes the change under the group's lease, or refuses it for a risk that no waiver covers.
func (gt *Gate) Apply(ctx context.Context, view *View, change Change) error {
	if refusal := refusalOf(fault.InvalidRequest, AtRisk(view, change)); refusal != nil {
		return refusal
	}
	if view.Group != nil {
		if err := gt.Enter(ctx, view.Group.Name); err != nil {
			return err
		}
	}
	return change.write(permit(ctx), gt, view)
}

// Make is Observe and Apply, for any change but DrainHosts: only that one's evidence can take more than one invocation.
func (gt *Gate) Make(ctx context.Context, g *group.Live, change Change) error {
	view, _, err := gt.Observe(ctx, g, change)
	if err != nil {
		return err
	}
	return gt.Apply(ctx, view, change)
}

// Check is Make without the write.
func (gt *Gate) Check(ctx context.Context, g *group.Live, change Change) error {
	view, _, err := gt.Observe(ctx, g, change)
	if refusal := refusalOf(fault.InvalidRequest, AtRisk(view, change)); err == nil && refusal != nil {
		return refusal
	}
	return err
}

// LeaseName is the lease that all work on a group's hosts takes.
func LeaseName(groupName string) string { return "group " + groupName }

// Enter takes the group's lease, or fails with a transient error. A step that decides from a read of the group enters
// before that read.
func (gt *Gate) Enter(ctx context.Context, groupName string) error {
	held, err := gt.Lease(ctx, LeaseName(groupName))
	if err == nil && !held {
		return fault.New(fault.Throttling, "someone else is working on the hosts of %s", groupName)
	}
	return err
}

// needsNoEvidence is part of a change that needs no evidence beyond the group.
type needsNoEvidence struct{}

func (needsNoEvidence) observe(context.Context, *Gate, *View) (step.Result, error) {
	return step.Done, nil
}

// harmless is part of a change that passes the gate for the sake of its lease and its record alone.
type harmless struct{ needsNoEvidence }

func (harmless) risks(*View) []Risk { return nil }

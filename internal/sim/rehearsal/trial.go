package rehearsal

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim/iam"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
)

// Plan is what a trial plays: its deployments in order, a time at rest, and then the deletes.
type Plan struct {
	// From, when set, is the account to start from. A deployment to one of its stacks is an update, in which a parameter
	// that the input leaves out keeps its value. Its stacks are left standing, but for those that Delete names.
	From        *inventory.Inventory
	Delete      []string
	Deployments []Deployment
	RunFor      time.Duration
	Faults      Faults
	// MovedImages has the images that SSM parameters get as the time at rest begins.
	MovedImages map[string]string
	// Values has the exports, SSM parameters and secrets that no stack gives.
	Values map[string]string
	// Allowed are the kinds of harm that do not fail the trial.
	Allowed []verdict.Kind
	Seed    uint64
	// Custom runs the registry types as Custom:: resources.
	Custom bool
	// Notes are what the reading of the templates has to say.
	Notes []string
	// Sample gives each outcome its History.
	Sample bool
}

// Deployment creates a stack, or updates one that an earlier deployment has created.
type Deployment struct {
	Stack string
	// Source says where the input comes from.
	Source string
	Input  stack.Input
	// Needs names stacks that are not to be deleted before this one, though they may have been created after it.
	Needs []string
	// Dependent marks a stack that uses the one under trial. It is deleted before all others.
	Dependent bool
	// RollBack makes an update fail after its last resource. It has gone well if Outcome.RolledBack says so.
	RollBack bool
}

// Action is what an operation of a trial does.
type Action string

// The actions. Run is the time at rest.
const (
	Create Action = "create"
	Update Action = "update"
	Run    Action = "run"
	Delete Action = "delete"
)

// Operation is one part of a trial. Of a Run or a Delete, the deployment has only the stack.
type Operation struct {
	Action Action
	Deployment
	Start time.Time
}

// Observer follows a trial as it goes.
type Observer interface {
	Begin(Operation)
	// Changed tells each change in what runs during a Run.
	Changed(at time.Time, now Count)
	End(Operation, Outcome)
}

// Result is what a trial has to say beside the outcomes of its operations.
type Result struct {
	// Left names what the stacks have left in the account.
	Left []string
	// Notes say where the simulation differs from AWS.
	Notes          []string
	Irregularities []string
	// Stopped says why a trial that has not failed ended early.
	Stopped string
}

// trial is a plan being played.
type trial struct {
	*Account
	Plan
	observer Observer
	harms    []verdict.Harm
	left     []string
	// standIns are the clusters that the trial made because a template expects them to exist.
	standIns []string
	// untagged lists the groups that the roles would not have reached.
	untagged func() []string
	// updated is true once an update has begun or an image has moved, and the faults with it.
	updated bool
	sampler *sampler
}

// errLeftBehind ends a trial whose cleanup has left a resource behind, where Allowed says that this is no failure.
var errLeftBehind = errors.New("a cleanup left something behind")

// NotTried is the error of a trial whose templates are faulty.
func NotTried(problems template.Problems) error {
	noun := "problems"
	if len(problems) == 1 {
		noun = "problem"
	}
	return fmt.Errorf("nothing was tried, because of %d %s:\n%w", len(problems), noun, problems)
}

// Play runs the plan in an account of its own, up to the first operation that fails. Harm is an error too.
func (p Plan) Play(observer Observer) (Result, error) {
	t := &trial{Plan: p, observer: observer}
	var err error
	if t.Account, err = From(p.From, p.Seed, stack.Options{Custom: p.Custom, StandInImports: true, Exports: p.Values, Store: p.Values}); err != nil {
		return Result{}, err
	}
	defer t.Close()
	for name, value := range p.Values {
		t.Compute.SetImageParameter(name, value)
	}
	t.untagged = iam.WatchUntagged(t.Account.Account)
	err = t.play()
	result := Result{Left: t.left, Notes: t.notes(err == nil), Irregularities: t.Irregularities()}
	harms := verdict.Except(t.harms, p.Allowed...)
	switch {
	case err != nil && !errors.Is(err, errLeftBehind):
		return result, err
	case len(result.Irregularities) > 0:
		return result, fmt.Errorf("every operation completed, but the result cannot be trusted, first because of: %s", result.Irregularities[0])
	case len(harms) > 0:
		return result, fmt.Errorf("every operation completed, but harm was done (%s), first: %s", strings.Join(kindsOf(harms), ", "), harms[0])
	case err != nil:
		result.Stopped = err.Error()
	}
	return result, nil
}

// kindsOf names each kind among the harms once.
func kindsOf(harms []verdict.Harm) []string {
	var names []string
	for _, h := range harms {
		if !slices.Contains(names, string(h.Kind)) {
			names = append(names, string(h.Kind))
		}
	}
	return names
}

func (t *trial) notes(finished bool) []string {
	notes := slices.Concat(t.Notes, t.Stacks.Notes())
	for _, name := range t.standIns {
		notes = append(notes, "No template has the cluster "+name+": an empty one stands in. --with FILE creates the real one first.")
	}
	for _, name := range t.untagged() {
		notes = append(notes, "The group "+name+" lacks the tag "+tags.Manage+"=true. In AWS the types may not change it without that, "+
			"unless the installation's AutoScalingGroupArns has it.")
	}
	if finished && t.Faults.needUpdate() && !t.updated {
		notes = append(notes, "--fault did nothing: it acts from the first update on. Give a second template, --then or --move-image.")
	}
	return notes
}

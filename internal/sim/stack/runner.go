// Package stack plays CloudFormation over the simulator. This project's types go through their real entry points as
// JSON, a few native types call the simulated services, and every other type is an inert stand-in.
//
// Each operation has two forms: Create returns when it has ended, and StartCreate returns at once, so that several
// stacks can work at the same time. Time passes only while somebody waits on the gateway's loop.
package stack

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/project"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/entry"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/native"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// The runner's quirks. New defines them, so set them on the gateway after that.
const (
	QuirkBareDelete       = "stack-deletes-by-identifier"
	QuirkRollbackByUpdate = "stack-rolls-back-custom-replacement-by-update"
	QuirkPreviousIsLive   = "stack-reverts-drift-from-live-properties"
	QuirkOldTemplate      = "stack-shows-old-template-until-update-ends"
	QuirkDuplicateRequest = "stack-sends-custom-requests-twice"
)

// Options adjust a Runner. The zero value runs the real handlers and logs nothing.
type Options struct {
	// Custom runs every NAMESPACE::ECS::X of a template as Custom::X, adding the ServiceToken.
	Custom bool
	// Handler, when set, takes the place of the real handlers behind both entry points.
	Handler entry.Handler
	// Log receives the log of the handlers and the steward.
	Log *slog.Logger

	// Steward, when set, is invoked every simulated minute, with the permissions in StewardActions (nil means all).
	Steward        func(context.Context, awsapi.Env) error
	StewardActions []string

	// Store holds SSM parameters and secrets by name. Any other gets a stand-in value, with a note.
	Store map[string]string
	// Exports are the exports of stacks that the runner does not hold.
	Exports map[string]string
	// StandInImports gives an import that nobody exports a stand-in value, with a note, where it would fail.
	StandInImports bool

	// OnEvent is told of each event as it happens.
	OnEvent func(Event)
	// BeforeInvocation and AfterInvocation see every invocation of an entry point. They may start and cancel
	// operations, but not wait.
	BeforeInvocation, AfterInvocation func(*Invocation)
	// Unavailable, when set, picks the uploads and hand-overs of the custom function that get an HTTP 503.
	Unavailable func(*http.Request) bool
}

// Runner is CloudFormation in one simulated account. Like its loop, it is not safe for concurrent use.
type Runner struct {
	gateway *cloud.Gateway
	loop    *vtime.Loop
	options Options
	native  native.Provider

	// from is nil unless a snapshot has been loaded.
	from   *inventory.Inventory
	stacks map[string]*Stack
	// owners maps a type and an identifier to the stack that holds the resource.
	owners   map[identity]*Stack
	failures map[[2]string]time.Duration
	running  map[*cloud.Invocation]*Invocation
	// requests holds the requests to the custom function by id. It is nil until the first.
	requests map[string]*customRequest

	observers  []func(Event)
	events     []Event
	notes      []string
	violations []string
	stats      Stats
	// inert has the types that the note at inertNote names.
	inert     []string
	inertNote int
}

type identity struct{ typeName, id string }

// New returns the runner of a gateway's account. An account has one.
func New(g *cloud.Gateway, options Options) *Runner {
	if options.Log == nil {
		options.Log = slog.New(slog.DiscardHandler)
	}
	r := &Runner{
		gateway: g, loop: g.Loop, options: options,
		stacks: map[string]*Stack{}, owners: map[identity]*Stack{}, failures: map[[2]string]time.Duration{},
		running: map[*cloud.Invocation]*Invocation{},
	}
	if options.OnEvent != nil {
		r.Observe(options.OnEvent)
	}
	r.native = native.Provider{Gateway: g, Note: r.note}
	g.DefineQuirk(QuirkBareDelete, "A stack sends a delete handler the primary identifier alone, without the properties.")
	g.DefineQuirk(QuirkRollbackByUpdate, "The rollback of a replaced custom resource sends an Update before its Delete.")
	g.DefineQuirk(QuirkPreviousIsLive, "A drift-aware change set sends what it has read as the previous properties, not the last template's.")
	g.DefineQuirk(QuirkOldTemplate, "Until an update has cleaned up, GetTemplate returns the template from before it.")
	g.DefineQuirk(QuirkDuplicateRequest, "Every request to a custom resource's function arrives twice.")
	g.Intercept(r.countCall)
	cloud.Handle(g, "cloudformation", "ListStackResources", r.listResources, "StackName", "NextToken")
	cloud.Handle(g, "cloudformation", "ListStacks", r.listStacks, "StackStatusFilter")
	cloud.Handle(g, "cloudformation", "DescribeStacks", r.describeStacks, "StackName", "NextToken")
	cloud.Handle(g, "cloudformation", "ListExports", r.listExports, "NextToken")
	cloud.Handle(g, "cloudformation", "ListImports", r.listImports, "ExportName", "NextToken")
	cloud.Handle(g, "cloudformation", "DescribeStackResources", r.findResources, "PhysicalResourceId")
	cloud.Handle(g, "cloudformation", "DescribeStackResource", r.describeResource, "StackName", "LogicalResourceId")
	cloud.Handle(g, "cloudformation", "GetTemplate", r.getTemplate, "StackName", "TemplateStage")
	cloud.Handle(g, "cloudformation", "DescribeChangeSet", r.describeChangeSet, "ChangeSetName")
	if options.Steward != nil {
		r.scheduleSteward()
	}
	return r
}

// Input is what a create, an update or an import is given. Nothing carries over from the stack's last operation.
type Input struct {
	// Template may be shared between stacks and runners: parse it once.
	Template   *template.Template
	Parameters map[string]string
	Tags       map[string]string
	// Nested has the templates of its nested stacks.
	Nested project.Nested
}

// Create creates a stack, rolls it back if a resource fails, and returns when it has ended.
func (r *Runner) Create(name string, in Input) Result { return r.StartCreate(name, in).Wait() }

// Update updates a stack, then cleans up or rolls back, and returns when it has ended.
func (r *Runner) Update(name string, in Input) Result { return r.StartUpdate(name, in).Wait() }

// Delete deletes a stack and returns when it has ended.
func (r *Runner) Delete(name string) Result { return r.StartDelete(name).Wait() }

// Stack returns the stack of this name, or nil when there is none or it has been deleted.
func (r *Runner) Stack(name string) *Stack { return r.stacks[name] }

// Stacks lists the stacks by name.
func (r *Runner) Stacks() []*Stack {
	stacks := make([]*Stack, 0, len(r.stacks))
	for _, name := range slices.Sorted(maps.Keys(r.stacks)) {
		stacks = append(stacks, r.stacks[name])
	}
	return stacks
}

// FailNext makes the next create or update of a resource, of any type, do nothing and fail after the delay.
func (r *Runner) FailNext(stack, logicalID string, delay time.Duration) {
	r.failures[[2]string{stack, logicalID}] = delay
}

// Observe has fn told of each event from now on, as it happens.
func (r *Runner) Observe(fn func(Event)) { r.observers = append(r.observers, fn) }

// Events returns the events of all stacks so far, oldest first.
func (r *Runner) Events() []Event { return slices.Clone(r.events) }

// Notes returns, once each, what the runner has stood in for or left out: inert types, made-up values.
func (r *Runner) Notes() []string { return slices.Clone(r.notes) }

// Violations returns the breaches of the handler contract and of the custom resource protocol so far.
// A test should end by asserting that there are none.
func (r *Runner) Violations() []string { return slices.Clone(r.violations) }

// Stats returns the counts so far.
func (r *Runner) Stats() Stats { return r.stats }

// ResetStats starts the counts afresh.
func (r *Runner) ResetStats() { r.stats = Stats{} }

func (r *Runner) note(text string) {
	if !slices.Contains(r.notes, text) {
		r.notes = append(r.notes, text)
	}
}

func (r *Runner) scheduleSteward() {
	r.loop.After(time.Minute, func() {
		r.InvokeSteward(r.options.Steward)
		r.scheduleSteward()
	})
}

// InvokeSteward starts an invocation of the steward's function, as EventBridge does.
func (r *Runner) InvokeSteward(do func(context.Context, awsapi.Env) error) {
	r.loop.Go(func() { r.runSteward(do) })
}

func (r *Runner) runSteward(do func(context.Context, awsapi.Env) error) {
	lambda := r.gateway.Begin(cloud.Principal{Name: "steward", Actions: r.options.StewardActions, Product: true})
	defer lambda.End()
	ctx, cancel := r.loop.WithDeadline(lambda.Context(context.Background()), r.loop.Now().Add(time.Minute))
	defer cancel()
	r.stats.StewardRuns++
	err := do(ctx, awsapi.Env{Config: lambda.Config(), Clock: r.loop, Log: r.options.Log})
	if err != nil && !lambda.Killed() {
		r.stats.StewardFailures++
		r.stats.LastStewardFailure = err.Error()
	}
}

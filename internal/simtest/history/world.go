package history

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
	"cfn-ecs-capacity/internal/steward"
)

// jobLength is how long a task of no service runs: longer than a drain may take, so that some drains time out.
const jobLength = 25 * time.Minute

// Report is the outcome of playing a history.
type Report struct {
	// Breach is the first rule that was broken, or nil.
	Breach *Breach
	// Results has the end of every stack operation, and Faults counts those that fired.
	Results []stack.Result
	Faults  int
	// Writes counts this project's successful writes by IAM action.
	Writes map[string]int
	// Timeline, which Trace alone fills, has what happened up to the breach.
	Timeline []string
}

// Breach is a broken rule.
type Breach struct {
	Rule   Rule
	Detail string
}

func (b Breach) String() string { return fmt.Sprintf("it is not true that %s: %s", b.Rule, b.Detail) }

// world is the account of one history.
type world struct {
	*sim.Account
	runner       *stack.Runner
	judge        *verdict.Judge
	log          *slog.Logger
	teams        []*team
	faultPeriods []faultPeriod
	marks        marks
	drains       []drain
	troubles     []trouble
	// platform is the account before the first step, and places each cluster's list as last seen.
	platform sim.Snapshot
	places   map[string]map[string]place
	// foreignHosts holds the ids and ARNs of the platform's hosts.
	foreignHosts []string
	// requests counts the direct ones.
	requests int
	// lastWrite is when this project last wrote to AWS, and repeating says that direct calls must not.
	lastWrite              time.Time
	repeating, tearingDown bool
	// stewardWrote says that the steward has written since the account was found at rest.
	stewardWrote bool
	// renewing says that the steward has been given hosts to replace.
	renewing bool

	tracing bool
	breach  *Breach
	report  Report
}

// Play plays a history in an account of its own.
func Play(h History) Report { return newWorld(h, false).play(h) }

// Trace is Play with a timeline.
func Trace(h History) Report { return newWorld(h, true).play(h) }

// Watch is Play with an observer of every call.
func Watch(h History, observer cloud.Observer) Report {
	w := newWorld(h, false)
	w.Gateway.Observe(observer)
	return w.play(h)
}

func (w *world) play(h History) Report {
	defer w.Close()
	w.guard(func() {
		w.setUp(h.Quirks)
		for _, s := range h.Steps {
			w.Loop.Wait(func() bool { return w.breach != nil }, s.After)
			w.take(s)
		}
		w.end()
	})
	w.report.Breach, w.report.Writes = w.breach, w.Gateway.ProductWrites()
	return w.report
}

func newWorld(h History, tracing bool) *world {
	w := &world{Account: sim.New(sim.Options{Seed: h.Seed, SkipWire: true}), log: slog.New(slog.DiscardHandler), tracing: tracing}
	if tracing {
		w.log = slog.New(journal{w: w})
	}
	w.runner = stack.New(w.Gateway, stack.Options{
		Custom: h.Custom, Log: w.log, BeforeInvocation: w.repeatInvocation, OnEvent: w.logEvent,
		Steward:        func(ctx context.Context, env awsapi.Env) error { return steward.Run(ctx, env, steward.On) },
		StewardActions: steward.Permissions(),
	})
	for _, name := range teamNames() {
		w.teams = append(w.teams, &team{name: name})
	}
	return w
}

// guard turns a panic into a breach, so that one broken history does not end a sweep.
func (w *world) guard(run func()) {
	defer func() {
		if cause := recover(); cause != nil {
			w.broken(Conduct, "panic: %v\n%s", cause, debug.Stack())
		}
	}()
	run()
}

func (w *world) setUp(quirks []string) {
	for _, name := range quirks {
		if err := w.Gateway.SetQuirk(name, true); err != nil {
			panic(err)
		}
	}
	w.Compute.SetImage(imageNeverJoins, compute.Image{NeverJoins: true})
	w.Compute.SetImage(imageNoLaunch, compute.Image{LaunchError: "The image is not available."})
	w.Compute.SetImage(imageCrashes, compute.Image{TasksCrashAfter: 30 * time.Second})
	w.Compute.ExhaustCapacity(typeExhausted)
	w.Compute.SetFamily("job", compute.Family{RunTime: jobLength})
	if err := w.runner.Create("platform", stack.Input{Template: platformTemplate()}).Err(); err != nil {
		panic(err)
	}
	w.settle()
	w.platform, w.places = w.Snapshot(), map[string]map[string]place{shop: w.placesIn(shop), lab: w.placesIn(lab)}
	for _, h := range w.Compute.Hosts(foreign) {
		w.foreignHosts = append(w.foreignHosts, h.InstanceID, h.ARN)
	}
	w.report.Timeline = nil
	w.Gateway.Intercept(w.spoilCall)
	w.Gateway.Observe(w.observe)
	w.judge = verdict.New(w.Account, w.runner)
	w.watchVerdict()
}

func (w *world) take(s Step) {
	if w.breach == nil {
		w.logf("step %s", s)
		all := verbs()
		all[slices.IndexFunc(all, func(v verb) bool { return v.name == s.Verb })].do(w, w.team(s.Team), dice(s.Value))
	}
}

// team returns the team of this name, or nil.
func (w *world) team(name string) *team {
	if at := slices.Index(teamNames(), name); at >= 0 {
		return w.teams[at]
	}
	return nil
}

func (w *world) pass(d time.Duration) { w.Loop.Wait(nil, d) }

// settle lets enough time pass for every read to show the present state.
func (w *world) settle() { w.pass(w.Compute.Latencies().StaleCluster + 15*time.Second) }

// broken notes the first breach.
func (w *world) broken(rule Rule, format string, args ...any) {
	if w.breach == nil {
		breach := &Breach{rule, fmt.Sprintf(format, args...)}
		w.logf("%s", breach)
		w.breach = breach
	}
}

// Package bench measures what a stack operation costs its user: simulated time against a floor and against the native
// types, API calls, and the real function's memory and cold start. docs/performance.md has the method and the figures.
package bench

import (
	"embed"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
)

const (
	clusterName = "bench"
	// blue names the stack, the group and the provider under test. green is the capacity that takes over from it.
	blue, green = "blue", "green"
	// Hosts start with oldImage, and are rolled to newImage.
	oldImage, newImage = "ami-1", "ami-2"
)

//go:embed *.yml
var templates embed.FS

// world is an account with a cluster that has its daemons and no host. It keeps its first error, and does nothing after it.
type world struct {
	*sim.Account
	Case
	runner *stack.Runner
	meter  *meter
	err    error
}

// newWorld takes the seed from the case.
func newWorld(c Case, account sim.Options, runner stack.Options) *world {
	account.Seed, account.SkipWire = c.Seed, true
	w := &world{Account: sim.New(account), Case: c}
	runner.AfterInvocation = func(inv *stack.Invocation) { w.meter.invoked(inv) }
	w.runner = stack.New(w.Gateway, runner)
	w.Gateway.Observe(func(c *cloud.Call, _ any, err error) { w.meter.called(c, err) })
	call[ecs.CreateClusterOutput](w, &ecs.CreateClusterInput{ClusterName: new(clusterName)})
	w.addDaemons()
	w.rest()
	return w
}

func usualWorld(c Case) *world { return newWorld(c, sim.Options{}, stack.Options{}) }

// close returns the first error, or else any breach of the handler contract or of a permission.
func (w *world) close() error {
	defer w.Close()
	if breaches := append(w.runner.Violations(), w.Gateway.Refusals()...); w.err == nil && len(breaches) > 0 {
		return errors.New(breaches[0])
	}
	return w.err
}

func (w *world) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// call makes a call that takes no time and no quota.
func call[Out, In any](w *world, in *In) {
	if w.err == nil {
		_, w.err = cloud.Do[Out](w.Gateway, cloud.Admin(), in)
	}
}

// rest lets deployments end, buckets refill and every read catch up.
func (w *world) rest() { w.Loop.Wait(nil, 5*time.Minute) }

// until lets time pass until the condition holds, looking once a second.
func (w *world) until(what string, limit time.Duration, holds func() bool) {
	for end := w.Loop.Now().Add(limit); w.err == nil && !holds(); w.Loop.Wait(nil, time.Second) {
		if w.Loop.Now().After(end) {
			w.fail(fmt.Errorf("waited %v in vain until %s", limit, what))
		}
	}
}

// template parses a file with some more lines at its end.
func (w *world) template(file, more string) *template.Template {
	text, err := templates.ReadFile(file)
	w.fail(err)
	parsed, err := template.Parse(file, append(text, more...))
	w.fail(err)
	return parsed
}

// await returns the result of the operation that takes longest.
func (w *world) await(started []*stack.Operation) (slowest stack.Result) {
	for _, op := range started {
		result := op.Wait()
		if w.fail(result.Err()); result.Took >= slowest.Took {
			slowest = result
		}
	}
	return slowest
}

// startMeter begins the part that is measured.
func (w *world) startMeter() {
	w.Compute.ResetStats()
	w.runner.ResetStats()
	w.meter = newMeter(w.Compute.ReplicaTasks())
}

// movesPerTask is the tasks that the services have started since startMeter, over those that they run.
func (w *world) movesPerTask() float64 {
	return float64(w.Compute.ReplicaTasks()-w.meter.earlierTasks) / float64(max(w.tasks(), 1))
}

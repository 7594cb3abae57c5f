package bench

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"cfn-ecs-capacity/internal/sim/limit"
)

const (
	coldStartRounds = 200
	// Cases of up to fewHosts run under several seeds.
	fewHosts, seeds = 100, 3
	fewServices     = 5
	// stewarded is Auto Scaling's default quota of groups in a Region.
	stewarded = 500
)

// Plan says what to measure.
type Plan struct {
	Cases                   []Case
	Peers, Snapshot, Memory Size
	Stewarded               int
	AttachSeeds             uint64
	// Function and Empty are the registry's bootstrap and the empty handler. Without them neither memory nor the cold
	// start is measured.
	Function, Empty string
	// Measured, if set, is told of each case as it ends, from any goroutine.
	Measured func(Measurement)
}

// FullPlan is what docs/performance.md reports.
func FullPlan() Plan {
	const daemons, standalone = 2, 7000
	busy := func(hosts, services int) Size {
		return Size{Hosts: hosts, Services: services, Daemons: daemons, Standalone: standalone}.complete()
	}
	p := Plan{
		Peers: Size{Hosts: 100, Services: fewServices}, Snapshot: Size{Hosts: 1000, Services: fewServices}, Stewarded: stewarded, AttachSeeds: seeds,
		// The real function keeps to the quota on the wall clock. More tasks would take it past a few minutes.
		Memory: Size{Hosts: 4000, Services: fewServices, TasksPerHost: 2, Daemons: daemons, Standalone: standalone / 10},
	}
	for _, hosts := range []int{10, 100, 1000} {
		p.add(Size{Hosts: hosts, Services: fewServices}, create, roll, replace, remove)
	}
	p.add(Size{Hosts: 100, Services: 200}, roll, replace, remove)
	p.add(Size{Hosts: 1000, Services: 100, Pools: clusterProviders}, roll, remove)
	p.add(busy(2500, fewServices).tenth(), roll)
	p.add(busy(4000, fewServices).tenth(), replace, remove)
	p.add(Size{Hosts: clusterHosts, Daemons: daemons}, create)
	for _, services := range []int{fewServices, limit.ClusterServices.Most - daemons} {
		p.add(busy(2500, services), roll)
		p.add(busy(clusterHosts, services), roll)
		p.add(busy(4000, services), replace, remove)
	}
	p.add(busy(clusterHosts, 0), remove)
	return p
}

// tenth has a tenth of the hosts, under the same load.
func (s Size) tenth() Size {
	s.Hosts, s.Standalone = s.Hosts/10, s.Standalone/10
	return s
}

// add plans each operation with the template's waits and without them.
func (p *Plan) add(size Size, operations ...string) {
	for _, operation := range operations {
		for seed := uint64(1); seed == 1 || seed <= seeds && size.Hosts <= fewHosts; seed++ {
			c := Case{Operation: operation, Size: size.complete(), Seed: seed}
			p.Cases = append(p.Cases, c)
			if c.NoWaits = true; operation != create {
				p.Cases = append(p.Cases, c)
			}
		}
	}
}

// Report is all that a plan has measured.
type Report struct {
	Runs      []Measurement `json:"runs"`
	Attach    []Attach      `json:"attach"`
	Peers     Peers         `json:"peers"`
	Steward   Steward       `json:"steward"`
	Snapshot  Snapshot      `json:"snapshot"`
	Memory    Memory        `json:"memory,omitzero"`
	ColdStart ColdStart     `json:"cold_start,omitzero"`
}

// ColdStart is the median time to the first answer, on this machine.
type ColdStart struct {
	Function float64 `json:"function_ms"`
	Empty    float64 `json:"empty_ms"`
}

// Run carries out the plan on all cores. Whatever fails, it measures the rest, and the report has it.
func (p Plan) Run(ctx context.Context) (Report, error) {
	r := Report{Runs: make([]Measurement, len(p.Cases)), Attach: make([]Attach, p.AttachSeeds)}
	var memory sync.WaitGroup
	var startErr, memoryErr error
	if p.Function != "" {
		// The cold start comes first, while the machine is idle. The function then mostly waits on the wall clock.
		var function, empty time.Duration
		function, empty, startErr = coldStart(ctx, p.Function, p.Empty, coldStartRounds)
		r.ColdStart = ColdStart{1000 * function.Seconds(), 1000 * empty.Seconds()}
		memory.Go(func() { r.Memory, memoryErr = MeasureMemory(ctx, p.Function, p.Memory) })
	}
	err := inParallel(p.jobs(ctx, &r))
	memory.Wait()
	return r, errors.Join(startErr, memoryErr, err)
}

// jobs has the largest first, so that the cores end together. Each fills its own part of the report.
func (p Plan) jobs(ctx context.Context, r *Report) []func() error {
	jobs := []func() error{
		func() (err error) { r.Peers, err = MeasurePeers(p.Peers); return err },
		func() (err error) { r.Steward, err = MeasureSteward(p.Stewarded, 1); return err },
		func() (err error) { r.Snapshot, err = MeasureSnapshot(ctx, p.Snapshot); return err },
	}
	order := make([]int, len(p.Cases))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Cases[b].tasks(), p.Cases[a].tasks()) })
	for _, i := range order {
		jobs = append(jobs, func() (err error) {
			if r.Runs[i], err = p.Cases[i].Measure(); p.Measured != nil {
				p.Measured(r.Runs[i])
			}
			return err
		})
	}
	for i := range p.AttachSeeds {
		jobs = append(jobs, func() (err error) { r.Attach[i], err = MeasureAttach(i + 1); return err })
	}
	return jobs
}

func inParallel(jobs []func() error) error {
	errs, cores := make([]error, len(jobs)), make(chan struct{}, runtime.GOMAXPROCS(0))
	var all sync.WaitGroup
	for i, job := range jobs {
		cores <- struct{}{}
		all.Go(func() {
			errs[i] = job()
			<-cores
		})
	}
	all.Wait()
	return errors.Join(errs...)
}

package bench

import (
	"context"
	"errors"
	"slices"
)

const (
	// manyStacks is how many associations are made at once: all that a cluster can hold.
	manyStacks      = 20
	coldStartRounds = 200
)

// Plan says what to measure.
type Plan struct {
	// Sizes count towards the targets, smallest first. Extra sizes are only shown.
	Sizes, Extra []Size
	// Seeds is how often each simulated operation runs.
	Seeds uint64
	// Function and Empty are the registry's bootstrap and the empty handler. Without them neither memory nor the cold
	// start is measured.
	Function, Empty string
}

// Report is all that a plan has measured.
type Report struct {
	Runs      []Measurement `json:"runs"`
	ExtraRuns []Measurement `json:"extra_runs"`
	// AttachOne and AttachMany are the times of the seed with the worst ratio between them.
	AttachOne  float64  `json:"attach1_s"`
	AttachMany float64  `json:"attach20_s"`
	Snapshot   Snapshot `json:"snapshot"`
	Models     Models   `json:"baseline_models"`
	Real       *Real    `json:"real_function,omitempty"`
}

// Models holds the baselines.
type Models struct {
	LockedPuts float64     `json:"locked_puts20_s"`
	BySize     []SizeModel `json:"by_size"`
}

// SizeModel holds the baselines that depend on the size.
type SizeModel struct {
	Size
	RollOneByOne    float64 `json:"roll_one_by_one_s"`
	DeleteUndrained float64 `json:"delete_undrained_s"`
	TasksKilled     int     `json:"delete_undrained_tasks_killed"`
}

// Real is what was measured of the real binary, on this machine.
type Real struct {
	PeakRSS        float64 `json:"peak_rss_mb"`
	ColdStart      float64 `json:"cold_start_ms"`
	EmptyColdStart float64 `json:"empty_cold_start_ms"`
}

// Run carries out the plan.
func (p Plan) Run(ctx context.Context) (r Report, err error) {
	if len(p.Sizes) == 0 || p.Seeds == 0 {
		return r, errors.New("the benchmark needs at least one size and one seed")
	}
	// The cold start comes first, while this process is small and its collector idle.
	if p.Function != "" {
		if r.Real, err = p.measureReal(ctx); err != nil {
			return r, err
		}
	}
	if r.Runs, err = p.measure(p.Sizes); err != nil {
		return r, err
	}
	if r.ExtraRuns, err = p.measure(p.Extra); err != nil {
		return r, err
	}
	if r.AttachOne, r.AttachMany, err = p.attach(); err != nil {
		return r, err
	}
	if r.Snapshot, err = MeasureSnapshot(ctx, p.Sizes[len(p.Sizes)-1]); err != nil {
		return r, err
	}
	r.Models, err = p.model()
	return r, err
}

func (p Plan) measure(sizes []Size) ([]Measurement, error) {
	runs := []Measurement{}
	for _, size := range sizes {
		for _, o := range operations() {
			for seed := range p.Seeds {
				m, err := o.measure(size, seed+1)
				if err != nil {
					return nil, err
				}
				runs = append(runs, m)
			}
		}
	}
	return runs, nil
}

func (p Plan) attach() (worstOne, worstMany float64, err error) {
	for seed := range p.Seeds {
		single, err := attachAtOnce(1, seed+1)
		if err != nil {
			return 0, 0, err
		}
		many, err := attachAtOnce(manyStacks, seed+1)
		if err != nil {
			return 0, 0, err
		}
		if seed == 0 || many.Seconds()/single.Seconds() > worstMany/worstOne {
			worstOne, worstMany = single.Seconds(), many.Seconds()
		}
	}
	return worstOne, worstMany, nil
}

func (p Plan) model() (Models, error) {
	locked, err := lockedPuts(manyStacks)
	models := Models{LockedPuts: locked.Seconds()}
	for _, size := range p.Sizes {
		roll, rollErr := rollOneByOne(size)
		deletion, killed, deleteErr := deleteUndrained(size)
		models.BySize, err = append(models.BySize, SizeModel{size, roll.Seconds(), deletion.Seconds(), killed}), errors.Join(err, rollErr, deleteErr)
	}
	return models, err
}

func (p Plan) measureReal(ctx context.Context) (*Real, error) {
	ours, empty, err := coldStart(ctx, p.Function, p.Empty, coldStartRounds)
	if err != nil {
		return nil, err
	}
	peak, err := peakRSS(ctx, p.Function, slices.MaxFunc(p.Sizes, func(a, b Size) int { return a.Hosts - b.Hosts }))
	return &Real{PeakRSS: float64(peak) / (1 << 20), ColdStart: 1000 * ours.Seconds(), EmptyColdStart: 1000 * empty.Seconds()}, err
}

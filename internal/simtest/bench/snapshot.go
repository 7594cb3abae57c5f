package bench

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// Snapshot is one run of ecscap snapshot. Its time is simulated.
type Snapshot struct {
	Size
	Took       float64 `json:"took_s"`
	Calls      int     `json:"calls"`
	QuotaShare float64 `json:"quota_share"`
	Bytes      int     `json:"bytes"`
}

func (s Snapshot) String() string {
	return fmt.Sprintf("A snapshot of %d hosts and %d tasks takes %.0f s and %d calls, at a quota share of %.2f, and has %.1f MB.",
		s.Hosts, s.tasks(), s.Took, s.Calls, s.QuotaShare, float64(s.Bytes)/1e6)
}

// MeasureSnapshot is an error if the snapshot lacks a host or a task.
func MeasureSnapshot(ctx context.Context, size Size) (Snapshot, error) {
	w, m := newWorld(size, sim.Options{Seed: 1, SkipWire: true}), Snapshot{Size: size}
	if w.prepareServing(); w.err == nil {
		w.fail(m.take(ctx, w))
	}
	if err := w.close(); err != nil {
		return m, fmt.Errorf("snapshot of %d hosts: %w", size.Hosts, err)
	}
	return m, nil
}

func (s *Snapshot) take(ctx context.Context, w *world) error {
	w.meter = &meter{}
	start, reader := w.Loop.Now(), cloud.Principal{Name: "snapshot", Actions: inventory.Permissions(), Product: true}
	inv, err := inventory.Read(ctx, awsapi.Env{Config: w.Gateway.Config(reader), Clock: w.Loop, Log: slog.New(slog.DiscardHandler)}, inventory.Options{})
	if err != nil {
		return err
	}
	c := inv.Cluster(clusterName)
	if len(inv.Unknown) > 0 || len(c.ContainerInstances) != s.Hosts || len(c.Tasks) != s.tasks() || len(inv.Group(blue).Instances) != s.Hosts {
		return fmt.Errorf("it is not whole, and has these unknown: %v", inv.Unknown)
	}
	var saved bytes.Buffer
	err = inv.Save(&saved)
	s.Took, s.QuotaShare, s.Bytes = w.Loop.Now().Sub(start).Seconds(), w.meter.quotaShare(), saved.Len()
	for _, calls := range w.meter.calls {
		s.Calls += calls
	}
	return err
}

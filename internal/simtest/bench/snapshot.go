package bench

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/inventory"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// Snapshot is one run of ecscap snapshot. Its time is simulated.
type Snapshot struct {
	Size
	Took  float64 `json:"took_s"`
	Bytes int     `json:"bytes"`
	Usage
}

func (s Snapshot) String() string {
	return fmt.Sprintf("A snapshot of %s hosts and %s tasks takes %.0f s and %s calls, at a quota share of %.2f, and has %.1f MB.",
		number(s.Hosts), number(s.allTasks()), s.Took, number(s.Calls), s.QuotaShare, float64(s.Bytes)/1e6)
}

func (s Snapshot) allTasks() int { return s.tasks() + s.Daemons*s.Hosts + s.Standalone }

// MeasureSnapshot is an error if the snapshot lacks a host or a task.
func MeasureSnapshot(ctx context.Context, size Size) (Snapshot, error) {
	m := Snapshot{Size: size.complete()}
	if err := m.check(); err != nil {
		return m, err
	}
	w := usualWorld(Case{Size: m.Size, Seed: 1})
	if w.prepareServing(); w.err == nil {
		w.fail(m.take(ctx, w))
	}
	if err := w.close(); err != nil {
		return m, fmt.Errorf("snapshot of %d hosts: %w", size.Hosts, err)
	}
	return m, nil
}

func (s *Snapshot) take(ctx context.Context, w *world) error {
	w.startMeter()
	start, reader := w.Loop.Now(), cloud.Principal{Name: "snapshot", Actions: inventory.Permissions(), Product: true}
	inv, err := inventory.Read(ctx, awsapi.Env{Config: w.Gateway.Config(reader), Clock: w.Loop, Log: slog.New(slog.DiscardHandler)}, inventory.Options{})
	if err != nil {
		return err
	}
	c := inv.Cluster(clusterName)
	if len(inv.Unknown) > 0 || len(c.ContainerInstances) != s.Hosts || len(c.Tasks) != s.allTasks() || len(inv.Group(w.pool(blue, 0)).Instances) != s.Hosts/s.Pools {
		return fmt.Errorf("it is not whole, and has these unknown: %v", inv.Unknown)
	}
	var saved bytes.Buffer
	err = inv.Save(&saved)
	s.Took, s.Usage, s.Bytes = w.Loop.Now().Sub(start).Seconds(), w.meter.usage(), saved.Len()
	return err
}

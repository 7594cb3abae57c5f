// Package compute simulates ECS, EC2 Auto Scaling, EC2 and CodeDeploy.
package compute

import "cfn-ecs-capacity/internal/sim/cloud"

// World is the compute services of one account.
type World struct {
	gw             *cloud.Gateway
	lat            Latencies
	stats          Stats
	serviceDeleted []func(cluster, service string)
}

// New registers the services' operations with g. The zero Latencies means DefaultLatencies.
func New(g *cloud.Gateway, latencies Latencies) *World {
	if latencies == (Latencies{}) {
		latencies = DefaultLatencies()
	}
	return &World{gw: g, lat: latencies}
}

// OnServiceDeleted calls fn with the short names of each service that becomes INACTIVE.
func (w *World) OnServiceDeleted(fn func(cluster, service string)) {
	w.serviceDeleted = append(w.serviceDeleted, fn)
}

// ResetStats starts the counts afresh.
func (w *World) ResetStats() { w.stats = Stats{} }

// Snapshot describes everything that exists, one line a thing.
func (w *World) Snapshot() map[string]string { return map[string]string{} }

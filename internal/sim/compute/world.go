// Package compute simulates ECS, EC2 Auto Scaling, EC2 and CodeDeploy.
//
// It is event-driven. A change wakes the scheduler of its cluster or group,
// which looks at everything again a moment later; when nothing changes, nothing
// runs. Chance affects only the order and paging of replies, never a placement
// or an identifier, so two runs that make the same writes end in the same state.
//
// Each behaviour names its source, or says that it is assumed. Where an
// assumption matters to a client, a quirk turns it the other way. A source such as
// ecs/cluster_create_active is one of AWS's checks in aws/aws-emulator-evaluation-suite.
package compute

import (
	"fmt"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// IAM prefixes.
const (
	serviceECS         = "ecs"
	serviceAutoScaling = "autoscaling"
	serviceEC2         = "ec2"
	serviceCodeDeploy  = "codedeploy"
)

// Statuses that ECS gives as plain strings.
const (
	statusActive       = "ACTIVE"
	statusInactive     = "INACTIVE"
	statusDraining     = "DRAINING"
	statusPrimary      = "PRIMARY"
	statusProvisioning = "PROVISIONING"
	statusPending      = "PENDING"
	statusRunning      = "RUNNING"
	statusStopped      = "STOPPED"
	statusDeleted      = "DELETED"
)

// World is the compute services of one account.
type World struct {
	gw       *cloud.Gateway
	lat      Latencies
	stats    Stats
	watchers []Watcher
	levers   levers
	// stacks is nil in an account without CloudFormation.
	stacks Stacks
	// isolation is nil until Isolate.
	isolation *isolation
	// reservedTasks counts each replica service's desired count, and each daemon or standalone task that has not stopped.
	reservedTasks int
	// serials counts the identifiers given out, by kind.
	serials map[string]uint64
	// serialBase and facts are zero unless a snapshot has been loaded.
	serialBase uint64
	facts      facts

	clusters    table[*cluster]
	providers   table[*provider]
	definitions map[string][]*definition // by family, in order of revision

	groups         table[*group]
	instances      table[*instance]
	templates      table[*template] // by id
	configurations map[string]recipe
	zoneIDs        map[string]string

	applications    map[string]*application
	codeDeployments table[*codeDeployment]

	serviceDeleted []func(cluster, service string)
}

// New registers the services' operations with g. The zero Latencies means DefaultLatencies.
func New(g *cloud.Gateway, latencies Latencies) *World {
	if latencies == (Latencies{}) {
		latencies = DefaultLatencies()
	}
	w := &World{
		gw: g, lat: latencies, levers: newLevers(),
		stats:          Stats{Health: map[string]Health{}},
		serials:        map[string]uint64{},
		definitions:    map[string][]*definition{},
		configurations: map[string]recipe{},
		zoneIDs:        map[string]string{},
		applications:   map[string]*application{},
	}
	defineQuirks(g)
	w.addFargateProviders()
	for _, register := range []func(){
		w.handleClusters, w.handleProviders, w.handleECSTags, w.handleDefinitions,
		w.handleServices, w.handleTaskSets, w.handleHosts, w.handleTasks,
		w.handleGroups, w.handleGroupReads, w.handleGroupSettings, w.handleMembers, w.handleHooks,
		w.handleWarmPools, w.handleSchedules, w.handleConfigurations,
		w.handleTemplates, w.handleInstances, w.handleApplications, w.handleCodeDeployments,
	} {
		register()
	}
	return w
}

// Latencies returns the latencies in force.
func (w *World) Latencies() Latencies { return w.lat }

// OnServiceDeleted calls fn with the short names of each service that becomes INACTIVE.
func (w *World) OnServiceDeleted(fn func(cluster, service string)) {
	w.serviceDeleted = append(w.serviceDeleted, fn)
}

func (w *World) now() time.Time { return w.gw.Loop.Now() }

func (w *World) after(d time.Duration, fn func()) *vtime.Timer { return w.gw.Loop.After(d, fn) }

// serial returns the next number of a kind, scrambled so that identifiers do not sort by age.
func (w *World) serial(kind string) uint64 {
	w.serials[kind]++
	return scramble(w.serialBase + w.serials[kind] + uint64(len(kind))<<48)
}

// scramble is a bijection: multiplying by an odd number and folding the high bits down lose nothing.
func scramble(n uint64) uint64 {
	n *= 0x9e3779b97f4a7c15
	return n ^ n>>29
}

// hexID returns an identifier in the form of a task's.
func (w *World) hexID(kind string) string {
	n := w.serial(kind)
	return fmt.Sprintf("%016x%016x", n, scramble(n))
}

func (w *World) uuid(kind string) string {
	id := w.hexID(kind)
	return id[:8] + "-" + id[8:12] + "-" + id[12:16] + "-" + id[16:20] + "-" + id[20:]
}

// alarm is a timer that many events may ask for, and that rings once, at the earliest time asked.
type alarm struct {
	due   time.Time
	timer *vtime.Timer
}

func (a *alarm) set(w *World, d time.Duration, fn func()) {
	due := w.now().Add(d)
	if a.timer != nil && !due.Before(a.due) {
		return
	}
	a.timer.Stop()
	a.due = due
	a.timer = w.after(d, func() {
		a.timer = nil
		fn()
	})
}

// table finds the latest thing of each name. It also keeps every thing ever
// added, in order, so that a position in all is a stable paging token.
type table[T any] struct {
	byName map[string]T
	all    []T
}

func (t *table[T]) add(name string, item T) {
	if t.byName == nil {
		t.byName = map[string]T{}
	}
	t.byName[name] = item
	t.all = append(t.all, item)
}

// shortName reduces an ECS ARN to its last part, and leaves a name as it is.
func shortName(nameOrARN string) string {
	return nameOrARN[strings.LastIndexByte(nameOrARN, '/')+1:]
}

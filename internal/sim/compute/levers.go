package compute

import (
	"encoding/json"
	"fmt"
	"time"
)

// levers are the troubles that a test has asked for. Most are keyed by name, and
// may be set before the thing exists, so that a template can pick them.
type levers struct {
	launchHooksCompleted bool

	images          map[string]Image
	families        map[string]Family
	provisioning    map[string]time.Duration
	updateFailures  map[string]string
	busyUntil       map[string]time.Time
	stuckProtection map[string]bool
	objects         map[string]string
	parameters      map[string]string
	exhausted       map[string]bool
	failedUntil     map[string]time.Time
	// duds is how many of the next hosts never join.
	duds int
	// recommendations is nil without a rule for them.
	recommendations func(json.RawMessage)
}

func newLevers() levers {
	return levers{
		images: map[string]Image{}, families: map[string]Family{}, provisioning: map[string]time.Duration{},
		updateFailures: map[string]string{}, busyUntil: map[string]time.Time{}, stuckProtection: map[string]bool{},
		objects: map[string]string{}, exhausted: map[string]bool{}, failedUntil: map[string]time.Time{},
		parameters: map[string]string{},
	}
}

// Image says what is wrong with a machine image.
type Image struct {
	// NeverJoins keeps its hosts from registering with ECS.
	NeverJoins bool
	// LaunchError, if set, makes every launch fail with this reason.
	LaunchError string
	// DaemonFails makes daemon tasks fail to start on its hosts.
	DaemonFails bool
	// TasksCrashAfter, if set, makes every task on its hosts exit this long after it has started, daemons too.
	TasksCrashAfter time.Duration
	// JoinsWhileWarm lets its hosts register from a running warm pool, as an agent does without ECS_WARM_POOLS_CHECK.
	JoinsWhileWarm bool
}

// SetImage sets how instances of an image id behave from now on.
func (w *World) SetImage(id string, image Image) { w.levers.images[id] = image }

// SpoilNextHosts keeps the next n instances that start for service, in any group, from ever registering with ECS.
// It replaces any count that is left from an earlier call.
func (w *World) SpoilNextHosts(n int) { w.levers.duds = n }

// Backdate makes instances older, as if they had been launched d earlier.
func (w *World) Backdate(d time.Duration, instanceIDs ...string) {
	for _, id := range instanceIDs {
		in := w.instances.byName[id]
		in.born = in.born.Add(-d)
	}
}

// ExhaustCapacity makes every launch of an instance type fail from now on. A mixed group turns to its other types.
func (w *World) ExhaustCapacity(instanceType string) { w.levers.exhausted[instanceType] = true }

// Family says how the tasks of a task definition behave.
type Family struct {
	// StartTime and StopTime, if set, replace those of Latencies, and StopTime any stop timeout.
	StartTime, StopTime time.Duration
	// RunTime, if set, is how long a task runs before it exits by itself.
	RunTime time.Duration
	// Fails makes every task stop instead of reaching RUNNING.
	Fails bool
}

// SetFamily sets how tasks behave from now on. name is a family, or "family:revision", which wins over it.
func (w *World) SetFamily(name string, family Family) { w.levers.families[name] = family }

// HoldProvider keeps a capacity provider in PROVISIONING for d: from now if it is ACTIVE, else from its creation.
func (w *World) HoldProvider(name string, d time.Duration) {
	if p := w.findProvider(name); p != nil && !p.inactive() {
		p.provision(d)
		return
	}
	w.levers.provisioning[name] = d
}

// FailProviderUpdate makes a capacity provider's next update end in UPDATE_FAILED (pulumi/pulumi-aws#6018).
func (w *World) FailProviderUpdate(name, reason string) { w.levers.updateFailures[name] = reason }

// KeepBusy keeps a cluster's attachments in UPDATE_IN_PROGRESS until d from now.
// A cluster that does not exist yet becomes busy with its first update.
func (w *World) KeepBusy(cluster string, d time.Duration) {
	w.levers.busyUntil[cluster] = w.now().Add(d)
	if cl, err := w.activeCluster(&cluster); err == nil {
		cl.startUpdate(d)
	}
}

// StickProtection makes ECS never lift the scale-in protection of a group's instances (aws/containers-roadmap#2814).
func (w *World) StickProtection(group string) { w.levers.stuckProtection[group] = true }

// StoreRevision stands in for S3: it gives the AppSpec of a CodeDeploy revision in a bucket.
func (w *World) StoreRevision(bucket, key, appSpec string) {
	w.levers.objects[bucket+"/"+key] = appSpec
}

// SetAgentConnected cuts off or restores an instance's ECS agent. While it is
// cut off the host takes no task, none of its tasks starts or stops, and its termination does not deregister it.
func (w *World) SetAgentConnected(instanceID string, connected bool) error {
	in := w.instances.byName[instanceID]
	if in == nil || in.host == nil || !in.host.registered() || in.cur.power != powerRunning {
		return fmt.Errorf("%s is not a running container instance", instanceID)
	}
	in.host.setConnected(connected)
	return nil
}

// MoveAgent restarts an idle instance's agent, without its state, in another cluster. The first registration stays behind.
func (w *World) MoveAgent(instanceID, cluster string) error {
	if err := w.SetAgentConnected(instanceID, false); err != nil {
		return err
	}
	in := w.instances.byName[instanceID]
	in.host, in.agent.cluster = nil, cluster
	in.join()
	return nil
}

// InterruptSpot gives an instance two minutes' notice and then terminates it, protected or not
// (EC2 User Guide, "Spot Instance interruption notices"). It need not have been launched as Spot.
func (w *World) InterruptSpot(instanceID string) error {
	in := w.instances.byName[instanceID]
	if in == nil || in.cur.power != powerRunning {
		return fmt.Errorf("%s is not a running instance", instanceID)
	}
	if in.host != nil && in.host.registered() && in.spotDraining() {
		in.host.drain(actor{name: Spot})
	}
	w.after(2*time.Minute, func() { in.powerOff(termination{"its Spot capacity was reclaimed", actor{name: Spot}}) })
	return nil
}

// SetClusterBusy changes how long a cluster refuses a put after another. AWS does not document that time.
func (w *World) SetClusterBusy(d time.Duration) { w.lat.ClusterBusy = d }

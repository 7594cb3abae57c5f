package compute

import ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

// Watcher is told of what no call's input shows, as it happens. Its functions must change nothing.
type Watcher struct {
	Killed  func(Kill)
	Lost    func(Loss)
	Resized func(Resize)
	// Changing is called before any change to the state of anything. It alone may be nil.
	Changing func()
}

// Watch adds a watcher.
func (w *World) Watch(watcher Watcher) { w.watchers = append(w.watchers, watcher) }

func (w *World) announceChange() {
	for _, watcher := range w.watchers {
		if watcher.Changing != nil {
			watcher.Changing()
		}
	}
}

// Actor is whoever is answerable for a change: a principal, or a part of AWS that acted alone.
type Actor struct {
	Name string
	// Product is true for this project's handlers and the steward.
	Product bool
}

// The names of some actors that are no principals.
const (
	Spot        = "Spot"
	Schedule    = processSchedule
	Rebalancing = processRebalance
	// Container is a task's own container, when it exits.
	Container = "its container"
)

func (a actor) exported() Actor { return Actor{a.name, a.product} }

// Loss is a healthy task of a service that is no longer so.
type Loss struct {
	// Service is as the loss has left it.
	Service ServiceCount
	// Group is empty for a task that had no host.
	Group string
	// By is who took the host away, or Container. It is empty for a task that was told to stop.
	By        Actor
	DrainedBy Actor
}

func (t *task) noteLoss() {
	s, w := t.deployment.service, t.cluster.w
	var loss Loss
	if h := t.cur.host; h != nil {
		loss.Group, loss.DrainedBy = h.instance.group.name, h.drainedBy.exported()
	}
	switch t.cur.stopCode {
	case stopHostLost:
		loss.By = t.cur.host.lostBy.exported()
	case ecstypes.TaskStopCodeEssentialContainerExited:
		loss.By, s.lastExit = Actor{Name: Container}, w.now()
	}
	if s.cur.status == statusActive {
		loss.Service = s.count()
		for _, watcher := range w.watchers {
			watcher.Lost(loss)
		}
	}
}

// Resize is a write of a group's sizes, which may leave them as they were.
type Resize struct {
	Group    string
	From, To Sizes
	By       Actor
}

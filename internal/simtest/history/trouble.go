package history

import (
	"slices"
	"time"
)

// trouble is a time in which the history itself makes things hard. Harm that it explains is not the product's.
type trouble struct {
	// team and cluster say whom it affects. Both are empty when that is everyone.
	team, cluster string
	// takesRoom says that it takes hosts away or adds tasks, so a service may be short through nobody's fault. Any
	// other trouble only holds things up, which may fail an operation but must cost no task.
	takesRoom   bool
	from, until time.Time
}

// note adds a trouble that lasts until over is called, and for some time after that.
func (w *world) note(t trouble, after time.Duration) (over func()) {
	t.from, t.until = w.Loop.Now(), w.Loop.Now().Add(forever)
	at := len(w.troubles)
	w.troubles = append(w.troubles, t)
	return func() { w.troubles[at].until = w.Loop.Now().Add(after) }
}

// noteLostRoom records that room is taken from a team.
func (w *world) noteLostRoom(t *team, after time.Duration) (over func()) {
	return w.note(trouble{team: t.name, cluster: t.last.Cluster, takesRoom: true}, after)
}

// noteLostClusterRoom records that room is taken from any team of a cluster.
func (w *world) noteLostClusterRoom(cluster string, after time.Duration) (over func()) {
	return w.note(trouble{cluster: cluster, takesRoom: true}, after)
}

// noteLostHosts records that a team's group loses hosts to somebody else.
func (w *world) noteLostHosts(t *team, length time.Duration) {
	t.lostHosts = true
	w.noteLostRoom(t, length)()
}

// obstruct notes that a team's operations, or with nil everyone's, may be held up.
func (w *world) obstruct(t *team, length time.Duration) {
	var held trouble
	if t != nil {
		held.team = t.name
	}
	w.note(held, length)()
}

// foresee notes the trouble that a template asks for, which no handler can refuse: more tasks, an operation while a
// person's tasks wait for any room that it frees, or whatever AWS's own type
// of group does with new hosts.
func (w *world) foresee(t *team, n *design) (over func()) {
	was := t.deployed
	switch {
	case was == nil && n.Service != "declared" && n.Service != "none":
		return w.noteLostClusterRoom(n.Cluster, 0) // The service starts with a launch type, on anybody's hosts.
	case was == nil, n.Tasks > was.Tasks, n.ImageTag != was.ImageTag && n.MinHealthy < 100, w.visitorWaits(t):
		return w.noteLostRoom(t, 0)
	case n.Layout == native && n.Group() == was.Group() && (n.Image != was.Image || n.Type != was.Type || n.Subnets != was.Subnets):
		return w.noteLostRoom(t, forever)
	}
	return func() {}
}

// roams reports whether a team's tasks may be on other teams' hosts.
func (t *team) roams() bool {
	return t.last != nil && t.last.Service != "declared" && t.last.Service != "none"
}

// sharesHosts reports whether the tasks of a cluster's teams may be on each other's hosts.
func (w *world) sharesHosts(cluster string) bool {
	return slices.ContainsFunc(w.teams, func(t *team) bool { return t.roams() && t.last.Cluster == cluster })
}

// troubled reports whether a team had trouble between two times. With nil it asks about any team of the cluster.
func (w *world) troubled(t *team, cluster string, from, until time.Time, onlyLostRoom bool) bool {
	return slices.ContainsFunc(w.troubles, func(x trouble) bool {
		mine := t != nil && x.team == t.name || x.team == "" && x.cluster == "" ||
			x.cluster == cluster && (x.team == "" || t == nil || w.sharesHosts(cluster))
		return mine && (x.takesRoom || !onlyLostRoom) && !x.from.After(until) && x.until.After(from)
	})
}

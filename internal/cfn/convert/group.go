package convert

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/cfn/convert/source"
)

// readinessMinutes is the default of Readiness.TimeoutMinutes.
const readinessMinutes = 15

func (a *adoption) writeGroup(id string) {
	first, last := a.naming(id, "AutoScalingGroupName"), a.rolling(id)
	var parts []string
	if at := slices.IndexFunc(a.members, func(m *member) bool { return m.group == id }); at >= 0 {
		m := a.members[at]
		first, parts = append(first, source.P("Cluster", a.clusterOfList(m.list))), []string{m.provider, m.list}
		last = append(last, a.ownProvider(m))
	} else {
		first = append(first, source.P("Cluster", a.clusterOf(id)))
	}
	if !a.properties(id).Get("NewInstancesProtectedFromScaleIn").Exists() { // Ours would turn it on.
		protected := a.pin(id+"Protected", func(u *use) string { return strconv.FormatBool(a.live.Groups[physical(id)(u)].Protected) })
		if text, literal := protected.(string); literal {
			protected = text == "true"
		}
		a.properties(id).Get("NewInstancesProtectedFromScaleIn").Set(protected)
	}
	a.fillGaps(a.properties(id).Get("NewInstancesProtectedFromScaleIn"), false)
	for _, p := range last {
		a.properties(id).InsertAfter("", p)
	}
	a.resource(id).Get("UpdatePolicy").Delete()
	a.resource(id).Get("CreationPolicy").Delete()
	a.retype(id, "AutoScalingGroup", first, parts...)
	a.noteNeighbours(id)
}

// clusterOf names the cluster that a group's hosts join: by its resource, by a parameter, or else as it is called.
func (a *adoption) clusterOf(id string) any {
	joined := func(u *use) string { return a.live.Groups[physical(id)(u)].Cluster }
	always := func(valueOf func(*use) string) bool {
		return !slices.ContainsFunc(a.uses, func(u *use) bool { return valueOf(u) != joined(u) })
	}
	for _, r := range a.written.Get("Resources").Children() {
		if other := r.Name(); a.typeOf(other) == clusterType && always(physical(other)) &&
			(a.kinds[other] == cluster || !slices.Contains(a.reach(other, func(string) bool { return true }), id)) {
			return ref(other)
		}
	}
	for _, p := range a.written.Get("Parameters").Children() {
		if strings.Contains(strings.ToLower(p.Name()), "cluster") && always(func(u *use) string { return u.Parameters[p.Name()] }) {
			return ref(p.Name())
		}
	}
	return a.pin(id+"Cluster", joined)
}

// rolling says in RollingUpdate and Readiness what the native policies did. A host has more to do to be ready than to
// signal, so a timeout is never shortened.
func (a *adoption) rolling(id string) source.Map {
	update := a.resource(id).Get("UpdatePolicy")
	native := update.Get("AutoScalingRollingUpdate")
	var rolling, all source.Map
	if size := native.Get("MaxBatchSize"); size.Exists() {
		rolling = append(rolling, size.Pair())
	}
	timeout, pause := a.duration(a.resource(id).Get("CreationPolicy", "ResourceSignal", "Timeout")), a.duration(native.Get("PauseTime"))
	if signals := native.Get("WaitOnResourceSignals"); signals.Exists() && !strings.EqualFold(signals.Text(), "false") {
		timeout = max(timeout, pause)
	} else if pause > 0 {
		rolling = append(rolling, source.P("PauseSeconds", int(pause.Seconds())))
	}
	if alarms := update.Get("AutoScalingInstanceRefresh", "Preferences", "AlarmSpecification", "Alarms"); alarms.Exists() {
		rolling = append(rolling, alarms.Pair())
	}
	if len(rolling) > 0 {
		all = append(all, source.Pair{Key: "RollingUpdate", Value: rolling, Comments: update.Comments()})
	}
	if minutes := int(math.Ceil(timeout.Minutes())); minutes > readinessMinutes {
		all = append(all, source.P("Readiness", source.Map{source.P("TimeoutMinutes", minutes)}))
	}
	if !update.Exists() {
		a.note("%s had no UpdatePolicy. From now on a new launch template version replaces its hosts, draining each.", id)
	}
	return all
}

var isoDuration = regexp.MustCompile(`^PT(\d+H)?(\d+M)?(\d+S)?$`)

func (a *adoption) duration(n source.Node) time.Duration {
	if !isoDuration.MatchString(n.Text()) {
		if n.Exists() {
			a.note("%s is not carried over, because a function gives it: the default applies.", strings.Join(n.Path[1:], "."))
		}
		return 0
	}
	length, _ := time.ParseDuration(strings.ToLower(n.Text()[len("PT"):])) // PT alone is none.
	return length
}

var signals = regexp.MustCompile(`cfn-signal|should-signal|signal-resource`)

func (a *adoption) noteNeighbours(id string) {
	if signals.MatchString(fmt.Sprint(a.written.Get("Resources").Plain())) {
		a.note("Nothing waits for a signal from the hosts of %s any more: they are ready once they have joined the cluster. Their "+
			"cfn-signal fails, as it does today outside a stack operation.", id)
	}
	for _, r := range a.written.Get("Resources").Children() {
		if a.typeOf(r.Name()) == "AWS::AutoScaling::LifecycleHook" && refOf(r.Get("Properties", "AutoScalingGroupName")) == id {
			a.note("The lifecycle hook %s stays, with whatever answers it. Stack operations no longer need it to drain %s.", r.Name(), id)
		}
	}
}

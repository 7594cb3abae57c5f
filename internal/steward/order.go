package steward

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"cfn-ecs-capacity/handlers/autoscalinggroup"
	"cfn-ecs-capacity/handlers/clustercapacityprovider"
)

const (
	// mostSingle is how many resources that need calls of their own are all looked at in every run. Beyond it they take turns.
	mostSingle = 100
	// turnEvery is the number of minutes between a resource's turns. A group's hosts are read only in its turn, since they
	// cost far more than the group.
	turnEvery = 5
	// activeFirstFor is how long work under way goes before the resources whose turn it is.
	activeFirstFor = 20 * time.Second
	// lookTime is allowed for each look at a resource at rest.
	lookTime = 100 * time.Millisecond
)

// active reports whether the resource has work under way or about to begin, or something amiss.
func (r Resource) active(now time.Time) bool {
	operation, notes := r.Record.Value.Operation, r.Notes.Value
	return r.begun() || operation.Abandoned(now) || mayBeDropped(operation) || r.shrinkIsDue(now) ||
		notes.Missing != nil || !notes.SurplusSince.IsZero() || notes.ErrorBackoff.Count > 0
}

// hasTurn reports whether this is the resource's minute.
func (r Resource) hasTurn(now time.Time) bool { return r.minute(now)%turnEvery == 0 }

// minute counts minutes from a start of the resource's own.
func (r Resource) minute(now time.Time) int64 {
	return now.Unix()/60 + int64(crc32.ChecksumIEEE([]byte(r.ID)))
}

// agenda is the visits that a run has yet to make. The active ones and those whose turn it is are due, and the others get
// the time that is left.
type agenda struct {
	started             time.Time
	active, turn, other []*visit
	glance              glance
}

func newAgenda(visits []*visit, now time.Time) *agenda {
	a := &agenda{started: now}
	for _, v := range visits {
		switch v.agenda, v.underWay = a, v.begun(); {
		case v.active(now):
			a.active = append(a.active, v)
		case v.hasTurn(now):
			a.turn = append(a.turn, v)
		default:
			a.other = append(a.other, v)
		}
	}
	shared := slices.DeleteFunc(slices.Clone(a.other), func(v *visit) bool {
		return v.Type != autoscalinggroup.Type.Name && v.Type != clustercapacityprovider.Type.Name
	})
	if len(a.other)-len(shared) > mostSingle {
		a.other = shared
	}
	a.active, a.turn, a.other = rotate(a.active, now), rotate(a.turn, now), rotate(a.other, now)
	// What has been begun ends before more is.
	slices.SortStableFunc(a.active, func(x, y *visit) int { return cmp.Compare(y.urgency(), x.urgency()) })
	return a
}

func (v *visit) urgency() int {
	if v.underWay && v.Notes.Value.ErrorBackoff.Count == 0 {
		return 1
	}
	return 0
}

func (a *agenda) due() int { return len(a.active) + len(a.turn) }

func (a *agenda) queues(now time.Time) []*[]*visit {
	if now.Sub(a.started) < activeFirstFor {
		return []*[]*visit{&a.active, &a.turn, &a.other}
	}
	return []*[]*visit{&a.turn, &a.active, &a.other}
}

// upcoming returns the visits in the order that they would be made now.
func (a *agenda) upcoming(now time.Time) (visits []*visit) {
	for _, queue := range a.queues(now) {
		visits = append(visits, *queue...)
	}
	return visits
}

// next returns the visit to make now, or nil when there is none or no time.
func (a *agenda) next(now time.Time) (v *visit) {
	for _, queue := range a.queues(now) {
		if len(*queue) > 0 && now.Sub(a.started) < startBy {
			v, *queue = (*queue)[0], (*queue)[1:]
			return v
		}
	}
	return nil
}

// hasTimeFor reports whether a search would leave every visit that is due its look.
func (a *agenda) hasTimeFor(search time.Duration, now time.Time) bool {
	return a.due() == 0 || now.Sub(a.started)+search+time.Duration(a.due())*lookTime <= startBy
}

// rotate starts a list at a place that changes with every minute, so that slow items cannot keep the others waiting.
// Steps of the golden ratio spread the places evenly for a list of any length.
func rotate[T any](items []T, now time.Time) []T {
	_, share := math.Modf(float64(now.Unix()/60) * math.Phi)
	at := int(share * float64(len(items)))
	return slices.Concat(items[at:], items[:at])
}

package providerlist

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

var noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

func attach(provider string, weight, base int32) cluster.Edit {
	return cluster.Edit{Verb: cluster.Attach, Provider: provider, Share: &cluster.Share{Weight: weight, Base: base}}
}

func detach(provider string) cluster.Edit {
	return cluster.Edit{Verb: cluster.Detach, Provider: provider}
}

func dropShare(provider string) cluster.Edit {
	return cluster.Edit{Verb: cluster.Reshare, Provider: provider}
}

func listOf(edits ...cluster.Edit) *cluster.List {
	return (&cluster.List{Cluster: "shop"}).With(edits...)
}

// asking returns a pending intent whose id is its own provider.
func asking(edits ...cluster.Edit) intent {
	return intent{ID: edits[0].Provider, Edits: edits, At: noon}
}

func wrote(edit cluster.Edit, ago time.Duration) map[string]written {
	return map[string]written{edit.Provider: {edit, noon.Add(-ago)}}
}

func TestPendingIntentsAreLaidOverTheList(t *testing.T) {
	green := asking(attach("green", 2, 0))
	applied, refused, alone := green, green, asking(attach("red", 3, 0))
	applied.Applied, refused.Refusal, alone.Alone = true, &fault.Error{}, true
	const blue = "blue (weight 1, base 1)"
	for name, c := range map[string]struct {
		intents            []intent
		providers, refused []string
		strategy           string
	}{
		"several share a put": {
			intents: []intent{green, asking(attach("amber", 3, 0))}, providers: []string{"amber", "blue", "green"},
			strategy: "amber (weight 3, base 0), " + blue + ", green (weight 2, base 0)",
		},
		"one comes and one goes": {
			intents: []intent{green, asking(detach("blue"))}, providers: []string{"green"}, strategy: "green (weight 2, base 0)",
		},
		"a replacement takes the base in one put": {
			intents: []intent{asking(attach("green", 1, 1), dropShare("blue"))}, providers: []string{"blue", "green"},
			strategy: "green (weight 1, base 1)",
		},
		"a second base is refused and the rest go on": {
			intents: []intent{asking(attach("red", 1, 2)), green}, providers: []string{"blue", "green"}, refused: []string{"red"},
			strategy: blue + ", green (weight 2, base 0)",
		},
		"the earlier of two gets a base that is freed": {
			intents:   []intent{asking(dropShare("blue")), asking(attach("red", 1, 2)), asking(attach("green", 1, 3))},
			providers: []string{"blue", "red"}, refused: []string{"green"}, strategy: "red (weight 1, base 2)",
		},
		"settled ones are not made again": {intents: []intent{applied, refused}, providers: []string{"blue"}, strategy: blue},
		"one that ECS refused in company goes alone": {
			intents: []intent{green, alone}, providers: []string{"blue", "red"}, strategy: blue + ", red (weight 3, base 0)",
		},
	} {
		a := &putAttempt{refused: map[string]*fault.Error{}}
		a.merge(listOf(attach("blue", 1, 1)), nil, (&record{Intents: c.intents}).batch())
		assert.Equal(t, c.providers, a.next.Providers, name)
		assert.Equal(t, c.strategy, a.next.Default.String(), name)
		assert.Equal(t, c.refused, slices.Sorted(maps.Keys(a.refused)), name)
	}
}

func TestOnlyARecentWriteOutranksARead(t *testing.T) {
	for name, c := range map[string]struct {
		written map[string]written
		want    []string
	}{
		"just attached":         {wrote(attach("green", 1, 0), 59*time.Second), []string{"blue", "green"}},
		"attached a minute ago": {wrote(attach("green", 1, 0), time.Minute), []string{"blue"}},
		"just detached":         {wrote(detach("blue"), time.Second), []string{}},
		"detached a minute ago": {wrote(detach("blue"), time.Minute), []string{"blue"}},
	} {
		r := record{Written: c.written}
		assert.Equal(t, c.want, listOf(attach("blue", 1, 0)).With(r.recent(noon)...).Providers, name)
	}
}

func TestAReadThatContradictsTheRecordIsNoBaseForAPut(t *testing.T) {
	const (
		unshown  = "ECS does not show the last change to green in the cluster shop"
		vanished = "green was in the cluster shop a moment ago, and this read may be stale"
	)
	green := wrote(attach("green", 1, 0), time.Minute)
	seen := func(ago time.Duration) map[string]time.Time { return map[string]time.Time{"green": noon.Add(-ago)} }
	for name, c := range map[string]struct {
		record record
		want   string
	}{
		"nothing is known":             {record{}, ""},
		"it shows the write":           {record{Written: wrote(attach("blue", 1, 0), time.Minute)}, ""},
		"it lacks a write":             {record{Written: green}, unshown},
		"it has another weight":        {record{Written: wrote(attach("blue", 2, 0), time.Minute)}, "ECS does not show the last change to blue in the cluster shop"},
		"the write is too old":         {record{Written: wrote(attach("green", 1, 0), 5*time.Minute+time.Second)}, ""},
		"the put overwrites it anyway": {record{Written: green, Intents: []intent{asking(detach("green"))}}, ""},
		"the put only sets its share":  {record{Written: green, Intents: []intent{asking(dropShare("green"))}}, unshown},
		"it lacks what was seen":       {record{Seen: seen(2 * time.Minute)}, vanished},
		"that was seen too long ago":   {record{Seen: seen(2*time.Minute + time.Second)}, ""},
		"we removed what was seen":     {record{Seen: seen(time.Minute), Written: wrote(detach("green"), time.Second)}, ""},
	} {
		c.record.tidy(noon)
		assert.Equal(t, c.want, c.record.staleReason(listOf(attach("blue", 1, 0))), name)
	}
}

func TestAPutIsSkippedOnlyOnAReadThatCanBeTrusted(t *testing.T) {
	blue := attach("blue", 1, 0)
	for name, c := range map[string]struct {
		record record
		wanted cluster.Edit
		want   bool
	}{
		"as wanted":                      {record{}, blue, true},
		"not as wanted":                  {record{}, attach("blue", 2, 0), false},
		"a put is under way":             {record{Holder: "other"}, blue, false},
		"another intent is pending":      {record{Intents: []intent{asking(detach("red"))}}, blue, false},
		"a put had no known outcome":     {record{Unsure: noon.Add(-5 * time.Minute)}, blue, false},
		"that was long ago":              {record{Unsure: noon.Add(-6 * time.Minute)}, blue, true},
		"the read is older than our put": {record{Written: wrote(detach("blue"), 4*time.Minute)}, blue, false},
	} {
		assert.Equal(t, c.want, c.record.needless(listOf(blue), asking(c.wanted), noon), name)
	}
}

func TestALeaseThatRanOutLeavesItsPutUnconfirmed(t *testing.T) {
	for name, c := range map[string]struct{ before, after record }{
		"free":    {record{}, record{Holder: "us", HeldUntil: noon.Add(time.Minute)}},
		"held":    {record{Holder: "other", HeldUntil: noon.Add(time.Second)}, record{Holder: "other", HeldUntil: noon.Add(time.Second)}},
		"run out": {record{Holder: "other", HeldUntil: noon}, record{Holder: "us", HeldUntil: noon.Add(time.Minute), Unsure: noon}},
	} {
		assert.Equal(t, c.after.Holder == "us", c.before.lease("us", noon), name)
		assert.Equal(t, c.after, c.before, name)
	}
}

func TestAPutsOutcomeIsRecordedOnItsIntents(t *testing.T) {
	type outcome struct{ applied, written, alone, refused, inUse, leased bool }
	aws := func(code string) error { return &smithy.GenericAPIError{Code: code} }
	for name, c := range map[string]struct {
		err     error
		sharing int
		want    outcome
	}{
		"made":               {nil, 2, outcome{applied: true, written: true}},
		"throttled":          {aws("ThrottlingException"), 2, outcome{}},
		"denied":             {aws("AccessDeniedException"), 1, outcome{}},
		"unanswered":         {context.DeadlineExceeded, 2, outcome{leased: true}},
		"refused in company": {aws("InvalidParameterException"), 2, outcome{alone: true}},
		"refused alone":      {aws("InvalidParameterException"), 1, outcome{refused: true}},
		"in use":             {aws("ResourceInUseException"), 1, outcome{refused: true, inUse: true}},
	} {
		r := &record{Holder: "us", Intents: []intent{asking(detach("blue")), asking(attach("green", 1, 0))}[:c.sharing]}
		r.tidy(noon)
		a := &putAttempt{sent: true, err: c.err}
		a.merge(listOf(attach("blue", 1, 0)), nil, r.batch())
		a.record(r, noon)
		i := r.find("blue")
		assert.Equal(t, c.want, outcome{i.Applied, r.Written["blue"].Edit == detach("blue"), i.Alone, i.Refusal != nil, i.InUse, r.Holder != ""}, name)
	}
}

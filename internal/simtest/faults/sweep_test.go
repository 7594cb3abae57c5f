package faults

import (
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/simtest/scenario"
)

func planned(t *testing.T, s Selection) *Sweep {
	t.Helper()
	sweep, err := Plan(s)
	require.NoError(t, err)
	return sweep
}

// jobsOf returns a sweep's faulty runs.
func jobsOf(s *Sweep) []job {
	var jobs []job
	for _, clean := range s.clean {
		b := newBaseline(clean)
		for _, c := range s.faulty[clean.String()] {
			jobs = append(jobs, job{c, b})
		}
	}
	return jobs
}

func named(names ...string) *regexp.Regexp {
	return regexp.MustCompile("^(" + strings.Join(names, "|") + ")$")
}

// holds runs a selection, and returns how many runs there were of each kind.
func holds(t *testing.T, s Selection) map[Kind]int {
	t.Helper()
	runs := map[Kind]int{}
	planned(t, s).Run(func(c Case, violation *Violation) bool {
		runs[c.Kind]++
		if violation != nil {
			t.Error(violation)
		}
		return !t.Failed()
	})
	return runs
}

// long leaves a test out of the run under the race detector.
func long(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("too slow for -short")
	}
}

func TestShortSlice(t *testing.T) {
	oneIn := 8
	if testing.Short() {
		oneIn = 64 // Enough for the race detector to see runs side by side.
	}
	holds(t, Selection{Seed: 1, OneIn: oneIn, Scenarios: named(small, "provider-attached-by-hand-is-left-alone", "target-tracking-policy-is-renamed")})
}

// The scenarios cover the five types and the steward between them.
func TestQuickSlice(t *testing.T) {
	long(t)
	runs := holds(t, Selection{Seed: 1, OneIn: 20, Scenarios: named(
		"second-stack-adds-and-removes-its-provider", "launch-type-service-gets-a-strategy-and-goes-back",
		"image-roll-at-max-size", "renamed-provider-takes-over-its-group-with-native-group",
		"target-tracking-policy-is-renamed", "forced-scale-in-stops-standalone-tasks",
	)})
	assert.Subset(t, slices.Collect(maps.Keys(runs)), []Kind{Clean, Error, LostReply, Kill, Throttle, Stale, Cancel})
}

const small = "service-takes-a-later-cluster-default"

// arbitrary matches the random name that an invocation of the Custom:: function gives itself, and a request's id.
var arbitrary = regexp.MustCompile(`[A-Z2-7]{26}|RequestID: simulated-\d+`)

func TestShortcutsKeepTheCourseOfARun(t *testing.T) {
	long(t)
	sweep := planned(t, Selection{Seed: 2, OneIn: 60, Scenarios: named(small, "forced-scale-in-stops-standalone-tasks")})
	for _, j := range jobsOf(sweep) {
		var courses [2]strings.Builder
		for i := range courses {
			r := newRun(j.Case, &baseline{Case: j.baseline.Case, callLog: j.baseline.callLog}) // No teardown is known.
			r.shortcuts, r.trace = i == 0, newTrace(&courses[i], true)
			require.True(t, r.execute().fired, j.Case)
		}
		require.Equal(t, arbitrary.ReplaceAllString(courses[1].String(), ""), arbitrary.ReplaceAllString(courses[0].String(), ""), j.Case)
	}
}

func TestAFaultThatNeverFiresIsAViolation(t *testing.T) {
	sweep := planned(t, Selection{Scenarios: named(small), Kinds: []Kind{Kill}, Entries: []Entry{Registry}})
	j := jobsOf(sweep)[0]
	j.Scenario.Body = func(scenario.T, *scenario.World) {}
	violation := j.check(nil)
	require.NotNil(t, violation)
	assert.Equal(t, []string{"the fault never fired"}, violation.Problems)
	assert.Contains(t, violation.String(), Command+" -replay "+j.String())
}

func TestAnErrorOutlastsTheRetries(t *testing.T) {
	sweep := planned(t, Selection{
		Scenarios: named(small), Kinds: []Kind{Error}, Entries: []Entry{Registry}, Places: regexp.MustCompile("^ecs:DescribeServices"),
	})
	c, err := ParseCase(jobsOf(sweep)[0].String())
	require.NoError(t, err)
	var course strings.Builder
	violation, err := Replay(c, &course, false)
	require.NoError(t, err)
	assert.Nil(t, violation)
	assert.Equal(t, attempts, strings.Count(course.String(), "FAULT fail-before ecs:DescribeServices"))
	assert.Contains(t, course.String(), "DELETE_COMPLETE")
}

func TestAViolationOfEachKindNamesARunThatReplays(t *testing.T) {
	long(t)
	sweep := planned(t, Selection{Seed: 3, Scenarios: named("target-tracking-policy-is-renamed"), Entries: []Entry{Custom}})
	byKind := map[Kind]Case{}
	for _, c := range sweep.Cases() {
		byKind[c.Kind] = c
	}
	require.Len(t, byKind, len(Kinds())+1)
	for _, c := range byKind {
		_, argument, found := strings.Cut(strings.TrimSpace(Violation{Case: c}.String()), "replay: "+Command+" -replay ")
		require.True(t, found)
		assert.Regexp(t, `^[a-z0-9/-]+$`, argument, "a shell would need quotes")
		parsed, err := ParseCase(argument)
		require.NoError(t, err)
		assert.Equal(t, []any{c.Scenario.Name, Custom, uint64(3), c.Kind, c.At}, []any{parsed.Scenario.Name, parsed.Entry, parsed.Seed, parsed.Kind, parsed.At})
		violation, err := Replay(parsed, io.Discard, false)
		require.NoError(t, err)
		assert.Nil(t, violation, "a fault that does not fire again is one")
	}
}

func TestBadCasesAreRefused(t *testing.T) {
	for text, cause := range map[string]string{
		small:                          "not of the form",
		"nothing/registry/1/kill/1":    "no scenario named",
		small + "/window/1/kill/1":     "entry point named",
		small + "/registry/one/kill/1": "seed",
		small + "/registry/1/flood/1":  "no fault named",
		small + "/registry/1/kill/0":   "numbered from 1",
	} {
		_, err := ParseCase(text)
		assert.ErrorContains(t, err, cause)
	}
	c, err := ParseCase(small + "/registry/1/kill/99999")
	require.NoError(t, err)
	_, err = Replay(c, &strings.Builder{}, false)
	assert.ErrorContains(t, err, "cannot be injected")
	_, err = Plan(Selection{Scenarios: named("nothing")})
	assert.ErrorContains(t, err, "no scenario matches")
	_, err = Plan(Selection{Scenarios: named(small), Places: named("nowhere")})
	assert.ErrorContains(t, err, "no place")
}

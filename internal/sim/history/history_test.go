package history

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	first  = flag.Uint64("first", 1, "the seed of the first random history")
	count  = flag.Uint64("histories", 12, "how many random histories to play")
	replay = flag.String("history", "", "the history that TestReplay plays, as a violation prints it")
)

func TestRandomHistories(t *testing.T) {
	if testing.Short() {
		*count = 1
	}
	for seed := *first; seed < *first+*count; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			if violation := Run(seed); violation != nil {
				t.Error(violation)
			}
		})
	}
}

func TestReplay(t *testing.T) {
	if *replay == "" {
		t.Skip("no -history was given")
	}
	h, err := Parse(*replay)
	require.NoError(t, err)
	report := Trace(h)
	fmt.Println(strings.Join(report.Timeline, "\n"))
	require.Nil(t, report.Breach)
}

func TestAHistorySurvivesItsTextForm(t *testing.T) {
	for seed := range uint64(10) {
		h := Generate(seed)
		parsed, err := Parse(h.String())
		require.NoError(t, err)
		assert.Equal(t, h, parsed)
	}
}

func TestAMistypedHistoryIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"0s:create:ant":    "DELAY:VERB:TEAM:VALUE",
		"0s:crate:ant:1":   "crate is not one of create",
		"0s:create:elk:1":  "elk is not one of ant",
		"0s:create:ant:-1": "invalid syntax",
		"quirk=odd":        "odd is not one of",
	} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestAHistoryPlaysTheSameEveryTime(t *testing.T) {
	h, err := Parse("seed=3 0s:lose-reply:ant:1 0s:duplicate:ant:1 0s:create:ant:0 0s:create:bee:3 0s:cancel:ant:50 0s:roll:ant:0 1m:replace:bee:0")
	require.NoError(t, err)
	report := Trace(h)
	require.Nil(t, report.Breach)
	assert.Positive(t, report.Faults)
	assert.Equal(t, report.Timeline, Trace(h).Timeline)
	assert.Equal(t, report.Results, Play(h).Results)
}

func TestShrinkKeepsWhatMattersAtItsTime(t *testing.T) {
	h, err := Parse("seed=1 custom quirk=stable-order quirk=inactive-vanishes " +
		"1s:create:ant:0 2s:create:bee:0 4s:roll:ant:0 8s:weigh:bee:0 16s:cancel:ant:0 32s:delete:bee:0")
	require.NoError(t, err)
	shrunk := Shrink(h, func(h History) bool {
		has := func(verb string) bool {
			return slices.ContainsFunc(h.Steps, func(s Step) bool { return s.Verb == verb })
		}
		return has("roll") && has("cancel") && slices.Contains(h.Quirks, "stable-order")
	})
	assert.Equal(t, History{
		Seed: 1, Quirks: []string{"stable-order"}, Steps: []Step{{7 * time.Second, "roll", "ant", 0}, {24 * time.Second, "cancel", "ant", 0}},
	}, shrunk)
}

package history

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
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

func TestHistoriesThatOnceBrokeARule(t *testing.T) {
	for name, text := range map[string]string{
		"an idle excess host is drained": "seed=144 0s:pause-before:ant:424269564353822 0s:create:ant:1074847141844926 " +
			"0s:create:bee:158948081265366 1m46s:replace:bee:195451395903956 12m28s:retype:bee:972027119186355",
		"a replacement's canary leaves the way back": "seed=541 20s:create:bee:969306083219749 2m18s:weigh:bee:245743726568989 " +
			"10m52s:roll:bee:252089615449496 8m5s:doom:bee:455734239424861 47s:replace:bee:1057491000598104",
		"rebalancing's extra host is not ours": "seed=22 0s:create:ant:983310182981176 13m23s:doom:ant:674807709915591 " +
			"3m48s:retype:ant:792796454399487 7s:retype:ant:972872633457840 4m52s:retype:ant:973821355234495",
		"a rollback keeps the host that an interrupted task has taken": "seed=119 20s:create:ant:938329248772076 " +
			"27m14s:interrupt:ant:18365215731176 7m32s:roll:ant:290385367158169 9s:retype:ant:929847757387969",
		"a rollback keeps the host that a waiting task has taken": "seed=231 0s:create:ant:30096069257324 " +
			"4m51s:hand-service:ant:1050821056643968 10m14s:retype:ant:960458414961024",
		"the warm pool does not fill the wrong zone": "seed=19 0s:create:ant:841629480845875 1m18s:retype:ant:333059105842928",
	} {
		t.Run(name, func(t *testing.T) {
			h, err := Parse(text)
			require.NoError(t, err)
			assert.Nil(t, Play(h).Breach, "replay: %s", h.Command())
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

func TestAViolationPrintsTheCommandThatReplaysIt(t *testing.T) {
	if testing.Short() {
		t.Skip("starts this binary again")
	}
	h, err := Parse("seed=5 custom quirk=stable-order 0s:throttle:ant:1 1.5s:create:ant:0")
	require.NoError(t, err)
	_, rest, found := strings.Cut((&Violation{History: h}).String(), "\nreplay: go test ./internal/simtest/history")
	require.True(t, found)
	flags, _, _ := strings.Cut(rest, "\n")

	// This binary takes go test's own flags with a prefix.
	flags = strings.NewReplacer(" -run ", " -test.run ", " -v ", " -test.v ").Replace(flags)
	output, err := exec.CommandContext(t.Context(), "sh", "-c", `"$0"`+flags, os.Args[0]).CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), strings.Join(Trace(h).Timeline, "\n"))
	assert.Equal(t, 1, strings.Count(string(output), "=== RUN"))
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
	require.Nil(t, report.Breach, "replay: %s", h.Command())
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

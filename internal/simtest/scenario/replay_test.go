package scenario

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sort"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/stack"
)

var timeline = flag.Bool("timeline", false, "log the stacks' events of every run, not only the end of those that fail")

const goTest = "go test ./internal/simtest/scenario"

// judge fails a test with a run's failures. label says what is special about the run.
func judge(t testing.TB, label string, report Report) {
	t.Helper()
	run := fmt.Sprintf("%s (%s)", label, settingsOf(report.Options))
	if *timeline {
		t.Logf("%s:\n%s", run, timelineOf(report.Events))
	}
	if len(report.Failures) > 0 {
		t.Errorf("%s: %s\n%sreplay: %s", run, strings.Join(report.Failures, "\n"), lastEvents(report),
			replayCommand(t.Name(), report.Options.Account.Seed))
	}
}

func settingsOf(o Options) string {
	entry, quirks := "registry", "no quirks"
	if o.Runner.Custom {
		entry = "custom"
	}
	if len(o.Quirks) > 0 {
		quirks = "quirks " + strings.Join(o.Quirks, ", ")
	}
	return fmt.Sprintf("%s entry point, seed %d, %s", entry, o.Account.Seed, quirks)
}

// replayCommand selects one test, whose name decides the entry point and the quirks. Only a test that obeys -seed has
// a seed above 1.
func replayCommand(test string, seed uint64) string {
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(test), "/", "$/^") + "$"
	command := fmt.Sprintf("%s -run '%s' -v -timeline", goTest, strings.ReplaceAll(pattern, "'", `'\''`))
	if seed > 1 {
		command += fmt.Sprint(" -seed ", seed)
	}
	return command
}

func lastEvents(report Report) string {
	const shown = 15
	end := sort.Search(len(report.Events), func(i int) bool { return report.Events[i].At.After(report.FailedAt) })
	return "The events before the first failure:\n" + timelineOf(report.Events[max(0, end-shown):end])
}

func timelineOf(events []stack.Event) string {
	var text strings.Builder
	for _, e := range events {
		fmt.Fprintf(&text, "%s %s\n", e.Stack, e)
	}
	return text.String()
}

// failingTest stands for a test of another name, and keeps its failure.
type failingTest struct {
	testing.TB
	name, failure string
}

func (f *failingTest) Name() string                      { return f.name }
func (f *failingTest) Errorf(format string, args ...any) { f.failure = fmt.Sprintf(format, args...) }

func TestAFailurePrintsTheCommandThatReplaysItAlone(t *testing.T) {
	if testing.Short() {
		t.Skip("starts this binary again")
	}
	const name = "provider-attached-by-hand-is-left-alone"
	broken := Scenario{Body: func(t T, _ *World) { t.Errorf("wrong") }}
	for test, options := range map[string]Options{
		"TestRegistry/" + name:                {Account: sim.Options{Seed: 1}},
		"TestCustom/" + name:                  {Account: sim.Options{Seed: 7}, Runner: stack.Options{Custom: true}},
		"TestWithEveryQuirk/custom/" + name:   {Quirks: harmlessQuirks(), Runner: stack.Options{Custom: true}},
		"TestAwkwardNames/it's_$HOME_(a|b)/[": {Account: sim.Options{Seed: 1}},
	} {
		failed := &failingTest{TB: t, name: test}
		judge(failed, "a run", Run(broken, options))
		_, flags, found := strings.Cut(failed.failure, "\nreplay: "+goTest)
		require.True(t, found, failed.failure)

		// This binary takes go test's own flags with a prefix.
		flags = strings.NewReplacer(" -run ", " -test.run ", " -v ", " -test.v ").Replace(flags)
		output, err := exec.CommandContext(t.Context(), "sh", "-c", `"$0"`+flags, os.Args[0]).CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Contains(t, string(output), "--- PASS: "+test+" ")
		assert.Equal(t, []string{"(" + settingsOf(options) + ")"}, regexp.MustCompile(`\(\w+ entry point, .*\)`).FindAllString(string(output), -1))
	}
}

// A replay has to tell these apart, through a shell and a regular expression.
func TestAwkwardNames(t *testing.T) {
	for _, name := range []string{"it's $HOME (a|b)/[", "it's $HOME (a|b)/[]"} {
		t.Run(name, func(t *testing.T) { play(t, Allowance{}, func(T, *World) {}) })
	}
}

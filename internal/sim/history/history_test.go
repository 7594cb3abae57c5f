package history

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	first  = flag.Uint64("first", 1, "the seed of the first random history")
	count  = flag.Uint64("histories", 40, "how many random histories to play")
	replay = flag.String("history", "", "the history that TestReplay plays, as a violation prints it")
)

func TestRandomHistories(t *testing.T) {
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

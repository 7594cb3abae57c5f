package demo

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cli/console"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

func TestTheDemoTellsItsStoryOutsideTheCheckout(t *testing.T) {
	t.Chdir(t.TempDir())
	var out strings.Builder
	cmd := Command()
	cmd.SetOut(&out)

	require.NoError(t, cmd.RunE(cmd, nil), out.String())

	assert.Regexp(t, `(?s)ROLLBACK_COMPLETE.*main already exists in stack.*DELETE_FAILED +4h`+
		`.*DELETE_COMPLETE +3h.*resumed across \d\d+ invocations.*UPDATE_COMPLETE.*UPDATE_COMPLETE`+
		`.*tasks crash +UPDATE_ROLLBACK_COMPLETE.*9 of 9 tasks run again; 0 hosts left`, out.String())
	for line := range strings.Lines(out.String()) {
		assert.LessOrEqual(t, len(line), console.LineWidth+1, line)
	}
}

func TestTheDemoFailsWhenAnOperationEndsOtherwise(t *testing.T) {
	ours := story()[1]
	ours.types = "native"

	assert.ErrorContains(t, demo(io.Discard, []act{ours}), `second stack" should end in CREATE_COMPLETE`)
}

func TestTheDemoFailsWhenAFigureContradictsIt(t *testing.T) {
	ours := story()[1]
	ours.scenes[2].play = func(s *stage) stack.Result {
		s.Compute.SetFamily("job", compute.Family{RunTime: time.Minute})
		return s.deleteDuringJob()
	}

	assert.ErrorContains(t, demo(io.Discard, []act{ours}), "ended in DELETE_COMPLETE, but not in the way expected")
}

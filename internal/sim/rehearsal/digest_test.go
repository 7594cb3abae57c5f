package rehearsal

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/sim/stack"
)

func message(second int, text string) stack.Event {
	return stack.Event{At: time.Unix(int64(second), 0), LogicalID: "Hosts", Reason: text, Progress: true}
}

func TestADigestHasEachNotableWaitOnce(t *testing.T) {
	began := stack.Event{At: time.Unix(0, 0), LogicalID: "Hosts", Status: stack.DeleteInProgress}
	events := []stack.Event{
		began, message(0, "brief"), message(2, "long (45m to deadline)"), message(14, "stale"),
		message(16, "long (44m to deadline)"), message(28, "last"),
	}

	assert.Equal(t, []stack.Event{message(2, "long")}, Digest(events))
	assert.Equal(t, "long", LongestWait(events))
}

func TestADigestOfASteadyCountHasALineAMinute(t *testing.T) {
	events := []stack.Event{{At: time.Unix(0, 0), LogicalID: "Hosts", Status: stack.DeleteInProgress}}
	for second := 0; second < 150; second += 5 {
		events = append(events, message(second, fmt.Sprint(150-second, " left")))
	}

	assert.Equal(t, []stack.Event{message(60, "90 left"), message(120, "30 left")}, Digest(events))
}

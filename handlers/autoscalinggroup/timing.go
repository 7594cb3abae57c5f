package autoscalinggroup

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/engine/step"
	"cfn-ecs-capacity/internal/fleet"
)

const (
	// launchAndVerify is about what a wave takes besides stopping its tasks.
	launchAndVerify = 5 * time.Minute
	limits          = "A custom resource has an hour at most, and the registry type 36 hours"
)

// timing is how long a roll's last two waves took, each with the launch before it.
type timing struct {
	From time.Time        `json:"from,omitzero"`
	Took [2]time.Duration `json:"took,omitzero"`
	// StopTimeout is the longest of the tasks that the roll moves.
	StopTimeout time.Duration `json:"stopTimeout,omitempty"`
}

func (t *timing) recordWave(now, next time.Time) {
	if !t.From.IsZero() {
		t.Took = [2]time.Duration{t.Took[1], now.Sub(t.From)}
	}
	t.From = next
}

// wave is the faster of the two, so that one slow task does not stop a roll. A first wave alone counts only if it has
// used up the tasks' StopTimeout, as the others then will.
func (t *timing) wave() time.Duration {
	if t.Took[0] == 0 && t.StopTimeout > 0 && t.Took[1] >= t.StopTimeout {
		return min(t.Took[1], t.StopTimeout+launchAndVerify)
	}
	return min(t.Took[0], t.Took[1])
}

// checkStopTimeout refuses a roll in which a single task may take longer to stop than the operation has. Its rollback
// would have to wait for such tasks too.
func (h *handler) checkStopTimeout(timeout time.Duration) error {
	left := h.Limit.Sub(h.Now())
	if timeout <= launchAndVerify || timeout+launchAndVerify <= left || h.Model.Drain.TerminatesOnTimeout() {
		return nil
	}
	return fault.Invalid("a task on the hosts has a StopTimeout of %s, and the operation's time limit leaves %s. Lower the StopTimeout in an "+
		"update before this one. %s", step.Span(timeout), step.Span(left), limits)
}

// checkTime refuses a roll that cannot end within the operation's limit. It does so early, since a rollback has the same
// limit and must replace every host that the roll has. wave is how long a batch of busy hosts has been seen to take.
func (h *handler) checkTime(ctx context.Context, pace fleet.Pace, outdated []types.Instance, wave time.Duration) error {
	batches, left := pace.Batches(group.Count(outdated)), h.Limit.Sub(h.Now())
	least := time.Duration(batches-1)*h.pause() + time.Duration(batches)*2*awsapi.Settle
	wave = max(wave-2*awsapi.Settle, h.Model.Drain.Stable())
	if h.rollsBack() || least+time.Duration(batches)*wave <= left {
		return nil
	}
	loads, err := h.gate.ReadLoads(ctx, outdated)
	if least += time.Duration(pace.Batches(loads.Busy())) * wave; err != nil || least <= left {
		return err
	}
	return fault.Invalid("the %d hosts that are left to replace take %d more batches and at least %s, and the operation's time limit leaves "+
		"%s. Raise RollingUpdate.MaxSurgePercent (%d) or MaxBatchSize, or lower PauseSeconds or Drain.StableSeconds. %s",
		len(outdated), batches, step.Span(least), step.Span(left), *h.Model.rolling().MaxSurgePercent, limits)
}

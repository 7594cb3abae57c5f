package autoscalinggroup

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/alarm"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// alarmGap is the longest time between two reads of a roll's alarms.
const alarmGap = 15 * time.Second

// checkAlarms fails when one of the roll's alarms is firing or does not exist. A roll that goes back to the previous
// template does not stop for them: they are likely the reason for going back.
func (h *handler) checkAlarms(ctx context.Context) error {
	if h.Reverting() {
		return nil
	}
	var names []string
	for _, nameOrARN := range h.Model.rolling().Alarms {
		names = append(names, awsapi.Name(nameOrARN))
	}
	found, err := alarm.Find(ctx, h.API, names)
	if err != nil {
		return err
	}
	for _, name := range names {
		switch live, exists := found[name]; {
		case !exists:
			return fault.Invalid("RollingUpdate.Alarms names %s, which CloudWatch does not have: create it or take it out", name)
		case live.State == types.StateValueAlarm:
			return fault.New(fault.NotStabilized, "the alarm %s is firing (%s), so no further host is replaced: update again "+
				"when it is OK, or take it out of RollingUpdate.Alarms", name, live.Reason)
		}
	}
	return nil
}

package serviceautoscaling

import (
	"context"
	"strings"

	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

// Adopts implements resource.Adopter: the target, and the policies whose names are declared. A native policy's physical
// id holds its ARN, which ends in the target and the name (Application Auto Scaling API Reference, ScalingPolicy).
func (h *handler) Adopts(context.Context) ([]resource.Adopted, error) {
	id := "service/" + h.Model.Cluster + "/" + h.Model.Service
	adopted := []resource.Adopted{{Type: "AWS::ApplicationAutoScaling::ScalableTarget", ID: id + "|ecs:service:DesiredCount|ecs"}}
	for _, policy := range h.Model.Policies {
		adopted = append(adopted, resource.Adopted{Type: "AWS::ApplicationAutoScaling::ScalingPolicy", Is: func(physicalID string) bool {
			arn, _, _ := strings.Cut(physicalID, "|")
			return strings.HasSuffix(arn, id+":policyName/"+policy.PolicyName)
		}})
	}
	return adopted, nil
}

// added names what an adoption declares and did not find. Alarms go by their policies' names.
type added struct {
	Alarms   []string `json:"alarms,omitempty"`
	Policies []string `json:"policies,omitempty"`
	Actions  []string `json:"actions,omitempty"`
}

func (h *handler) noteAdded(live *observed) {
	h.Memo.Added = added{}
	if h.Action != resource.Create || !h.Record().Adopted {
		return
	}
	for _, policy := range h.Model.Policies {
		if policy.Alarm != nil && !live.hasAlarm(policy.PolicyName) {
			h.Memo.Added.Alarms = append(h.Memo.Added.Alarms, policy.PolicyName)
		}
		if live.policy(policy.PolicyName) == nil {
			h.Memo.Added.Policies = append(h.Memo.Added.Policies, policy.PolicyName)
		}
	}
	for _, action := range h.Model.ScheduledActions {
		if live.action(action.ScheduledActionName) == nil {
			h.Memo.Added.Actions = append(h.Memo.Added.Actions, action.ScheduledActionName)
		}
	}
}

// removeAdded keeps the rollback of an adoption from leaving policies and actions that no template has.
func (h *handler) removeAdded(ctx context.Context) (step.Result, error) {
	var changes []change
	for _, name := range h.Memo.Added.Alarms {
		changes = append(changes, change{"the alarm of policy " + name, true, bind(h.deleteAlarm, name)})
	}
	for _, name := range h.Memo.Added.Policies {
		changes = append(changes, change{"policy " + name, true, bind(h.deletePolicy, name)})
	}
	for _, name := range h.Memo.Added.Actions {
		changes = append(changes, change{"scheduled action " + name, true, bind(h.deleteAction, name)})
	}
	if record := h.Record(); len(changes) == 0 || !record.Operation.Release || !record.Owns() {
		return step.Done, nil
	}
	if back, err := h.RollingBack(ctx); err != nil || !back {
		return step.Done, err
	}
	return h.apply(ctx, func(*observed) []change { return changes })
}

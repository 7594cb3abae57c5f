package serviceautoscaling

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
)

// memo names what is this resource's to change or delete: what it declares, and what an unfinished update has yet
// to remove. Everything else on the target is someone else's.
type memo struct {
	// Policies maps each name to the policy's ARN, once that is known.
	Policies map[string]string `json:"policies,omitempty"`
	Actions  []string          `json:"actions,omitempty"`
	// Unsettled names the parts of the model that updates have set out to change since the last one that succeeded.
	Unsettled []string `json:"unsettled,omitempty"`
	// Dropped holds the bounds of the actions that those updates have set out to remove or change.
	Dropped []types.ScalableTargetAction `json:"dropped,omitempty"`
	// Held holds the scheduled bounds that the last update lifted, for its rollback.
	Held types.ScalableTargetAction `json:"held,omitzero"`
	// RevertsDrift says that the current update puts back what has drifted.
	RevertsDrift bool `json:"revertsDrift,omitempty"`
	// Added is what the rollback of an adoption removes.
	Added added `json:"added,omitzero"`
	// TagKeys holds the keys of the target's tags under "", and those of each alarm's under its policy's name.
	TagKeys map[string][]string `json:"tagKeys,omitempty"`
}

func (m *memo) claim(model *Model) {
	if m.Policies == nil {
		m.Policies = map[string]string{}
	}
	for _, policy := range model.Policies {
		if !m.hasPolicy(policy.PolicyName) {
			m.Policies[policy.PolicyName] = ""
		}
	}
	m.claimTags(model)
	for _, action := range model.ScheduledActions {
		if !m.hasAction(action.ScheduledActionName) {
			m.Actions = append(m.Actions, action.ScheduledActionName)
		}
	}
}

func (m *memo) hasPolicy(name string) bool {
	_, ok := m.Policies[name]
	return ok
}

func (m *memo) hasAction(name string) bool { return slices.Contains(m.Actions, name) }

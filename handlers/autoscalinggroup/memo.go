package autoscalinggroup

import (
	"cfn-ecs-capacity/internal/attach/membership"
	"cfn-ecs-capacity/internal/fleet"
	"cfn-ecs-capacity/internal/fleet/canary"
)

// Memo is what the group keeps in the ledger. The steward keeps its drains here too, so an operation inherits them.
type Memo struct {
	// ARN tells the group from a later one of the same name.
	ARN string `json:"arn,omitempty"`
	// Provider is the name of the group's own provider. An adopted one need not be named after the group.
	Provider   string          `json:"provider,omitempty"`
	Membership membership.Memo `json:"membership,omitzero"`
	Hold       fleet.Hold      `json:"hold,omitzero"`
	Drain      fleet.State     `json:"drain,omitzero"`
	Sizing     *fleet.Sizing   `json:"sizing,omitempty"`
	TypeChange *typeChange     `json:"retyped,omitempty"`
	// ZonesChanged says that the group's zones have changed since an update last succeeded.
	ZonesChanged bool `json:"rezoned,omitempty"`
	// Found is the desired capacity that the last update found, if it left another. A rollback goes back to it.
	Found *int32 `json:"found,omitempty"`
	// PendingShrink is set when a rollback or an undo has kept hosts, for the steward to remove.
	PendingShrink *PendingShrink `json:"owed,omitempty"`
	// Renewal is the steward's batch, until it ends or an operation that has taken it over does. BadImage stops further ones.
	Renewal  *Batch    `json:"renewal,omitempty"`
	BadImage *BadImage `json:"badImage,omitempty"`
	// Drifted is of the last update.
	Drifted drifted `json:"drifted,omitzero"`
	// Processes is of the property SuspendedProcesses.
	Processes suspensions `json:"processes,omitzero"`
	// Predecessor is the group that the create replaces.
	Predecessor *predecessor `json:"predecessor,omitempty"`
	// CanaryDrain is the drain of its hosts that tries this group's.
	CanaryDrain fleet.State `json:"trial,omitzero"`
	// CanaryHold is the minimum at which it is held for that.
	CanaryHold fleet.Hold `json:"trialHold,omitzero"`
	// Trial is the service that tries the group's own provider, and Departure is of the services that leave it.
	Trial     canary.TrialState     `json:"triedService,omitzero"`
	Departure canary.DepartureState `json:"departure,omitzero"`
	// RolledBack says that a delete takes back the create.
	RolledBack bool `json:"rolledBack,omitempty"`
}

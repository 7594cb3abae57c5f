package capacityprovider

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi/group"
)

// groupOutcome is what becomes of a native group once its provider has gone.
type groupOutcome string

const (
	groupStays groupOutcome = "stays"
	groupGoes  groupOutcome = "goes"
	// groupMayGo is a group that the stack operation under way could delete, as far as CloudFormation lets on.
	groupMayGo groupOutcome = "may go"
)

// groupResource returns the group's logical id in the provider's stack, or "".
func (h *handler) groupResource(ctx context.Context, name string) (string, error) {
	resources, err := h.StackResources(ctx)
	at := slices.IndexFunc(resources, func(r types.StackResourceSummary) bool {
		return aws.ToString(r.ResourceType) == "AWS::AutoScaling::AutoScalingGroup" && aws.ToString(r.PhysicalResourceId) == name
	})
	if at < 0 {
		return "", err
	}
	return aws.ToString(resources[at].LogicalResourceId), nil
}

// noteGroupResource remembers the group's place in the stack, which no longer shows once it has been replaced.
func (h *handler) noteGroupResource(ctx context.Context, g *group.Live) (err error) {
	if h.Memo.GroupResource, err = h.groupResource(ctx, g.Name); err != nil || h.Memo.GroupResource == "" {
		return err
	}
	stack, err := h.Stack(ctx)
	h.Memo.GroupCreated = stack.LastUpdatedTime != nil && !aws.ToTime(g.CreatedTime).Before(*stack.LastUpdatedTime)
	return err
}

func (h *handler) outcomeOf(ctx context.Context, g *group.Live) (groupOutcome, error) {
	if g.Max == 0 {
		return groupGoes, nil
	}
	if h.Record().Operation.Dropped != nil { // The stack operation is over.
		return groupStays, nil
	}
	stack, err := h.Stack(ctx)
	if err != nil {
		return "", err
	}
	listed, err := h.groupResource(ctx, g.Name)
	if err != nil {
		return "", err
	}
	switch stack.StackStatus {
	case types.StackStatusDeleteInProgress, types.StackStatusRollbackInProgress:
		if listed != "" {
			return h.outcomeInDeletion(ctx, listed)
		}
	case types.StackStatusUpdateCompleteCleanupInProgress:
		if listed != "" || h.Memo.GroupResource != "" {
			return h.outcomeInCleanup(ctx, listed)
		}
		// A replaced group is no longer listed, and only a provider that has been replaced too can have had it.
		if replacements, err := h.Relatives(ctx); err != nil || len(replacements) > 0 {
			return groupMayGo, err
		}
	case types.StackStatusUpdateRollbackCompleteCleanupInProgress:
		if h.Memo.GroupCreated {
			return h.outcomeInDeletion(ctx, h.Memo.GroupResource)
		}
		if listed != "" {
			return groupMayGo, nil
		}
	default:
	}
	if stack.RootId != nil { // The stack is nested. The group may be in the parent or a sibling, whose turn comes next.
		return groupMayGo, nil
	}
	return groupStays, nil
}

// outcomeInDeletion is for a group that its stack deletes, unless a DeletionPolicy says otherwise. A rollback's template may
// lack the group, which is then new and goes with the update that made it.
func (h *handler) outcomeInDeletion(ctx context.Context, logicalID string) (groupOutcome, error) {
	template, err := h.StackTemplate(ctx)
	switch declared := template[logicalID]; {
	case declared.Deletes, declared.Type == "" && h.Memo.RolledBack:
		return groupGoes, err
	case declared.DeletionPolicy == "Retain":
		return groupStays, err
	}
	return groupMayGo, err
}

// outcomeInCleanup is for a group that the stack had before its update. listed is "" if it has been replaced.
func (h *handler) outcomeInCleanup(ctx context.Context, listed string) (groupOutcome, error) {
	template, err := h.StackTemplate(ctx)
	declared, has := template[cmp.Or(listed, h.Memo.GroupResource)]
	_, maybeOld := template[h.Owner.LogicalID]
	switch {
	case listed == "" && declared.DeletesReplaced:
		return groupGoes, err
	case listed != "" && has && !declared.Conditional && !maybeOld:
		return groupStays, err
	}
	// The policy of a resource that has been removed went with the old template.
	return groupMayGo, err
}

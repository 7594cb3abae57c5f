package install

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
)

// Uninstall removes what Install made, in every namespace, but for the ledger. It may be run again at any point.
func (a *Account) Uninstall(ctx context.Context) error {
	if err := a.checkUnused(ctx); err != nil {
		return err
	}
	installed, err := a.installation(ctx, "No resource uses it: delete the StackSet's instance there, and then run this again to deregister the types")
	if err != nil {
		return err
	}
	types, err := a.ownTypes(ctx, installed)
	if err != nil {
		return err
	}
	a.Say("In account %s, Region %s, this will remove:", a.ID, a.Region)
	a.Say("  stack %s, with its logs\n  stack %s, with the code", mainStack, artifactStack)
	for _, t := range types {
		a.Say("  type %s", t.Name())
	}
	if err := a.Confirm(); err != nil {
		return err
	}
	// The question may have stood for a long time.
	if err := a.checkUnused(ctx); err != nil {
		return err
	}
	// The stack goes first: CloudFormation refuses while another imports its export, and then the types still work.
	if err := a.deleteStack(ctx, installed); err != nil {
		return err
	}
	for _, t := range types {
		if err := a.deregister(ctx, t.Name()); err != nil {
			return err
		}
	}
	if err := a.removeBucket(ctx); err != nil {
		return err
	}
	a.Say("Uninstalled. The table %s is kept, and another installation will use it.", ledger.Table)
	return nil
}

// ownTypes leaves alone someone else's type of the same name.
func (a *Account) ownTypes(ctx context.Context, installed *Stack) ([]registered, error) {
	types, err := a.registry(ctx, installed)
	return slices.DeleteFunc(types, func(t registered) bool { return !t.ours }), err
}

// checkUnused keeps stacks from being left with resources that nothing can update or delete, and native groups
// with protected hosts that nothing will drain.
func (a *Account) checkUnused(ctx context.Context) error {
	if exists, err := a.HasLedger(ctx); !exists {
		return err
	}
	var left []string
	for _, name := range resource.RecordTypes() {
		items, err := ledger.All[resource.Record](ctx, awsapi.New(a.Env), resource.Partition(name))
		if err != nil {
			return fmt.Errorf("read the ledger: %w", err)
		}
		for _, item := range items {
			if item.Value.Owns() || item.Value.Stage == resource.Claimed && !item.Value.Operation.Ended && !item.Value.Operation.Abandoned(time.Now()) {
				left = append(left, fmt.Sprintf("  %s %s (%s)", name, item.Name, item.Value.Owner))
			}
		}
	}
	if len(left) > 0 {
		return fmt.Errorf("the ledger of account %s, Region %s still has resources:\n%s\n"+
			"Delete them from their stacks first. For one that no stack holds any more, run ecscap release",
			a.ID, a.Region, strings.Join(left, "\n"))
	}
	return nil
}

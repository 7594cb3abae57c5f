package install

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
)

// Uninstall removes what Submit made, in every namespace, but for the ledger. It may be run again at any point.
func (a *Account) Uninstall(ctx context.Context) error {
	if err := a.checkUnused(ctx); err != nil {
		return err
	}
	installed, err := a.stack(ctx, mainStack)
	if err != nil {
		return err
	}
	names, err := a.typesOf(ctx, output(installed, "ExecutionRoleArn"))
	if err != nil {
		return err
	}
	a.say("In account %s, Region %s, this will remove:", a.ID, a.Region)
	for _, name := range names {
		a.say("  type %s", name)
	}
	a.say("  stack %s, with its logs\n  stack %s, with the function code", mainStack, artifactStack)
	if err := a.Confirm(); err != nil {
		return err
	}
	// The question may have stood for a long time.
	if err := a.checkUnused(ctx); err != nil {
		return err
	}
	if err := a.remove(ctx, names); err != nil {
		return err
	}
	a.say("Uninstalled. The table %s is kept, and so is the CloudFormation CLI's stack %s.", ledger.Table, uploadStack)
	return nil
}

// checkUnused keeps stacks from being left with resources that nothing can update or delete.
func (a *Account) checkUnused(ctx context.Context) error {
	if exists, err := a.HasLedger(ctx); !exists {
		return err
	}
	var left []string
	for _, name := range schema.Names() {
		items, err := ledger.All[resource.Record](ctx, a.api, resource.Partition(name))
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

func (a *Account) remove(ctx context.Context, typeNames []string) error {
	for _, name := range typeNames {
		// The default version can only go last (CloudFormation API Reference, DeregisterType).
		if err := a.prune(ctx, name, 1); err != nil {
			return err
		}
		a.say("Deregistering %s", name)
		if _, err := a.cfn.DeregisterType(ctx, &cloudformation.DeregisterTypeInput{Type: types.RegistryTypeResource, TypeName: &name}); err != nil {
			return err
		}
	}
	if err := a.deleteStack(ctx, mainStack); err != nil {
		return err
	}
	artifacts, err := a.stack(ctx, artifactStack)
	if artifacts == nil {
		return err
	}
	if bucket := output(artifacts, "BucketName"); bucket != "" {
		if err := a.run(ctx, ".", "aws", "s3", "rm", "--recursive", "s3://"+bucket); err != nil {
			return err
		}
	}
	return a.deleteStack(ctx, artifactStack)
}

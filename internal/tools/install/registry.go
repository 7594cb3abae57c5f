package install

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// versions returns a type's live versions, oldest first.
func (a *Account) versions(ctx context.Context, typeName string) ([]types.TypeVersionSummary, error) {
	var all []types.TypeVersionSummary
	pages := cloudformation.NewListTypeVersionsPaginator(a.cfn, &cloudformation.ListTypeVersionsInput{
		Type: types.RegistryTypeResource, TypeName: &typeName,
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("list the versions of %s: %w", typeName, err)
		}
		all = append(all, page.TypeVersionSummaries...)
	}
	slices.SortFunc(all, func(a, b types.TypeVersionSummary) int {
		return aws.ToTime(a.TimeCreated).Compare(aws.ToTime(b.TimeCreated))
	})
	return all, nil
}

// prune deregisters a type's oldest versions, never the default one, until at most keep are left.
func (a *Account) prune(ctx context.Context, typeName string, keep int) error {
	versions, err := a.versions(ctx, typeName)
	if err != nil {
		return err
	}
	left := len(versions)
	for _, version := range versions {
		if left <= keep || aws.ToBool(version.IsDefaultVersion) {
			continue
		}
		a.say("Deregistering version %s of %s", aws.ToString(version.VersionId), typeName)
		if _, err := a.cfn.DeregisterType(ctx, &cloudformation.DeregisterTypeInput{Arn: version.Arn}); err != nil {
			return err
		}
		left--
	}
	return nil
}

// registered returns the names of the account's private resource types.
func (a *Account) registered(ctx context.Context) ([]string, error) {
	var names []string
	pages := cloudformation.NewListTypesPaginator(a.cfn, &cloudformation.ListTypesInput{
		Type: types.RegistryTypeResource, Visibility: types.VisibilityPrivate,
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("list the private types: %w", err)
		}
		for _, summary := range page.TypeSummaries {
			names = append(names, aws.ToString(summary.TypeName))
		}
	}
	return names, nil
}

// typesOf knows this installation's types by their role, so that someone else's type of the same name is left alone.
func (a *Account) typesOf(ctx context.Context, role string) ([]string, error) {
	registered, err := a.registered(ctx)
	if err != nil || role == "" {
		return nil, err
	}
	var ours []string
	for _, name := range registered {
		if _, known := schema.For(name); !known {
			continue
		}
		described, err := a.cfn.DescribeType(ctx, &cloudformation.DescribeTypeInput{Type: types.RegistryTypeResource, TypeName: &name})
		if err != nil {
			return nil, err
		}
		if aws.ToString(described.ExecutionRoleArn) == role {
			ours = append(ours, name)
		}
	}
	return ours, nil
}

package install

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/install/archive"
)

// maxVersions is a type's quota (CloudFormation User Guide, "Understand CloudFormation quotas").
const maxVersions = 50

// registered is a private type that has the name of one of ours.
type registered struct {
	archive.Type
	// version is the ARN of its default version.
	version string
	// ours is set if its role is an installation's. kin is set if it has one of this project's schemas, whatever its role.
	ours, kin bool
}

// installationRole matches the name that CloudFormation gives the role. A type outlives its role when the stack is
// deleted or its creation is rolled back.
var installationRole = regexp.MustCompile(`:role/(` + mainStack + `-ExecutionRole|StackSet-` + mainStack + `)-`)

// registry returns the account's private types that have the name of one of ours, by name.
func (a *Account) registry(ctx context.Context, installed *Stack) ([]registered, error) {
	var all []registered
	pages := cloudformation.NewListTypesPaginator(a.cfn, &cloudformation.ListTypesInput{
		Type: types.RegistryTypeResource, Visibility: types.VisibilityPrivate,
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("list the private types: %w", err)
		}
		for _, summary := range page.TypeSummaries {
			t, known := archive.TypeNamed(aws.ToString(summary.TypeName))
			if !known {
				continue
			}
			r, err := a.describeType(ctx, t, installed)
			if err != nil {
				return nil, err
			}
			all = append(all, r)
		}
	}
	slices.SortFunc(all, func(a, b registered) int { return strings.Compare(a.Name(), b.Name()) })
	return all, nil
}

func (a *Account) describeType(ctx context.Context, t archive.Type, installed *Stack) (registered, error) {
	out, err := a.cfn.DescribeType(ctx, &cloudformation.DescribeTypeInput{Type: types.RegistryTypeResource, TypeName: new(t.Name())})
	if err != nil {
		return registered{}, fmt.Errorf("read the type %s: %w", t.Name(), err)
	}
	r := registered{Type: t}
	role := aws.ToString(out.ExecutionRoleArn)
	r.ours = role != "" && role == installed.Output(roleOutput) || installationRole.MatchString(role)
	// Every version of every type has had both properties.
	var schema struct {
		Properties struct{ AdoptExisting, OnDelete json.RawMessage }
	}
	if json.Unmarshal([]byte(aws.ToString(out.Schema)), &schema) == nil {
		r.kin = schema.Properties.AdoptExisting != nil && schema.Properties.OnDelete != nil
	}
	if r.ours || r.kin {
		r.version, err = a.defaultVersion(ctx, t.Name())
	}
	return r, err
}

func (a *Account) defaultVersion(ctx context.Context, typeName string) (arn string, err error) {
	versions, err := a.versions(ctx, typeName)
	for _, version := range versions {
		if aws.ToBool(version.IsDefaultVersion) {
			arn = aws.ToString(version.Arn)
		}
	}
	return arn, err
}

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
		a.Say("Deregistering version %s of %s", aws.ToString(version.VersionId), typeName)
		if _, err := a.cfn.DeregisterType(ctx, &cloudformation.DeregisterTypeInput{Arn: version.Arn}); err != nil {
			return fmt.Errorf("deregister %s: %w", aws.ToString(version.Arn), err)
		}
		left--
	}
	return nil
}

// deregister removes a type. Its default version can only go last (CloudFormation API Reference, DeregisterType).
func (a *Account) deregister(ctx context.Context, typeName string) error {
	if err := a.prune(ctx, typeName, 1); err != nil {
		return err
	}
	a.Say("Deregistering %s", typeName)
	if _, err := a.cfn.DeregisterType(ctx, &cloudformation.DeregisterTypeInput{Type: types.RegistryTypeResource, TypeName: &typeName}); err != nil {
		return fmt.Errorf("deregister %s: %w", typeName, err)
	}
	return nil
}

// awaitRegistration waits for one that an interrupted run has started, since the registry takes one of a type at a time.
// One that hangs is left for the next registration to meet.
func (a *Account) awaitRegistration(ctx context.Context, typeName string) error {
	said := false
	err := a.poll(ctx, 15*time.Minute, func() (bool, error) {
		out, err := a.cfn.ListTypeRegistrations(ctx, &cloudformation.ListTypeRegistrationsInput{
			Type: types.RegistryTypeResource, TypeName: &typeName, RegistrationStatusFilter: types.RegistrationStatusInProgress,
		})
		if err != nil || len(out.RegistrationTokenList) == 0 {
			return true, err
		}
		if !said {
			a.Say("Waiting for a registration of %s", typeName)
		}
		said = true
		return false, nil
	})
	// The registry may refuse the question for a type that it does not have.
	if err == nil || errors.Is(err, errTooLong) || awsapi.Is(err, "CFNRegistryException") || awsapi.Is(err, "TypeNotFoundException") {
		return nil
	}
	return fmt.Errorf("list the registrations of %s: %w", typeName, err)
}

// restoreDefaults puts back the default versions after a rollback, which cannot undo the creation of a
// ResourceDefaultVersion. The new handlers would otherwise run with the earlier role.
func (a *Account) restoreDefaults(ctx context.Context, earlier []registered) error {
	for _, r := range earlier {
		now, err := a.defaultVersion(ctx, r.Name())
		if err == nil && now != r.version {
			a.Say("Putting back the default version of %s", r.Name())
			_, err = a.cfn.SetTypeDefaultVersion(ctx, &cloudformation.SetTypeDefaultVersionInput{Arn: &r.version})
		}
		if err != nil {
			return fmt.Errorf("make %s the default version again: %w", r.version, err)
		}
	}
	return nil
}

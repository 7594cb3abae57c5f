package install

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"go.yaml.in/yaml/v3"

	"cfn-ecs-capacity/internal/engine/ledger"
)

// maxVersions is a type's quota (CloudFormation User Guide, "Understand CloudFormation quotas").
const maxVersions = 50

// Submit deploys template.yml with the parameters, which are Key=Value, and registers every type as the default
// version. It may be run again at any point.
func (a *Account) Submit(ctx context.Context, org Org, parameters []string) error {
	if err := checkParameters(parameters); err != nil {
		return err
	}
	installed, err := a.stack(ctx, mainStack)
	if err != nil {
		return err
	}
	if err := checkLimits(a.ID, installed, parameters); err != nil {
		return err
	}
	table, err := a.ledgerParameter(ctx, installed)
	if err != nil {
		return err
	}
	registered, err := a.registered(ctx)
	if err != nil {
		return err
	}
	a.announce(org, parameters)
	if err := a.Confirm(); err != nil {
		return err
	}
	if installed, err = a.deployTemplate(ctx, slices.Concat(table, parameters)); err != nil {
		return err
	}
	for _, t := range org.Types() {
		if err := a.register(ctx, t, slices.Contains(registered, t.Name()), output(installed, "ExecutionRoleArn")); err != nil {
			return err
		}
	}
	if err := a.limitLogs(ctx, installed); err != nil {
		return err
	}
	a.say("Installed. The ServiceToken of Custom:: resources is %s", output(installed, "ServiceToken"))
	return nil
}

// checkParameters matters because the AWS CLI ignores an unknown one, and a misspelt restriction would not apply.
func checkParameters(parameters []string) error {
	var template struct {
		Parameters map[string]any `yaml:"Parameters"`
	}
	text, err := os.ReadFile(templateFile)
	if err == nil {
		err = yaml.Unmarshal(text, &template)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", templateFile, err)
	}
	for _, parameter := range parameters {
		if key, _, paired := strings.Cut(parameter, "="); !paired || template.Parameters[key] == nil {
			return fmt.Errorf("PARAMETERS has %q: write Key=Value, where Key is one of %s",
				parameter, strings.Join(slices.Sorted(maps.Keys(template.Parameters)), ", "))
		}
	}
	return nil
}

// ledgerParameter lets a new stack use the table that an uninstalled one retained, since it cannot create it again.
func (a *Account) ledgerParameter(ctx context.Context, installed *types.Stack) ([]string, error) {
	exists, err := a.HasLedger(ctx)
	switch {
	case err != nil:
		return nil, err
	case !exists:
		return []string{"LedgerTable=CREATE"}, nil
	case output(installed, "ExecutionRoleArn") == "":
		return []string{"LedgerTable=EXISTING"}, nil
	}
	return nil, nil
}

func (a *Account) announce(org Org, parameters []string) {
	a.say("In account %s, Region %s, this will create or update:", a.ID, a.Region)
	a.say("  stack %s: a bucket for function code", artifactStack)
	a.say("  stack %s: the table %s, four roles, three functions with their logs, a schedule and an alarm", mainStack, ledger.Table)
	for _, parameter := range parameters {
		a.say("    with %s", parameter)
	}
	a.say("  stack %s: the CloudFormation CLI's buckets, KMS key and log role", uploadStack)
	for _, t := range org.Types() {
		a.say("  type %s: a new default version", t.Name())
	}
	a.say("  each type's log group: its events expire after LogRetentionDays")
	a.say("A type that has %d versions loses its oldest. docs/permissions.md says what the roles may do.", maxVersions)
}

func (a *Account) deployTemplate(ctx context.Context, parameters []string) (*types.Stack, error) {
	artifacts, err := a.Deploy(ctx, artifactStack, "internal/tools/install/artifacts.yml")
	if err != nil {
		return nil, err
	}
	const packaged = "_build/template.packaged.yml"
	if err := os.MkdirAll("_build", 0o755); err != nil {
		return nil, err
	}
	a.say("Uploading the functions")
	if err := a.run(ctx, ".", "aws", "cloudformation", "package", "--template-file", templateFile,
		"--s3-bucket", output(artifacts, "BucketName"), "--output-template-file", packaged); err != nil {
		return nil, err
	}
	return a.Deploy(ctx, mainStack, packaged, parameters...)
}

func (a *Account) register(ctx context.Context, t Type, exists bool, role string) error {
	dir, err := t.stageForSubmit()
	if err == nil && exists {
		err = a.prune(ctx, t.Name(), maxVersions-1)
	}
	if err != nil {
		return err
	}
	a.say("Registering %s", t.Name())
	return a.run(ctx, dir, "cfn", "submit", "--set-default", "--role-arn", role)
}

// limitLogs sets the retention of the types' log groups, in every namespace. The CloudFormation CLI names a group after
// its type, and the type's first invocation would make it with no limit.
func (a *Account) limitLogs(ctx context.Context, installed *types.Stack) error {
	names, err := a.typesOf(ctx, output(installed, "ExecutionRoleArn"))
	if err != nil {
		return err
	}
	days := parameterOf(installed, "LogRetentionDays")
	a.say("Keeping the types' logs for %s days", days)
	for _, name := range names {
		group := stemOf(name) + "-logs"
		err := a.run(ctx, ".", "aws", "logs", "create-log-group", "--log-group-name", group)
		if err == nil || strings.Contains(err.Error(), "ResourceAlreadyExistsException") {
			err = a.run(ctx, ".", "aws", "logs", "put-retention-policy", "--log-group-name", group, "--retention-in-days", days)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

package install

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatchlogs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/install"
	"cfn-ecs-capacity/internal/install/archive"
)

// uploadStack is the CloudFormation CLI's, shared by every private type in the Region.
const uploadStack = "CloudFormationManagedUploadInfrastructure"

// Connect finds the account and Region that the environment's AWS settings name, for a user of make.
func Connect(ctx context.Context, yes bool) (*install.Account, error) {
	cfg, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("load the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return nil, errors.New("no Region is set: set AWS_REGION, or AWS_PROFILE to a profile that has one")
	}
	return install.Connect(ctx, awsapi.Env{Config: cfg, Clock: clock.Wall{}, Log: slog.New(slog.DiscardHandler)}, install.User{
		Out: os.Stdout, Confirm: install.Ask(os.Stdin, os.Stdout, yes, "YES=1"),
		Spell: func(parameters []string) string { return "PARAMETERS='" + strings.Join(parameters, " ") + "'" },
	})
}

// Submit installs what make build has built, and registers the types with cfn submit. The parameters are Key=Value.
func Submit(ctx context.Context, account *install.Account, org archive.Org, version string, parameters []string) error {
	given := map[string]string{}
	for _, parameter := range parameters {
		key, value, paired := strings.Cut(parameter, "=")
		if !paired {
			return fmt.Errorf("PARAMETERS has %q: write Key=Value, with spaces only between the pairs", parameter)
		}
		given[key] = value
	}
	contents, err := functions{}.contents(version, nil)
	if err != nil {
		return err
	}
	return account.Install(ctx, install.Request{Contents: contents, Orgs: []archive.Org{org}, Parameters: given, Registrar: cfnSubmit{account}})
}

// cfnSubmit is the install.Registrar that runs the CloudFormation CLI.
type cfnSubmit struct{ *install.Account }

func (cfnSubmit) Makes() string {
	return "stack " + uploadStack + ": the CloudFormation CLI's buckets, KMS key and log role; and a log group for each type"
}

func (c cfnSubmit) Register(ctx context.Context, t archive.Type, role, logRetentionDays string) error {
	binary, err := built(RegistryBinary)
	if err != nil {
		return err
	}
	dir, err := stageForSubmit(t, binary)
	if err != nil {
		return err
	}
	// An interrupted run may have left the CLI's stack in progress, which the CLI does not wait for.
	if _, err := c.Await(ctx, uploadStack); err != nil {
		return err
	}
	// The CLI does not read AWS_REGION, and so could choose another than was announced.
	if err := runCFN(ctx, dir, "submit", "--set-default", "--role-arn", role, "--region", c.Region); err != nil {
		return err
	}
	return c.limitLogs(ctx, t.Stem()+"-logs", logRetentionDays)
}

// limitLogs makes the group that the CLI has named after a type, since the type's first invocation would make it with
// no limit.
func (c cfnSubmit) limitLogs(ctx context.Context, group, retentionDays string) error {
	days, err := strconv.ParseInt(retentionDays, 10, 32)
	if err != nil {
		return fmt.Errorf("LogRetentionDays: %w", err)
	}
	logs := cloudwatchlogs.NewFromConfig(c.Config)
	_, err = logs.CreateLogGroup(ctx, &cloudwatchlogs.CreateLogGroupInput{LogGroupName: &group})
	if err == nil || awsapi.Is(err, "ResourceAlreadyExistsException") {
		_, err = logs.PutRetentionPolicy(ctx, &cloudwatchlogs.PutRetentionPolicyInput{LogGroupName: &group, RetentionInDays: new(int32(days))})
	}
	if err != nil {
		return fmt.Errorf("set the retention of the log group %s: %w", group, err)
	}
	return nil
}

package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"golang.org/x/term"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/engine/ledger"
)

const (
	mainStack     = "ecs-capacity"
	artifactStack = "ecs-capacity-artifacts"
	// uploadStack is the CloudFormation CLI's, shared by every private type in the Region.
	uploadStack = "CloudFormationManagedUploadInfrastructure"
)

// Account is the account and Region that the environment's AWS settings name.
type Account struct {
	ID, Region string
	// Out is told the plan and the progress.
	Out io.Writer
	// Confirm is called between the plan and the first change. Its error stops the work.
	Confirm func() error

	api *awsapi.Clients
	cfn *cloudformation.Client
}

// Connect finds the account.
func Connect(ctx context.Context, out io.Writer, confirm func() error) (*Account, error) {
	cfg, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("load the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return nil, errors.New("no Region is set: set AWS_REGION, or AWS_PROFILE to a profile that has one")
	}
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("no usable AWS credentials (set AWS_PROFILE, or sign in again): %w", err)
	}
	return &Account{
		ID: aws.ToString(caller.Account), Region: cfg.Region, Out: out, Confirm: confirm,
		api: awsapi.New(awsapi.Env{Config: cfg, Clock: clock.Wall{}, Log: slog.New(slog.DiscardHandler)}),
		cfn: cloudformation.NewFromConfig(cfg),
	}, nil
}

// Ask returns a confirmation that asks at the terminal. It agrees at once with yes.
func Ask(terminal *os.File, yes bool) func() error {
	return func() error {
		if yes {
			return nil
		}
		if !term.IsTerminal(int(terminal.Fd())) {
			return errors.New("nothing was changed: there is no terminal to ask at, so add YES=1 to go ahead")
		}
		fmt.Print("Go ahead? [y/N] ")
		var answer string
		if _, err := fmt.Fscanln(terminal, &answer); err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
			return errors.New("nothing was changed")
		}
		return nil
	}
}

func (a *Account) say(format string, args ...any) { fmt.Fprintf(a.Out, format+"\n", args...) }

// run names the Region to a Python tool, which does not read AWS_REGION and so could choose another than was announced.
func (a *Account) run(ctx context.Context, dir, program string, args ...string) error {
	return runTool(ctx, dir, program, append(args, "--region", a.Region)...)
}

// stack returns nil for a stack that does not exist.
func (a *Account) stack(ctx context.Context, name string) (*types.Stack, error) {
	out, err := a.cfn.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if awsapi.Is(err, "ValidationError") && strings.Contains(err.Error(), "does not exist") {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the stack %s: %w", name, err)
	}
	return &out.Stacks[0], nil
}

// output returns "" when the stack or its output is missing.
func output(stack *types.Stack, key string) string {
	if stack != nil {
		for _, o := range stack.Outputs {
			if aws.ToString(o.OutputKey) == key {
				return aws.ToString(o.OutputValue)
			}
		}
	}
	return ""
}

// Deploy creates or updates a stack with the AWS CLI. Parameters are Key=Value; those left out keep their values.
func (a *Account) Deploy(ctx context.Context, name, template string, parameters ...string) (*types.Stack, error) {
	old, err := a.stack(ctx, name)
	if err != nil {
		return nil, err
	}
	// A stack whose creation was rolled back holds nothing, and cannot be updated.
	if old != nil && old.StackStatus == types.StackStatusRollbackComplete {
		if err := a.deleteStack(ctx, name); err != nil {
			return nil, err
		}
	}
	a.say("Deploying the stack %s", name)
	args := []string{
		"cloudformation", "deploy", "--stack-name", name, "--template-file", template,
		"--capabilities", "CAPABILITY_IAM", "--no-fail-on-empty-changeset",
	}
	if len(parameters) > 0 {
		args = append(append(args, "--parameter-overrides"), parameters...)
	}
	if err := a.run(ctx, ".", "aws", args...); err != nil {
		return nil, err
	}
	return a.stack(ctx, name)
}

func (a *Account) deleteStack(ctx context.Context, name string) error {
	a.say("Deleting the stack %s", name)
	_, err := a.cfn.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &name})
	if err == nil {
		err = cloudformation.NewStackDeleteCompleteWaiter(a.cfn).Wait(ctx, &cloudformation.DescribeStacksInput{StackName: &name}, time.Hour)
	}
	if err != nil {
		return fmt.Errorf("delete the stack %s (its events say why): %w", name, err)
	}
	return nil
}

// HasLedger reports whether the ledger's table exists.
func (a *Account) HasLedger(ctx context.Context) (bool, error) {
	_, err := a.api.DynamoDB().DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: aws.String(ledger.Table)})
	if awsapi.Is(err, "ResourceNotFoundException") {
		return false, nil
	}
	return err == nil, err
}

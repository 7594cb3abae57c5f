// Package install installs the project in one account and Region, upgrades it and removes it. It is what ecscap install
// and make submit share, and it needs no program but its own.
package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"golang.org/x/term"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/ledger"
)

// User is whoever runs the command.
type User struct {
	// Out is told the plan and the progress.
	Out io.Writer
	// Confirm is called between the plan and the first change. Its error stops the work.
	Confirm func() error
	// Spell writes Key=Value parameters as the command takes them.
	Spell func(parameters []string) string
}

// Account is an account and a Region.
type Account struct {
	User
	awsapi.Env
	ID, Region string

	cfn *cloudformation.Client
	s3  *s3.Client
}

// Connect finds the account that the credentials belong to.
func Connect(ctx context.Context, env awsapi.Env, user User) (*Account, error) {
	caller, err := sts.NewFromConfig(env.Config).GetCallerIdentity(ctx, nil)
	if err != nil {
		return nil, fmt.Errorf("no usable AWS credentials (choose a profile, or sign in again): %w", err)
	}
	// Minutes of polling share CloudFormation's rate limit with every other deployment in the account.
	patient := retry.NewStandard(func(o *retry.StandardOptions) { o.MaxAttempts, o.RateLimiter = 8, ratelimit.None })
	return &Account{
		User: user, Env: env, ID: aws.ToString(caller.Account), Region: env.Config.Region,
		cfn: cloudformation.NewFromConfig(env.Config, func(o *cloudformation.Options) { o.Retryer = patient }),
		s3:  s3.NewFromConfig(env.Config),
	}, nil
}

// Ask returns a confirmation that asks at the terminal. It agrees at once with yes, which the user gives as flag.
func Ask(in io.Reader, out io.Writer, yes bool, flag string) func() error {
	return func() error {
		if yes {
			return nil
		}
		if terminal, ok := in.(*os.File); !ok || !term.IsTerminal(int(terminal.Fd())) {
			return fmt.Errorf("nothing was changed: there is no terminal to ask at, so add %s to go ahead", flag)
		}
		fmt.Fprint(out, "Go ahead? [y/N] ")
		var answer string
		if _, err := fmt.Fscanln(in, &answer); err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(answer)) {
			return errors.New("nothing was changed")
		}
		return nil
	}
}

// Say prints a line of the plan or the progress.
func (a *Account) Say(format string, args ...any) { fmt.Fprintf(a.Out, format+"\n", args...) }

// errTooLong is the error of a poll that has reached its limit.
var errTooLong = errors.New("it is taking too long")

// poll looks until done, at growing intervals.
func (a *Account) poll(ctx context.Context, limit time.Duration, done func() (bool, error)) error {
	deadline := a.Clock.Now().Add(limit)
	for pause := 250 * time.Millisecond; a.Clock.Now().Before(deadline); pause = min(2*pause, 5*time.Second) {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := a.Clock.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return errTooLong
}

// HasLedger reports whether the ledger's table exists.
func (a *Account) HasLedger(ctx context.Context) (bool, error) {
	_, err := awsapi.New(a.Env).DynamoDB().DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: aws.String(ledger.Table)})
	if awsapi.Is(err, "ResourceNotFoundException") {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("look for the table %s: %w", ledger.Table, err)
	}
	return true, nil
}

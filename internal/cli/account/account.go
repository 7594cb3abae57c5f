// Package account has the commands that work on the user's own AWS account.
package account

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/spf13/pflag"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
)

// account holds the flags of the commands that work on the user's own AWS account.
type account struct {
	profile, region string
	json            bool
}

func accountFlags(flags *pflag.FlagSet) *account {
	a := &account{}
	a.declare(flags)
	flags.BoolVar(&a.json, "json", false, "print JSON")
	return a
}

func (a *account) declare(flags *pflag.FlagSet) {
	flags.StringVar(&a.profile, "profile", "", "use this `PROFILE` of the AWS configuration")
	flags.StringVar(&a.region, "region", "", "use this `REGION` rather than the configured one")
}

func (a *account) connect(ctx context.Context) (*awsapi.Clients, error) {
	env, err := a.environment(ctx)
	if err != nil {
		return nil, err
	}
	return awsapi.New(env), nil
}

func (a *account) environment(ctx context.Context) (env awsapi.Env, err error) {
	cfg, err := config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(a.profile), config.WithRegion(a.region))
	if err != nil {
		return env, fmt.Errorf("cannot load the AWS configuration: %w", err)
	}
	if cfg.Region == "" {
		return env, errors.New("no Region is configured: give --region, or set AWS_REGION")
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return env, fmt.Errorf("no usable AWS credentials: give --profile, or sign in again (%w)", err)
	}
	return awsapi.Env{Config: cfg, Clock: clock.Wall{}, Log: slog.New(slog.DiscardHandler)}, nil
}

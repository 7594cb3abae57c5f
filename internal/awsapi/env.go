// Package awsapi builds the AWS clients and holds the one table that says what each AWS error means.
package awsapi

import (
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/clock"
)

// Env is everything that the handlers take from outside.
type Env struct {
	// Config holds the Region, the credentials to act with, the HTTP client and any endpoint override.
	Config aws.Config
	Clock  clock.Clock
	Log    *slog.Logger
}

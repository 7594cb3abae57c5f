// Command steward is the Lambda function that works between stack operations. STEWARD_MODE is OFF, OBSERVE or ON.
package main

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/steward"
	"cfn-ecs-capacity/internal/version"
)

func main() {
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil)).With("version", version.Version)
	mode, err := steward.ParseMode(os.Getenv("STEWARD_MODE"))
	if err != nil {
		log.Error("cannot use STEWARD_MODE", "error", err)
		os.Exit(1)
	}
	cfg, err := config.LoadDefaultConfig(context.Background(), config.WithHTTPClient(awshttp.NewBuildableClient()))
	if err != nil {
		log.Error("cannot load the AWS configuration", "error", err)
		os.Exit(1)
	}
	env := awsapi.Env{Config: cfg, Clock: clock.Wall{}, Log: log}
	lambda.Start(func(ctx context.Context, event json.RawMessage) error { return steward.Handle(ctx, env, mode, event) })
}

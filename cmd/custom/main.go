// Command custom is the Lambda function behind all the Custom:: types.
package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambdacontext"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/entry/custom"
	"cfn-ecs-capacity/internal/version"
)

func main() {
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil)).With("version", version.Version)
	cfg, err := config.LoadDefaultConfig(context.Background(), config.WithHTTPClient(awshttp.NewBuildableClient()))
	if err != nil {
		log.Error("cannot load the AWS configuration", "error", err)
		os.Exit(1)
	}
	lambda.Start(custom.Function{
		Env:          awsapi.Env{Config: cfg, Clock: clock.Wall{}, Log: log},
		FunctionName: lambdacontext.FunctionName,
	})
}

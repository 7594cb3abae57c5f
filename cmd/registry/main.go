// Command registry is the Lambda function behind all the registry types.
package main

import (
	"log/slog"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/entry/registry"
)

func main() {
	// The Region and the credentials come with each event, so the SDK's configuration chain has nothing to find.
	// The client is frozen so that all services and invocations share its connections.
	base := aws.Config{HTTPClient: awshttp.NewBuildableClient().Freeze()}
	if endpoint := os.Getenv("AWS_ENDPOINT_URL"); endpoint != "" {
		base.BaseEndpoint = &endpoint
	}
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	lambda.Start(registry.Function{Base: base, Clock: clock.Wall{}, Log: log})
}

// Command empty is the baseline of the cold start: a handler on the plugin's cfn.Start that makes the clients which
// the real function has, and does nothing with them.
package main

import (
	"runtime"

	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn"
	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn/handler"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
)

type empty struct{}

func (empty) Create(r handler.Request) handler.ProgressEvent { return succeed(r) }
func (empty) Read(r handler.Request) handler.ProgressEvent   { return succeed(r) }
func (empty) Update(r handler.Request) handler.ProgressEvent { return succeed(r) }
func (empty) Delete(r handler.Request) handler.ProgressEvent { return succeed(r) }
func (empty) List(r handler.Request) handler.ProgressEvent   { return succeed(r) }

func succeed(r handler.Request) handler.ProgressEvent {
	cfg := aws.Config{Region: r.RequestContext.Region}
	runtime.KeepAlive([]any{
		applicationautoscaling.NewFromConfig(cfg), autoscaling.NewFromConfig(cfg), cloudformation.NewFromConfig(cfg),
		cloudwatch.NewFromConfig(cfg), codedeploy.NewFromConfig(cfg), dynamodb.NewFromConfig(cfg),
		ec2.NewFromConfig(cfg), ecs.NewFromConfig(cfg),
	})
	return handler.ProgressEvent{OperationStatus: handler.Success}
}

func main() { cfn.Start(empty{}) }

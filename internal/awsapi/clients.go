package awsapi

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
)

const (
	// CallTimeout bounds one call, retries included.
	CallTimeout = 10 * time.Second
	// Settle is how long a read may be expected to lag behind a write. AWS gives no bound, so whatever must not go
	// wrong does not rest on this alone.
	Settle = 10 * time.Second
	// LostAfter is how long a write must leave no trace before it counts as never made.
	LostAfter = CallTimeout + 2*Settle
)

// Clients are the AWS clients of one invocation, each made when first used. They are not safe for concurrent use.
//
// Only reads are retried. A write whose reply is lost may have landed, and most have no client token, so its step
// looks at AWS again before it repeats it.
type Clients struct {
	Env
	// Fence, when set, runs before every write outside the ledger. It may refuse the write, and otherwise gives the
	// time after which the write must no longer be sent.
	Fence func(context.Context) (time.Time, error)
	// Pacer, when set, is asked before every call that draws on a Bucket.
	Pacer Pacer

	unsureUntil time.Time
	calls       Calls
	ecs         *ecs.Client
	autoScaling *autoscaling.Client
	ec2         *ec2.Client
	dynamoDB    *dynamodb.Client
	codeDeploy  *codedeploy.Client
	cloudWatch  *cloudwatch.Client
	stacks      *cloudformation.Client
	appScaling  *applicationautoscaling.Client
}

// New returns the clients for env.
func New(env Env) *Clients {
	c := &Clients{Env: env}
	c.Config.APIOptions = append(slices.Clip(env.Config.APIOptions), c.instrument)
	c.Config.Retryer = c.retryer
	return c
}

// UnsureUntil is the time until which a write that ended with no known outcome may still take effect, or zero.
func (c *Clients) UnsureUntil() time.Time { return c.unsureUntil }

// ECS returns the Amazon ECS client.
func (c *Clients) ECS() *ecs.Client { return once(c, &c.ecs, ecs.NewFromConfig) }

// AutoScaling returns the EC2 Auto Scaling client.
func (c *Clients) AutoScaling() *autoscaling.Client {
	return once(c, &c.autoScaling, autoscaling.NewFromConfig)
}

// EC2 returns the EC2 client.
func (c *Clients) EC2() *ec2.Client { return once(c, &c.ec2, ec2.NewFromConfig) }

// DynamoDB returns the DynamoDB client.
func (c *Clients) DynamoDB() *dynamodb.Client { return once(c, &c.dynamoDB, dynamodb.NewFromConfig) }

// CodeDeploy returns the CodeDeploy client.
func (c *Clients) CodeDeploy() *codedeploy.Client {
	return once(c, &c.codeDeploy, codedeploy.NewFromConfig)
}

// CloudWatch returns the CloudWatch client.
func (c *Clients) CloudWatch() *cloudwatch.Client {
	return once(c, &c.cloudWatch, cloudwatch.NewFromConfig)
}

// AppScaling returns the Application Auto Scaling client.
func (c *Clients) AppScaling() *applicationautoscaling.Client {
	return once(c, &c.appScaling, applicationautoscaling.NewFromConfig)
}

// CloudFormation returns the CloudFormation client.
func (c *Clients) CloudFormation() *cloudformation.Client {
	return once(c, &c.stacks, cloudformation.NewFromConfig)
}

func once[C, O any](c *Clients, slot **C, build func(aws.Config, ...func(*O)) *C) *C {
	if *slot == nil {
		*slot = build(c.Config)
	}
	return *slot
}

// retryer is the SDK's, with the pause between attempts taken on the injected clock.
func (c *Clients) retryer() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = 4
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return 0, c.Clock.Sleep(context.Background(), 100*time.Millisecond<<attempt)
		})
	})
}

func isRead(operation string) bool {
	return slices.ContainsFunc([]string{"Describe", "List", "Get", "BatchGet", "Query"}, func(prefix string) bool {
		return strings.HasPrefix(operation, prefix)
	})
}

func (c *Clients) instrument(stack *middleware.Stack) error {
	operation := stack.ID()
	if !isRead(operation) {
		if _, err := stack.Finalize.Remove("Retry"); err != nil {
			return err
		}
	}
	return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("Supervise", func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		service := awsmiddleware.GetServiceID(ctx)
		if err := requirePermit(ctx, service, operation, in.Parameters); err != nil {
			return middleware.InitializeOutput{}, middleware.Metadata{}, err
		}
		deadline, err := c.admit(ctx, service, operation)
		if err != nil {
			return middleware.InitializeOutput{}, middleware.Metadata{}, err
		}
		ctx, cancel := c.Clock.WithDeadline(ctx, deadline)
		defer cancel()
		out, metadata, err := next.HandleInitialize(ctx, in)
		if !isRead(operation) && service != dynamodb.ServiceID && err != nil && mayLandLater(err) {
			c.unsureUntil = deadline
		}
		return out, metadata, err
	}), middleware.After)
}

// mayLandLater is MayHaveLanded for an error that the SDK has not yet wrapped with its operation.
func mayLandLater(err error) bool { return MayHaveLanded(&smithy.OperationError{Err: err}) }

// admit counts, paces, fences and logs a call, and returns its deadline.
func (c *Clients) admit(ctx context.Context, service, operation string) (time.Time, error) {
	if b, paced := bucketOf(service, operation); paced {
		if err := c.Expect(middleware.ClearStackValues(ctx), b, 1); err != nil {
			return time.Time{}, err
		}
		c.spend(b, 1)
	}
	deadline := c.Clock.Now().Add(CallTimeout)
	switch {
	case isRead(operation):
		return deadline, nil
	case service == dynamodb.ServiceID:
		c.Log.DebugContext(ctx, "write to the ledger", "operation", operation)
		return deadline, nil
	case c.Fence != nil:
		// The fence makes calls of its own, which must not inherit this call's middleware values.
		limit, err := c.Fence(middleware.ClearStackValues(ctx))
		if err != nil {
			return deadline, Explain(err)
		}
		if limit.Before(deadline) {
			deadline = limit
		}
	}
	c.Log.InfoContext(ctx, "write to AWS", "service", service, "operation", operation)
	return deadline, nil
}

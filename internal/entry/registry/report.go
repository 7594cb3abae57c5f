package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn/logging"
	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn/metrics"
	"github.com/aws/aws-sdk-go/aws"
	"github.com/aws/aws-sdk-go/aws/awserr"
	"github.com/aws/aws-sdk-go/aws/credentials"
	"github.com/aws/aws-sdk-go/aws/request"
	"github.com/aws/aws-sdk-go/aws/session"
	"github.com/aws/aws-sdk-go/service/cloudwatch"
	"github.com/aws/aws-sdk-go/service/cloudwatchlogs"

	"cfn-ecs-capacity/internal/engine/resource"
)

const (
	// deliveryLimit keeps an outage of CloudWatch from costing the operation its answer.
	deliveryLimit = 2 * time.Second
	// One PutLogEvents call takes 1 MiB, counting 26 bytes on top of each event, and 10,000 events
	// (CloudWatch Logs API Reference). No JSON line is so short that the count is reached first.
	batchBytes    = 1 << 19
	eventOverhead = 26
)

// report carries one invocation's log and metrics to the user's account. A registered type runs in an account of
// CloudFormation's, where nobody can read its standard output. A nil report, for an event that came without
// provider credentials, does nothing.
type report struct {
	event    event
	endpoint string

	lines []*cloudwatchlogs.InputLogEvent
	bytes int
}

func newReport(ev event, endpoint string) *report {
	if !ev.RequestData.ProviderCredentials.present() {
		return nil
	}
	return &report{event: ev, endpoint: endpoint}
}

// tee returns a logger that writes to log and to the report.
func (r *report) tee(log *slog.Logger) *slog.Logger {
	if r == nil || r.event.RequestData.ProviderLogGroupName == "" {
		return log
	}
	return slog.New(slog.NewMultiHandler(log.Handler(), slog.NewJSONHandler(r, nil)))
}

// Write keeps one line. When the batch is full the oldest lines go, since the last ones say how it ended.
func (r *report) Write(line []byte) (int, error) {
	r.lines = append(r.lines, &cloudwatchlogs.InputLogEvent{
		Message:   aws.String(string(line)),
		Timestamp: aws.Int64(time.Now().UnixMilli()),
	})
	r.bytes += len(line) + eventOverhead
	for r.bytes > batchBytes {
		r.bytes -= len(*r.lines[0].Message) + eventOverhead
		r.lines = r.lines[1:]
	}
	return len(line), nil
}

// deliver sends the log and the metrics side by side. The plugin's publisher logs its own failures.
func (r *report) deliver(ctx context.Context, resp resource.Response, start time.Time, took time.Duration) error {
	if r == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryLimit)
	defer cancel()
	sess, err := r.session(ctx)
	if err != nil {
		return err
	}
	action := string(r.event.Action)
	publisher := metrics.New(cloudwatch.New(sess), r.event.ResourceType)
	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() { publisher.PublishInvocationMetric(start, action) })
	sending.Go(func() { publisher.PublishDurationMetric(start, action, float64(took.Milliseconds())) })
	if resp.Status == resource.Failed {
		// The error's text becomes a dimension, and each distinct dimension is billed: send the code alone.
		sending.Go(func() { publisher.PublishExceptionMetric(start, action, errors.New(resp.Code)) })
	}
	return r.putLines(cloudwatchlogs.New(sess))
}

func (r *report) session(ctx context.Context) (*session.Session, error) {
	provider := r.event.RequestData.ProviderCredentials
	sess, err := session.NewSession(&aws.Config{
		Region:      aws.String(r.event.Region),
		Endpoint:    aws.String(r.endpoint),
		Credentials: credentials.NewStaticCredentials(provider.AccessKeyID, provider.SecretAccessKey, provider.SessionToken),
		MaxRetries:  aws.Int(1),
	})
	if err != nil {
		return nil, fmt.Errorf("open a session with the provider credentials: %w", err)
	}
	// The plugin's helpers take no context.
	sess.Handlers.Build.PushFront(func(call *request.Request) { call.SetContext(ctx) })
	return sess, nil
}

// putLines writes to one stream for each resource, so that an operation's invocations read as one story.
func (r *report) putLines(logs *cloudwatchlogs.CloudWatchLogs) error {
	if len(r.lines) == 0 {
		return nil
	}
	group, stream := r.event.RequestData.ProviderLogGroupName, r.event.streamName()
	input := &cloudwatchlogs.PutLogEventsInput{LogGroupName: &group, LogStreamName: &stream, LogEvents: r.lines}
	_, err := logs.PutLogEvents(input)
	if !hasCode(err, cloudwatchlogs.ErrCodeResourceNotFoundException) {
		return err
	}
	if err := createStream(logs, group, stream); err != nil {
		return err
	}
	_, err = logs.PutLogEvents(input)
	return err
}

func createStream(logs *cloudwatchlogs.CloudWatchLogs, group, stream string) error {
	err := logging.CreateNewLogStream(logs, group, stream)
	if hasCode(err, cloudwatchlogs.ErrCodeResourceNotFoundException) {
		if err = logging.CreateNewCloudWatchLogGroup(logs, group); existsNow(err) {
			err = logging.CreateNewLogStream(logs, group, stream)
		}
	}
	if existsNow(err) {
		return nil
	}
	return err
}

func existsNow(err error) bool {
	return err == nil || hasCode(err, cloudwatchlogs.ErrCodeResourceAlreadyExistsException)
}

func hasCode(err error, code string) bool {
	var failure awserr.Error
	return errors.As(err, &failure) && failure.Code() == code
}

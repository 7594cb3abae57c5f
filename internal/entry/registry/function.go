// Package registry is the entry point for the CloudFormation registry: a handler request in, a progress event out.
//
// It does not use the Go plugin's cfn.Start, which answers numbers and booleans as strings, hides the request's
// token and type name from the handler, and dies on a panic.
package registry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/entry"
	"cfn-ecs-capacity/internal/version"
)

// Function serves every type to the registry. It is a lambda.Handler.
type Function struct {
	// Base holds the HTTP client and any endpoint override. The Region and the credentials come with each event.
	Base  aws.Config
	Clock clock.Clock
	Log   *slog.Logger
	// Handler serves the decoded request. Nil means the catalogue of all types.
	Handler entry.Handler
}

// Invoke answers one event. The error is always nil: CloudFormation reports a Lambda error as a bare
// "Internal Failure", while it shows the message of a FAILED event to the user.
func (f Function) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	ev, err := decodeEvent(payload)
	if err != nil {
		f.Log.ErrorContext(ctx, "refused event", "error", err)
		return encodeResponse(ev.Action, refusal(err)), nil
	}
	req := ev.request()
	report := newReport(ev, aws.ToString(f.Base.BaseEndpoint))
	log := entry.Logger(report.tee(f.Log), req).With("version", version.Version)

	start := f.Clock.Now()
	resp := f.Handler.Call(ctx, awsapi.Env{Config: ev.config(f.Base), Clock: f.Clock, Log: log}, req)
	took := f.Clock.Now().Sub(start)

	log.InfoContext(ctx, "answered", "status", resp.Status, "code", resp.Code, "message", resp.Message, "took", took)
	if err := report.deliver(ctx, resp, start, took); err != nil {
		f.Log.WarnContext(ctx, "logs not delivered", "error", err)
	}
	return encodeResponse(req.Action, resp), nil
}

func refusal(err error) resource.Response {
	if errors.Is(err, errNoCredentials) {
		return entry.Failure(fault.InvalidCredentials, err.Error())
	}
	return entry.Failure(fault.InvalidRequest, fmt.Sprintf("malformed event: %v", err))
}

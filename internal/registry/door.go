// Package registry is the front door for the CloudFormation registry: a handler request in, a progress event out.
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
	"cfn-ecs-capacity/internal/clock"
	"cfn-ecs-capacity/internal/door"
	"cfn-ecs-capacity/internal/fault"
	"cfn-ecs-capacity/internal/resource"
	"cfn-ecs-capacity/internal/version"
)

// Door serves every type to the registry. It is a lambda.Handler.
type Door struct {
	// Base holds the HTTP client and any endpoint override. The Region and the credentials come with each event.
	Base  aws.Config
	Clock clock.Clock
	Log   *slog.Logger
	// Handler serves the decoded request. Nil means the catalogue of all types.
	Handler door.Handler
}

// Invoke answers one event. The error is always nil: CloudFormation reports a Lambda error as a bare
// "Internal Failure", while it shows the message of a FAILED event to the user.
func (d Door) Invoke(ctx context.Context, payload []byte) ([]byte, error) {
	ev, err := decodeEvent(payload)
	if err != nil {
		d.Log.ErrorContext(ctx, "refused event", "error", err)
		return encodeResponse(ev.Action, refusal(err)), nil
	}
	req := ev.request()
	report := newReport(ev, aws.ToString(d.Base.BaseEndpoint))
	log := door.Logger(report.tee(d.Log), req).With("version", version.Version)

	start := d.Clock.Now()
	resp := d.Handler.Call(ctx, awsapi.Env{Config: ev.config(d.Base), Clock: d.Clock, Log: log}, req)
	took := d.Clock.Now().Sub(start)

	log.InfoContext(ctx, "answered", "status", resp.Status, "code", resp.Code, "message", resp.Message, "took", took)
	if err := report.deliver(ctx, resp, start, took); err != nil {
		d.Log.WarnContext(ctx, "logs not delivered", "error", err)
	}
	return encodeResponse(req.Action, resp), nil
}

func refusal(err error) resource.Response {
	if errors.Is(err, errNoCredentials) {
		return door.Failure(fault.InvalidCredentials, err.Error())
	}
	return door.Failure(fault.InvalidRequest, fmt.Sprintf("malformed event: %v", err))
}

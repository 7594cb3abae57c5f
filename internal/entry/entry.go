// Package entry holds what the registry and custom entry points share: one guarded call of a handler.
package entry

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"cfn-ecs-capacity/handlers"
	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
)

// A handler must answer within 60 seconds, or 30 for Read and List (CloudFormation CLI guide, "Resource type
// handler contract"). These limits leave time to deliver the logs and the answer.
const (
	// WriteLimit is the longest that one Create, Update or Delete call runs.
	WriteLimit = 55 * time.Second
	// readLimit is the longest that one Read or List call runs.
	readLimit = 25 * time.Second
)

// Handler serves one invocation. Nil stands for handlers.Invoke.
type Handler func(context.Context, awsapi.Env, resource.Request) resource.Response

// Call runs the handler within its time limit, and turns a panic into a failure.
func (h Handler) Call(ctx context.Context, env awsapi.Env, req resource.Request) (resp resource.Response) {
	if h == nil {
		h = handlers.Invoke
	}
	limit := WriteLimit
	if req.Action == resource.Read || req.Action == resource.List {
		limit = readLimit
	}
	ctx, cancel := env.Clock.WithDeadline(ctx, env.Clock.Now().Add(limit))
	defer cancel()
	defer func() {
		if cause := recover(); cause != nil {
			resp = Failure(fault.Internal, fault.Panicked(ctx, env.Log, fmt.Sprint("the handler panicked: ", cause)).Message)
		}
	}()
	return h(ctx, env, req)
}

// Failure is a failed response with a handler error code.
func Failure(code fault.Code, message string) resource.Response {
	return resource.Response{Status: resource.Failed, Code: string(code), Message: message}
}

// Logger makes every line name the operation, the stack and the resource.
func Logger(log *slog.Logger, req resource.Request) *slog.Logger {
	return log.With("action", string(req.Action), "type", req.Type, "stack", req.StackID, "resource", req.LogicalID)
}

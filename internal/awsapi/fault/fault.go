// Package fault is the vocabulary of failure: CloudFormation's handler error codes, and errors that carry one.
package fault

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// Code is a handler error code (CloudFormation CLI guide, "Resource type handler error codes").
type Code string

// The codes that the handlers use. CloudFormation retries the last three.
const (
	AccessDenied         Code = "AccessDenied"
	AlreadyExists        Code = "AlreadyExists"
	General              Code = "GeneralServiceException"
	Internal             Code = "InternalFailure"
	InvalidCredentials   Code = "InvalidCredentials"
	InvalidRequest       Code = "InvalidRequest"
	LimitExceeded        Code = "ServiceLimitExceeded"
	NotFound             Code = "NotFound"
	NotStabilized        Code = "NotStabilized"
	NotUpdatable         Code = "NotUpdatable"
	NetworkFailure       Code = "NetworkFailure"
	ServiceInternalError Code = "ServiceInternalError"
	Throttling           Code = "Throttling"
)

// Transient reports whether trying again can help.
func (c Code) Transient() bool {
	return c == NetworkFailure || c == ServiceInternalError || c == Throttling
}

// Error is a failure as the user will read it.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// New returns a failure. The message should name the thing, the cause and the way out.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Invalid returns the failure of a request that cannot be met as written.
func Invalid(format string, args ...any) error {
	return New(InvalidRequest, format, args...)
}

// Panicked logs a recovered panic with its trace, and returns the failure to report.
func Panicked(ctx context.Context, log *slog.Logger, cause any) *Error {
	log.ErrorContext(ctx, "panic", "cause", fmt.Sprint(cause), "trace", string(debug.Stack()))
	return New(Internal, "internal error: %v. The handler's log has the trace", cause)
}

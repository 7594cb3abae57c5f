package cloud

import (
	"errors"
	"fmt"

	"github.com/aws/smithy-go"
)

// CodeNotModelled is the error code for a request that AWS would serve and the simulator cannot.
const CodeNotModelled = "NotModelled"

// Errorf returns an AWS error. code is the one on the wire.
func Errorf(code, format string, args ...any) error {
	return &smithy.GenericAPIError{Code: code, Message: fmt.Sprintf(format, args...)}
}

// NotModelled returns the error for something that the simulator lacks, which the format names.
func NotModelled(format string, args ...any) error {
	return Errorf(CodeNotModelled, "the simulator does not model %s", fmt.Sprintf(format, args...))
}

// Code returns the code of an AWS error, or "" for nil and for any other error.
func Code(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

// throttled is documented for ECS and EC2, and assumed for the others.
func throttled(service string) error {
	switch service {
	case "ec2":
		return Errorf("RequestLimitExceeded", "Request limit exceeded.")
	case "autoscaling", "cloudformation", "cloudwatch", "sts":
		return Errorf("Throttling", "Rate exceeded")
	}
	return Errorf("ThrottlingException", "Rate exceeded")
}

func internalError(service string) error {
	code := "InternalFailure"
	switch service {
	case "ecs":
		code = "ServerException"
	case "dynamodb":
		code = "InternalServerError"
	case "application-autoscaling":
		code = "InternalServiceException"
	case "ec2":
		code = "InternalError"
	}
	return Errorf(code, "simulated fault: an internal error occurred")
}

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

// TooLong returns the refusal of a text or a list that is longer than the service's model allows.
func TooLong(code, value, member string, most int) error {
	return Errorf(code, "1 validation error detected: Value '%s' at '%s' failed to satisfy constraint: "+
		"Member must have length less than or equal to %d", value, member, most)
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

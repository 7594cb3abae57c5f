package compute

import (
	"errors"

	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func clientError(format string, args ...any) error {
	return cloud.Errorf("ClientException", format, args...)
}

func invalidParameter(format string, args ...any) error {
	return cloud.Errorf("InvalidParameterException", format, args...)
}

// validationError is Auto Scaling's answer to nearly every bad request.
func validationError(format string, args ...any) error {
	return cloud.Errorf("ValidationError", format, args...)
}

// badParameter refuses a parameter with the code of the service called.
func badParameter(c *cloud.Call, format string, args ...any) error {
	switch c.Service {
	case serviceAutoScaling:
		return validationError(format, args...)
	case serviceEC2:
		return cloud.Errorf("InvalidParameterValue", format, args...)
	case serviceCodeDeploy:
		return cloud.Errorf("InvalidInputException", format, args...)
	}
	return invalidParameter(format, args...)
}

func badToken(c *cloud.Call, token string) error {
	if c.Service == serviceAutoScaling { // autoscaling/describe_auto_scaling_groups_invalid_next_token_rejected
		return cloud.Errorf("InvalidNextToken", "The token '%s' was invalid", token)
	}
	return badParameter(c, "The token '%s' is invalid.", token)
}

// checkBatch enforces the size of a list parameter that may not be empty.
func checkBatch(c *cloud.Call, parameter string, n, limit int) error {
	if n == 0 {
		return badParameter(c, "%s cannot be empty.", parameter)
	}
	return checkAtMost(c, parameter, n, limit)
}

func checkAtMost(c *cloud.Call, parameter string, n, limit int) error {
	if n > limit {
		return badParameter(c, "%s can have at most %d items.", parameter, limit)
	}
	return nil
}

// requireIf checks an action that AWS checks on the caller's behalf only for some requests.
func requireIf(c *cloud.Call, needed bool, action string) error {
	if !needed {
		return nil
	}
	return c.Require(action)
}

// missing is how ECS describes what it does not know (ECS Developer Guide, "Amazon ECS API failure reasons").
func missing(arn string) ecstypes.Failure {
	return ecstypes.Failure{Arn: &arn, Reason: new("MISSING")}
}

// messageOf returns an AWS error's message without its code, for one service to quote another.
func messageOf(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorMessage()
	}
	return err.Error()
}

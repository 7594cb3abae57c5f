package awsapi

import (
	"context"
	"errors"
	"strings"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/tags"
)

// rule gives the meaning of an AWS error code. Where AWS uses one code for many things, part of the message tells
// them apart.
type rule struct {
	code, part string
	means      fault.Code
}

// rules is the error table. The first match wins.
var rules = []rule{
	{"ThrottlingException", "", fault.Throttling},
	{"Throttling", "", fault.Throttling},
	{"RateExceeded", "", fault.Throttling},
	{"RequestLimitExceeded", "", fault.Throttling},
	{"ProvisionedThroughputExceededException", "", fault.Throttling},
	{"TooManyRequestsException", "", fault.Throttling},

	// Busy: refused without effect, and accepted later.
	{"UpdateInProgressException", "", fault.Throttling},
	{"ClientException", "Cluster was not ACTIVE", fault.Throttling},
	{"ConcurrentUpdateException", "", fault.Throttling},
	{"ResourceContention", "", fault.Throttling},
	{"ScalingActivityInProgress", "", fault.Throttling},
	{"DeploymentLimitExceededException", "", fault.Throttling},
	{"TransactionConflictException", "", fault.Throttling},

	{"ServerException", "", fault.ServiceInternalError},
	{"InternalServiceException", "", fault.ServiceInternalError},
	{"InternalServerError", "", fault.ServiceInternalError},
	{"InternalFailure", "", fault.ServiceInternalError},
	{"ServiceUnavailable", "", fault.ServiceInternalError},

	{"AccessDenied", "", fault.AccessDenied},
	{"AccessDeniedException", "", fault.AccessDenied},
	{"UnauthorizedOperation", "", fault.AccessDenied},
	{"ValidationException", "missing the following permissions", fault.AccessDenied},
	{"ClientException", "not authorized", fault.AccessDenied},

	{"ExpiredToken", "", fault.InvalidCredentials},
	{"ExpiredTokenException", "", fault.InvalidCredentials},
	{"InvalidClientTokenId", "", fault.InvalidCredentials},
	{"UnrecognizedClientException", "", fault.InvalidCredentials},
	{"AuthFailure", "", fault.InvalidCredentials},

	{"AlreadyExists", "", fault.AlreadyExists},
	{"ClientException", "capacity provider already exists", fault.AlreadyExists},

	{"ClusterNotFoundException", "", fault.NotFound},
	{"ServiceNotFoundException", "", fault.NotFound},
	{"ServiceNotActiveException", "", fault.NotFound},
	{"ChangeSetNotFound", "", fault.NotFound},
	{"ObjectNotFoundException", "", fault.NotFound},
	{"ApplicationDoesNotExistException", "", fault.NotFound},
	{"DeploymentDoesNotExistException", "", fault.NotFound},
	{"DeploymentGroupDoesNotExistException", "", fault.NotFound},
	{"ClientException", "capacity provider does not exist", fault.NotFound},
	{"ClientException", "Failed to get info for provided CapacityProvider", fault.NotFound}, // aws/aws-emulator-evaluation-suite
	{"ValidationError", "AutoScalingGroup name not found", fault.NotFound},

	{"LimitExceeded", "", fault.LimitExceeded},
	{"LimitExceededException", "", fault.LimitExceeded},
	{"InvalidParameterException", "maximum number of capacity providers", fault.LimitExceeded},

	{"ClientException", "", fault.InvalidRequest},
	{"InvalidParameterException", "", fault.InvalidRequest},
	{"ValidationError", "", fault.InvalidRequest},
	{"ValidationException", "", fault.InvalidRequest},
	{"ServiceLinkedRoleFailure", "", fault.InvalidRequest},
}

// Explain turns any error into a failure with a handler error code. AWS's own reason stays in the message.
func Explain(err error) *fault.Error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	where := "AWS"
	operation, called := errors.AsType[*smithy.OperationError](err)
	if called {
		where = operation.ServiceID + " " + operation.OperationName
	}
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code := meaning(api, err)
		return fault.New(code, "%s: %s: %s%s", where, api.ErrorCode(), api.ErrorMessage(), advice(code, api.ErrorMessage()))
	}
	if _, invalid := errors.AsType[smithy.InvalidParamsError](err); invalid {
		return fault.New(fault.InvalidRequest, "%v", err)
	}
	if called || errors.Is(err, context.DeadlineExceeded) {
		return fault.New(fault.NetworkFailure, "%v", err)
	}
	return fault.New(fault.Internal, "%v", err)
}

func meaning(api smithy.APIError, err error) fault.Code {
	for _, r := range rules {
		if r.code == api.ErrorCode() && strings.Contains(api.ErrorMessage(), r.part) {
			return r.means
		}
	}
	response, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if api.ErrorFault() == smithy.FaultServer || ok && response.HTTPStatusCode() >= 500 {
		return fault.ServiceInternalError
	}
	return fault.General
}

// groupDenial is part of IAM's refusal of a write to a group.
const groupDenial = "not authorized to perform: autoscaling:"

func advice(code fault.Code, message string) string {
	switch {
	case code != fault.AccessDenied:
		return ""
	case strings.Contains(message, groupDenial):
		return " (the handler's role may change only groups that these types created: tag the group " + tags.Manage +
			"=true, or add it to the installation's AutoScalingGroupArns)"
	case strings.Contains(message, "iam:PassRole"), strings.Contains(message, "not authorized to use launch template"):
		return " (check that the installation's PassableRoleArns covers the roles of the instance profile and the lifecycle hooks)"
	}
	return " (check the handler's role, and the cluster, role and boundary parameters of the installation)"
}

// Means reports whether err has the given meaning.
func Means(err error, code fault.Code) bool {
	return err != nil && Explain(err).Code == code
}

// Is reports whether err is the AWS error with this wire code.
func Is(err error, code string) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && api.ErrorCode() == code
}

// MayHaveLanded reports whether the write that returned err can have taken effect all the same.
func MayHaveLanded(err error) bool {
	return Means(err, fault.NetworkFailure) || Means(err, fault.ServiceInternalError)
}

// Tolerate drops err when it has the given meaning.
func Tolerate(err error, code fault.Code) error {
	if Means(err, code) {
		return nil
	}
	return err
}

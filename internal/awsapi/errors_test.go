package awsapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/awsapi/fault"
)

func called(err error) error {
	return &smithy.OperationError{ServiceID: "ECS", OperationName: "PutClusterCapacityProviders", Err: err}
}

func refused(status int, code, message string) error {
	return called(&smithyhttp.ResponseError{
		Response: &smithyhttp.Response{Response: &http.Response{StatusCode: status}},
		Err:      &smithy.GenericAPIError{Code: code, Message: message},
	})
}

func TestOneCodeMeansWhatItsMessageSays(t *testing.T) {
	for _, c := range []struct {
		code, message string
		want          fault.Code
	}{
		{"ClientException", "Cluster was not ACTIVE.", fault.Throttling},
		{"ClientException", "User: arn:aws:sts::1:assumed-role/x is not authorized to perform: ecs:TagResource", fault.AccessDenied},
		{"ClientException", "The specified capacity provider already exists. To change the configuration", fault.AlreadyExists},
		{"ClientException", "The specified capacity provider does not exist. Specify a valid name or ARN", fault.NotFound},
		{"ClientException", "The specified Auto Scaling group does not exist.", fault.InvalidRequest},
		{"InvalidParameterException", "The maximum number of capacity providers per cluster has been exceeded.", fault.LimitExceeded},
		{"InvalidParameterException", "The specified capacity provider was not found.", fault.InvalidRequest},
		{"ValidationError", "AutoScalingGroup name not found - null", fault.NotFound},
		{"ValidationError", "Currently, desiredSize equals minSize (1).", fault.InvalidRequest},
		{"ValidationException", "User is missing the following permissions: ecs:UpdateService", fault.AccessDenied},
		{"UpdateInProgressException", "The specified cluster is in a busy state.", fault.Throttling},
		{"RateExceeded", "", fault.Throttling},
		{"LimitExceededException", "", fault.LimitExceeded},
		{"ExpiredTokenException", "", fault.InvalidCredentials},
		{"SomethingNew", "", fault.General},
	} {
		failure := Explain(refused(http.StatusBadRequest, c.code, c.message))
		assert.Equal(t, c.want, failure.Code, "%s: %s", c.code, c.message)
		assert.Contains(t, failure.Message, "ECS PutClusterCapacityProviders: "+c.code+": "+c.message)
	}
}

func TestNoRuleIsHiddenByAnEarlierOne(t *testing.T) {
	for _, r := range rules {
		assert.Equal(t, r.means, Explain(refused(http.StatusBadRequest, r.code, r.part)).Code, "%+v", r)
	}
}

func TestOnlyAnUnansweredWriteMayHaveLanded(t *testing.T) {
	for name, c := range map[string]struct {
		err    error
		want   fault.Code
		landed bool
	}{
		"broken connection": {called(errors.New("connection reset by peer")), fault.NetworkFailure, true},
		"deadline":          {fmt.Errorf("waiting: %w", context.DeadlineExceeded), fault.NetworkFailure, true},
		"unknown 5xx":       {refused(http.StatusBadGateway, "SomethingNew", ""), fault.ServiceInternalError, true},
		"throttled":         {refused(http.StatusBadRequest, "ThrottlingException", ""), fault.Throttling, false},
		"never sent":        {called(smithy.InvalidParamsError{Context: "Input"}), fault.InvalidRequest, false},
		"refused by us":     {called(fault.Invalid("no")), fault.InvalidRequest, false},
		"a bug":             {errors.New("oops"), fault.Internal, false},
	} {
		assert.Equal(t, c.want, Explain(c.err).Code, name)
		assert.Equal(t, c.landed, MayHaveLanded(c.err), name)
	}
	assert.False(t, MayHaveLanded(nil))
}

func TestADenialPointsToTheRole(t *testing.T) {
	assert.ErrorContains(t, Explain(refused(http.StatusForbidden, "AccessDenied", "no")), "check the handler's role")
}

func TestADenialNamesTheParameterThatWouldAllowIt(t *testing.T) {
	for message, want := range map[string]string{
		"not authorized to perform: autoscaling:SuspendProcesses": "AutoScalingGroupArns",
		"not authorized to perform: iam:PassRole":                 "PassableRoleArns",
		"You are not authorized to use launch template: lt-1":     "PassableRoleArns",
	} {
		assert.ErrorContains(t, Explain(refused(http.StatusForbidden, "AccessDenied", message)), want)
	}
}

func TestOnlyWhatIAMMayNotKnowYetIsWaitedFor(t *testing.T) {
	for message, want := range map[string]time.Duration{
		"Invalid IAM Instance Profile name":                       4 * time.Minute,
		"Unable to assume the service linked role":                4 * time.Minute,
		"not authorized to perform: autoscaling:SuspendProcesses": 30 * time.Second,
		"not authorized to perform: ecs:UpdateService":            0,
		"The image id does not exist":                             0,
	} {
		assert.Equal(t, want, Propagation(Explain(refused(http.StatusBadRequest, "ValidationError", message))), message)
	}
}

func TestTolerateDropsOneMeaningAlone(t *testing.T) {
	for code, dropped := range map[string]bool{
		"ClusterNotFoundException":  true,
		"ServiceNotActiveException": true,
		"ObjectNotFoundException":   true,
		"ResourceNotFoundException": false, // DynamoDB says that of a missing table.
		"AccessDeniedException":     false,
		"ThrottlingException":       false,
	} {
		assert.Equal(t, dropped, Tolerate(refused(http.StatusBadRequest, code, ""), fault.NotFound) == nil, code)
	}
}

func TestNameTakesANameOrAnARN(t *testing.T) {
	const ecs = "arn:aws:ecs:us-east-1:123456789012:"
	for given, want := range map[string]string{
		"web":                    "web",
		"team/web":               "team/web",
		ecs + "cluster/shop":     "shop",
		ecs + "service/shop/web": "web",
		ecs + "service/web":      "web",
		"arn:aws-cn:ecs:cn-north-1:123456789012:capacity-provider/blue":                                      "blue",
		"arn:aws:cloudwatch:us-east-1:123456789012:alarm:web/errors:5xx":                                     "web/errors:5xx",
		"arn:aws:autoscaling:us-east-1:123456789012:autoScalingGroup:0a1b:autoScalingGroupName/team/general": "team/general",
	} {
		assert.Equal(t, want, Name(given))
	}
	assert.Equal(t, "FARGATE_SPOT", ProviderName(ecs+"capacity-provider/fargate_spot"))
	assert.Equal(t, "Blue", ProviderName("Blue"))
}

package clients_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/awsapi/containerinstance"
	"cfn-ecs-capacity/internal/awsapi/deployment"
	"cfn-ecs-capacity/internal/awsapi/ecstask"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/instancetype"
	"cfn-ecs-capacity/internal/awsapi/launchtemplate"
	"cfn-ecs-capacity/internal/awsapi/taskdef"
)

// canned is an HTTP client that gives every request one answer.
type canned struct {
	status int
	body   string
}

func (c canned) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: c.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

func answering(status int, body string) *awsapi.Clients {
	config := aws.Config{Region: "us-east-1", BaseEndpoint: new("http://127.0.0.1"), Credentials: aws.AnonymousCredentials{}, HTTPClient: canned{status, body}}
	return awsapi.New(awsapi.Env{Config: config, Clock: clock.Wall{}, Log: slog.New(slog.DiscardHandler)})
}

func TestAFinderTellsWhatIsAbsentFromWhatItMayNotRead(t *testing.T) {
	const (
		jsonError  = `{"__type":"%s","message":"no"}`
		queryError = `<ErrorResponse><Error><Code>%s</Code><Message>no</Message></Error></ErrorResponse>`
		ec2Error   = `<Response><Errors><Error><Code>%s</Code><Message>no</Message></Error></Errors></Response>`
	)
	ctx := t.Context()
	for name, c := range map[string]struct {
		format, absent string
		find           func(*awsapi.Clients) (any, error)
	}{
		"container instances": {jsonError, "ClusterNotFoundException", func(api *awsapi.Clients) (any, error) {
			return containerinstance.OfInstances(ctx, api, "shop", []string{"i-1"})
		}},
		"task definition": {jsonError, "ClientException", func(api *awsapi.Clients) (any, error) { return taskdef.Find(ctx, api, "web:1") }},
		"deployment":      {jsonError, "DeploymentDoesNotExistException", func(api *awsapi.Clients) (any, error) { return deployment.Find(ctx, api, "d-1") }},
		"deployment group": {jsonError, "ApplicationDoesNotExistException", func(api *awsapi.Clients) (any, error) {
			return deployment.FindGroup(ctx, api, "shop", "web")
		}},
		"stack":           {queryError, "ValidationError", func(api *awsapi.Clients) (any, error) { return cfnstack.Find(ctx, api, "shop") }},
		"stack resources": {queryError, "ValidationError", func(api *awsapi.Clients) (any, error) { return cfnstack.Resources(ctx, api, "shop") }},
		"change set":      {queryError, "ChangeSetNotFound", func(api *awsapi.Clients) (any, error) { return cfnstack.ChangeSet(ctx, api, "next") }},
		"launch template": {ec2Error, "InvalidLaunchTemplateId.VersionNotFound", func(api *awsapi.Clients) (any, error) {
			return launchtemplate.Find(ctx, api, launchtemplate.Ref{ID: "lt-1", Version: "9"})
		}},
		"instance type": {ec2Error, "InvalidInstanceType", func(api *awsapi.Clients) (any, error) {
			return instancetype.Describe(ctx, api, []string{"m0.large"})
		}},
	} {
		found, err := c.find(answering(http.StatusBadRequest, fmt.Sprintf(c.format, c.absent)))
		require.NoError(t, err, name)
		assert.Empty(t, found, name)

		_, err = c.find(answering(http.StatusForbidden, fmt.Sprintf(c.format, "AccessDenied")))
		assert.True(t, awsapi.Means(err, fault.AccessDenied), "%s: %v", name, err)
	}
}

func TestADeregisteredContainerInstanceIsAbsent(t *testing.T) {
	api := answering(http.StatusOK, `{"containerInstances":[{"ec2InstanceId":"i-1","status":"INACTIVE"},{"ec2InstanceId":"i-2","status":"DRAINING"}]}`)
	found, err := containerinstance.Describe(t.Context(), api, "shop", []string{"one", "two"})
	require.NoError(t, err)
	require.Len(t, found, 1)
	assert.Equal(t, "i-2", *found[0].Ec2InstanceId)
}

func TestAListedTaskThatIsNotDescribedHasNotStopped(t *testing.T) {
	api := answering(http.StatusOK, `{"tasks":[{"taskArn":"b","lastStatus":"STOPPED"}],"failures":[{"arn":"a","reason":"MISSING"}]}`)
	tasks, err := ecstask.DescribeListed(t.Context(), api, "shop", []string{"a", "b"})
	require.NoError(t, err)
	stopped := map[string]bool{}
	for _, task := range tasks {
		stopped[*task.TaskArn] = ecstask.Stopped(task)
	}
	assert.Equal(t, map[string]bool{"a": false, "b": true}, stopped)
}

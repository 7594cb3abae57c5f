package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/entry"
)

const updateEvent = `{
	"action": "UPDATE", "resourceType": "Acme::ECS::CapacityProvider", "resourceTypeVersion": "00000003",
	"bearerToken": "token-1", "region": "eu-west-1", "callbackContext": {"big": 9007199254740993},
	"stackId": "arn:aws:cloudformation:eu-west-1:111122223333:stack/web/1",
	"requestData": {
		"callerCredentials": {"accessKeyId": "caller-id", "secretAccessKey": "caller-secret", "sessionToken": "caller-session"},
		"logicalResourceId": "Pool", "stackTags": {"team": "a"},
		"resourceProperties": {"Name": "010", "Weight": 2}, "previousResourceProperties": {"Name": "010"}
	}
}`

func edited(old, replacement string) string { return strings.Replace(updateEvent, old, replacement, 1) }

func answering(resp resource.Response) entry.Handler {
	return func(context.Context, awsapi.Env, resource.Request) resource.Response { return resp }
}

func invoke(t *testing.T, f Function, payload string) (answer, log string) {
	t.Helper()
	var lines bytes.Buffer
	f.Clock, f.Log = clock.Wall{}, slog.New(slog.NewJSONHandler(&lines, nil))
	out, err := f.Invoke(t.Context(), []byte(payload))
	require.NoError(t, err)
	return string(out), lines.String()
}

func TestEventReachesTheHandlerWhole(t *testing.T) {
	handler := func(ctx context.Context, env awsapi.Env, req resource.Request) resource.Response {
		assert.Equal(t, resource.Request{
			Action: resource.Update, Type: "Acme::ECS::CapacityProvider", Token: "token-1", LogicalID: "Pool",
			StackID:    "arn:aws:cloudformation:eu-west-1:111122223333:stack/web/1",
			Properties: map[string]any{"Name": "010", "Weight": 2.0}, Previous: map[string]any{"Name": "010"},
			StackTags: map[string]string{"team": "a"}, Context: json.RawMessage(`{"big":9007199254740993}`),
		}, req)
		caller, err := env.Config.Credentials.Retrieve(ctx)
		require.NoError(t, err)
		assert.Equal(t, "caller-session", caller.SessionToken)
		assert.Equal(t, "eu-west-1", env.Config.Region)
		deadline, _ := ctx.Deadline()
		assert.WithinRange(t, deadline, time.Now(), time.Now().Add(time.Minute))
		return resource.Response{Status: resource.Success}
	}
	answer, log := invoke(t, Function{Handler: handler}, updateEvent)
	assert.Contains(t, answer, "SUCCESS")
	assert.Contains(t, log, `stack/web/1","resource":"Pool"`)
	assert.NotContains(t, log, "caller-")
}

func TestAnEmptyContextMeansAFirstInvocation(t *testing.T) {
	for _, empty := range []string{"null", "{}"} {
		ev, err := decodeEvent([]byte(edited(`{"big": 9007199254740993}`, empty)))
		require.NoError(t, err)
		assert.Empty(t, ev.request().Context)
	}
}

func TestAnswersOnTheWire(t *testing.T) {
	model := map[string]any{"Weight": 0.0, "On": false}
	for name, c := range map[string]struct {
		action string
		resp   resource.Response
		want   string
	}{
		"scalars keep their types": {"READ", resource.Response{Status: resource.Success, Model: model},
			`{"status":"SUCCESS","resourceModel":{"On":false,"Weight":0},"resourceModels":null}`},
		"a delete has no model": {"DELETE", resource.Response{Status: resource.Success},
			`{"status":"SUCCESS","resourceModels":null}`},
		"an empty listing is an array": {"LIST", resource.Response{Status: resource.Success, NextToken: "n"},
			`{"status":"SUCCESS","resourceModels":[],"nextToken":"n"}`},
		"a delay rounds up": {"CREATE",
			resource.Response{Status: resource.InProgress, Context: []byte(`{"n":9007199254740993}`), Delay: 1001 * time.Millisecond},
			`{"status":"IN_PROGRESS","callbackContext":{"n":9007199254740993},"callbackDelaySeconds":2,"resourceModels":null}`},
		"a past delay still calls back": {"CREATE",
			resource.Response{Status: resource.InProgress, Context: []byte(`{"n":1}`), Delay: -time.Minute},
			`{"status":"IN_PROGRESS","callbackContext":{"n":1},"resourceModels":null}`},
		"a failure has its code": {"UPDATE", entry.Failure("NotFound", "gone"),
			`{"status":"FAILED","errorCode":"NotFound","message":"gone","resourceModels":null}`},
	} {
		t.Run(name, func(t *testing.T) {
			answer, _ := invoke(t, Function{Handler: answering(c.resp)}, edited("UPDATE", c.action))
			assert.Equal(t, c.want, answer)
		})
	}
}

func TestABrokenHandlerBecomesAFailedEvent(t *testing.T) {
	for want, handler := range map[string]entry.Handler{
		"panicked: boom":    func(context.Context, awsapi.Env, resource.Request) resource.Response { panic("boom") },
		"unknown status":    answering(resource.Response{}),
		"in one invocation": answering(resource.Response{Status: resource.InProgress}),
		"unsupported value": answering(resource.Response{Status: resource.Success, Model: map[string]any{"N": math.NaN()}}),
	} {
		answer, _ := invoke(t, Function{Handler: handler}, edited("UPDATE", "READ"))
		assert.Contains(t, answer, `"status":"FAILED","errorCode":"InternalFailure"`)
		assert.Contains(t, answer, want)
	}
}

var malformed = map[string]string{
	"unexpected end of JSON":  updateEvent[:len(updateEvent)-9],
	"cannot unmarshal array":  "[]",
	"is not CREATE, READ":     edited("UPDATE", "PATCH"),
	"bearerToken is missing":  edited("token-1", ""),
	"resourceType is missing": edited("Acme::ECS::CapacityProvider", ""),
	"region is missing":       edited("eu-west-1", ""),
	"resourceProperties":      edited(`{"Name": "010", "Weight": 2}`, `"text"`),
	"InvalidCredentials":      edited("caller-id", ""),
}

func TestAMalformedEventIsRefusedWithItsCause(t *testing.T) {
	for want, payload := range malformed {
		answer, log := invoke(t, Function{Handler: answering(resource.Response{Status: resource.Success})}, payload)
		assert.Contains(t, answer, `"status":"FAILED"`)
		assert.Contains(t, answer, want)
		assert.NotContains(t, answer+log, "caller-")
	}
}

func FuzzEvent(f *testing.F) {
	f.Add([]byte(updateEvent))
	for _, payload := range malformed {
		f.Add([]byte(payload))
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		ev, err := decodeEvent(payload)
		if err != nil {
			assert.Contains(t, string(encodeResponse(ev.Action, refusal(err))), `"status":"FAILED"`)
			return
		}
		req := ev.request()
		assert.NotEmpty(t, req.Type)
		assert.True(t, len(req.Context) == 0 || json.Valid(req.Context))
		echo := resource.Response{Status: resource.InProgress, Model: req.Properties, Context: req.Context}
		assert.True(t, json.Valid(encodeResponse(req.Action, echo)))
	})
}

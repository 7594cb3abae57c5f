package registry

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws-cloudformation/cloudformation-cli-go-plugin/cfn/handler"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/entry"
)

var errNoCredentials = errors.New("the request has no caller credentials: register the type with an execution role, as `ecscap install` and `make submit` do")

// event is a request in protocol 2.0.0. It holds credentials: never log it.
type event struct {
	Action          resource.Action            `json:"action"`
	ResourceType    string                     `json:"resourceType"`
	BearerToken     string                     `json:"bearerToken"`
	Region          string                     `json:"region"`
	StackID         string                     `json:"stackId"`
	NextToken       string                     `json:"nextToken"`
	CallbackContext map[string]json.RawMessage `json:"callbackContext"`
	RequestData     struct {
		CallerCredentials          keys              `json:"callerCredentials"`
		ProviderCredentials        keys              `json:"providerCredentials"`
		ProviderLogGroupName       string            `json:"providerLogGroupName"`
		LogicalResourceID          string            `json:"logicalResourceId"`
		ResourceProperties         map[string]any    `json:"resourceProperties"`
		PreviousResourceProperties map[string]any    `json:"previousResourceProperties"`
		StackTags                  map[string]string `json:"stackTags"`
	} `json:"requestData"`
}

type keys struct {
	AccessKeyID     string `json:"accessKeyId"`
	SecretAccessKey string `json:"secretAccessKey"`
	SessionToken    string `json:"sessionToken"`
}

func (k keys) present() bool { return k.AccessKeyID != "" && k.SecretAccessKey != "" }

func decodeEvent(payload []byte) (event, error) {
	var ev event
	if err := json.Unmarshal(payload, &ev); err != nil {
		return event{}, err
	}
	return ev, ev.check()
}

func (ev event) check() error {
	switch ev.Action {
	case resource.Read, resource.List:
	case resource.Create, resource.Update, resource.Delete:
		// Without a token, two operations on one resource would pass for replays of each other.
		if ev.BearerToken == "" {
			return errors.New("bearerToken is missing")
		}
	default:
		return fmt.Errorf("action %.40q is not CREATE, READ, UPDATE, DELETE or LIST", ev.Action)
	}
	switch {
	case ev.ResourceType == "":
		return errors.New("resourceType is missing")
	case ev.Region == "":
		return errors.New("region is missing")
	case !ev.RequestData.CallerCredentials.present():
		// The function's own credentials are not the user's account's, so they are no fallback.
		return errNoCredentials
	}
	return nil
}

func (ev event) request() resource.Request {
	req := resource.Request{
		Action:     ev.Action,
		Type:       ev.ResourceType,
		Token:      ev.BearerToken,
		StackID:    ev.StackID,
		LogicalID:  ev.RequestData.LogicalResourceID,
		Properties: ev.RequestData.ResourceProperties,
		Previous:   ev.RequestData.PreviousResourceProperties,
		StackTags:  ev.RequestData.StackTags,
		NextToken:  ev.NextToken,
	}
	// A first invocation has no context, a null one or an empty one.
	if len(ev.CallbackContext) > 0 {
		req.Context, _ = json.Marshal(ev.CallbackContext) // It was JSON a moment ago.
	}
	return req
}

func (ev event) config(base aws.Config) aws.Config {
	caller := ev.RequestData.CallerCredentials
	base.Region = ev.Region
	base.Credentials = credentials.NewStaticCredentialsProvider(caller.AccessKeyID, caller.SecretAccessKey, caller.SessionToken)
	return base
}

func encodeResponse(action resource.Action, resp resource.Response) []byte {
	progress, err := progressEvent(action, resp)
	var payload []byte
	if err == nil {
		payload, err = json.Marshal(progress)
	}
	if err != nil {
		return encodeResponse(action, entry.Failure(fault.Internal, "the handler's answer cannot be sent: "+err.Error()))
	}
	return payload
}

func progressEvent(action resource.Action, resp resource.Response) (handler.ProgressEvent, error) {
	progress := handler.ProgressEvent{Message: resp.Message}
	if resp.Model != nil {
		progress.ResourceModel = resp.Model
	}
	switch resp.Status {
	case resource.Failed:
		progress.OperationStatus, progress.HandlerErrorCode = handler.Failed, resp.Code
	case resource.Success:
		progress.OperationStatus = handler.Success
		if action == resource.List {
			progress.ResourceModels, progress.NextToken = listed(resp.Models), resp.NextToken
		}
	case resource.InProgress:
		if action == resource.Read || action == resource.List {
			return progress, fmt.Errorf("%s must end in one invocation", action)
		}
		progress.OperationStatus = handler.InProgress
		progress.CallbackDelaySeconds = wholeSeconds(resp.Delay)
		var err error
		progress.CallbackContext, err = callbackContext(resp.Context)
		return progress, err
	default:
		return progress, fmt.Errorf("unknown status %q", resp.Status)
	}
	return progress, nil
}

// listed is never nil: the contract wants [] for an empty listing.
func listed(models []map[string]any) []any {
	list := make([]any, len(models))
	for i, model := range models {
		list[i] = model
	}
	return list
}

// wholeSeconds rounds up, and is never negative, which would mean "do not call back".
func wholeSeconds(d time.Duration) int64 {
	return int64((max(d, 0) + time.Second - 1) / time.Second)
}

// callbackContext keeps the members as raw JSON, so that no number passes through a float64.
func callbackContext(raw json.RawMessage) (map[string]any, error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(raw, &members); err != nil {
		return nil, fmt.Errorf("callback context: %w", err)
	}
	object := make(map[string]any, len(members))
	for name, value := range members {
		object[name] = value
	}
	return object, nil
}

// streamName is "stack name/logical id", or the action for a request that comes from no stack.
func (ev event) streamName() string {
	parts := strings.Split(ev.StackID, "/") // arn:...:stack/name/uuid
	if len(parts) != 3 {
		return "no-stack/" + string(ev.Action)
	}
	return parts[1] + "/" + ev.RequestData.LogicalResourceID
}

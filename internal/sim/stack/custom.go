package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// ServiceTokenExport is the name under which an installation exports the custom function's ARN. Every runner has it.
const ServiceTokenExport = "ecs-capacity-service-token" //nolint:gosec // A name, not a secret.

// The protocol is that of the CloudFormation User Guide, "Custom resource request and response reference".
const (
	longestServiceTimeout = time.Hour
	maxAnswerBytes        = 4096
	maxPhysicalIDBytes    = 1024
)

var errNoAnswer = errors.New("CloudFormation did not receive a response from the custom resource within its ServiceTimeout")

// serviceToken returns the ARN of the simulated custom function.
func (r *Runner) serviceToken() string { return r.gateway.ARN("lambda", "function:"+functionName) }

// customProvider plays the custom resource protocol for one of this project's types.
type customProvider struct{ registry registryProvider }

// customRequest is one request to the function.
type customRequest struct {
	event   cfn.Event
	subject Invocation
	// body is the first upload, and answer what it said.
	body   []byte
	answer *cfn.Response
}

// create is not cut short by a cancel: without the answer there would be no physical id to delete (assumed).
func (p customProvider) create(_ context.Context, j job) error {
	err := p.request(context.Background(), j, cfn.RequestCreate)
	if errors.Is(err, errNoAnswer) {
		// CloudFormation makes up an id for the Delete that follows.
		j.resource.PhysicalID = j.stack.Name + "-" + j.resource.LogicalID + "-" + p.registry.runner.gateway.UUID()[:8]
	}
	return err
}

// update stops waiting at a cancel, while the function works on (aws/aws-cdk#31541).
func (p customProvider) update(ctx context.Context, j job) error {
	return p.request(ctx, j, cfn.RequestUpdate)
}

func (p customProvider) remove(ctx context.Context, j job) error {
	return p.request(ctx, j, cfn.RequestDelete)
}

func (p customProvider) request(ctx context.Context, j job, kind cfn.RequestType) error {
	r, res := p.registry.runner, j.resource
	timeout, err := serviceTimeout(j)
	if err != nil {
		return err
	}
	req := r.send(j, kind)
	r.loop.Wait(func() bool { return req.answer != nil || ctx.Err() != nil }, timeout)
	switch {
	case req.answer == nil && ctx.Err() != nil:
		return ctx.Err()
	case req.answer == nil:
		r.violation(req.subject, "no answer within the ServiceTimeout of %v", timeout)
		return errNoAnswer
	case kind != cfn.RequestDelete:
		res.PhysicalID, res.attributes = req.answer.PhysicalResourceID, req.answer.Data
	}
	if req.answer.Status != cfn.StatusSuccess {
		return errors.New(req.answer.Reason)
	}
	return nil
}

// serviceTimeout also makes the checks that keep a request from being sent.
func serviceTimeout(j job) (time.Duration, error) {
	properties := j.resource.Properties
	token, _ := properties["ServiceToken"].(string)
	if token == "" {
		return 0, errors.New("ServiceToken is required")
	}
	if j.previous != nil && j.previous.Properties["ServiceToken"] != token && j.stack.Status == UpdateInProgress {
		return 0, errors.New("modifying the service token is not allowed")
	}
	if properties["ServiceTimeout"] == nil {
		return longestServiceTimeout, nil
	}
	seconds, err := strconv.Atoi(fmt.Sprint(properties["ServiceTimeout"]))
	if err != nil || seconds < 1 || seconds > int(longestServiceTimeout.Seconds()) {
		return 0, fmt.Errorf("ServiceTimeout is %v: it must be 1 to 3600 seconds", properties["ServiceTimeout"])
	}
	return time.Duration(seconds) * time.Second, nil
}

func (r *Runner) send(j job, kind cfn.RequestType) *customRequest {
	r.mountFunction()
	id, res := r.gateway.UUID(), j.resource
	signature := "?X-Amz-Date=" + r.loop.Now().UTC().Format("20060102T150405Z") + "&X-Amz-Signature=simulated"
	req := &customRequest{
		subject: j.invocation(resource.Action(strings.ToUpper(string(kind)))),
		event: cfn.Event{
			RequestType: kind, RequestID: id, ResponseURL: cloud.Endpoint + answerPath + id + signature,
			ResourceType: res.Type, LogicalResourceID: res.LogicalID, PhysicalResourceID: res.PhysicalID,
			StackID: j.stack.ID, ResourceProperties: res.Properties,
		},
	}
	if j.previous != nil {
		req.event.OldResourceProperties = j.previous.Properties
	}
	r.requests[id] = req
	r.stats.CustomRequests++
	payload := encode(req.event)
	r.loop.Go(func() { r.runFunction(req.subject, payload, false) })
	if r.gateway.Quirk(QuirkDuplicateRequest) {
		r.loop.Go(func() { r.runFunction(req.subject, payload, true) })
	}
	return req
}

func (p customProvider) differences(ctx context.Context, j job) ([]Difference, error) {
	read := *j.resource
	read.Properties, read.tags = maps.Clone(read.Properties), nil
	delete(read.Properties, "ServiceToken")
	delete(read.Properties, "ServiceTimeout")
	j.resource = &read
	return p.registry.differences(ctx, j)
}

func (customProvider) attribute(_ context.Context, j job, name string) (any, error) {
	return attributeValue(j.resource, name, j.resource.attributes[name])
}

// identifier is empty because physical ids need not be unique (assumed).
func (customProvider) identifier(*Resource) string { return "" }

// replaces is false because the function decides, by answering with a new physical id.
func (customProvider) replaces(_, _ *Resource) bool { return false }

func (customProvider) takesStackTags() bool { return false }

package stack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/entry/custom"
	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	functionName = "ecs-capacity-custom"
	answerPath   = "/custom-resource-responses/"
	// functionLimit is Lambda's longest timeout.
	functionLimit = 15 * time.Minute
	// asyncRetries follows the Lambda Developer Guide, "How Lambda handles errors and retries with asynchronous
	// invocation": two more attempts, after one minute and after two.
	asyncRetries = 2
)

// functionActions is what the custom function's role holds: every writing handler's actions, and its own invocation.
var functionActions = sync.OnceValue(func() []string {
	actions := []string{"lambda:InvokeFunction"}
	for _, name := range schema.Names() {
		s, _ := schema.For(name)
		actions = slices.Concat(actions, s.Permissions("CREATE"), s.Permissions("UPDATE"), s.Permissions("DELETE"))
	}
	slices.Sort(actions)
	return slices.Compact(actions)
})

// mountFunction serves the two things that the function calls besides the AWS APIs: itself, and the presigned URL.
func (r *Runner) mountFunction() {
	if r.requests != nil {
		return
	}
	r.requests = map[string]*customRequest{}
	r.gateway.Mount("POST /2015-03-31/functions/"+functionName+"/invocations", r.route(r.handOver))
	r.gateway.Mount("PUT "+answerPath+"{request}", r.route(r.receive))
}

func (r *Runner) route(serve func(req *http.Request, body []byte) (status int)) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		switch body, err := io.ReadAll(req.Body); {
		case err != nil:
			w.WriteHeader(http.StatusBadRequest)
		case r.options.Unavailable != nil && r.options.Unavailable(req):
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			w.WriteHeader(serve(req, body))
		}
	}
}

// runFunction is one asynchronous invocation, with Lambda's retries.
func (r *Runner) runFunction(subject Invocation, payload []byte, repeated bool) {
	principal := cloud.Principal{Name: "custom", Actions: functionActions(), Product: true}
	again := func() { r.runFunction(subject, payload, true) }
	for attempt := range 1 + asyncRetries {
		r.loop.Wait(nil, time.Duration(attempt)*time.Minute)
		inv := subject
		inv.Repeated = repeated
		var err error
		r.invoke(&inv, principal, again, func(ctx context.Context, lambda *cloud.Invocation) {
			ctx, cancel := r.loop.WithDeadline(ctx, r.loop.Now().Add(functionLimit))
			defer cancel()
			defer r.loop.After(functionLimit, lambda.Kill).Stop()
			env := awsapi.Env{Config: lambda.Config(), Clock: r.loop, Log: r.options.Log}
			_, err = custom.Function{Env: env, FunctionName: functionName, Handler: r.options.Handler}.Invoke(ctx, payload)
		})
		if inv.Took-inv.Paused >= functionLimit {
			r.violation(inv, "the function ran into Lambda's limit of %v", functionLimit)
		}
		if inv.Repeat == Afterwards {
			r.loop.Go(again)
		}
		if err == nil && !inv.Killed {
			return
		}
	}
}

func (r *Runner) handOver(req *http.Request, payload []byte) int {
	if r.gateway.Authorize(req, "lambda:InvokeFunction") != nil {
		return http.StatusForbidden
	}
	var ev cfn.Event
	err := json.Unmarshal(payload, &ev)
	request := r.requests[ev.RequestID]
	if err != nil || request == nil || req.Header.Get("X-Amz-Invocation-Type") != "Event" {
		return http.StatusBadRequest
	}
	r.stats.HandOvers++
	r.loop.Go(func() { r.runFunction(request.subject, payload, false) })
	return http.StatusAccepted
}

// receive takes an upload. The first one decides; the same bytes again are harmless, and any others are not.
func (r *Runner) receive(req *http.Request, body []byte) int {
	request := r.requests[req.PathValue("request")]
	// The URL is signed for a request without a Content-Type.
	if request == nil || req.URL.RawQuery == "" || req.Header.Get("Content-Type") != "" {
		return http.StatusForbidden
	}
	r.stats.CustomAnswers++
	if request.answer != nil {
		if !bytes.Equal(body, request.body) {
			r.violation(request.subject, "a second answer differs from the first: %s, after %s", body, request.body)
		}
		return http.StatusOK
	}
	answer, err := parseAnswer(request.event, body)
	if err != nil {
		r.violation(request.subject, "%v", err)
		answer = &cfn.Response{Status: cfn.StatusFailed, Reason: err.Error(), PhysicalResourceID: request.event.PhysicalResourceID}
	}
	request.body, request.answer = body, answer
	return http.StatusOK
}

func parseAnswer(ev cfn.Event, body []byte) (*cfn.Response, error) {
	var answer cfn.Response
	switch err := json.Unmarshal(body, &answer); {
	case len(body) > maxAnswerBytes:
		return nil, fmt.Errorf("the answer has %d bytes, and the limit is %d", len(body), maxAnswerBytes)
	case err != nil:
		return nil, fmt.Errorf("the answer is not valid JSON: %w", err)
	case answer.Status != cfn.StatusSuccess && answer.Status != cfn.StatusFailed:
		return nil, fmt.Errorf("the answer's Status is %q", answer.Status)
	case answer.RequestID != ev.RequestID || answer.StackID != ev.StackID || answer.LogicalResourceID != ev.LogicalResourceID:
		return nil, errors.New("the answer does not repeat the request's RequestId, StackId and LogicalResourceId")
	case answer.PhysicalResourceID == "" || len(answer.PhysicalResourceID) > maxPhysicalIDBytes:
		return nil, errors.New("the answer's PhysicalResourceId is empty or over 1 KB")
	case ev.RequestType == cfn.RequestDelete && answer.PhysicalResourceID != ev.PhysicalResourceID:
		return nil, errors.New("the answer to a Delete changes the PhysicalResourceId")
	case answer.Status == cfn.StatusFailed && answer.Reason == "":
		return nil, errors.New("a FAILED answer has no Reason")
	}
	return &answer, nil
}

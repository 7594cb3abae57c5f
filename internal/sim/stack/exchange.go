package stack

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/entry/registry"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// CloudFormation publishes which codes it retries (CloudFormation CLI guide, "Resource type handler error codes"),
// but not how often or how soon. These figures are assumed.
const (
	handlerRetries = 3
	retryPause     = 5 * time.Second
	leastDelay     = time.Second
)

var retriableCodes = []string{"Throttling", "NetworkFailure", "ServiceInternalError", "ResourceConflict"}

var errTimedOut = errors.New("Resource timed out waiting for completion") // CloudFormation's words.

// exchange is one operation of one handler: its invocations from the first to the final answer.
type exchange struct {
	registryProvider
	job
	event event
	// retries counts the retriable failures in a row, and message is the last one reported.
	retries int
	message string
}

func (p registryProvider) newExchange(j job, action resource.Action, properties map[string]any) *exchange {
	g, r := p.runner.gateway, j.resource
	x := &exchange{registryProvider: p, job: j, event: event{
		BearerToken: g.UUID(), Action: action, ResourceType: r.Type, StackID: j.stack.ID, Region: g.Region, AccountID: g.AccountID,
	}}
	data := &x.event.RequestData
	data.LogicalID, data.Properties, data.StackTags = r.LogicalID, properties, r.tags
	data.SystemTags = map[string]string{
		"aws:cloudformation:stack-name": j.stack.Name,
		"aws:cloudformation:stack-id":   j.stack.ID,
		"aws:cloudformation:logical-id": r.LogicalID,
	}
	return x
}

// run calls the handler back until it ends, and returns its last model. An invocation under way outlives a cancel.
func (x *exchange) run(ctx context.Context) (map[string]any, error) {
	loop := x.runner.loop
	deadline := loop.Now().Add(x.schema.Timeout(string(x.event.Action)))
	for repeated := false; ; {
		inv, answer := x.send(x.event, repeated)
		delay := retryPause
		if repeated = inv.Repeat == Afterwards; repeated {
			continue
		}
		if !inv.Killed {
			var err error
			if delay, err = x.accept(inv, answer); err != nil || answer.Status == resource.Success {
				return answer.Model, err
			}
		}
		if err := loop.Sleep(ctx, min(delay, deadline.Sub(loop.Now()))); err != nil {
			return nil, err
		}
		if !loop.Now().Before(deadline) {
			return nil, errTimedOut
		}
	}
}

// send makes one invocation, with credentials that allow just what the handler's schema lists.
func (x *exchange) send(ev event, repeated bool) (Invocation, progress) {
	r, inv := x.runner, x.invocation(ev.Action)
	inv.Repeated = repeated
	principal := cloud.Principal{Name: x.schema.Name + "/" + string(ev.Action), Product: true,
		Actions: append([]string{}, x.schema.Permissions(string(ev.Action))...)} // Never nil, which would allow all.
	var answer progress
	r.invoke(&inv, principal, func() { x.send(ev, true) }, func(ctx context.Context, lambda *cloud.Invocation) {
		keys, caller := lambda.Credentials(), &ev.RequestData.CallerCredentials
		caller.AccessKeyID, caller.SecretAccessKey, caller.SessionToken = keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken
		base := lambda.Config()
		base.Credentials = nil // The function's own are not the account's.
		function := registry.Function{Base: base, Clock: r.loop, Log: r.options.Log, Handler: r.options.Handler}
		payload, err := function.Invoke(ctx, encode(ev))
		if lambda.Killed() {
			return
		}
		if err = errors.Join(err, json.Unmarshal(payload, &answer)); err != nil {
			answer = progress{Status: resource.Failed, Code: "InternalFailure", Message: err.Error()}
		}
		inv.Message = answer.Message
	})
	if !inv.Killed {
		r.stats.LongestInvocation = max(r.stats.LongestInvocation, inv.Took-inv.Paused)
		r.stats.LargestContext = max(r.stats.LargestContext, len(answer.Context))
		x.checkContract(inv, answer)
	}
	return inv, answer
}

// accept takes in an answer. It returns the time to the next invocation, or the failure that ends the exchange.
func (x *exchange) accept(inv Invocation, answer progress) (time.Duration, error) {
	// The identifier in an AlreadyExists answer is ignored, but one reported earlier stays and is deleted on rollback
	// (aws-cloudformation/aws-cloudformation-resource-providers-ecr#14; the second part is assumed).
	if id := x.identifierIn(answer.Model); inv.Action == resource.Create && id != "" && answer.Code != "AlreadyExists" {
		x.resource.PhysicalID = id
	}
	switch {
	case answer.Status == resource.Success:
		return 0, nil
	case answer.Status == resource.InProgress && inv.Action != resource.Read:
		x.retries, x.event.CallbackContext = 0, answer.Context
		if answer.Model != nil {
			x.event.RequestData.Properties = stringified(answer.Model)
		}
		x.show(answer.Message)
		return max(time.Duration(answer.Delay)*time.Second, leastDelay), nil
	case slices.Contains(retriableCodes, answer.Code) && x.retries < handlerRetries:
		x.retries++
		return retryPause << (x.retries - 1), nil
	}
	return 0, handlerError{answer.Code, answer.Message}
}

func (x *exchange) show(message string) {
	if message == "" || message == x.message {
		return
	}
	x.message = message
	r := x.resource
	x.operation.record(Event{LogicalID: r.LogicalID, Type: r.Type, PhysicalID: r.PhysicalID,
		Status: Status(x.event.Action + "_IN_PROGRESS"), Reason: message, Progress: true})
}

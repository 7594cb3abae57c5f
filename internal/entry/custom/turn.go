package custom

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/cfn"
)

const (
	// turnPoll is how often a request looks whether those before it have stopped.
	turnPoll = 2 * time.Second
	// turnMemory is more requests than can arrive within one lease.
	turnMemory = 3
)

// turn orders the requests of one logical resource. Cancelling a stack's update does not stop the function
// (aws/aws-cdk#31541), which would go on building a replacement after the rollback had found nothing to undo.
type turn struct {
	// Request is the Create or Update that may act, and Arrived is when the latest request of any kind came.
	// A Delete stops others and is never stopped: a stack may delete an old and a new resource at once.
	Request string    `json:"request,omitempty"`
	Arrived time.Time `json:"arrived"`
	// Sent is when CloudFormation sent that request, where it is known.
	Sent time.Time `json:"sent,omitzero"`
	// Stopped are the last requests to have lost the turn.
	Stopped []string `json:"stopped,omitempty"`
}

// after reports whether the latest request is later than another. Lambda may hold an event back for hours, and deliver
// a cancelled update after its rollback, so the order of arrival counts only where that of sending cannot be told.
func (t *turn) after(sent, arrived time.Time) bool {
	if t.Sent.IsZero() || sent.IsZero() || t.Sent.Equal(sent) {
		return t.Arrived.After(arrived)
	}
	return t.Sent.After(sent)
}

// take gives the turn to a request, "" for a Delete, unless a later one has come. It reports whether that is a change.
func (t *turn) take(request string, sent, arrived time.Time) bool {
	if t.after(sent, arrived) || slices.Contains(t.Stopped, request) || t.Request == request && t.Arrived.Equal(arrived) {
		return false
	}
	if t.Request != "" {
		t.Stopped = append(t.Stopped, t.Request)
		t.Stopped = t.Stopped[max(0, len(t.Stopped)-turnMemory):]
	}
	t.Request, t.Sent, t.Arrived = request, sent, arrived
	return true
}

// awaitTurn reports whether the request may act in this pass; otherwise it has been put to sleep, or answered.
// A request acts only under a lease that it took before this check, so waiting out that lease is enough.
func (r *run) awaitTurn(ctx context.Context) (bool, error) {
	request := r.event.RequestID
	if r.event.RequestType == cfn.RequestDelete {
		if r.Stage != "" {
			return true, nil
		}
		request = ""
	}
	current, err := change(ctx, r, "turn", requestLife, func(t *turn) bool { return t.take(request, r.event.sent(), r.Arrived) })
	if err != nil {
		return false, fmt.Errorf("order the resource's requests: %w", err)
	}
	if request != "" && current.Request != request {
		r.fail("a later request for this resource has taken over, such as the rollback of a cancelled update")
		return false, nil
	}
	if r.Stage != "" {
		return true, nil
	}
	for _, stopped := range current.Stopped {
		other, err := r.progressOf(ctx, stopped)
		if err != nil {
			return false, err
		}
		if r.now().Before(other.Value.Until) {
			r.Message = "waiting for an earlier request for this resource to stop"
			r.wakeAfter(turnPoll)
			return false, nil
		}
	}
	return true, nil
}

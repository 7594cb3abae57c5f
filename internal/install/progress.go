package install

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/google/uuid"
)

// progress follows the events of one stack operation.
type progress struct {
	// token is the request's, which each of its events carries.
	token string
	// last is the id of the newest event so far.
	last string
	// failure is the first, which causes the others.
	failure string
}

func newProgress() *progress { return &progress{token: "ecscap-" + uuid.NewString()} }

// report prints what has ended since the last call. Events that cannot be read are left for the next one.
func (p *progress) report(ctx context.Context, a *Account, stack *Stack) {
	for _, event := range slices.Backward(p.news(ctx, a.cfn, stack)) {
		p.last = aws.ToString(event.EventId)
		status, id := string(event.ResourceStatus), aws.ToString(event.LogicalResourceId)
		if strings.HasSuffix(status, "_IN_PROGRESS") {
			continue
		}
		line := strings.TrimSpace(fmt.Sprintf("%s %s %s", id, status, aws.ToString(event.ResourceStatusReason)))
		if a.Say("  %s", line); strings.HasSuffix(status, "_FAILED") {
			p.failure = cmp.Or(p.failure, line)
		}
	}
}

// news returns the newest event first.
func (p *progress) news(ctx context.Context, cfn *cloudformation.Client, stack *Stack) []types.StackEvent {
	var events []types.StackEvent
	pages := cloudformation.NewDescribeStackEventsPaginator(cfn, &cloudformation.DescribeStackEventsInput{StackName: stack.StackId})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil
		}
		for _, event := range page.StackEvents {
			if aws.ToString(event.EventId) == p.last || aws.ToString(event.ClientRequestToken) != p.token {
				return events
			}
			events = append(events, event)
		}
	}
	return events
}

func (p *progress) explain(stack *Stack) string {
	return fmt.Sprintf("the stack %s is %s: %s", stack.name(), stack.StackStatus,
		cmp.Or(p.failure, aws.ToString(stack.StackStatusReason), "its events say why"))
}

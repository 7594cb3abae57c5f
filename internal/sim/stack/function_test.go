package stack

import (
	"strings"
	"testing"

	"github.com/aws/aws-lambda-go/cfn"
	"github.com/stretchr/testify/assert"
)

func TestAMalformedAnswerIsRefused(t *testing.T) {
	request := cfn.Event{RequestType: cfn.RequestDelete, RequestID: "r", StackID: "s", LogicalResourceID: "A", PhysicalResourceID: "a"}
	for want, spoil := range map[string]func(*cfn.Response){
		"the limit is 4096":              func(r *cfn.Response) { r.Reason = strings.Repeat("x", maxAnswerBytes) },
		`Status is "IN_PROGRESS"`:        func(r *cfn.Response) { r.Status = "IN_PROGRESS" },
		"does not repeat":                func(r *cfn.Response) { r.RequestID = "other" },
		"is empty":                       func(r *cfn.Response) { r.PhysicalResourceID = "" },
		"changes the PhysicalResourceId": func(r *cfn.Response) { r.PhysicalResourceID = "b" },
		"has no Reason":                  func(r *cfn.Response) { r.Status = cfn.StatusFailed },
	} {
		answer := cfn.NewResponse(&request)
		answer.Status, answer.PhysicalResourceID = cfn.StatusSuccess, "a"
		_, err := parseAnswer(request, encode(answer))
		assert.NoError(t, err)
		spoil(answer)
		_, err = parseAnswer(request, encode(answer))
		assert.ErrorContains(t, err, want)
	}
}

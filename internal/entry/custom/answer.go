package custom

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-lambda-go/cfn"
)

// maxAnswer is from the CloudFormation User Guide, "Custom resource request and response reference".
const maxAnswer = 4096

func (r *run) succeed(id string, model map[string]any) {
	r.Answer = cfn.NewResponse(&r.event.Event)
	r.Answer.Status, r.Answer.PhysicalResourceID = cfn.StatusSuccess, id
	if model != nil {
		r.Answer.Data = attributes(r.event.schema.ReadOnly, model)
	}
	fit(r.Answer)
}

// fail keeps the physical id that the stack holds: a new one would tell CloudFormation to delete the old resource.
func (r *run) fail(reason string) {
	id := r.event.PhysicalResourceID
	if !r.event.exists() {
		id = cmp.Or(r.Target, id, notCreated+r.event.RequestID)
	}
	r.Answer = cfn.NewResponse(&r.event.Event)
	r.Answer.Status, r.Answer.PhysicalResourceID, r.Answer.Reason = cfn.StatusFailed, id, reason
	fit(r.Answer)
}

// abandon answers when the function itself cannot go on.
func (r *run) abandon(cause error) {
	switch {
	case r.Answer != nil:
	case r.event.deletesNothing():
		r.succeed(r.event.PhysicalResourceID, nil) // The cause may be just what refused the Create.
	default:
		r.fail(cause.Error())
	}
}

// attributes returns the read-only properties. GetAtt cannot return an object, so its members become Name.Key.
func attributes(names []string, model map[string]any) map[string]any {
	data := map[string]any{}
	for _, name := range names {
		switch value := model[name].(type) {
		case nil:
		case map[string]any:
			for member, inner := range value {
				data[name+"."+member] = inner
			}
		default:
			data[name] = value
		}
	}
	return data
}

// fit shrinks an answer to what CloudFormation accepts. Attributes go largest first, which fails only a GetAtt of
// one of them. A reason loses its middle, since it begins with the cause and ends with the way out.
func fit(answer *cfn.Response) {
	for size(answer) > maxAnswer && len(answer.Data) > 0 {
		delete(answer.Data, slices.MaxFunc(slices.Sorted(maps.Keys(answer.Data)), func(a, b string) int {
			return size(answer.Data[a]) - size(answer.Data[b])
		}))
		answer.Reason = "some attributes were left out: a custom resource's answer is limited to 4096 bytes"
	}
	whole := answer.Reason
	for keep := min(len(whole), maxAnswer) / 2; size(answer) > maxAnswer && keep > 0; keep = keep * 9 / 10 {
		answer.Reason = strings.ToValidUTF8(whole[:keep]+" ... "+whole[len(whole)-keep:], "")
	}
}

// size is the length on the wire, escapes included. What cannot be encoded does not fit.
func size(value any) int {
	encoded, err := json.Marshal(value)
	if err != nil {
		return maxAnswer + 1
	}
	return len(encoded)
}

// upload does not use cfn.Response.Send, which takes neither a context nor a client. The URL is signed for a request
// without a Content-Type.
func (r *run) upload(ctx context.Context) error {
	body, err := json.Marshal(r.Answer)
	if err != nil {
		return err
	}
	put, err := http.NewRequestWithContext(ctx, http.MethodPut, r.event.ResponseURL, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	resp, err := r.HTTP.Do(put)
	if err != nil {
		return withoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("S3 answered with HTTP status %d", resp.StatusCode)
	}
	return nil
}

// withoutURL keeps the presigned URL's signature out of the log.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

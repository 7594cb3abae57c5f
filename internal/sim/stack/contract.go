package stack

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"cfn-ecs-capacity/internal/engine/resource"
)

// The rules are those of the CloudFormation CLI guide, "Resource type handler contract".
const (
	writeLimit = 60 * time.Second
	readLimit  = 30 * time.Second
)

var terminalCodes = []string{"AccessDenied", "AlreadyExists", "GeneralServiceException", "InternalFailure",
	"InvalidCredentials", "InvalidRequest", "NotFound", "NotStabilized", "NotUpdatable", "ServiceLimitExceeded"}

// checkContract records each rule that an answer breaks.
func (x *exchange) checkContract(inv Invocation, answer progress) {
	breach := func(format string, args ...any) { x.runner.violation(inv, format, args...) }
	limit := writeLimit
	if inv.Action == resource.Read {
		limit = readLimit
	}
	if took := inv.Took - inv.Paused; took > limit {
		breach("the invocation took %v, and the limit is %v", took, limit)
	}
	if path, found := findNull(answer.Model); found {
		breach("the model has a null at %s", path)
	}
	switch answer.Status {
	case resource.Failed:
		if !slices.Contains(retriableCodes, answer.Code) && !slices.Contains(terminalCodes, answer.Code) {
			breach("%q is not a handler error code", answer.Code)
		}
		// No answer to any input should be an InternalFailure: it is how the entry point reports a panic or an IN_PROGRESS read.
		if answer.Code == "InternalFailure" && inv.Paused == 0 {
			breach("internal failure: %s", answer.Message)
		}
	case resource.Success, resource.InProgress:
		if answer.Status == resource.InProgress && inv.Action == resource.Read {
			breach("a read answered IN_PROGRESS")
		}
	default:
		breach("%q is not a status", answer.Status)
	}
	if cause := x.modelFault(inv.Action, answer); cause != "" {
		breach("%s", cause)
	}
}

func (x *exchange) modelFault(action resource.Action, answer progress) string {
	id, known := x.identifierIn(answer.Model), x.resource.PhysicalID
	switch {
	case action == resource.Delete && answer.Status == resource.Success && answer.Model != nil:
		return "a successful delete returned a model"
	case action == resource.Delete:
		return ""
	case id == "" && answer.Status != resource.Failed:
		return "the " + string(answer.Status) + " answer lacks the primary identifier"
	case id != "" && known != "" && id != known:
		return "the primary identifier changed from " + known + " to " + id
	}
	return ""
}

func findNull(model map[string]any) (path string, found bool) {
	for _, name := range slices.Sorted(maps.Keys(model)) {
		if rest, found := nullIn(model[name]); found {
			return name + rest, true
		}
	}
	return "", false
}

func nullIn(value any) (path string, found bool) {
	switch v := value.(type) {
	case map[string]any:
		path, found = findNull(v)
		return "." + path, found
	case []any:
		for i, item := range v {
			if rest, found := nullIn(item); found {
				return "[" + strconv.Itoa(i) + "]" + rest, true
			}
		}
	}
	return "", value == nil
}

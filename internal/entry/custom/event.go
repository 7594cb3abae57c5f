package custom

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/cfn"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
)

// notCreated starts the physical id of a create that made nothing. CloudFormation follows a failed Create with a
// Delete of the id that it was given, and the real id may be someone else's resource. No name holds a colon.
const notCreated = "ecs-capacity:not-created:"

// maxTimeout is both the default and the largest ServiceTimeout.
const maxTimeout = time.Hour

// event is a request that can be answered. Its ResponseURL is a credential: never log it.
type event struct {
	cfn.Event
	schema  *schema.Schema
	timeout time.Duration
	// fault is why the request must be refused, if it must.
	fault error
}

// decodeEvent fails only when there is nowhere to send a refusal.
func decodeEvent(payload []byte) (event, error) {
	ev := event{timeout: maxTimeout}
	// Unmarshal fills what it can around a member of the wrong type.
	malformed := json.Unmarshal(payload, &ev.Event)
	if ev.ResponseURL == "" || ev.RequestID == "" {
		return event{}, errors.Join(errors.New("not a custom resource request: no ResponseURL or RequestId"), malformed)
	}
	if malformed != nil {
		ev.fault = fmt.Errorf("malformed request: %w", malformed)
	} else {
		ev.fault = ev.interpret()
	}
	return ev, nil
}

func (ev *event) interpret() error {
	timeout := ev.ResourceProperties["ServiceTimeout"]
	for _, own := range []string{"ServiceToken", "ServiceTimeout"} {
		delete(ev.ResourceProperties, own)
		delete(ev.OldResourceProperties, own)
	}
	if timeout != nil {
		seconds, err := strconv.Atoi(fmt.Sprint(timeout))
		if err != nil || seconds < 1 || seconds > int(maxTimeout.Seconds()) {
			return errors.New("ServiceTimeout: must be 1 to 3600 seconds")
		}
		ev.timeout = time.Duration(seconds) * time.Second
	}
	var known bool
	if ev.schema, known = schema.For(ev.ResourceType); !known {
		return fmt.Errorf("unknown type %s: use Custom::%s", ev.ResourceType, strings.Join(schema.Names(), ", Custom::"))
	}
	switch ev.RequestType {
	case cfn.RequestCreate:
		return nil
	case cfn.RequestUpdate, cfn.RequestDelete:
		if ev.PhysicalResourceID == "" {
			return errors.New("malformed request: PhysicalResourceId is missing")
		}
		return nil
	default:
		return fmt.Errorf("malformed request: RequestType %.40q is not Create, Update or Delete", ev.RequestType)
	}
}

func (ev *event) request() resource.Request {
	return resource.Request{
		Action:    resource.Action(strings.ToUpper(string(ev.RequestType))),
		Type:      ev.ResourceType,
		Token:     ev.RequestID,
		StackID:   ev.StackID,
		LogicalID: ev.LogicalResourceID,
	}
}

// sent returns when CloudFormation signed the ResponseURL, or zero. The request has no other sign of its age (Amazon S3
// API Reference, "Authenticating Requests: Using Query Parameters").
func (ev *event) sent() time.Time {
	target, err := url.Parse(ev.ResponseURL)
	if err != nil {
		return time.Time{}
	}
	at, _ := time.Parse("20060102T150405Z", target.Query().Get("X-Amz-Date"))
	return at
}

// exists reports whether the stack holds a real resource for this logical id.
func (ev *event) exists() bool {
	return ev.RequestType != cfn.RequestCreate && ev.PhysicalResourceID != "" &&
		!strings.HasPrefix(ev.PhysicalResourceID, notCreated)
}

// deletesNothing is true of the Delete that follows a refused Create.
func (ev *event) deletesNothing() bool {
	return ev.RequestType == cfn.RequestDelete && strings.HasPrefix(ev.PhysicalResourceID, notCreated)
}

// idOf returns what Ref gives for the registry type, or "" when the properties leave the name to be generated.
func (ev *event) idOf(properties map[string]any) string {
	parts := make([]string, len(ev.schema.Identifier))
	typed := ev.schema.Typed(properties)
	for i, name := range ev.schema.Identifier {
		if parts[i], _ = typed[name].(string); parts[i] == "" {
			return ""
		}
	}
	return strings.Join(parts, "|")
}

// fits reports whether a physical id has as many parts as the type's identifier.
func (ev *event) fits(id string) bool {
	return strings.Count(id, "|") >= len(ev.schema.Identifier)-1
}

// withID returns a copy of the properties that names the resource with this physical id, whatever they named before.
func (ev *event) withID(properties map[string]any, id string) map[string]any {
	named := make(map[string]any, len(properties)+1)
	maps.Copy(named, properties)
	for i, part := range strings.SplitN(id, "|", len(ev.schema.Identifier)) {
		named[ev.schema.Identifier[i]] = part
	}
	return named
}

// namedBy returns the model that an id alone gives: the identifier, and each part's short name as PartName.
func (ev *event) namedBy(id string) map[string]any {
	model := ev.withID(nil, id)
	for _, name := range ev.schema.Identifier {
		part, _ := model[name].(string)
		model[name+"Name"] = awsapi.Name(part)
	}
	return model
}

// createOnly lists the type's create-only properties, for a message.
func (ev *event) createOnly() string {
	names := make([]string, len(ev.schema.CreateOnlyPaths))
	for i, path := range ev.schema.CreateOnlyPaths {
		names[i] = strings.Join(path, ".")
	}
	return strings.Join(names, ", ")
}

func (ev *event) same(a, b map[string]any) bool {
	return reflect.DeepEqual(ev.schema.Typed(a), ev.schema.Typed(b))
}

package stack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/engine/resource"
)

// registryProvider plays the registry for one of this project's types.
type registryProvider struct {
	runner *Runner
	schema *schema.Schema
}

func (p registryProvider) create(ctx context.Context, j job) error {
	r := j.resource
	if _, err := p.newExchange(j, resource.Create, r.Properties).run(ctx); err != nil {
		return err
	}
	// An identifier that the template does not fix can be checked only now (assumed).
	if err := p.runner.claim(j.stack, r, r.PhysicalID); err != nil {
		r.PhysicalID = ""
		return err
	}
	return nil
}

func (p registryProvider) update(ctx context.Context, j job) error {
	r := j.resource
	r.attributes = nil
	x := p.newExchange(j, resource.Update, p.named(r.Properties, r.PhysicalID))
	x.event.RequestData.PreviousProperties = p.named(j.previous.Properties, r.PhysicalID)
	x.event.RequestData.PreviousStackTags = j.previous.tags
	x.event.RequestData.Rollback = j.stack.Status == UpdateRollbackInProgress
	_, err := x.run(ctx)
	return err
}

// remove sends the last properties with the identifier, and takes NotFound for success (both assumed).
func (p registryProvider) remove(ctx context.Context, j job) error {
	properties := j.resource.Properties
	if p.runner.gateway.Quirk(QuirkBareDelete) {
		properties = nil
	}
	_, err := p.newExchange(j, resource.Delete, p.named(properties, j.resource.PhysicalID)).run(ctx)
	if errors.Is(err, errNotFound) {
		return nil
	}
	return err
}

func (p registryProvider) read(ctx context.Context, j job) (map[string]any, error) {
	return p.newExchange(j, resource.Read, p.named(nil, j.resource.PhysicalID)).run(ctx)
}

func (p registryProvider) differences(ctx context.Context, j job) ([]Difference, error) {
	model, err := p.read(ctx, j)
	if err != nil {
		return nil, err
	}
	return comparison{p.schema.Unordered}.compare(nil, "", j.resource.Properties, model), nil
}

// attribute calls the read handler, as CloudFormation does for Fn::GetAtt.
func (p registryProvider) attribute(ctx context.Context, j job, name string) (any, error) {
	r := j.resource
	if cause := template.AttributeFault(p.schema, name); cause != "" {
		return nil, errors.New(r.LogicalID + " " + cause)
	}
	if r.attributes == nil {
		model, err := p.read(ctx, j)
		if err != nil {
			return nil, fmt.Errorf("unable to retrieve the attribute %s of %s: %w", name, r.LogicalID, err)
		}
		r.attributes = model
	}
	outer, inner, nested := strings.Cut(name, ".")
	value := r.attributes[outer]
	if members, _ := value.(map[string]any); nested {
		value = members[inner]
	}
	return attributeValue(r, name, value)
}

func attributeValue(r *Resource, name string, value any) (any, error) {
	switch text := stringified(value).(type) {
	case string:
		return text, nil
	case []any:
		items := make([]string, len(text))
		for i, item := range text {
			items[i] = fmt.Sprint(item)
		}
		return items, nil
	}
	return nil, fmt.Errorf("%s has no value for the attribute %s", r.LogicalID, name)
}

func (p registryProvider) identifier(r *Resource) string { return p.identifierIn(r.Properties) }

func (p registryProvider) identifierIn(model map[string]any) string {
	parts := make([]string, len(p.schema.Identifier))
	for i, name := range p.schema.Identifier {
		if parts[i], _ = model[name].(string); parts[i] == "" {
			return ""
		}
	}
	return strings.Join(parts, "|")
}

// named returns a copy of the properties with the identifier in them.
func (p registryProvider) named(properties map[string]any, id string) map[string]any {
	named := make(map[string]any, len(properties)+1)
	maps.Copy(named, properties)
	for i, part := range strings.SplitN(id, "|", len(p.schema.Identifier)) {
		named[p.schema.Identifier[i]] = part
	}
	return named
}

func (p registryProvider) replaces(old, next *Resource) bool {
	return p.schema.Replaces(old.Properties, next.Properties)
}

func (p registryProvider) takesStackTags() bool { return p.schema.Taggable }

// stringified returns a JSON value with every scalar as a string, which is how a stack sends properties (assumed).
func stringified(value any) any {
	switch v := value.(type) {
	case map[string]any:
		members := make(map[string]any, len(v))
		for name, member := range v {
			members[name] = stringified(member)
		}
		return members
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = stringified(item)
		}
		return items
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(v)
	}
	return value
}

// event is a handler request in protocol 2.0.0.
type event struct {
	BearerToken     string          `json:"bearerToken"`
	Action          resource.Action `json:"action"`
	ResourceType    string          `json:"resourceType"`
	StackID         string          `json:"stackId"`
	Region          string          `json:"region"`
	AccountID       string          `json:"awsAccountId"`
	CallbackContext json.RawMessage `json:"callbackContext"`
	RequestData     struct {
		CallerCredentials struct {
			AccessKeyID     string `json:"accessKeyId"`
			SecretAccessKey string `json:"secretAccessKey"`
			SessionToken    string `json:"sessionToken"`
		} `json:"callerCredentials"`
		LogicalID          string            `json:"logicalResourceId"`
		Properties         any               `json:"resourceProperties"`
		PreviousProperties map[string]any    `json:"previousResourceProperties,omitempty"`
		StackTags          map[string]string `json:"stackTags,omitempty"`
		PreviousStackTags  map[string]string `json:"previousStackTags,omitempty"`
		SystemTags         map[string]string `json:"systemTags"`
		Rollback           bool              `json:"rollback,omitempty"`
	} `json:"requestData"`
}

// progress is a handler's answer.
type progress struct {
	Status  resource.Status `json:"status"`
	Code    string          `json:"errorCode"`
	Message string          `json:"message"`
	Context json.RawMessage `json:"callbackContext"`
	Delay   int             `json:"callbackDelaySeconds"`
	Model   map[string]any  `json:"resourceModel"`
}

// handlerError is a FAILED answer.
type handlerError struct{ code, message string }

func (e handlerError) Error() string {
	return fmt.Sprintf("%s (HandlerErrorCode: %s)", cmp.Or(e.message, "Internal Failure"), e.code)
}

func (e handlerError) Is(target error) bool { return e.code == "NotFound" && target == errNotFound }

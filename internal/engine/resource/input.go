package resource

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/step"
)

var (
	notInNames = regexp.MustCompile(`[^A-Za-z0-9-]+`)
	// ECS refuses a capacity provider whose name starts with one of these (ECS API Reference, CreateCapacityProvider).
	reservedPrefix = regexp.MustCompile(`(?i)^(aws|ecs|fargate)`)
)

// Unreserved returns name with a prefix where ECS would refuse it for a capacity provider.
func Unreserved(name string) string {
	if reservedPrefix.MatchString(name) {
		return "cp-" + name
	}
	return name
}

// declared returns the request's properties, typed, without attributes, and with a generated name if a create needs one.
func declared(s *schema.Schema, req Request) map[string]any {
	props := s.Typed(req.Properties)
	if props == nil {
		props = map[string]any{}
	}
	for _, name := range s.ReadOnly {
		delete(props, name)
	}
	name := s.Identifier[0]
	if _, given := props[name]; !given && req.Action == Create && !slices.Contains(s.Root.Required, name) {
		props[name] = generatedName(req)
	}
	return props
}

// generatedName is the same for every invocation of a create, and different for any other create.
func generatedName(req Request) string {
	var parts []string
	for _, part := range []string{Owner{StackID: req.StackID}.Stack(), req.LogicalID} {
		if part = notInNames.ReplaceAllString(part, ""); part != "" {
			parts = append(parts, part[:min(len(part), 60)])
		}
	}
	return Unreserved(strings.Join(append(parts, Digest(req.Token)[:12]), "-"))
}

// identify returns the canonical identifier of a resource.
func identify(s *schema.Schema, props map[string]any) (string, error) {
	parts := make([]string, len(s.Identifier))
	for i, name := range s.Identifier {
		given, _ := props[name].(string)
		if parts[i] = awsapi.Name(given); name == "CapacityProvider" {
			parts[i] = awsapi.ProviderName(given)
		}
		if parts[i] == "" {
			return "", fault.New(fault.NotFound, "the request does not say which %s: %s is missing", s.Name, name)
		}
	}
	return strings.Join(parts, "|"), nil
}

// identifierOf returns the identifier's properties alone.
func identifierOf(s *schema.Schema, props map[string]any) map[string]any {
	identifier := map[string]any{}
	for _, name := range s.Identifier {
		identifier[name] = props[name]
	}
	return identifier
}

// identifierFrom is the inverse of identify.
func identifierFrom(s *schema.Schema, id string) map[string]any {
	identifier := map[string]any{}
	for i, part := range strings.SplitN(id, "|", len(s.Identifier)) {
		identifier[s.Identifier[i]] = part
	}
	return identifier
}

// validate refuses a create or update that can be seen to be wrong without asking AWS.
func (s *Session) validate(req Request) error {
	problems := Check(s.kind, s.props)
	if len(problems) == 0 {
		walk(nil, s.props, func(path []string, value any) {
			if cause := s.misplaced(path[len(path)-1], value, req.Limit); cause != "" {
				problems = append(problems, Problem(cause, slices.Clone(path)...))
			}
		})
	}
	if len(problems) == 0 {
		return nil
	}
	causes := make([]string, len(problems))
	for i, problem := range problems {
		causes[i] = problem.String()
	}
	return fault.Invalid("%s", strings.Join(causes, "; "))
}

// misplaced says why a valid value cannot work in this account, Region or time limit.
func (s *Session) misplaced(name string, value any, limit time.Time) string {
	if minutes, ok := value.(float64); ok && name == "TimeoutMinutes" && !limit.IsZero() {
		if left := limit.Sub(s.Now()); time.Duration(minutes)*time.Minute > left {
			return fmt.Sprintf("is longer than the %s that ServiceTimeout leaves a custom resource: "+
				"shorten it, or use the registry type", step.Span(left))
		}
	}
	// Things are looked up by name, so a foreign ARN would reach a namesake in this account.
	text, _ := value.(string)
	target, err := arn.Parse(text)
	if err != nil || name == "Value" || target.Service != "ecs" && target.Service != "autoscaling" {
		return ""
	}
	stack, err := arn.Parse(s.Owner.StackID)
	if target.Region != s.API.Config.Region || err == nil && target.AccountID != stack.AccountID {
		return "is in another account or Region than the stack"
	}
	return ""
}

// foreignIdentifier says why the identifier cannot be of anything here, or returns "".
func (s *Session) foreignIdentifier() string {
	for _, name := range s.schema.Identifier {
		if cause := s.misplaced(name, s.props[name], time.Time{}); cause != "" {
			return Problem(cause, name).String()
		}
	}
	return ""
}

// walk visits every scalar in a stable order.
func walk(path []string, value any, visit func(path []string, value any)) {
	switch v := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			walk(append(path, name), v[name], visit)
		}
	case []any:
		for i, item := range v {
			walk(append(path, fmt.Sprint(i)), item, visit)
		}
	default:
		visit(path, value)
	}
}

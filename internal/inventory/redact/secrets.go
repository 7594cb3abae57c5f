package redact

import (
	"fmt"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
)

// masked is what CloudFormation shows for a NoEcho parameter.
const masked = "****"

// secrets names what is secret in a stack: parameters, and the outputs of nested stacks as Fn::GetAtt has them.
// CloudFormation masks a NoEcho parameter, but not the outputs or the parameters of nested stacks that are made of it.
type secrets map[string]bool

func isNoEcho(declaration map[string]any) bool {
	return strings.EqualFold(fmt.Sprint(declaration["NoEcho"]), "true")
}

// findSecrets starts from the parameters that the stack's parent makes of secrets.
func (s *Stack) findSecrets(given secrets, all map[*Stack]secrets) {
	own := secrets{}
	all[s] = own
	for name, declaration := range s.section("Parameters") {
		own[name] = given[name] || isNoEcho(object(declaration))
	}
	// One nested stack's output may be another's parameter.
	for more := len(s.Nested) > 0; more; {
		more = false
		for id, child := range s.Nested {
			passed := secrets{}
			for name, value := range object(object(object(s.section("Resources")[id])["Properties"])["Parameters"]) {
				passed[name] = own.in(value)
			}
			child.findSecrets(passed, all)
			for name, output := range child.section("Outputs") {
				if attribute := id + "." + template.OutputPrefix + name; !own[attribute] && all[child].in(output) {
					own[attribute], more = true, true
				}
			}
		}
	}
}

// in reports whether a value is made of a secret. What a condition decides by one does not count.
func (s secrets) in(value any) (found bool) {
	each(value, func(v any) {
		text, _ := v.(string)
		for _, written := range variable.FindAllString(text, -1) {
			found = found || s[strings.TrimSpace(written[2:len(written)-1])]
		}
		found = found || strings.Contains(text, "{{resolve:secretsmanager:") || strings.Contains(text, "{{resolve:ssm-secure:")
		if name, argument := call(v); name == "Ref" || name == "Fn::GetAtt" {
			if parts, _ := argument.([]any); len(parts) == 2 {
				argument = fmt.Sprint(parts[0], ".", parts[1])
			}
			found = found || s[fmt.Sprint(argument)]
		}
	})
	return found
}

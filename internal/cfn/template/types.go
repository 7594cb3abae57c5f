package template

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"cfn-ecs-capacity/internal/cfn/schema"
)

const customPrefix = "Custom::"

// SchemaOf returns the schema of one of this project's types: NAMESPACE::ECS::X in any namespace but AWS, or Custom::X.
func SchemaOf(typeName string) (*schema.Schema, bool) {
	switch parts := strings.Split(typeName, "::"); {
	case len(parts) == 2 && IsCustom(typeName), len(parts) == 3 && parts[0] != "AWS" && parts[1] == "ECS":
		return schema.For(typeName)
	}
	return nil, false
}

// IsCustom reports whether a type name has the form of a custom resource's.
func IsCustom(typeName string) bool { return strings.HasPrefix(typeName, customPrefix) }

// typeFault says why a type cannot exist. Unchecked, a misspelt type would pass as somebody else's.
func typeFault(typeName string) string {
	if _, ours := SchemaOf(typeName); ours || typeName == "AWS::ECS::CapacityProvider" {
		return ""
	}
	parts := strings.Split(typeName, "::")
	last := parts[len(parts)-1]
	ours := slices.Contains(schema.Names(), last)
	switch {
	case len(parts) == 2 && IsCustom(typeName):
		return ""
	case len(parts) != 3 || IsCustom(typeName):
		return fmt.Sprintf("%q is not a type name, such as Org::ECS::AutoScalingGroup or Custom::AutoScalingGroup", typeName)
	case parts[0] == "AWS" && parts[1] == "ECS" && ours:
		return fmt.Sprintf("there is no type %s; did you mean Org::ECS::%s?", typeName, last)
	case parts[0] == "AWS":
		return ""
	}
	name, near := schema.Nearest(last, schema.Names())
	switch {
	case near && (parts[0] == "Org" || slip(parts[1], "ECS", 1)):
		return fmt.Sprintf("there is no type %s; did you mean %s::ECS::%s?", typeName, parts[0], name)
	case parts[0] == "Org" && parts[1] == "ECS":
		return fmt.Sprintf("there is no type %s; the types are %s", typeName, strings.Join(schema.Names(), ", "))
	}
	return ""
}

// misspeltCustom returns the type of ours that a foreign custom type is a slip of the keyboard away from, or "".
func misspeltCustom(typeName string) string {
	for _, name := range schema.Names() {
		if IsCustom(typeName) && slip(typeName, customPrefix+name, 2) {
			return customPrefix + name
		}
	}
	return ""
}

func slip(typed, meant string, edits int) bool {
	return len(typed) <= len(meant)+edits &&
		levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(meant)) <= edits
}

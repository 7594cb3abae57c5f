package scenario

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/steward"
)

// The other direction, an action that is needed and not listed, fails the scenario that needs it.
func TestEveryPermissionIsNeededByAScenario(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a run of every scenario")
	}
	t.Parallel()
	// The simulated account always has the service-linked role of ECS. In a real one that lacks it, ECS makes it on
	// behalf of whoever creates a provider (registry schema of AWS::ECS::CapacityProvider).
	// Nor does it resolve a launch template's image from Parameter Store, which Auto Scaling does as the caller (registry
	// schema of AWS::AutoScaling::AutoScalingGroup).
	needed := map[string][]string{"CapacityProvider": {"iam:CreateServiceLinkedRole"}, "AutoScalingGroup": {"ssm:GetParameters"}}
	// AWS does not say whether EC2 does the same for ResolveAlias.
	needed["steward"] = []string{"ssm:GetParameters"}
	for _, s := range All() {
		if !s.Fits(false) {
			continue
		}
		for principal, actions := range reportOf(s, false, 1).Used {
			typeName, _, _ := strings.Cut(principal, "/")
			needed[typeName] = append(needed[typeName], actions...)
		}
	}
	for name, actions := range requested() {
		unneeded := slices.DeleteFunc(actions, func(action string) bool { return slices.Contains(needed[name], action) })
		assert.Empty(t, unneeded, "%s asks for actions that no scenario needs: remove them, or add the scenario", name)
	}
}

// requested returns the actions of each type, all verbs together as in a role, and of the steward.
func requested() map[string][]string {
	actions := map[string][]string{"steward": steward.OwnPermissions()}
	for _, name := range schema.Names() {
		s, _ := schema.For(name)
		for _, verb := range []resource.Action{resource.Create, resource.Read, resource.Update, resource.Delete, resource.List} {
			actions[name] = append(actions[name], s.Permissions(string(verb))...)
		}
		slices.Sort(actions[name])
		actions[name] = slices.Compact(actions[name])
	}
	return actions
}

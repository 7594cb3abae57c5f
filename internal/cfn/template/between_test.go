package template_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
)

// assertProblem validates resources that start on line 4, and expects one problem with the text, or none for "".
func assertProblem(t *testing.T, resources, want string) {
	t.Helper()
	source := "Parameters: {Name: {Type: String}}\nConditions: {Open: !Equals [!Ref Name, x], Closed: !Not [!Condition Open]}\n" +
		"Resources:\n  " + resources
	parsed, err := template.Parse("t.yml", []byte(source))
	require.NoError(t, err, source)
	if problems := parsed.Validate(checkSchema, nil); want == "" {
		assert.Empty(t, problems, source)
	} else if assert.Len(t, problems, 1, source) {
		assert.Contains(t, problems.Error(), want)
	}
}

func TestTheRetainedKeyNeedsRetain(t *testing.T) {
	const marked, refused = `Metadata: {"ecs-capacity:retained": true}`, "t.yml:4: Resources.Old.Metadata.ecs-capacity:retained: "
	for attributes, want := range map[string]string{
		marked:                                                         refused,
		marked + ", DeletionPolicy: Delete":                            refused,
		marked + ", DeletionPolicy: Snapshot":                          refused,
		marked + ", UpdateReplacePolicy: Retain":                       refused,
		marked + ", DeletionPolicy: !Ref Name":                         refused,
		marked + ", DeletionPolicy: !If [Open, Retain, Delete]":        refused,
		`Metadata: {"ecs-capacity:retained": "True"}`:                  refused,
		`Metadata: {"ecs-capacity:retained": !Ref Name}`:               refused,
		`Metadata: {"ecs-capacity:retained": !If [Open, false, true]}`: refused,
		marked + ", DeletionPolicy: Retain":                            "",
		marked + ", DeletionPolicy: RetainExceptOnCreate":              "",
		`Metadata: {"ecs-capacity:retained": false}`:                   "",
		`Metadata: {other: true}`:                                      "",
	} {
		assertProblem(t, "Old: {Type: AWS::AutoScaling::AutoScalingGroup, "+attributes+"}", want)
	}
}

func TestManagedScalingMustBeAbleToScaleIn(t *testing.T) {
	const (
		ours, native = "Org::ECS::CapacityProvider", "AWS::ECS::CapacityProvider"
		byRef        = "AutoScalingGroupArn: !Ref Hosts, "
		disabled     = "ManagedScaling: {TargetCapacity: 100}, ManagedTerminationProtection: disabled"
		stuck        = "t.yml:5: Resources.Provider.Properties.AutoScalingGroupProvider.ManagedTerminationProtection: the group Hosts would never scale in"
	)
	for _, c := range []struct{ group, kind, block, want string }{
		{"MinSize: 1", ours, byRef + disabled, stuck},
		{"MinSize: 1", ours, "AutoScalingGroupName: hosts, " + disabled, stuck},
		{"MinSize: 1", ours, "AutoScalingGroupArn: !GetAtt Hosts.AutoScalingGroupARN, " + disabled, stuck},
		{"MinSize: 1, ScaleIn: {Force: false}", ours, byRef + disabled, stuck},
		{"MinSize: 1", native, byRef + "ManagedScaling: {Status: ENABLED}", stuck},
		{"MinSize: 1", native, byRef + "ManagedScaling: {Status: ENABLED}, ManagedTerminationProtection: ENABLED", ""},
		{"MinSize: 1", ours, byRef + "ManagedScaling: {TargetCapacity: 100}", ""},
		{"MinSize: 1", ours, byRef + "ManagedTerminationProtection: DISABLED", ""},
		{"MinSize: 1", ours, byRef + "ManagedScaling: {Status: DISABLED}, ManagedTerminationProtection: DISABLED", ""},
		{"MinSize: 1", ours, byRef + "ManagedScaling: {}, ManagedTerminationProtection: !Ref Name", ""},
		{"MinSize: 1", ours, "AutoScalingGroupName: other, " + disabled, ""},
		{"MinSize: 9", ours, byRef + disabled, ""},
		{"MinSize: 1, ScaleIn: {Force: true}", ours, byRef + disabled, ""},
		{"MinSize: 1, NewInstancesProtectedFromScaleIn: false", ours, byRef + disabled, ""},
		{"MinSize: 1, NewInstancesProtectedFromScaleIn: true", ours, byRef + disabled, ""},
	} {
		assertProblem(t, "Hosts: {Type: Org::ECS::AutoScalingGroup, Properties: {AutoScalingGroupName: hosts, Cluster: shop, MaxSize: 9, "+c.group+"}}\n"+
			"  Provider: {Type: "+c.kind+", Properties: {AutoScalingGroupProvider: {"+c.block+"}}}", c.want)
	}
}

package resource

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// object reads the inside of a YAML flow map, with JSON's types.
func object(t *testing.T, members string) (value map[string]any) {
	t.Helper()
	var parsed any
	require.NoError(t, yaml.Unmarshal([]byte("{"+members+"}"), &parsed))
	require.NoError(t, convert(parsed, &value))
	return value
}

func TestReadShowsTheDeclaredSpellingUnlessTheMeaningDiffers(t *testing.T) {
	s, _ := schema.For("AutoScalingGroup")
	for name, c := range map[string]struct{ declared, meaning, live, want string }{
		"another spelling":  {"HealthCheckType: elb", "HealthCheckType: ELB", "HealthCheckType: ELB", "HealthCheckType: elb"},
		"another value":     {"HealthCheckType: elb", "HealthCheckType: ELB", "HealthCheckType: EC2", "HealthCheckType: EC2"},
		"zero is a value":   {"Cooldown: 0", "Cooldown: 0", "Cooldown: 300", "Cooldown: 300"},
		"removed in AWS":    {"PlacementGroup: a", "PlacementGroup: a", "", ""},
		"added in AWS":      {"", "", "PlacementGroup: a", "PlacementGroup: a"},
		"not in the schema": {"", "", "Novelty: 1, Tags: [{Key: a, Value: b, ResourceId: c}]", "Tags: [{Key: a, Value: b}]"},
		"a set in another order": {
			"VPCZoneIdentifier: [b, a]", "VPCZoneIdentifier: [b, a]", "VPCZoneIdentifier: [a, b]", "VPCZoneIdentifier: [b, a]",
		},
		"a sequence in another order": {
			"TerminationPolicies: [default, oldestinstance]", "TerminationPolicies: [Default, OldestInstance]",
			"TerminationPolicies: [OldestInstance, Default]", "TerminationPolicies: [OldestInstance, Default]",
		},
		"one item of a set": {
			"Tags: [{Key: b, Value: x}, {Key: a, Value: x}]",
			"Tags: [{Key: b, Value: x, PropagateAtLaunch: true}, {Key: a, Value: x, PropagateAtLaunch: true}]",
			"Tags: [{Key: a, Value: y, PropagateAtLaunch: true}, {Key: b, Value: x, PropagateAtLaunch: true}]",
			"Tags: [{Key: b, Value: x}, {Key: a, Value: y, PropagateAtLaunch: true}]",
		},
		"members that AWS fills in": {
			"LaunchTemplate: {LaunchTemplateId: lt-1}", "LaunchTemplate: {LaunchTemplateId: lt-1}",
			"LaunchTemplate: {LaunchTemplateId: lt-1, LaunchTemplateName: hosts}", "LaunchTemplate: {LaunchTemplateId: lt-1}",
		},
		"a default that no longer holds": {
			"CapacityProvider: {ManagedDraining: enabled}",
			"CapacityProvider: {ManagedDraining: ENABLED, ManagedTerminationProtection: ENABLED}",
			"CapacityProvider: {ManagedDraining: ENABLED, ManagedTerminationProtection: DISABLED}",
			"CapacityProvider: {ManagedDraining: enabled, ManagedTerminationProtection: DISABLED}",
		},
	} {
		assert.Equal(t, object(t, c.want), drift{s}.model(object(t, c.declared), object(t, c.meaning), object(t, c.live)), name)
	}
}

func TestAModelKeepsZeroAndFalseAndDropsWhatIsUnset(t *testing.T) {
	props, err := toProperties(json.RawMessage(`{"a":0,"b":false,"c":null,"d":"","e":[],"f":[{"g":null,"h":0}]}`))
	require.NoError(t, err)
	assert.Equal(t, object(t, "a: 0, b: false, f: [{h: 0}]"), props)
}

func TestCoversIgnoresOnlyWhatIsNotWanted(t *testing.T) {
	live := object(t, "a: 1, b: {c: [1, 2], d: true}")
	for want, covered := range map[string]bool{"": true, "b: {c: [1, 2]}": true, "a: 0": false, "b: {c: [1]}": false, "e: false": false} {
		assert.Equal(t, covered, Covers(object(t, want), live), want)
	}
}

func TestADriftedListShowsOnlyTheItemsThatDiffer(t *testing.T) {
	s, _ := schema.For("AutoScalingGroup")
	const set, sequence = "VPCZoneIdentifier: ", "TerminationPolicies: "
	for name, c := range map[string]struct{ property, declared, meaning, live, want string }{
		"a set gains an item":        {set, "[c, a]", "[c, a]", "[a, b, c]", "[c, a, b]"},
		"a set loses one":            {set, "[c, b, a]", "[c, b, a]", "[a, c]", "[c, a]"},
		"an item counts once":        {set, "[a, a]", "[a, a]", "[a, b]", "[a, b]"},
		"joined by commas, the same": {set, "['b,a']", "[b, a]", "[a, b]", "['b,a']"},
		"joined by commas, drifted":  {set, "['b,a']", "[b, a]", "[a, c]", "[a, c]"},
		"a sequence gains an item":   {sequence, "[default]", "[Default]", "[Default, OldestInstance]", "[default, OldestInstance]"},
		"a sequence loses its first": {sequence, "[oldestinstance, default]", "[OldestInstance, Default]", "[Default]", "[Default]"},
	} {
		of := func(list string) map[string]any { return object(t, c.property+list) }
		assert.Equal(t, of(c.want), drift{s}.model(of(c.declared), of(c.meaning), of(c.live)), name)
	}
}

func TestAnEmptyListIsNoDriftUntilItHasAnItem(t *testing.T) {
	s, _ := schema.For("AutoScalingGroup")
	empty, attached := object(t, "LoadBalancerNames: []"), object(t, "LoadBalancerNames: [front]")
	assert.Equal(t, empty, drift{s}.model(empty, object(t, ""), object(t, "")))
	assert.Equal(t, attached, drift{s}.model(empty, object(t, ""), attached))
}

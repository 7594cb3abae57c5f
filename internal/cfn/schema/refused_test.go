package schema

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryNativePropertyIsTakenOrRefusedWithItsReason(t *testing.T) {
	python := os.Getenv("ECSCAP_PYTHON")
	if python == "" {
		t.Skip("ECSCAP_PYTHON does not name a Python with cfn-lint; make test sets it")
	}
	// Each native type, with the type and the path that stand for it.
	twins := map[string][]string{
		"AWS::AutoScaling::AutoScalingGroup":            {"AutoScalingGroup"},
		"AWS::ECS::CapacityProvider":                    {"CapacityProvider"},
		"AWS::ECS::ClusterCapacityProviderAssociations": {"ClusterCapacityProvider"},
		"AWS::ApplicationAutoScaling::ScalableTarget":   {"ServiceAutoScaling"},
		"AWS::ApplicationAutoScaling::ScalingPolicy":    {"ServiceAutoScaling", "Policies"},
		"AWS::CloudWatch::Alarm":                        {"ServiceAutoScaling", "Policies", "Alarm"},
	}
	out, err := exec.CommandContext(t.Context(), python, slices.AppendSeq([]string{"testdata/native_properties.py"}, maps.Keys(twins))...).Output()
	require.NoError(t, err)
	var native map[string][]string
	require.NoError(t, json.Unmarshal(out, &native))

	missing := map[string][]string{}
	for nativeType, twin := range twins {
		require.NotEmpty(t, native[nativeType])
		s := named(t, twin[0])
		for _, property := range native[nativeType] {
			if path := slices.Concat(twin[1:], strings.Split(property, ".")); s.At(path) == nil && s.At(path[:len(path)-1]) != nil {
				missing[s.Name] = append(missing[s.Name], strings.Join(path, "."))
			}
		}
	}
	for _, name := range Names() {
		assert.ElementsMatch(t, missing[name], slices.Collect(maps.Keys(refused[name])), name)
	}
}

func TestARefusedPropertyGetsItsReason(t *testing.T) {
	overrides := map[string]any{"Overrides": []any{map[string]any{"WeightedCapacity": "2"}}}
	problems := named(t, "AutoScalingGroup").Validate(map[string]any{"MixedInstancesPolicy": map[string]any{"LaunchTemplate": overrides}})

	assert.Contains(t, problems[len(problems)-1].String(), "Overrides[0].WeightedCapacity: is not supported, because")
}

package schema

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func named(t testing.TB, name string) *Schema {
	t.Helper()
	s, ok := For(name)
	require.True(t, ok, name)
	return s
}

func parse(t testing.TB, text string) map[string]any {
	t.Helper()
	var props map[string]any
	require.NoError(t, json.Unmarshal([]byte(text), &props))
	return props
}

func walk(node *Node, path string, visit func(path string, node *Node)) {
	for _, property := range node.Element().Properties {
		visit(path+"."+property.Name, property.Node)
		walk(property.Node, path+"."+property.Name, visit)
	}
}

func TestForFindsATypeInAnyNamespace(t *testing.T) {
	assert.Equal(t, []string{
		"AutoScalingGroup", "CapacityProvider", "ClusterCapacityProvider", "ServiceAutoScaling", "ServiceCapacityProviderStrategy",
	}, Names())
	for _, name := range []string{"Acme::ECS::CapacityProvider", "Custom::CapacityProvider"} {
		assert.Same(t, named(t, "CapacityProvider"), named(t, name))
	}
	for _, name := range []string{"", "Org::ECS::", "Custom::capacityprovider", "Custom::Other"} {
		_, ok := For(name)
		assert.False(t, ok, name)
	}
}

func TestEverySchemaKeepsTheSharedRules(t *testing.T) {
	for _, name := range Names() {
		s := named(t, name)
		assert.NotEmpty(t, s.Validate(nil), "%s requires nothing", name)
		assert.Subset(t, s.CreateOnly, s.Identifier)
		assert.Equal(t, []string{"DELETE", "RELEASE"}, s.Root.Property("OnDelete").Choices)
		assert.True(t, s.Root.Property("AdoptExisting").is("boolean"))
		assert.NotContains(t, string(s.JSON), `"enum"`, "CloudFormation would refuse other letter cases")
		assert.Equal(t, 3, strings.Count(string(s.JSON), `"timeoutInMinutes": 2160`), name)
		for _, path := range s.CreateOnlyPaths {
			assert.NotNil(t, s.At(path), path)
		}
		for _, verb := range []string{"CREATE", "READ", "UPDATE", "DELETE", "LIST"} {
			assert.NotEmpty(t, s.Permissions(verb), "%s %s", name, verb)
		}
		walk(s.Root, name, func(path string, node *Node) { checkProperty(t, path, node) })
	}
}

func checkProperty(t *testing.T, path string, node *Node) {
	t.Helper()
	assert.NotEmpty(t, node.Description, path)
	assert.Equal(t, node.is("array"), node.InsertionOrder != nil, path)
	node = node.Element()
	if node.is("integer") && assert.NotNil(t, node.Maximum, path) {
		assert.LessOrEqual(t, *node.Maximum, float64(math.MaxInt32), "%s must fit the SDK's int32", path)
	}
	if node.Pattern != "" {
		assert.True(t, node.Shape != "" || len(node.Choices) > 0, "%s cannot explain its pattern", path)
	}
	for _, choice := range node.Choices {
		assert.Regexp(t, node.Pattern, strings.ToLower(choice), path)
	}
	if node.Default != nil && node.Choices != nil {
		assert.Contains(t, node.Choices, node.Default, path)
	}
	for _, name := range node.Required {
		assert.NotNil(t, node.Property(name), "%s requires %s", path, name)
	}
}

func TestTypedConvertsScalarsAndKeepsSpelling(t *testing.T) {
	const input = `{"MinSize":"010","MaxSize":0,"CapacityRebalance":"TRUE","DesiredCapacity":null,"Cooldown":"0x10",
		"LaunchTemplate":{"Version":3},"Drain":{"OnTimeout":"fail"},"Other":{"A":"1"},"TargetGroupARNs":[],
		"Tags":[null,{"Key":"a","Value":true,"PropagateAtLaunch":"False"}]}`
	props := parse(t, input)
	assert.Equal(t, parse(t, `{"MinSize":10,"MaxSize":0,"CapacityRebalance":true,"Cooldown":"0x10",
		"LaunchTemplate":{"Version":"3"},"Drain":{"OnTimeout":"fail"},"Other":{"A":"1"},"TargetGroupARNs":[],
		"Tags":[{"Key":"a","Value":"true","PropagateAtLaunch":false}]}`), named(t, "AutoScalingGroup").Typed(props))
	assert.Equal(t, parse(t, input), props, "the input is not changed")
}

func TestTypedAcceptsGoValues(t *testing.T) {
	got := named(t, "AutoScalingGroup").Typed(map[string]any{
		"MinSize": 1, "MaxSize": json.Number("2"), "Cooldown": math.Inf(1),
		"PlacementGroup": json.Number("12345678901234567890"), "AvailabilityZones": []string{"a"},
	})
	assert.Equal(t, parse(t,
		`{"MinSize":1,"MaxSize":2,"Cooldown":"+Inf","PlacementGroup":"12345678901234567890","AvailabilityZones":["a"]}`), got)
}

func TestCanonicalRespellsOnlyChoices(t *testing.T) {
	got := named(t, "AutoScalingGroup").Canonical(parse(t, `{"OnDelete":"release","HealthCheckType":"elb,Ebs",
		"PlacementGroup":"default","LaunchTemplate":{"Version":"$latest"},"Drain":{"OnTimeout":"never"},
		"TerminationPolicies":["oldestinstance","arn:aws:lambda:eu-west-1:111122223333:function:Pick"]}`))
	assert.Equal(t, parse(t, `{"OnDelete":"RELEASE","HealthCheckType":"ELB,EBS",
		"PlacementGroup":"default","LaunchTemplate":{"Version":"$Latest"},"Drain":{"OnTimeout":"never"},
		"TerminationPolicies":["OldestInstance","arn:aws:lambda:eu-west-1:111122223333:function:Pick"]}`), got)
}

func TestValidateNamesPathCauseAndWayOut(t *testing.T) {
	for extra, want := range map[string]string{
		`"Drain":{"OnTimeout":"terminate","TimeoutMinutes":"240"}`:     "",
		`"Cluster":"arn:aws-cn:ecs:cn-north-1:111122223333:cluster/a"`: "",
		`"AutoScalingGroupARN":"read-only"`:                            "",
		`"MaxSize":null`:                                               "MaxSize: is required",
		`"maxsize":1`:                                                  "maxsize: unknown property; did you mean MaxSize?",
		`"Drain":{"Timeout":1}`:                                        "Drain.Timeout: unknown property; did you mean TimeoutMinutes?",
		`"Readiness":{"Signal":1}`:                                     "Readiness.Signal: unknown property; expected TimeoutMinutes or Attribute",
		`"Drain":{"OnTimeout":"termnate"}`:                             `Drain.OnTimeout: must be FAIL or TERMINATE; did you mean TERMINATE?`,
		`"Drain":{"TimeoutMinutes":"2161"}`:                            "Drain.TimeoutMinutes: must be at most 2160",
		`"MinSize":-1`:                                                 "MinSize: must be at least 0",
		`"MinSize":"1.5"`:                                              "MinSize: must be a whole number",
		`"MinSize":"NaN"`:                                              `MinSize: must be a whole number`,
		`"AdoptExisting":"yes"`:                                        `AdoptExisting: must be true or false`,
		`"VPCZoneIdentifier":"a,b"`:                                    `VPCZoneIdentifier: must be a list`,
		`"Drain":[{"OnTimeout":"FAIL"}]`:                               "Drain: must be a map",
		`"Cluster":"a|b"`:                                              `Cluster: must be a cluster's name or ARN`,
		`"PlacementGroup":""`:                                          "PlacementGroup: must not be empty",
		`"Tags":[null,{"Key":"a","Value":""},null,{"Value":"b"}]`:      "Tags[3].Key: is required",
		`"LaunchTemplate":{"Version":"Latest"}`:                        `LaunchTemplate.Version: must be a version number, such as !GetAtt of the launch template's LatestVersionNumber`,
	} {
		var got []string
		for _, problem := range named(t, "AutoScalingGroup").Validate(parse(t, `{"Cluster":"a","MinSize":"0","MaxSize":2,`+extra+`}`)) {
			got = append(got, problem.String())
		}
		assert.Equal(t, want, strings.Join(got, "\n"), extra)
	}
}

func TestProblemsDoNotRepeatLongInput(t *testing.T) {
	long := strings.Repeat("é", 5000)
	problems := named(t, "ClusterCapacityProvider").Validate(map[string]any{"Cluster": long, "OnDelete": long, long: 1})
	require.Len(t, problems, 4)
	for _, problem := range problems {
		assert.Less(t, len(problem.String()), 400)
	}
}

func TestUnorderedLooksThroughArrays(t *testing.T) {
	s := named(t, "AutoScalingGroup")
	assert.True(t, s.Unordered([]string{"Tags"}))
	assert.True(t, s.Unordered([]string{"MetricsCollection", "Metrics"}))
	assert.False(t, s.Unordered([]string{"TerminationPolicies"}))
	assert.False(t, s.Unordered([]string{"No", "Such"}))
}

func TestReplacesSeesNestedCreateOnlyProperties(t *testing.T) {
	s := named(t, "CapacityProvider")
	before := parse(t, `{"Name":"7","AutoScalingGroupProvider":{"AutoScalingGroupName":"a"}}`)
	for after, want := range map[string]bool{
		`{"Name":7,"AutoScalingGroupProvider":{"AutoScalingGroupName":"a","ManagedDraining":"DISABLED"}}`: false,
		`{"Name":"7","AutoScalingGroupProvider":{"AutoScalingGroupName":"b"}}`:                            true,
		`{"Name":"7","AutoScalingGroupProvider":"a"}`:                                                     true,
		`{"AutoScalingGroupProvider":{"AutoScalingGroupName":"a"}}`:                                       true,
	} {
		assert.Equal(t, want, s.Replaces(before, parse(t, after)), after)
	}
	assert.Equal(t, []string{"Name"}, s.CreateOnly)
}

func FuzzProperties(f *testing.F) {
	f.Add(`{"Cluster":"a","MinSize":"010","MaxSize":1e400}`)
	f.Add(`{"Cluster":"a","MinSize":"1","MaxSize":"1e3","HealthCheckType":"ec2,elb","Tags":[null,{"Key":1,"Value":false}]}`)
	f.Add(`{"Cluster":"a","Service":"b","Policies":[[null,{}],{"PolicyType":"stepscaling","Alarm":{"Threshold":"-.5"}}]}`)
	f.Add(`{"AutoScalingGroupProvider":{"ManagedScaling":{"Status":"enabled"}},"":{"0":[]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var props map[string]any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if decoder.Decode(&props) != nil {
			return
		}
		for _, name := range Names() {
			s := named(t, name)
			typed, canonical, problems := s.Typed(props), s.Canonical(props), s.Validate(props)
			require.Equal(t, typed, s.Typed(typed))
			require.Equal(t, canonical, s.Canonical(canonical))
			require.Len(t, s.Validate(canonical), len(problems), "conversion changes no verdict")
			requireSameVerdict(t, s, typed)
			require.False(t, s.Replaces(props, typed))
			require.False(t, slices.ContainsFunc(problems, func(p Problem) bool { return len(p.Path) == 0 || p.Cause == "" }))
			_, err := json.Marshal(typed)
			require.NoError(t, err)
		}
	})
}

func BenchmarkFirstValidation(b *testing.B) {
	props := parse(b, `{"Cluster":"a","MinSize":"0","MaxSize":"2"}`)
	for b.Loop() {
		load("autoscalinggroup.json").Validate(props)
	}
}

func BenchmarkValidate(b *testing.B) {
	s := named(b, "AutoScalingGroup")
	props := parse(b, `{"Cluster":"a","MinSize":"0","MaxSize":"2","LaunchTemplate":{"LaunchTemplateId":"lt-1","Version":"1"}}`)
	for b.Loop() {
		s.Validate(props)
	}
}

package template_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
)

const (
	extended = "Transform: AWS::LanguageExtensions\n"
	aTopic   = "{Type: AWS::SNS::Topic}"
)

func TestLoopsMakeResourcesConditionsPropertiesAndOutputs(t *testing.T) {
	all, err := evaluate(sample(t, "pools.yml"), environment(nil))
	require.NoError(t, err)

	assert.ElementsMatch(t, []string{"webHosts", "batchHosts", "webm6ilarge", "webm7ilarge"}, slices.Collect(maps.Keys(all)))
	assert.Equal(t, props{"Cluster": "main", "MinSize": "2", "MaxSize": "9"}, all["batchHosts"])
	assert.Equal(t, props{
		"Name": "/prod/m7i.large/m7ilarge/${Type}", "Value": "<webHosts>",
		"Description": `{"type":"m7i.large","count":2,"spot":false,"text":"<2>"}`,
		"Tags":        props{"Team": "shop", "a": "<webHosts.AutoScalingGroupARN>", "b": "<webHosts.AutoScalingGroupARN>"},
	}, all["webm7ilarge"])
}

func TestEachBindingHasItsOwnResources(t *testing.T) {
	parsed, err := template.Load("testdata/pools.yml")
	require.NoError(t, err)
	for _, name := range []string{"gpu", "arm"} {
		scope, err := parsed.Bind(environment(map[string]string{"Pools": name}))
		require.NoError(t, err)
		outputs, err := scope.Outputs()
		require.NoError(t, err)

		assert.Equal(t, []template.Output{{Name: name + "Group", Value: "<" + name + "Hosts>"}}, outputs)
		require.Len(t, scope.Resources(), 1)
		policy, err := scope.Policy(scope.Template().Resource(name+"Hosts"), "DeletionPolicy")
		require.NoError(t, err)
		assert.Equal(t, "Retain", policy)
		assert.Contains(t, scope.Template().Processed(), `"Resources":{"`+name+`Hosts":{"Type":`)
	}
}

func TestAProblemInALoopHasTheLineOfItsFragment(t *testing.T) {
	parsed, err := template.Load("testdata/pools.yml")
	require.NoError(t, err)

	assert.Empty(t, parsed.Validate(checkRules, nil))
	assert.EqualError(t, parsed.Validate(checkRules, map[string]string{"Pools": "web,a,b,c,d"}),
		"testdata/pools.yml:25: Resources.webHosts.Properties.MinSize: is over MaxSize")
	assert.ErrorContains(t, parsed.Validate(checkRules, map[string]string{"Pools": "a-b"}), "pools.yml:20: Resources.a-bHosts: a name must be")
}

func TestALoopOverAnUnknownListIsCheckedOnce(t *testing.T) {
	text := strings.Replace(string(sample(t, "pools.yml")), `, Default: "web,batch"`, "", 1) + "  Web: {Value: !Ref webHosts}\n"
	parsed, err := template.Parse("t.yml", []byte(text))
	require.NoError(t, err)
	assert.Empty(t, parsed.Validate(checkRules, nil))
	assert.ErrorContains(t, parsed.Validate(checkRules, map[string]string{"Pools": "gpu"}), `no resource or parameter "webHosts"`)
	expanded, _ := parsed.Expand(nil)
	assert.Contains(t, strings.Join(expanded.Unchecked, "\n"), "Fn::ForEach::Pools runs over a list that has no value")

	parsed, err = template.Parse("t.yml", []byte(strings.Replace(text, "Cluster:", "Clustr:", 1)))
	require.NoError(t, err)
	assert.ErrorContains(t, parsed.Validate(checkRules, nil), "t.yml:24: Resources.EachItemHosts.Properties.Clustr: unknown property")
}

func TestFaultyLanguageExtensionsAreRefused(t *testing.T) {
	loop := func(list, key string) string {
		return "Resources:\n  A: " + aTopic + "\n  Fn::ForEach::L: [X, " + list + `, {"` + key + `": ` + aTopic + "}]"
	}
	value := func(v string) string { return "Resources:\n  A: {Type: AWS::SNS::Topic, Properties: {N: " + v + "}}" }
	for text, want := range map[string]string{
		loop("[a]", "T${X}"):                              "t.yml:3: Resources.Fn::ForEach::L: Fn::ForEach needs Transform: AWS::LanguageExtensions",
		value("{a: 1, Fn::ForEach::L: [X, [a], {b: 1}]}"): "t.yml:2: Resources.A: Fn::ForEach needs Transform",
		value("{Fn::Length: [a]}"):                        "Fn::Length needs Transform",
		value("{Fn::ToJsonString: [a]}"):                  "Fn::ToJsonString needs Transform",
		value("{Ref: !Sub A}"):                            "Ref takes the name",

		extended + loop("[a, b]", "T"):                                       `t.yml:4: Resources: Fn::ForEach gives the key "T" twice`,
		extended + loop("[a.b, a-b]", "T&{X}"):                               `the key "Tab" twice`,
		extended + loop("[A]", "${X}"):                                       `the key "A" twice`,
		extended + loop("a", "T${X}"):                                        "runs over a list of strings",
		extended + loop("[[a]]", "T${X}"):                                    "runs over a list of strings",
		extended + loop("!GetAtt A.Names", "T${X}"):                          `can refer only to parameters, and "A" is none`,
		extended + loop(`!Split [",", !ImportValue x]`, "T${X}"):             "cannot use Fn::ImportValue",
		extended + loop("!If [Nope, [a], [b]]", "T${X}"):                     `there is no condition "Nope"`,
		extended + loop("!Join [a]", "T${X}"):                                "Fn::Join takes",
		extended + "Resources:\n  Fn::ForEach::L: [X, [a]]":                  "t.yml:3: Resources: Fn::ForEach::L takes [identifier",
		extended + "Resources:\n  Fn::ForEach: [X, [a], {}]":                 "a loop needs a name",
		extended + "Mappings: {Fn::ForEach::L: [X, [a], {}]}\n" + value("1"): "only be used in the Conditions, Resources and Outputs",
	} {
		_, err := template.Parse("t.yml", []byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

// CloudFormation takes both without the transform (Template Reference, "Fn::FindInMap enhancements"; cfn-lint pull request 2784).
func TestDefaultValuesAndPolicyFunctionsNeedNoTransform(t *testing.T) {
	all, err := evaluate([]byte(`Mappings: {M: {a: {b: Retain}}}
Resources:
  A: {Type: AWS::SNS::Topic, DeletionPolicy: !FindInMap [M, a, b], Properties: {N: !FindInMap [M, x, b, {DefaultValue: none}]}}`), environment(nil))
	require.NoError(t, err)
	assert.Equal(t, "none", all["A"]["N"])
}

func TestRunawayLoopsAndListsAreRefused(t *testing.T) {
	numbered := func(n int, format string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ",")
	}
	hollow := "{}"
	for range 30 {
		hollow = "{Fn::ForEach::L: [X, [" + strings.Repeat("a", 100) + ", b], " + hollow + "]}"
	}
	each := func(n int) string {
		return extended + "Resources: {Fn::ForEach::L: [X, [" + numbered(n, "%d") + `], {"T${X}": ` + aTopic + "}]}"
	}
	for _, c := range [][2]string{
		{extended + "Resources: " + hollow, "Fn::ForEach expands the template past"},
		{each(501), "there are 501, and CloudFormation allows 500"},
		{each(3000), "more than 2000 keys"},
		{string(holding(`{Fn::ForEach::L: [X, [` + strings.Repeat("a", 5000) + `], {k: "` + strings.Repeat("${X}", 5000) + `"}]}`)), "Fn::ForEach expands"},
		{string(holding(`!Split [",", "` + strings.Repeat(",", 10_000) + `"]`)), "more than 10000 items"},
		{string(holding(`"` + numbered(2001, "{{resolve:ssm:p%d}}") + `"`)), "more than 2000 different imports"},
		{string(holding(`!Cidr ["::/0", 257, 1]`)), "cannot cut 257 blocks"},
	} {
		_, err := evaluate([]byte(c[0]), environment(nil))
		assert.ErrorContains(t, err, c[1])
	}
	all, err := evaluate([]byte(each(500)), environment(nil))
	require.NoError(t, err)
	assert.Len(t, all, 500)
}

func BenchmarkValidateALoop(b *testing.B) {
	for _, pools := range []int{20, 200} {
		names := make([]string, pools)
		for i := range names {
			names[i] = fmt.Sprint("pool", i)
		}
		parsed, err := template.Parse("t.yml", []byte(strings.Replace(string(sample(b, "pools.yml")), "DefaultValue: 9", "DefaultValue: 200", 1)))
		require.NoError(b, err)
		b.Run(fmt.Sprint(pools), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				require.Empty(b, parsed.Validate(checkRules, map[string]string{"Pools": strings.Join(names, ",")}))
			}
		})
	}
}

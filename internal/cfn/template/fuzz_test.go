package template_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"cfn-ecs-capacity/internal/cfn/template"
)

// survives asserts that any input is either evaluated or refused with a problem that names the file.
func survives(t require.TestingT, data []byte) {
	parsed, err := template.Parse("t.yml", data)
	if err != nil {
		var problems template.Problems
		require.ErrorAs(t, err, &problems)
		require.NotEmpty(t, problems)
		return
	}
	for _, p := range parsed.Validate(checkSchema, nil) {
		require.Equal(t, "t.yml", p.File)
		require.NotEmpty(t, p.Cause)
	}
	if _, err := evaluate(data, environment(map[string]string{})); err != nil {
		require.Regexp(t, `^t\.yml`, err.Error())
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample(f, "hosts.yml"))
	f.Add(sample(f, "hosts.json"))
	f.Add(sample(f, "pools.yml"))
	f.Add(holding(`[!Cidr [10.0.0.0/16, 2, 8], !Sub ["${a}", {a: !Select [0, !Split [",", "a,b"]]}], &a {b: 1}, {<<: *a}]`))
	f.Fuzz(func(t *testing.T, data []byte) { survives(t, data) })
}

// expression draws functions inside each other, with arguments of any shape. Mutating bytes rarely gets this deep.
func expression(t *rapid.T, depth int) any {
	word := rapid.SampledFrom([]any{"", "0", "1", "true", "P", "C", "D", "M", "k", "Other", "Other.Arn", "${P}", "${k}",
		"AWS::NoValue", "10.0.0.0/8", nil})
	switch form := rapid.IntRange(0, 4).Draw(t, "form"); {
	case depth == 0 || form == 0:
		return word.Draw(t, "word")
	case form == 1:
		return expressions(t, depth-1)
	case form == 2:
		return props{rapid.SampledFrom([]string{"Ref", "Condition", "k", "DefaultValue", "Fn::GetAtt", "Fn::Sub", "Fn::Base64",
			"Fn::GetAZs", "Fn::ImportValue", "Fn::Length", "Fn::ToJsonString", "Fn::Transform", "${k}"}).Draw(t, "key"): expression(t, depth-1)}
	}
	name := rapid.SampledFrom([]string{"If", "Join", "Split", "Select", "Cidr", "FindInMap", "Sub", "Equals", "Not", "And", "GetAtt", "ForEach::L"}).Draw(t, "name")
	return props{"Fn::" + name: append([]any{word.Draw(t, "first")}, expressions(t, depth-1)...)}
}

func expressions(t *rapid.T, depth int) []any {
	items := make([]any, rapid.IntRange(0, 3).Draw(t, "length"))
	for i := range items {
		items[i] = expression(t, depth)
	}
	return items
}

func TestAnyExpressionIsEvaluatedOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := props{"D": "true", "Properties": props{}, "Policy": "Delete", "Output": "x", "Rule": "true"}
		place, value := rapid.SampledFrom([]string{"D", "Properties", "Policy", "Output", "MinSize", "Needs", "Rule"}).Draw(t, "place"), expression(t, 3)
		if at[place] = value; place == "MinSize" {
			at["Properties"] = props{place: value}
		}
		data, err := json.Marshal(props{
			"Transform":  "AWS::LanguageExtensions",
			"Rules":      props{"A": props{"Assertions": []any{props{"Assert": at["Rule"]}}}},
			"Parameters": props{"P": props{"Type": "AWS::EC2::VPC::Id"}},
			"Mappings":   props{"M": props{"k": props{"k": []any{nil}, "0": nil}}},
			"Conditions": props{"C": props{"Fn::Equals": []any{props{"Ref": "P"}, "1"}}, "D": at["D"]},
			"Resources": props{
				"Other": props{"Type": "AWS::SNS::Topic"},
				"R":     props{"Type": "Org::ECS::AutoScalingGroup", "Properties": at["Properties"], "DeletionPolicy": at["Policy"], "DependsOn": at["Needs"]},
			},
			"Outputs": props{"O": props{"Value": at["Output"]}},
		})
		require.NoError(t, err)
		survives(t, data)
	})
}

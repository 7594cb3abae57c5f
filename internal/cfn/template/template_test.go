package template_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cfn/template"
)

type props = map[string]any

func environment(parameters map[string]string) template.Environment {
	return template.Environment{
		Region: "us-east-1", AccountID: "123456789012", StackName: "shop", Parameters: parameters,
		Store:     map[string]string{"/known": "stored"},
		Import:    func(name string) (string, error) { return "imported-" + name, nil },
		Attribute: func(id, name string) (any, error) { return strings.TrimSuffix("<"+id+"."+name, ".") + ">", nil },
	}
}

func evaluate(data []byte, env template.Environment) (map[string]props, error) {
	parsed, err := template.Parse("t.yml", data)
	if err != nil {
		return nil, err
	}
	scope, err := parsed.Bind(env)
	if err != nil {
		return nil, err
	}
	all := map[string]props{}
	for _, r := range scope.Resources() {
		if _, err := scope.Dependencies(r); err != nil {
			return nil, err
		}
		if all[r.ID], err = scope.Properties(r); err != nil {
			return nil, err
		}
	}
	_, err = scope.Outputs()
	return all, err
}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return data
}

func TestAYAMLTemplateEvaluates(t *testing.T) {
	var notes []string
	env := environment(nil)
	env.Note = func(text string) { notes = append(notes, text) }
	all, err := evaluate(sample(t, "hosts.yml"), env)
	require.NoError(t, err)
	assert.Equal(t, props{
		"Cluster": "<Cluster>", "MinSize": "2", "MaxSize": "10", "VPCZoneIdentifier": []any{"subnet-1", "subnet-2"},
		"LaunchTemplate": props{"LaunchTemplateId": "<Launch>", "Version": "<Launch.LatestVersionNumber>"},
		"Tags":           []any{props{"Key": "cost-centre", "Value": "010", "PropagateAtLaunch": "true"}},
	}, all["Hosts"])
	image := all["Launch"]["LaunchTemplateData"].(props)["ImageId"].(string)
	assert.Regexp(t, `^ami-[0-9a-f]{17}$`, image)
	require.Len(t, notes, 1)
	assert.Contains(t, notes[0], "the stand-in "+image)
}

func TestAJSONTemplateInTheCDKsStyleEvaluates(t *testing.T) {
	all, err := evaluate(sample(t, "hosts.json"), environment(nil))
	require.NoError(t, err)
	assert.Contains(t, all, "CDKMetadata")
	assert.Equal(t, []any{"us-east-1b"}, all["Hosts4A1B"]["AvailabilityZones"])
	assert.Equal(t, []any{props{"Key": "path", "Value": "shop/hosts 🚀", "PropagateAtLaunch": "true"}}, all["Hosts4A1B"]["Tags"])
}

func TestEncodingsAndLineEndingsChangeNothing(t *testing.T) {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
		return func(text string) string {
			encoded, err := unicode.UTF16(order, bom).NewEncoder().String(text)
			require.NoError(t, err)
			return encoded
		}
	}
	for name, save := range map[string]func(string) string{
		"CRLF":          func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"BOM":           func(text string) string { return "\uFEFF" + text },
		"UTF-16LE":      utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":      utf16(unicode.BigEndian, unicode.UseBOM),
		"UTF-16 no BOM": utf16(unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		for _, file := range []string{"hosts.yml", "hosts.json"} {
			want, err := evaluate(sample(t, file), environment(nil))
			require.NoError(t, err)
			got, err := evaluate([]byte(save(string(sample(t, file)))), environment(nil))
			require.NoError(t, err, name)
			assert.Equal(t, want, got, "%s as %s", file, name)
		}
	}
}

// holding puts a value on line 13 of a template that has something for every function to refer to.
func holding(value string) []byte {
	return []byte(`Transform: AWS::LanguageExtensions
Parameters:
  Size: {Type: Number, Default: 3}
Mappings: {Map: {a: {b: [x, z]}, True: {b: on-key}}}
Conditions:
  Big: !Not [!Equals [!Ref Size, 0]]
  Never: !And [!Condition Big, !Or [!Equals [a, b], !Not [{Condition: Big}]]]
Resources:
  Other: {Type: AWS::SNS::Topic}
  R:
    Type: AWS::SQS::Queue
    Properties:
      V: ` + value + "\n")
}

func TestValues(t *testing.T) {
	for value, want := range map[string]any{
		`[010, 1.10, 0x1F, 2012-10-17, 1e3]`:                     []any{"010", "1.10", "0x1F", "2012-10-17", "1e3"},
		`[True, no, "no", !!str off]`:                            []any{"true", "false", "no", "off"},
		`{Ref: Size}`:                                            "3",
		`!GetAtt Other.A.B`:                                      "<Other.A.B>",
		`{"Fn::GetAtt": [Other, !Ref Size]}`:                     "<Other.3>",
		`!Sub "${AWS::Region}/${ Other }/${Other.Arn}/${!HOME}"`: "us-east-1/<Other>/<Other.Arn>/${HOME}",
		`!Sub ["${a}-${Size}", {a: !Ref "AWS::AccountId"}]`:      "123456789012-3",
		`!Join [",", [a, !Ref "AWS::NoValue", !ImportValue b]]`:  "a,imported-b",
		`!Select [1, !Split ["|", "a|b"]]`:                       "b",
		`!FindInMap [Map, a, b]`:                                 []any{"x", "z"},
		`!FindInMap [Map, True, b]`:                              "on-key",
		`!FindInMap [Map, a, c, {DefaultValue: none}]`:           "none",
		`!If [Never, !Select [9, []], else]`:                     "else",
		`{Kept: 1, Gone: !If [Big, !Ref "AWS::NoValue", 1]}`:     props{"Kept": "1"},
		`!Select [0, {"Fn::GetAZs": }]`:                          "us-east-1a",
		`!Select [1.0, [a, b]]`:                                  "b",
		`!Base64 hi`:                                             "aGk=",
		`!GetAZs eu-west-1`:                                      []any{"eu-west-1a", "eu-west-1b", "eu-west-1c"},
		`!Cidr [10.0.0.0/16, 2, 8]`:                              []any{"10.0.0.0/24", "10.0.1.0/24"},
		`!Cidr ["2001:db8::/56", 2, 64]`:                         []any{"2001:db8::/64", "2001:db8:0:1::/64"},
		`{"Fn::Length": [a, b]}`:                                 "2",
		`{"Fn::ToJsonString": {a: !Ref Size}}`:                   `{"a":"3"}`,
		`!Join ["", ["x-{{resolve:ssm:", /known, "}}"]]`:         "x-stored",
		`{Condition: {StringEquals: a}}`:                         props{"Condition": props{"StringEquals": "a"}},
		`[&base {a: 1, b: 2}, {<<: *base, b: 3}]`:                []any{props{"a": "1", "b": "2"}, props{"a": "1", "b": "3"}},
	} {
		all, err := evaluate(holding(value), environment(nil))
		require.NoError(t, err, value)
		assert.Equal(t, want, all["R"]["V"], value)
	}
}

func TestFaultyValuesAreRefusedWithTheirLine(t *testing.T) {
	for value, want := range map[string]string{
		`!Ref Othr`:                 `there is no resource or parameter "Othr"; did you mean Other?`,
		`!Sub "${HOME}"`:            `there is no resource or parameter "HOME"`,
		`!GetAtt Size.Arn`:          `there is no resource "Size"`,
		`!GetAtt Other`:             "Fn::GetAtt takes Resource.Attribute",
		`!GetAttr Other.Arn`:        "did you mean Fn::GetAtt?",
		`!If [Bog, 1, 2]`:           `there is no condition "Bog"; did you mean Big?`,
		`!If [Big, 1]`:              "Fn::If takes [condition name",
		`!FindInMap [Mop, a, b]`:    `there is no mapping "Mop"`,
		`!FindInMap [Map, a, c]`:    `Mappings.Map.a has no key "c"`,
		`!Select [2, [a]]`:          "cannot take item 2 of a list of 1",
		`!Join [",", a]`:            "must be a list",
		`!Equals [a, b]`:            "only be used in the Conditions section",
		`!Cidr [10.0.0.0/24, 3, 7]`: "cannot cut 3 blocks",
		`{a: 1, a: 2}`:              `duplicate key "a"`,
		`{{resolve:ssm:x}}`:         "quote a value that starts with {{",
		"caf\xe9":                   "save the file as UTF-8",
		`{a: }`:                     "Properties.V.a: has no value",
		`&a [*a]`:                   "nested more than 100 levels",
	} {
		_, err := evaluate(holding(value), environment(nil))
		require.ErrorContains(t, err, want, value)
		assert.Regexp(t, `^t\.yml:13: `, err.Error(), value)
	}
}

func TestFaultyTemplatesAreRefused(t *testing.T) {
	const topic = "Type: AWS::SNS::Topic"
	for text, want := range map[string]string{
		"":                                      "t.yml: this is not a CloudFormation template",
		"```yaml\nResources: {}\n```":           "t.yml:1: remove the Markdown code fence",
		"Resources:\n  A:\u00a0b\n  B: c":       "t.yml:2: a non-breaking space",
		"A:\n  \u2013 {a: 1, b: 2}":             "t.yml:2: a typographic dash",
		"A: \u201ca: b\u201d":                   "t.yml:1: a curly quote",
		"// hosts\n{}":                          "t.yml:1: JSON has no comments",
		"Resources: {}":                         "needs at least one resource",
		"Resource:\n  A: {" + topic + "}":       `t.yml:1: unknown key "Resource"; did you mean Resources?`,
		"Resources:\n  a-b: {" + topic + "}":    "t.yml:2: Resources.a-b: a name must be",
		"Resources:\n  A: {Properties: {}}":     "t.yml:2: Resources.A: a resource needs a Type",
		"Resources:\n\tA: 1":                    "t.yml:2: the YAML is not well-formed",
		"Resources: {}\n---\nResources: {}":     "t.yml:2: a second YAML document",
		"{\n\"Resources\": {},\n}":              "t.yml:3: the JSON is not well-formed",
		"{\"Resources\": 1,\n\"Resources\": 2}": `t.yml:2: duplicate key "Resources", first given on line 1`,

		"Resources:\n  A: {" + topic + ", DependsOn: B}\n  B: {" + topic + ", Properties: {N: !Sub '${A.Arn}'}}":               "t.yml:2: Resources.A: circular dependency: A -> B -> A",
		"Conditions:\n  A: !Not [!Condition A]\nResources:\n  R: {" + topic + "}":                                              "t.yml:2: Conditions.A: circular dependency",
		"Conditions:\n  A: !Equals [!Ref R, x]\nResources:\n  R: {" + topic + "}":                                              "cannot refer to the resource R",
		"Conditions:\n  C: !Equals [a, b]\nResources:\n  A: {" + topic + ", Condition: C}\n  B: {" + topic + ", DependsOn: A}": "it needs A, which is not created",

		"Resources:\n  A: {Type: Acme::ECS::AutoscalingGroup}":       "did you mean Acme::ECS::AutoScalingGroup?",
		"Resources:\n  A: {Type: Org::EC2::AutoScalingGroup}":        "did you mean Org::ECS::AutoScalingGroup?",
		"Resources:\n  A: {Type: AWS::ECS::ClusterCapacityProvider}": "did you mean Org::ECS::ClusterCapacityProvider?",
		"Resources:\n  A: {Type: Org::ECS::Widget}":                  "the types are AutoScalingGroup, ",
		"Resources:\n  A: {Type: 'Org:ECS:CapacityProvider'}":        "is not a type name",
	} {
		_, err := evaluate([]byte(text), environment(nil))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestRunawayTemplatesAreRefused(t *testing.T) {
	resources := func(n int) string {
		text := "Resources:\n"
		for i := range n {
			text += fmt.Sprintf("  R%d: {Type: AWS::SNS::Topic}\n", i)
		}
		return text
	}
	aliases, doubling := "Metadata:\n  a0: &a0 [x, x]\n", "x"
	for i := 1; i < 40; i++ {
		aliases += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	for range 25 {
		doubling = `!Sub ["${a}${a}${a}${a}", {a: ` + doubling + `}]`
	}
	for _, c := range [][2]string{
		{resources(template.MaxResources + 1), "there are 501, and CloudFormation allows 500"},
		{resources(1) + "#" + strings.Repeat("x", template.MaxBytes), "larger than CloudFormation's limit of 1 MB"},
		{resources(5000), "a mapping has more than 2000 keys"},
		{aliases, "aliases expand the template"},
		{string(holding(doubling)), "functions expand the template"},
		{strings.Repeat("[", 500_000), "nested more than 100 levels"},
		{strings.Repeat(`{"a":`, 200) + "1" + strings.Repeat("}", 200), "nested more than 100 levels"},
	} {
		_, err := evaluate([]byte(c[0]), environment(nil))
		assert.ErrorContains(t, err, c[1])
	}
	_, err := evaluate([]byte(resources(template.MaxResources)), environment(nil))
	assert.NoError(t, err)
}

func TestParameters(t *testing.T) {
	for _, c := range []struct {
		declaration string
		given       map[string]string
		want        any
		refusal     string
	}{
		{declaration: "{Type: String, Default: a}", given: map[string]string{"P": ""}, want: ""},
		{declaration: "{Type: String, Default: ''}", want: ""},
		{declaration: "{Type: 'List<Number>', Default: '1, 010'}", want: []any{"1", "010"}},
		{declaration: "{Type: 'AWS::SSM::Parameter::Value<String>', Default: /known}", want: "stored"},
		{declaration: "{Type: 'List<AWS::EC2::AvailabilityZone::Name>'}", want: []any{"us-east-1a", "us-east-1b"}},
		{declaration: "{Type: String}", refusal: "t.yml:2: Parameters.P: has no default"},
		{declaration: "{Type: Strin}", refusal: "is not a parameter type"},
		{declaration: "{Type: String, Default: a}", given: map[string]string{"Q": "b"}, refusal: `no parameter "Q"`},
		{declaration: "{Type: Number, Default: NaN}", refusal: "is not a number"},
		{declaration: "{Type: Number, Default: 0, MinValue: 1}", refusal: "under the MinValue of 1"},
		{declaration: "{Type: String, Default: abc, MaxLength: 2, NoEcho: true}", refusal: "P: the value is over the MaxLength"},
		{declaration: "{Type: String, Default: ab, AllowedPattern: a}", refusal: "does not match the AllowedPattern"},
		{declaration: "{Type: CommaDelimitedList, Default: 'a,c', AllowedValues: [a, b]}", refusal: `"c" is not one of`},
	} {
		text := "Parameters:\n  P: " + c.declaration + "\nResources:\n  R: {Type: AWS::SNS::Topic, Properties: {V: !Ref P}}"
		all, err := evaluate([]byte(text), environment(c.given))
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal, c.declaration)
			continue
		}
		require.NoError(t, err, c.declaration)
		assert.Equal(t, c.want, all["R"]["V"], c.declaration)
	}
}

func checkSchema(typeName string, properties props) []schema.Problem {
	s, _ := schema.For(typeName)
	return s.Validate(properties)
}

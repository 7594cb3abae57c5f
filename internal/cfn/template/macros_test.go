package template_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
)

const oneTopic = "Resources:\n  A: " + aTopic + "\n"

// folder writes pairs of a name and a text, and returns the first file's path.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		require.NoError(t, os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600))
	}
	return filepath.Join(dir, files[0])
}

func TestWhatCouldBearOnCapacityUnreadIsRefused(t *testing.T) {
	const macro, remote = "Fn::Transform: {Name: Sizer}", "Fn::Transform: {Name: AWS::Include, Parameters: {Location: 's3://b/k'}}"
	for text, want := range map[string]string{
		oneTopic + "Transform: [AWS::LanguageExtensions, Sizer]":    "t.yml:3: Transform: the macro Sizer can change anything, and runs only in AWS: give the processed",
		oneTopic + "Transform: AWS::LanguageExtension":              "did you mean AWS::LanguageExtensions?",
		oneTopic + "Transform: AWS::CodeDeployBlueGreen":            "blue/green hook",
		oneTopic + "Hooks: {H: {Type: AWS::CodeDeploy::BlueGreen}}": "t.yml:3: Hooks.H: a CodeDeploy blue/green hook",
		oneTopic + macro:         "t.yml:3: Fn::Transform: the macro Sizer",
		oneTopic + "  " + remote: "make its Location a path",
		oneTopic + "Mappings: {M: {a: {b: 1}, " + macro + "}}":                         "t.yml:3: Mappings: the macro Sizer",
		oneTopic + "Conditions: {C: {" + macro + "}}":                                  "Conditions.C: the macro Sizer",
		oneTopic + "Outputs: {O: {Value: {" + macro + "}}}":                            "Outputs.O: the macro Sizer",
		oneTopic + "  B: {Type: AWS::SNS::Topic, " + macro + "}":                       "Resources.B: the macro Sizer",
		oneTopic + "  B: {Type: AWS::ECS::Service, Properties: {a: 1, " + macro + "}}": "Resources.B: the macro Sizer",
		oneTopic + "  B: {Type: AWS::EC2::LaunchTemplate, Metadata: {" + remote + "}}": "Resources.B: AWS::Include",
		oneTopic + "  B: {Type: Acme::Web::Pool::MODULE}":                              "a module can hold any resource",
		oneTopic + "  B: {Type: AWS::CloudFormation::StackSet}":                        "give that template as a file of its own",
		oneTopic + "Globals: {}\n" + extended:                                          `unknown key "Globals"`,
	} {
		_, err := template.Parse("t.yml", []byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}

func TestWhatCannotBearOnCapacityIsANote(t *testing.T) {
	text := []byte(`Transform: [AWS::Serverless-2016-10-31, AWS::SecretsManager-2024-09-16]
Globals: {Function: {Timeout: 3}}
Resources:
  Hook: {Type: AWS::Serverless::Function}
  Api:
    Type: AWS::ApiGateway::RestApi
    DependsOn: HookRole
    Properties: {Role: !GetAtt HookRole.Arn, Body: {a: [!Transform {Name: Spec}]}}`)
	parsed, err := template.Parse("t.yml", text)
	require.NoError(t, err)
	all, err := evaluate(text, environment(nil))
	require.NoError(t, err)

	assert.Len(t, parsed.Notes, 3)
	assert.Contains(t, parsed.Notes[2], "A macro in the Properties of Api is not run")
	assert.Len(t, all["Api"], 1)
	assert.Regexp(t, `^arn:aws:iam::123456789012:role/`, all["Api"]["Role"])
}

func TestALocalIncludeIsRead(t *testing.T) {
	const main = `Resources:
  Hosts:
    Type: Org::ECS::AutoScalingGroup
    Properties:
      Cluster: main
      Fn::Transform: {Name: AWS::Include, Parameters: {Location: sizes.yml}}`
	for sizes, want := range map[string]string{
		"MinSize: 1\nMaxSize: 2":     "",
		"MinSize: 3\nMaxSize: 2":     "t.yml:6: Resources.Hosts.Properties.MinSize: is over MaxSize",
		"Cluster: other":             `t.yml:6: duplicate key "Cluster"`,
		"a: 1\n\tb: 2":               "sizes.yml:2: the YAML is not well-formed",
		"":                           "sizes.yml: the file is empty",
		main:                         "no AWS::Include in an included file",
		strings.Repeat("#", 1<<20+1): "AWS::Include expands the template past",
	} {
		parsed, err := template.Load(folder(t, "t.yml", main, "sizes.yml", sizes))
		if err == nil {
			err = parsed.Validate(checkRules, nil)
		}
		assert.ErrorContains(t, err, want)
		assert.Equal(t, want == "", err.Error() == "")
	}
	_, err := template.Load(folder(t, "t.yml", main))
	require.ErrorContains(t, err, "sizes.yml: no such file")

	parsed, err := template.Load(folder(t, "t.yml", "Transform: {Name: AWS::Include, Parameters: {Location: all.yml}}", "all.yml", oneTopic))
	require.NoError(t, err)
	assert.NotNil(t, parsed.Resource("A"))
}

func TestRulesAreEvaluated(t *testing.T) {
	const text = `Parameters:
  Stage: {Type: String, Default: prod}
  Types: {Type: CommaDelimitedList, Default: t3.micro}
  Subnets: {Type: "List<AWS::EC2::Subnet::Id>"}
Rules:
  Large:
    RuleCondition: !Equals [!Ref Stage, prod]
    Assertions:
      - {Assert: !EachMemberIn [!Ref Types, [m6i.large, m7i.large]], AssertDescription: use a large type}
      - Assert: !Not [!Contains [!Ref Types, m7i.large]]
  Network:
    Assertions:
      - Assert: !EachMemberEquals [!ValueOf [Subnets, VpcId], vpc-1]
      - Assert: !Contains [!Ref Subnets, subnet-1]
` + oneTopic
	parsed, err := template.Parse("t.yml", []byte(text))
	require.NoError(t, err)
	assert.Equal(t, []string{"What the rule Network looks up in the account is not checked."}, parsed.Notes)
	for _, c := range [][3]string{
		{"Stage", "dev", ""},
		{"Types", "m6i.large", ""},
		{"Types", "m6i.large,t3.micro", "t.yml:9: Rules.Large: the parameters break this rule: use a large type"},
		{"Types", "m6i.large,m7i.large", "t.yml:10: Rules.Large: the parameters break this rule"},
	} {
		given := map[string]string{c[0]: c[1]}
		assert.Equal(t, c[2], parsed.Validate(checkRules, given).Error())
		_, err := parsed.Bind(environment(given))
		assert.Equal(t, c[2] != "", err != nil, c)
	}
	assert.Empty(t, parsed.Validate(checkRules, nil), "the defaults may be meant to be overridden")
	_, err = parsed.Bind(environment(nil))
	require.ErrorContains(t, err, "use a large type")

	_, err = template.Parse("t.yml", []byte(strings.Replace(text, "!Ref Stage", "!Ref Stag", 1)))
	assert.EqualError(t, err, `t.yml:7: Rules.Large: there is no parameter "Stag"`)
}

package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileOfParametersYieldsToTheFlag(t *testing.T) {
	file := writeFile(t, "p.json", `["Size=7"]`)

	assert.Contains(t, run(t, "validate", hosts, "--parameters", file).out, "MaxSize")
	succeed(t, "validate", hosts, "--parameters", "file://"+file, "-p", "Size=6")
	succeed(t, "validate", hosts, "-p", "Size=6", "--parameters", file)
	assert.Contains(t, run(t, "validate", hosts, "--parameters", writeFile(t, "p.json", `["size=7"]`)).err, `no template has a parameter "size"`)
	assert.Contains(t, succeed(t, "validate", hosts, "--parameters", writeFile(t, "p.json", `["Image=ami-1 "]`)), "The value of Image has a space")
	assert.Equal(t, 2, run(t, "validate", hosts, "--parameters", file, "--parameters", file).code)
	assert.Empty(t, tryJSON(t, 1, hosts, "--parameters", writeFile(t, "p.json", `["Size"]`)).Operations)
}

func TestTryTakesACodePipelineConfiguration(t *testing.T) {
	d := tryJSON(t, 0, hosts, "--parameters", writeFile(t, "p.json", `{"Parameters": {"Size": 3}, "Tags": {"team": "shop"}, "StackPolicy": {}}`))

	assert.Equal(t, 3, d.Operations[0].Hosts["now"])
	assert.Contains(t, strings.Join(d.Notes, "\n"), "The StackPolicy is not enforced")
}

func TestUsePreviousValueOutlastsANewDefault(t *testing.T) {
	next := edited(t, hosts, "ami-0aaaaaaaaaaaaaaaa", "ami-0bbbbbbbbbbbbbbbb", "MaxSize: 6", "MaxSize: 7")
	d := tryJSON(t, 0, hosts, next, "--parameters", writeFile(t, "p.json", `[{"ParameterKey": "Image", "UsePreviousValue": true}]`))

	assert.Equal(t, "UPDATE_COMPLETE", d.Operations[1].Status)
	assert.Zero(t, d.Operations[1].Hosts["launched"])
	assert.Contains(t, strings.Join(d.Notes, "\n"), "Image has UsePreviousValue")
}

const loopOfClusters = `Transform: AWS::LanguageExtensions
Parameters:
  Teams: {Type: CommaDelimitedList, Default: "red,blue"}
Resources:
  Fn::ForEach::Teams:
    - Team
    - !Ref Teams
    - ${Team}Cluster: {Type: AWS::ECS::Cluster}
`

func TestAnUpdateOfALoopsListAddsAndRemovesResources(t *testing.T) {
	file := writeFile(t, "teams.yml", loopOfClusters)
	_, update, _ := strings.Cut(succeed(t, "try", file, "--then", "Teams=blue,green"), "Update stack")
	update, _, _ = strings.Cut(update, "Delete stack")

	assert.Regexp(t, `(?s)greenCluster +CREATE_COMPLETE.*redCluster +DELETE_COMPLETE`, update)
	assert.NotContains(t, update, "blueCluster")
	assert.Contains(t, succeed(t, "validate", file, "-p", "Teams=a,b,c"), "valid (3 resources")
}

func TestLoopsMakeNestedStacksAndRunWithinThem(t *testing.T) {
	parent := writeFile(t, "parent.yml", `Transform: AWS::LanguageExtensions
Parameters:
  Subnets: {Type: "List<AWS::EC2::Subnet::Id>"}
Resources:
  Fn::ForEach::Subnets:
    - Subnet
    - !Ref Subnets
    - In&{Subnet}: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: teams.yml, Parameters: {Teams: gold}}}
  Other: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: teams.yml}}
Outputs:
  Red: {Value: !GetAtt Other.Outputs.red}
`)
	child := loopOfClusters + "Outputs:\n  Fn::ForEach::Names: [Team, !Ref Teams, {'${Team}': {Value: !Ref Team}}]"
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(parent), "teams.yml"), []byte(child), 0o600))

	assert.Contains(t, succeed(t, "validate", parent), "Fn::ForEach::Subnets runs over a list that has no value")
	out := succeed(t, "try", parent)
	assert.Regexp(t, `(?s)(goldCluster +CREATE_COMPLETE.*){2}`, out)
	assert.NotContains(t, out, "has no value before deployment")
}

func TestAnImportsStandInHasAsManySubnetsAsAreSelected(t *testing.T) {
	out := succeed(t, "try", edited(t, hosts, "!Ref Subnets", `[!Select [2, !Split [",", !ImportValue net-PrivateSubnets]]]`))

	assert.Regexp(t, `No stack exports net-PrivateSubnets: the stand-in\s+subnet-\w+,subnet-\w+`, out)
}

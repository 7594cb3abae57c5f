package redact_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory/redact"
)

func stackOf(t *testing.T, text string) *redact.Stack {
	t.Helper()
	data, err := template.ToJSON([]byte(text))
	require.NoError(t, err)
	s := &redact.Stack{}
	require.NoError(t, json.Unmarshal(data, &s.Template))
	return s
}

func redacted(t *testing.T, stacks ...*redact.Stack) string {
	t.Helper()
	redact.New(salt).Stacks(stacks)
	data, err := json.Marshal(stacks[0].Template)
	require.NoError(t, err)
	return string(data)
}

func TestRedactingTwiceChangesNothing(t *testing.T) {
	source, err := os.ReadFile("../testdata/shop.yml")
	require.NoError(t, err)
	once := redacted(t, stackOf(t, string(source)))

	assert.Equal(t, once, redacted(t, stackOf(t, once)))
}

func TestWhatIsNotListedIsRedacted(t *testing.T) {
	for _, text := range []string{
		`Resources: {A: {Type: Custom::CapacityProvider, Properties: {ApiKey: planted}}}`,
		`Resources: {A: {Type: AWS::ECS::Service, Properties: {NewProperty: planted}, NewAttribute: planted}}`,
		`Resources: {A: {Type: AWS::ECS::Service, Properties: {DeploymentConfiguration: {LifecycleHooks: [{HookDetails: {a: planted}}]}}}}`,
		`Resources: {A: {Type: AWS::SSM::Parameter, Properties: {Value: "{{resolve:ssm:name}} planted {{resolve:ssm:open planted"}}}`,
		`Resources: {A: {Type: AWS::SSM::Parameter, Properties: {Value: {"Fn::Unheard": [planted]}}}}`,
		`Resources: {"Fn::ForEach::A": [Name, [planted], {"A${Name}": {Type: AWS::SNS::Topic, Properties: {TopicName: planted}}}]}`,
		"Globals: {Function: {Environment: planted}}\nRules: {A: planted}\nTransform: {Name: Macro, Parameters: {A: planted}}",
	} {
		assert.NotContains(t, redacted(t, stackOf(t, text)), "planted")
	}
}

func TestANestedStacksSecretDoesNotHideTheClustersName(t *testing.T) {
	parent := stackOf(t, `
Parameters: {Name: {Type: String}, Key: {Type: String}}
Resources:
  Cluster: {Type: AWS::ECS::Cluster, Properties: {ClusterName: !Ref Name}}
  Child: {Type: AWS::CloudFormation::Stack, Properties: {Parameters: {Url: !Sub "${Name}:${Key}"}}}`)
	child := stackOf(t, `Parameters: {Url: {Type: String, NoEcho: true}}`)
	name, key := "shop", "planted"
	parent.Nested, parent.Parameters = map[string]*redact.Stack{"Child": child}, map[string]*string{"Name": &name, "Key": &key}

	redacted(t, parent, child)

	assert.Equal(t, []string{"shop", redact.Hidden}, []string{name, key})
}

func TestAConditionKeepsOnlyThePiecesThatCanMakeItTrue(t *testing.T) {
	s := stackOf(t, `
Parameters: {Stage: {Type: String}, Token: {Type: String, Default: planted}}
Conditions:
  Live: !Equals [!Sub "${Stage}-eu", live-eu]
  Unset: !Equals [!Join ["", [!Ref Stage, !Ref Token]], none]`)
	stage, token := "live", "planted"
	s.Parameters = map[string]*string{"Stage": &stage, "Token": &token}

	text := redacted(t, s)

	assert.NotContains(t, text, "planted")
	assert.Contains(t, text, "${Stage}-eu")
	assert.Equal(t, []string{"live", salt.Text("planted")}, []string{stage, token})
}

func TestARecordKeepsNamesAndLosesMessages(t *testing.T) {
	var data map[string]any
	require.NoError(t, json.Unmarshal([]byte(`{"operation": {"from": "planted", "notes": ["planted"], "progress": {
		"step": "draining hosts", "failure": {"message": "planted"},
		"cursor": {"host": "i-1", "calledOff": "as planted", "tags": {"a": {"Key": "a", "Value": "planted"}}}}}}`), &data))

	text, err := json.Marshal(salt.Record("CapacityProvider", data))

	require.NoError(t, err)
	assert.NotContains(t, string(text), "planted")
	assert.Contains(t, string(text), `"host":"i-1"`)
	assert.Contains(t, string(text), `"step":"draining hosts"`)
}

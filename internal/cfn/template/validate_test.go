package template_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cfn/template"
)

// checkRules is the schema, then two rules across properties of the kinds that the handlers have.
func checkRules(typeName string, properties props) []schema.Problem {
	if problems := checkSchema(typeName, properties); len(problems) > 0 {
		return problems
	}
	s, _ := schema.For(typeName)
	typed := s.Typed(properties)
	switch {
	case s.Name == "AutoScalingGroup" && typed["MinSize"].(float64) > typed["MaxSize"].(float64):
		return []schema.Problem{{Path: []string{"MinSize"}, Cause: "is over MaxSize"}}
	case s.Name == "ServiceCapacityProviderStrategy" && (typed["UseClusterDefault"] == nil) == (typed["CapacityProviderStrategy"] == nil):
		return []schema.Problem{{Cause: "needs exactly one strategy"}}
	}
	return nil
}

// validate puts a resource's body on line 10 and after.
func validate(t *testing.T, parameters map[string]string, body string) string {
	t.Helper()
	parsed, err := template.Parse("t.yml", []byte(`Parameters:
  Open: {Type: String}
  Size: {Type: String, Default: ""}
Conditions:
  Undecided: !Equals [!Ref Open, x]
  Sized: !Not [!Equals [!Ref Size, ""]]
Resources:
  Group: {Type: Acme::ECS::AutoScalingGroup, Properties: {Cluster: c, MinSize: 0, MaxSize: 1}}
  R:`+body))
	require.NoError(t, err)
	return parsed.Validate(checkRules, parameters).Error()
}

func TestTheSamplesAreValid(t *testing.T) {
	for _, name := range []string{"hosts.yml", "hosts.json"} {
		parsed, err := template.Load("testdata/" + name)
		require.NoError(t, err)
		assert.Empty(t, parsed.Validate(checkRules, nil))
	}
}

func TestProblemsNameFileLinePathAndCause(t *testing.T) {
	assert.Equal(t, `t.yml:11: Resources.R.Properties.MaxSize: is required
t.yml:13: Resources.R.Properties.MinSise: unknown property; did you mean MinSize?
t.yml:14: Resources.R.Properties.MinSize: must be a whole number
t.yml:18: Resources.R.Properties.Tags[0].PropagateAtLaunch: must be true or false`, validate(t, nil, `
    Type: Org::ECS::AutoScalingGroup
    Properties:
      Cluster: !ImportValue cluster
      MinSise: !Ref Open
      MinSize: two
      Tags:
        - !Ref AWS::NoValue
        - {Key: a, Value: !Ref Group,
           PropagateAtLaunch: maybe}`))
}

func TestWhatADeploymentDecidesIsNoProblem(t *testing.T) {
	for _, body := range []string{
		`{Type: Org::ECS::AutoScalingGroup, Properties: {Cluster: !Ref Group, MinSize: 5, MaxSize: !Ref Open,
		  HealthCheckType: "{{resolve:ssm:/health}}", VPCZoneIdentifier: !Split [",", !ImportValue subnets]}}`,
		`{Type: Org::ECS::AutoScalingGroup, Properties: {Cluster: c, MinSize: !Ref Open, MaxSize: 2,
		  DesiredCapacity: !If [Sized, !Ref Size, !Ref "AWS::NoValue"]}}`,
		`{Type: Org::ECS::AutoScalingGroup, Condition: Sized, Properties: {Cluster: c, MinSize: 0, MaxSize: !Ref Size}}`,
		`{Type: Org::ECS::ServiceCapacityProviderStrategy, Properties: {Cluster: c, Service: s,
		  UseClusterDefault: !If [Undecided, true, !Ref "AWS::NoValue"],
		  CapacityProviderStrategy: !If [Undecided, !Ref "AWS::NoValue", [{CapacityProvider: !GetAtt Group.CapacityProviderName}]]}}`,
		`{Type: Custom::AutoScalingGroup, Properties: {ServiceToken: t, ServiceTimeout: 60, Cluster: c, MinSize: 0, MaxSize: 1}}`,
		`{Type: AWS::ECS::CapacityProvider, Properties: {ManagedInstancesProvider: {}}}`,
		`{Type: Custom::Seed, Properties: {Anything: 1}}`,
	} {
		assert.Empty(t, validate(t, nil, " "+body), body)
	}
}

func TestWhatIsFoundBeforeDeployment(t *testing.T) {
	const group = "Type: Org::ECS::AutoScalingGroup, Properties: {Cluster: !Ref Group, MinSize: 3, "
	for body, want := range map[string]string{
		group + `MaxSize: 2, Cooldown: !Ref Open}`:                             "MinSize: is over MaxSize",
		group + `MaxSize: 3, Drain: !If [Sized, {OnTimout: FAIL}, {}]}`:        "Drain.OnTimout: unknown property",
		group + `MaxSize: !If [Undecided, 3, many]}`:                           `MaxSize: must be a whole number`,
		group + `MaxSize: 3, CapacityProviderName: !Ref Open}`:                 "CapacityProviderName: is read-only",
		group + `MaxSize: 3}, UpdatePolicy: {}`:                                "RollingUpdate instead",
		group + `MaxSize: 3}, DeletionPolicy: Keep`:                            "DeletionPolicy: must be one of",
		`Type: Custom::AutoScalingGroup`:                                       "ServiceToken: is required",
		`Type: Custom::AutoscalingGroup`:                                       "did you mean Custom::AutoScalingGroup?",
		`Type: AWS::SNS::Topic, Properties: {N: !GetAtt Group.Arn}`:            "Properties.N: Group has no attribute Arn; it has AutoScalingGroupARN, ",
		`Type: AWS::SNS::Topic, Properties: {N: !Select [1, [a]]}`:             "cannot take item 1",
		`Type: A::B::C, Properties: {N: !Sub "${Group.AutoScalingGroupName}"}`: "Ref gives its name",
	} {
		found := validate(t, nil, " {"+body+"}")
		assert.Contains(t, found, want, body)
		assert.Regexp(t, `^t\.yml:9: Resources\.R\.`, found, body)
	}
}

func TestGivenParametersAreValidated(t *testing.T) {
	const body = ` {Type: Org::ECS::AutoScalingGroup, Properties: {Cluster: c, MinSize: 3, MaxSize: !Ref Open}}`
	assert.Contains(t, validate(t, map[string]string{"Open": "2"}, body), "is over MaxSize")
	assert.Empty(t, validate(t, map[string]string{"Open": "3"}, body))
}

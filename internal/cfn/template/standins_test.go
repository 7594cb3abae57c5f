package template_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withParameter(declaration, value string) (string, error) {
	all, err := evaluate([]byte("Parameters:\n  P: "+declaration+"\nResources:\n  Other: {Type: Custom::Lookup}\n  Cluster: {Type: AWS::ECS::Cluster}\n"+
		"  R: {Type: AWS::SNS::Topic, Properties: {V: "+value+"}}"), environment(nil))
	return fmt.Sprint(all["R"]["V"]), err
}

func TestStandInsFitWhatTheTemplateDoesWithThem(t *testing.T) {
	const subnets, text = `{Type: "List<AWS::EC2::Subnet::Id>"}`, "{Type: String, Default: 'a,b'}"
	for _, c := range [][3]string{
		{subnets, "!Select [4, !Ref P]", `^subnet-[0-9a-f]{17}$`},
		{subnets, `!Select [2, !Split [",", !Join [",", !Ref P]]]`, `^subnet-[0-9a-f]{17}$`},
		{`{Type: "AWS::SSM::Parameter::Value<List<String>>", Default: /net/subnet-ids}`, "!Select [2, !Ref P]", `^subnet-`},
		{`{Type: "List<AWS::EC2::AvailabilityZone::Name>"}`, "!Select [3, !Ref P]", `^us-east-1d$`},
		{text, `!Select [5, !GetAZs ""]`, `^us-east-1f$`},
		{text, `!Select [2, !Split ["/", "{{resolve:ssm:/a}}"]]`, `^stand-in-`},
		{text, `{MaxSize: "{{resolve:ssm:/a}}", Name: "{{resolve:ssm:/a}}"}`, `MaxSize:10 Name:stand-in-`},
		{text, `!Select [3, !GetAtt Other.Things]`, `Other`},
		{"{Type: AWS::Route53::HostedZone::Id}", "!Ref P", `^Z[0-9A-F]+$`},
		{"{Type: AWS::EC2::VPC::Id, AllowedPattern: 'vpc-[0-9a-f]{8}'}", "!Ref P", `^vpc-[0-9a-f]{8}$`},
		{`{Type: AWS::EC2::KeyPair::KeyName, AllowedPattern: '(ops|dev)_\d+', MinLength: 7}`, "!Ref P", `^ops_\d{3,}$`},
		{"{Type: AWS::EC2::AvailabilityZone::Name, AllowedValues: [us-east-1c]}", "!Ref P", `^us-east-1c$`},
	} {
		got, err := withParameter(c[0], c[1])
		require.NoError(t, err, c)
		assert.Regexp(t, c[2], got, c)
	}
	for _, value := range []string{`!Select [2, !Split [",", !Ref P]]`, `!Select [6, !GetAZs ""]`, `!Select [1, !Split [",", !Ref Cluster]]`,
		`!Select [1, [!Ref Other]]`} {
		_, err := withParameter(text, value)
		assert.ErrorContains(t, err, "Fn::Select cannot take item", "a real list is as long as it is")
	}
}

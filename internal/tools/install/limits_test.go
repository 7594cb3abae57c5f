package install

import (
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func installedWith(roles, groups string, outputs ...string) *types.Stack {
	stack := &types.Stack{Parameters: []types.Parameter{
		{ParameterKey: new("PassableRoleArns"), ParameterValue: &roles}, {ParameterKey: new("AutoScalingGroupArns"), ParameterValue: &groups},
	}}
	for _, key := range outputs {
		stack.Outputs = append(stack.Outputs, types.Output{OutputKey: &key, OutputValue: new("set")})
	}
	return stack
}

func TestTheRolesReachNoFurtherThanSomeoneHasSaid(t *testing.T) {
	const hosts, role = "PassableRoleArns=arn:aws:iam::1:role/ecs-host-*", "ExecutionRoleArn"
	for name, c := range map[string]struct {
		installed      *types.Stack
		given, example string
	}{
		"a first installation":       {nil, "StewardMode=OFF", "StewardMode=OFF " + hosts},
		"after one that rolled back": {installedWith("arn", "*"), "", hosts},
		"an empty value":             {installedWith("arn", "", role, "ManageTag"), "PassableRoleArns=", hosts},
		"an explicit asterisk":       {nil, "PassableRoleArns=*", ""},
		"two old defaults":           {installedWith("*", "*", role), "", hosts + " AutoScalingGroupArns="},
		"one of them answered":       {installedWith("*", "*", role), "PassableRoleArns=*", "PassableRoleArns=* AutoScalingGroupArns="},
		"both answered":              {installedWith("*", "*", role), "PassableRoleArns=* AutoScalingGroupArns=", ""},
		"both narrowed long ago":     {installedWith("arn", "arn", role), "", ""},
		"asked once":                 {installedWith("*", "*", role, "ManageTag"), "", ""},
	} {
		err := checkLimits("1", c.installed, strings.Fields(c.given))
		if c.example == "" {
			require.NoError(t, err, name)
			continue
		}
		require.ErrorContains(t, err, "PARAMETERS='"+c.example+"'", name)
		assert.NoError(t, checkLimits("1", c.installed, strings.Fields(c.example)), "%s: the example is accepted", name)
	}
}

func TestWithoutATerminalOnlyYesGoesAhead(t *testing.T) {
	input, typed, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, input.Close()) })
	_, err = typed.WriteString("y\n")
	require.NoError(t, err)
	require.NoError(t, typed.Close())

	require.ErrorContains(t, Ask(input, false)(), "YES=1")
	assert.NoError(t, Ask(input, true)())
}

package install

import (
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func installedWith(roles, groups string, outputs ...string) *Stack {
	stack := &Stack{Parameters: []types.Parameter{
		{ParameterKey: new("PassableRoleArns"), ParameterValue: &roles}, {ParameterKey: new("AutoScalingGroupArns"), ParameterValue: &groups},
	}}
	for _, key := range outputs {
		stack.Outputs = append(stack.Outputs, types.Output{OutputKey: &key, OutputValue: new("set")})
	}
	return stack
}

// Parameters reads Key=Value pairs between spaces.
func Parameters(text string) map[string]string {
	parameters := map[string]string{}
	for pair := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(pair, "=")
		parameters[key] = value
	}
	return parameters
}

func TestTheRolesReachNoFurtherThanSomeoneHasSaid(t *testing.T) {
	const hosts, role = "PassableRoleArns=arn:aws:iam::1:role/ecs-host-*", "ExecutionRoleArn"
	a := Account{ID: "1", User: User{Spell: func(parameters []string) string { return "'" + strings.Join(parameters, " ") + "'" }}}
	for name, c := range map[string]struct {
		installed      *Stack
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
		err := a.checkLimits(c.installed, Parameters(c.given))
		if c.example == "" {
			require.NoError(t, err, name)
			continue
		}
		require.ErrorContains(t, err, "'"+c.example+"'", name)
		assert.NoError(t, a.checkLimits(c.installed, Parameters(c.example)), "%s: the example is accepted", name)
	}
}

func TestWithoutATerminalOnlyYesGoesAhead(t *testing.T) {
	input, typed, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, input.Close()) })
	_, err = typed.WriteString("y\n")
	require.NoError(t, err)
	require.NoError(t, typed.Close())

	require.ErrorContains(t, Ask(input, t.Output(), false, "YES=1")(), "YES=1")
	assert.NoError(t, Ask(input, t.Output(), true, "YES=1")())
}

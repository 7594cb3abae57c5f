package cli_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	hosts   = "testdata/hosts.yml"
	fargate = "testdata/fargate.yml"
)

func TestValidateSaysWhatItChecked(t *testing.T) {
	assert.Equal(t, hosts+": valid (6 resources, 1 of this project's types)\n"+
		fargate+": valid (1 resource, 1 of this project's types)\n", succeed(t, "validate", hosts, fargate))
}

func TestValidateGivesFileLinePathAndCauseAndGoesOn(t *testing.T) {
	faulty := edited(t, hosts, "VPCZoneIdentifier", "VPCZoneIdentifiers", "MaxSize: 6", "MaxSize: six")

	r := run(t, "validate", faulty, "missing.yml", fargate)

	assert.Equal(t, 1, r.code)
	assert.Contains(t, r.out, faulty+":25: Resources.Hosts.Properties.MaxSize: ")
	assert.Regexp(t, `:26: Resources.Hosts.Properties.VPCZoneIdentifiers: .*VPCZoneIdentifier\b`, r.out)
	assert.Contains(t, r.out, "missing.yml: no such file or directory\n")
	assert.Contains(t, r.out, fargate+": valid")
	assert.Equal(t, "ecscap validate: 3 problems in 2 files\n", r.err)
}

func TestValidateUsesParametersGivenBeforeOrAfterTheFiles(t *testing.T) {
	after := run(t, "validate", hosts, fargate, "--parameter", "Size=7")

	assert.Equal(t, 1, after.code)
	assert.Contains(t, after.out, "MaxSize")
	assert.Equal(t, after, run(t, "validate", "-p", "Size=7", hosts, fargate))
	succeed(t, "validate", hosts, "--parameter=Size=6", fargate)
	assert.Equal(t, 2, run(t, "validate", hosts, "-p", "Sise=7").code)
}

func TestAFileThatIsNoTemplateIsRefusedByBothCommands(t *testing.T) {
	many, laughs := "Resources:\n", "Metadata:\n  a0: &a0 [x, x]\n"
	for i := range 501 {
		many += fmt.Sprintf("  Topic%d: {Type: AWS::SNS::Topic}\n", i)
	}
	for i := range 40 {
		laughs += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, c := range map[string]struct{ path, cause string }{
		"a folder":           {t.TempDir(), "is a directory"},
		"empty":              {writeFile(t, "a.yml", ""), "not a CloudFormation template"},
		"too large":          {writeFile(t, "a.yml", strings.Repeat("#\n", 1<<20)), "1 MB"},
		"too many resources": {writeFile(t, "a.yml", many), "500"},
		"runaway aliases":    {writeFile(t, "a.yml", laughs), "alias"},
		"runaway nesting":    {writeFile(t, "a.json", `{"Resources":`+strings.Repeat("[", 100_000)), "depth"},
		"a broken reference": {edited(t, hosts, "!Ref Launch,", "!Ref Lunch,"), "Lunch"},
	} {
		t.Run(name, func(t *testing.T) {
			validated, tried := run(t, "validate", c.path), run(t, "try", hosts, c.path)

			assert.Equal(t, 1, validated.code)
			cause, named := strings.CutPrefix(validated.out, c.path+":")
			assert.True(t, named, validated.out)
			assert.Contains(t, cause, c.cause)
			assert.Equal(t, 1, tried.code)
			assert.Contains(t, tried.err, validated.out)
			assert.Empty(t, tried.out, "no stack is created when a later template is faulty")
		})
	}
}

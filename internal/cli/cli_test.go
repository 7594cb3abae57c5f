package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cli"
	"cfn-ecs-capacity/internal/version"
)

// result is what a user sees of one run.
type result struct {
	code     int
	out, err string
}

func run(t *testing.T, args ...string) result {
	t.Helper()
	var out, err strings.Builder
	code := cli.Main(t.Context(), args, &out, &err)
	return result{code, out.String(), err.String()}
}

// succeed runs a command line that must work, and returns its output.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	r := run(t, args...)
	require.Zero(t, r.code, "ecscap %s\n%s%s", strings.Join(args, " "), r.out, r.err)
	assert.Empty(t, r.err)
	return r.out
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// edited returns the path of a copy of a file, with pairs of old and new text replaced.
func edited(t *testing.T, file string, pairs ...string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	require.NoError(t, err)
	for i := 0; i < len(pairs); i += 2 {
		require.Contains(t, string(data), pairs[i])
	}
	return writeFile(t, filepath.Base(file), strings.NewReplacer(pairs...).Replace(string(data)))
}

func TestEveryCommandIsListedAndHasHelp(t *testing.T) {
	overview := succeed(t, "--help")
	for _, line := range []string{"help", "-h", "--help -h"} {
		assert.Equal(t, overview, succeed(t, strings.Fields(line)...))
	}
	assert.Equal(t, result{code: 2, err: overview}, run(t))

	for _, name := range []string{"demo", "validate", "try", "serve", "package", "install", "uninstall", "status", "release", "version"} {
		assert.Contains(t, overview, "\n  "+name+" ")
		help := succeed(t, name, "--help")
		assert.Contains(t, help, "Usage:\n  ecscap "+name)
		assert.Equal(t, name != "version", strings.Contains(help, "Examples:\n  ecscap "+name))
		assert.Equal(t, help, succeed(t, "--help", name))
		assert.Equal(t, help, succeed(t, "help", name))
	}
	assert.Contains(t, succeed(t, "try", "a.yml", "-h"), "--parameter KEY=VALUE")
}

func TestTheShellCompletesCommandsAndValues(t *testing.T) {
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		assert.Contains(t, succeed(t, "completion", shell), "__complete")
	}
	for line, want := range map[string]string{"val": "validate", "try --fault du": "dud-host", "try --allow s": "stranded", "release Auto": "AutoScalingGroup"} {
		assert.Contains(t, run(t, strings.Fields("__complete "+line)...).out, want)
	}
}

func TestVersion(t *testing.T) {
	assert.Equal(t, "ecscap "+version.Version+"\n", succeed(t, "--version"))
	assert.Equal(t, "ecscap "+version.Version+"\n", succeed(t, "version"))
}

func TestAWrongCommandLineIsNamedAndExitsWith2(t *testing.T) {
	for line, want := range map[string]string{
		"valdate a.yml":                                "Did you mean this?\n\tvalidate",
		"help nothing":                                 `unknown command "nothing"`,
		"--verbose try":                                "unknown flag: --verbose",
		"demo now":                                     `unknown command "now" for "ecscap demo"`,
		"validate":                                     "name at least one template",
		"try --with " + hosts:                          "name at least one template",
		"try a.yml --nope":                             "unknown flag: --nope",
		"try a.yml --parameter":                        "needs an argument",
		"try a.yml -p Size":                            "write it as KEY=VALUE",
		"try a.yml -p =3":                              "write it as KEY=VALUE",
		"try a.yml -p A=1 -p A=2":                      "A is given twice",
		"try a.yml --run-for tomorrow":                 "--run-for",
		"try a.yml --run-for -1h":                      "--run-for must be from 0 to 744h",
		"try a.yml --run-for 9999h":                    "--run-for must be from 0 to 744h",
		"try a.yml --stack-name my_stack":              `not "my_stack"`,
		"try " + hosts + " -p Sise=3":                  `no template has a parameter "Sise"`,
		"try " + hosts + " --then Sise=3":              `has no parameter "Sise"`,
		"serve --speed 0 --listen 127.0.0.1:0":         "the speed must be above 0",
		"serve --listen 4566":                          "is not a loopback address and port",
		"try a.yml -p ParameterKey=A,ParameterValue=1": "write it as KEY=VALUE",
	} {
		t.Run(line, func(t *testing.T) {
			r := run(t, strings.Fields(line)...)
			assert.Equal(t, 2, r.code)
			assert.Contains(t, r.err, want)
			assert.Contains(t, r.err, "--help'.")
			assert.Empty(t, r.out)
		})
	}
}

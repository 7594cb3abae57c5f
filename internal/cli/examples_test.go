package cli_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// suggested finds the command lines in an example's comments.
var suggested = regexp.MustCompile(`(?m)^# +ecscap (try .*)$`)

func TestEveryExampleIsValidAndRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("plays every example")
	}
	t.Chdir("../..")
	files, err := filepath.Glob("examples/*.yml")
	require.NoError(t, err)
	require.NotEmpty(t, files)

	for _, file := range files {
		t.Run(file, func(t *testing.T) {
			succeed(t, "validate", file)
			text, err := os.ReadFile(file)
			require.NoError(t, err)
			lines := [][]string{{"try", file}}
			for _, match := range suggested.FindAllStringSubmatch(string(text), -1) {
				lines = append(lines, strings.Fields(match[1]))
			}
			for _, args := range lines {
				out := succeed(t, args...)
				assert.NotRegexp(t, `[1-9]\d* killed|under its minimum|Left in the account`, out)
				assert.Regexp(t, `tasks: [1-9]\d* now`, out)
			}
		})
	}
}

package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tryReport(t *testing.T, args ...string) (result, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "run.html")
	r := run(t, append([]string{"try", "--report", path}, args...)...)
	page, err := os.ReadFile(path)
	require.NoError(t, err, r.err)
	return r, string(page)
}

func TestTheReportChangesNothingAndAgreesWithTheRun(t *testing.T) {
	crash := []string{hosts, "--seed", "7", "--then", "Image=ami-crashes", "--fault", "crashing-image=ami-crashes"}
	r, page := tryReport(t, append(crash, "-v")...)
	assert.Equal(t, run(t, append([]string{"try", "-v"}, crash...)...), r)

	update := tryJSON(t, 1, append(crash, "--report", filepath.Join(t.TempDir(), "RUN.HTML"))...).Operations[1]
	lowest := update.Services[0]["lowest"]
	require.Less(t, lowest, 4.0)
	assert.Contains(t, page, fmt.Sprintf("fell to %v of 4; lowest %[1]v; ends with 4 of 4", lowest))
	assert.Contains(t, page, "Hosts from 2 to 2; lowest 2, highest 4")
	assert.Regexp(t, `old: 2 to 2<.*draining: at most 2<.*new: 0 to 0, at most 2<`, page)
	assert.Contains(t, page, "<title>Failed: ")
	assert.Contains(t, page, "UPDATE_ROLLBACK_COMPLETE after")
	assert.NotContains(t, page, "ami-crashes")
}

func TestTheReportGradesHarm(t *testing.T) {
	_, page := tryReport(t, twoGroups, "--then", "Fleet=second")
	assert.Regexp(t, `(?s)<title>Failed.*✓ No harm.*✕ Harm.*killed: api: 3 tasks lost.*fell to 0 of 3`, page)

	_, page = tryReport(t, twoGroups, "--then", "Fleet=second", "--allow", "killed,short")
	assert.Regexp(t, `(?s)<title>Passed with allowed harm.*! Allowed harm`, page)
}

func TestTheReportOfAFaultyTemplateKeepsMarkupAsTextAndHidesValues(t *testing.T) {
	r, page := tryReport(t, writeFile(t, `a&<img src=x>.yml`, "Resources:\n  <script>: {Type: AWS::ECS::Cluster}\n"))
	assert.Equal(t, 1, r.code)
	assert.Contains(t, page, "a&amp;&lt;img src=x&gt;.yml")
	assert.NotRegexp(t, "<img|<script", page)

	r, page = tryReport(t, hosts, "-p", "Size=plenty")
	assert.Contains(t, r.err, "plenty")
	assert.Contains(t, page, "&#34;${Size}&#34; is not a number")
}

func TestTheReportHidesTheDefaultOfANoEchoParameter(t *testing.T) {
	secret := edited(t, twoGroups, "Parameters:\n", "Parameters:\n  Word: {Type: String, NoEcho: true, Default: sesame}\n", "ServiceName: api", "ServiceName: !Sub 'api${Word}'")
	_, page := tryReport(t, secret)
	assert.Contains(t, page, "api${Word}")
	assert.NotContains(t, page, "sesame")
}

func TestABadPathOfTheReportIsRefusedBeforeTheRun(t *testing.T) {
	const body = "Resources: {Cluster: {Type: AWS::ECS::Cluster}}"
	input := writeFile(t, "stack.yml", body)
	link := filepath.Join(t.TempDir(), "link.html")
	require.NoError(t, os.Symlink(input, link))

	for path, want := range map[string]string{
		input: "must end with .html", "": "must end with .html", link: "would overwrite the input",
		filepath.Join(t.TempDir(), "missing", "run.html"): "no such file or directory",
	} {
		r := run(t, "try", "--json", input, "--report", path)
		assert.Equal(t, 2, r.code, path)
		assert.Contains(t, r.err, want)
		assert.Empty(t, r.out)
	}
	kept, err := os.ReadFile(input)
	require.NoError(t, err)
	assert.Equal(t, body, string(kept))
}

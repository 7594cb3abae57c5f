package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// GetTemplate returns a question mark for the dash. Deployed like that, the user data would have every host replaced.
func TestMigrateKeepsCharactersThatCloudFormationDoesNotReturn(t *testing.T) {
	const comment = "# caf\u00e9 \u2014 hosts"
	source := edited(t, nativeShop, shopUserData, shopUserData+"            "+comment+"\n",
		shopGroup, shopGroup+"    UpdatePolicy: {AutoScalingRollingUpdate: {MaxBatchSize: 1}}\n")
	stack, snapshot := served(t, source)
	out := filepath.Join(t.TempDir(), "out")

	refused(t, 1, "UserData.Fn::Base64: has a question mark", "migrate", stack, "--out", out)
	assert.NoDirExists(t, out)

	for _, from := range [][]string{nil, {"--from", snapshot}} {
		out := t.TempDir()
		succeed(t, append([]string{"migrate", stack, "--template", source, "--out", out}, from...)...)
		assert.Contains(t, textOf(t, filepath.Join(out, "1-shop.yml")), comment)
		assert.Contains(t, textOf(t, filepath.Join(out, "2-shop.yml")), comment)
	}
	d := tryJSON(t, 0, "--from", snapshot, "--stack-name", stack, source)
	require.Len(t, d.Operations, 1)
	assert.Zero(t, d.Operations[0].Hosts["launched"])
}

func TestMigrateTakesQuestionMarksThatReachNoResourceOrAreTheAuthors(t *testing.T) {
	useServed(t, edited(t, nativeShop, shopUserData, shopUserData+"            exit $?\n", "Parameters:\n", "Description: Caf\u00e9\nParameters: # Why?\n",
		"Default: m6i.large}", "Default: m6i.large, AllowedPattern: '.+x?large'}"))
	succeed(t, "migrate", "shop", "--out", t.TempDir())
}

func TestStepOneReplacesNoHostWhenAValueInSSMHasChanged(t *testing.T) {
	source := edited(t, nativeShop, "{Type: String, Default: m6i.large}", "{Type: AWS::SSM::Parameter::Value<String>, Default: /shop/type}",
		shopGroup, shopGroup+"    UpdatePolicy:\n      AutoScalingRollingUpdate: {MaxBatchSize: 2}\n"+
			"      AutoScalingScheduledAction: {IgnoreUnmodifiedGroupSizeProperties: true}\n")
	useServed(t, source, "--value", "/shop/type=m6i.large")
	snapshot, out := writeFile(t, "account.json", succeed(t, "snapshot")), t.TempDir()
	succeed(t, "migrate", "shop", "--out", out)
	one := filepath.Join(out, "1-shop.yml")

	d := tryJSON(t, 0, "--from", snapshot, "--stack-name", "shop", "--value", "/shop/type=m7i.large", one, filepath.Join(out, "2-shop.yml"))

	require.Len(t, d.Operations, 2)
	for _, o := range d.Operations {
		assert.Zero(t, o.Hosts["launched"]+o.Hosts["terminated"])
	}

	useServed(t, writeFile(t, "shop.yml", textOf(t, one)), "--value", "/shop/type=m6i.large")
	out = t.TempDir()
	succeed(t, "migrate", "shop", "--out", out)
	assert.Regexp(t, `RollingUpdate:\s+\{?MaxBatchSize: 2`, textOf(t, filepath.Join(out, "2-shop.yml")))
}

package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/install/archive"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/version"
)

// archiveOf returns the path of an archive whose functions are empty. make install-test installs a whole one.
func archiveOf(t *testing.T, version string) string {
	t.Helper()
	sam, err := os.ReadFile("../../template.yml")
	require.NoError(t, err)
	contents, err := archive.New(version, sam, func(string) ([]byte, error) { return nil, nil }, []archive.File{{Name: "schema.json"}})
	require.NoError(t, err)
	packed, err := contents.Pack("Built")
	require.NoError(t, err)
	return writeFile(t, "ecs-capacity.zip", string(packed))
}

func TestPackageTakesOnlyItsOwnVersionAndValidNamespaces(t *testing.T) {
	own, out := archiveOf(t, version.Version), filepath.Join(t.TempDir(), "upload")
	refused(t, 1, "and the archive is v0.0.1", "package", archiveOf(t, "v0.0.1"), "--out", out)
	refused(t, 2, `"Acme::ECS" is no namespace`, "package", own, "--org", "Acme::ECS", "--out", out)
	refused(t, 2, "differ only in letter case", "package", own, "--org", "Acme,acme", "--out", out)
	refused(t, 2, "give --out", "package", own)
	assert.NoDirExists(t, out)
	assert.Contains(t, succeed(t, "package", own, "--out", out), filepath.Join(out, "types", "built-ecs-capacityprovider-"))
}

func TestStatusNeedsNoRightToReadTheVersion(t *testing.T) {
	serveAccount(t, 0, func(account *sim.Account, _ *stack.Runner) {
		account.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
			if c.Service != "cloudformation" {
				return cloud.Fault{}
			}
			return cloud.Fault{Kind: cloud.FailBefore, Err: cloud.Errorf("AccessDenied", "no")}
		})
	})
	assert.Regexp(t, `(?s)Hosts .*\nInstalled: not known \(.*DescribeStacks.*AccessDenied`, succeed(t, "status"))
}

//go:build install

package install_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const version = "v0.0.0-test"

// folder is a place to run commands, as a user would.
type folder struct {
	t   *testing.T
	dir string
	env []string
}

func (f folder) try(program string, args ...string) (string, error) {
	cmd := exec.CommandContext(f.t.Context(), program, args...)
	cmd.Dir = f.dir
	cmd.Env = slices.DeleteFunc(slices.Clone(f.env), func(variable string) bool { return strings.HasPrefix(variable, "MAKE") })
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (f folder) run(program string, args ...string) string {
	f.t.Helper()
	output, err := f.try(program, args...)
	require.NoError(f.t, err, output)
	return output
}

// makeArgs keeps make from installing the tools and compiling the CDK library again, which the copy shares with the checkout.
func makeArgs(args ...string) []string {
	return append([]string{
		"--old-file", ".tools/venv/installed", "--old-file", ".tools/cdk-venv/installed", "--old-file", "cdk/.jsii",
		"ORG=Acme", "VERSION=" + version,
	}, args...)
}

func (f folder) read(name string) []byte {
	f.t.Helper()
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	require.NoError(f.t, err)
	return data
}

func checkout(t *testing.T) folder {
	t.Helper()
	root, err := filepath.Abs("../../..")
	require.NoError(t, err)
	return folder{t, root, os.Environ()}
}

// copyOfCheckout has the working tree's files, so that a test leaves the real bin/ and dist/ alone.
func copyOfCheckout(t *testing.T, env []string) folder {
	t.Helper()
	from, to := checkout(t), folder{t, t.TempDir(), env}
	deleted := strings.Split(from.run("git", "ls-files", "-z", "--deleted"), "\x00")
	for name := range strings.SplitSeq(from.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00") {
		if !slices.Contains(deleted, name) {
			require.NoError(t, os.MkdirAll(filepath.Join(to.dir, filepath.Dir(name)), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(to.dir, name), from.read(name), 0o644))
		}
	}
	for _, shared := range []string{".tools", "cdk/node_modules", "cdk/lib", "cdk/.jsii"} {
		require.NoError(t, os.Symlink(filepath.Join(from.dir, shared), filepath.Join(to.dir, shared)))
	}
	return to
}

func unzip(t *testing.T, archive []byte, name string) ([]byte, fs.FileMode) {
	t.Helper()
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	require.NoError(t, err)
	info, err := fs.Stat(reader, name)
	require.NoError(t, err)
	data, err := fs.ReadFile(reader, name)
	require.NoError(t, err)
	return data, info.Mode()
}

// bootstrapIn returns the binary of a function's package, which Lambda must be able to run.
func bootstrapIn(t *testing.T, archive []byte) []byte {
	t.Helper()
	binary, mode := unzip(t, archive, "bootstrap")
	require.Equal(t, fs.FileMode(0o755), mode)
	return binary
}

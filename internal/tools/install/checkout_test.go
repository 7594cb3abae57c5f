//go:build install

package install_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const platform = runtime.GOOS + "-" + runtime.GOARCH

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
	if cmd.ProcessState != nil {
		f.t.Logf("%.1f CPU-seconds: %s %s", (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), program, strings.Join(args, " "))
	}
	return string(output), err
}

func (f folder) run(program string, args ...string) string {
	f.t.Helper()
	output, err := f.try(program, args...)
	require.NoError(f.t, err, output)
	return output
}

func (f folder) refuses(cause, program string, args ...string) {
	f.t.Helper()
	refusal, err := f.try(program, args...)
	require.Error(f.t, err, refusal)
	require.Contains(f.t, refusal, cause)
}

// version is the one that the checkout's binaries were built as.
var version = os.Getenv("ECSCAP_VERSION")

// makeArgs keeps make from building what the copy shares with the checkout.
func makeArgs(args ...string) []string {
	return append([]string{
		"--old-file=.tools/venv/installed", "--old-file=build", "--old-file=cdk-packages",
		"VERSION=" + version, "PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH,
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

// copyOfCheckout has the working tree's files and what make has built from them, so that a test leaves the real dist/ alone.
func copyOfCheckout(t *testing.T, env []string) folder {
	t.Helper()
	require.NotEmpty(t, version, "run make install-test")
	from, to := checkout(t), folder{t, t.TempDir(), env}
	deleted := strings.Split(from.run("git", "ls-files", "-z", "--deleted"), "\x00")
	for name := range strings.SplitSeq(from.run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"), "\x00") {
		if !slices.Contains(deleted, name) {
			require.NoError(t, os.MkdirAll(filepath.Join(to.dir, filepath.Dir(name)), 0o755))
			require.NoError(t, os.WriteFile(filepath.Join(to.dir, name), from.read(name), 0o644))
		}
	}
	require.NoError(t, os.Mkdir(filepath.Join(to.dir, "_build"), 0o755))
	for _, shared := range []string{".tools", "bin", "_build/cdk"} {
		require.NoError(t, os.Symlink(filepath.Join(from.dir, shared), filepath.Join(to.dir, shared)))
	}
	return to
}

func openZip(t *testing.T, archive []byte) *zip.Reader {
	t.Helper()
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	require.NoError(t, err)
	return reader
}

func unzip(t *testing.T, archive []byte, name string) []byte {
	t.Helper()
	data, err := fs.ReadFile(openZip(t, archive), name)
	require.NoError(t, err)
	return data
}

// bootstrapIn returns the binary of a function's package, which Lambda must be able to run.
func bootstrapIn(t *testing.T, archive []byte) []byte {
	t.Helper()
	info, err := fs.Stat(openZip(t, archive), "bootstrap")
	require.NoError(t, err)
	require.Equal(t, fs.FileMode(0o755), info.Mode())
	return unzip(t, archive, "bootstrap")
}

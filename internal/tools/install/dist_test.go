//go:build install

package install_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/schema"
)

func TestDist(t *testing.T) {
	first, second := copyOfCheckout(t, append(os.Environ(), "TZ=UTC")), copyOfCheckout(t, append(os.Environ(), "TZ=Asia/Tokyo"))
	first.run("make", makeArgs("dist")...)
	second.run("make", makeArgs("dist")...)
	sums := string(first.read("dist/SHA256SUMS"))
	assert.Equal(t, sums, string(second.read("dist/SHA256SUMS")), "another folder, time and zone gave other packages")

	files, err := os.ReadDir(filepath.Join(first.dir, "dist"))
	require.NoError(t, err)
	for _, file := range files {
		if name := file.Name(); name != "SHA256SUMS" {
			assert.Contains(t, sums, fmt.Sprintf("%x  %s\n", sha256.Sum256(first.read("dist/"+name)), name))
		}
	}
	for _, name := range schema.Names() {
		archive := first.read("dist/acme-ecs-" + strings.ToLower(name) + ".zip")
		for _, file := range []string{"schema.json", ".rpdk-config"} {
			text, _ := unzip(t, archive, file)
			assert.Contains(t, string(text), `"typeName": "Acme::ECS::`+name+`"`)
		}
		handler, _ := unzip(t, archive, "handler.zip")
		assert.True(t, bytes.Equal(first.read("bin/registry/bootstrap"), bootstrapIn(t, handler)), name)
	}
	for _, name := range []string{"custom", "steward"} {
		assert.True(t, bytes.Contains(bootstrapIn(t, first.read("dist/"+name+".zip")), []byte(version)), "%s has no version", name)
	}
	metadata, _ := unzip(t, first.read("dist/cdk_ecs_capacity-0.0.0.dev0-py3-none-any.whl"), "cdk_ecs_capacity-0.0.0.dev0.dist-info/METADATA")
	assert.Contains(t, string(metadata), "Requires-Dist: aws-cdk-lib")
	assert.Contains(t, first.run("tar", "-xzOf", "dist/cdk-ecs-capacity-0.0.0-dev.0.tgz", "package/package.json"), `"version": "0.0.0-dev.0"`)

	outside := folder{t, t.TempDir(), os.Environ()}
	outside.run("tar", "-xzf", filepath.Join(first.dir, "dist", "ecscap-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz"))
	assert.Contains(t, outside.run("./ecscap", "version"), version)
	assert.Contains(t, outside.run("./ecscap", "demo"), "DELETE_COMPLETE")
}

func TestACloneRunsTheDemo(t *testing.T) {
	clone := folder{t, t.TempDir(), os.Environ()}
	clone.run("git", "clone", "--quiet", "file://"+checkout(t).dir, ".")
	assert.Contains(t, clone.run("make", "demo"), "DELETE_COMPLETE")
	assert.NoDirExists(t, filepath.Join(clone.dir, ".tools"), "the demo needs only Go")
}

//go:build install

package install_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// TestARelease builds dist/ in the default namespace, and checks and installs what is there.
func TestARelease(t *testing.T) {
	built := copyOfCheckout(t, append(os.Environ(), "TZ=UTC"))
	built.run("make", makeArgs("dist")...)
	dist := filepath.Join(built.dir, "dist")
	for name, test := range map[string]func(folder){
		"has every package":         hasEveryPackage,
		"is reproducible":           isReproducible,
		"has templates that lint":   hasTemplatesThatLint,
		"installs in a new account": installsInANewAccount,
		"upgrades the release":      upgradesTheRelease,
	} {
		t.Run(name, func(t *testing.T) { test(folder{t, dist, os.Environ()}) })
	}
}

func (f folder) only(pattern string) string {
	f.t.Helper()
	names, err := filepath.Glob(filepath.Join(f.dir, pattern))
	require.NoError(f.t, err)
	require.Len(f.t, names, 1, pattern)
	return filepath.Base(names[0])
}

func hasEveryPackage(dist folder) {
	t := dist.t
	files, err := os.ReadDir(dist.dir)
	require.NoError(t, err)
	for _, file := range files {
		if name := file.Name(); name != "SHA256SUMS" {
			assert.Contains(t, string(dist.read("SHA256SUMS")), fmt.Sprintf("%x  %s\n", sha256.Sum256(dist.read(name)), name))
		}
	}
	handler := unzip(t, dist.read("org-ecs-capacityprovider.zip"), "handler.zip")
	assert.True(t, bytes.Equal(checkout(t).read("bin/registry/bootstrap"), bootstrapIn(t, handler)))
	for _, name := range schema.Names() {
		archive := dist.read("org-ecs-" + strings.ToLower(name) + ".zip")
		for _, file := range []string{"schema.json", ".rpdk-config"} {
			assert.Contains(t, string(unzip(t, archive, file)), `"typeName": "Org::ECS::`+name+`"`)
		}
		assert.True(t, bytes.Equal(handler, unzip(t, archive, "handler.zip")), name)
	}
	for _, name := range []string{"custom", "steward"} {
		assert.True(t, bytes.Contains(bootstrapIn(t, dist.read(name+".zip")), []byte(version)), "%s has no version", name)
	}
	wheel, npm := dist.only("cdk_ecs_capacity-*-py3-none-any.whl"), dist.only("cdk-ecs-capacity-*.tgz")
	assert.Contains(t, string(unzip(t, dist.read(wheel), strings.TrimSuffix(wheel, "-py3-none-any.whl")+".dist-info/METADATA")), "Requires-Dist: aws-cdk-lib")
	assert.Contains(t, dist.run("tar", "-xzOf", npm, "package/package.json"), `"version": "`+strings.TrimSuffix(strings.TrimPrefix(npm, "cdk-ecs-capacity-"), ".tgz")+`"`)

	outside := folder{t, t.TempDir(), os.Environ()}
	outside.run("tar", "-xzf", filepath.Join(dist.dir, "ecscap-"+platform+".tar.gz"))
	assert.Contains(t, outside.run("./ecscap", "version"), version)
	assert.Contains(t, outside.run("./ecscap", "demo"), "DELETE_COMPLETE")
	outside.refuses("name the release archive", "./ecscap", "install")
}

// isReproducible packs once more. The binaries and the CDK library are too dear to build twice, so it looks into them
// for the folder and the time.
func isReproducible(dist folder) {
	t := dist.t
	second := copyOfCheckout(t, append(os.Environ(), "TZ=Asia/Tokyo"))
	second.run("make", makeArgs("dist")...)
	assert.Equal(t, string(dist.read("SHA256SUMS")), string(second.read("dist/SHA256SUMS")), "another folder, time and zone gave other packages")

	source := checkout(t)
	traceless := func(name string, data []byte, modified time.Time) {
		assert.False(t, bytes.Contains(data, []byte(source.dir+"/internal")) || bytes.Contains(data, []byte(source.dir+"/cdk")) ||
			bytes.Contains(data, []byte(source.dir+"/_build")), "%s names the checkout's folder", name)
		assert.LessOrEqual(t, modified.Year(), 2000, name)
	}
	for _, name := range []string{"bin/ecscap", "bin/custom/bootstrap", "bin/steward/bootstrap", "bin/registry/bootstrap"} {
		binary := source.read(name)
		info, err := buildinfo.Read(bytes.NewReader(binary))
		require.NoError(t, err)
		assert.Contains(t, info.String(), "CGO_ENABLED=0", name)
		assert.NotContains(t, info.String(), "vcs.", name)
		traceless(name, binary, time.Time{})
	}
	wheel := dist.read(dist.only("*.whl"))
	for _, file := range openZip(t, wheel).File {
		traceless(file.Name, unzip(t, wheel, file.Name), file.Modified)
	}
	npm, err := gzip.NewReader(bytes.NewReader(dist.read(dist.only("*.tgz"))))
	require.NoError(t, err)
	traceless("the npm package", nil, npm.ModTime)
	files := tar.NewReader(npm)
	for header, err := files.Next(); err != io.EOF; header, err = files.Next() {
		require.NoError(t, err)
		data, err := io.ReadAll(files)
		require.NoError(t, err)
		traceless(header.Name, data, header.ModTime)
	}
}

func hasTemplatesThatLint(dist folder) {
	outside := unpack(dist, os.Environ())
	outside.run(ecscap, "package", "--org", "Acme", "--org", "Beta", "--out", "upload")
	outside.refuses("upload is not empty", ecscap, "package", "--out", "upload")
	assert.Contains(dist.t, string(outside.read("upload/template.yml")), "TypeName: Beta::ECS::AutoScalingGroup")
	assert.NotContains(dist.t, string(outside.read("upload/template.yml")), "Org::ECS::")
	outside.env = os.Environ()
	outside.run("cfn-lint", "ecs-capacity/template.yml", "ecs-capacity/buckets.yml", "upload/template.yml")
}

func TestACloneRunsTheDemo(t *testing.T) {
	clone := folder{t, t.TempDir(), os.Environ()}
	clone.run("git", "clone", "--quiet", "file://"+checkout(t).dir, ".")
	assert.Contains(t, clone.run("make", "demo"), "DELETE_COMPLETE")
	assert.NoDirExists(t, filepath.Join(clone.dir, ".tools"), "the demo needs only Go")
}

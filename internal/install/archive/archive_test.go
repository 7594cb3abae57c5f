package archive_test

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/install/archive"
	"cfn-ecs-capacity/internal/simtest/installation"
)

func build(sam []byte) (*archive.Contents, error) {
	return archive.New("v1", sam, func(uri string) ([]byte, error) { return []byte(uri), nil }, []archive.File{
		{Name: ".rpdk-config", Mode: 0o644, Data: []byte(`{"typeName": "A::B::C"}`)}, {Name: "schema.json", Mode: 0o644}, {Name: "handler.zip", Mode: 0o600},
	})
}

// evaluated returns each resource's type and properties, with a function's code by its name alone.
func evaluated(t *testing.T, text []byte, parameters map[string]string) map[string]map[string]any {
	t.Helper()
	parsed, err := template.Parse("template", text)
	require.NoError(t, err)
	scope, err := parsed.Bind(template.Environment{
		Region: "eu-west-1", StackName: "ecs-capacity", Parameters: parameters, Attribute: func(id, name string) (any, error) { return id + "." + name, nil },
	})
	require.NoError(t, err)
	resources := map[string]map[string]any{}
	for _, r := range scope.Resources() {
		properties, err := scope.Properties(r)
		require.NoError(t, err)
		if code, ok := properties["Code"].(map[string]any); ok {
			stem, _, _ := strings.Cut(strings.TrimSuffix(path.Base(code["S3Key"].(string)), ".zip"), "-")
			code["S3Key"] = stem
		}
		properties["Type"] = r.Type
		resources[r.ID] = properties
	}
	return resources
}

func TestThePlainTemplateIsWhatSAMMakes(t *testing.T) {
	c, err := build(installation.Released("template.yml"))
	require.NoError(t, err)
	ours, err := c.In()
	require.NoError(t, err)
	want := evaluated(t, bytes.ReplaceAll(installation.Released("processed.json"), []byte("BUCKET"), []byte("bucket")), nil)
	for _, properties := range want {
		// SAM's own tag, and an empty object.
		delete(properties, "Tags")
		delete(properties, "DestinationConfig")
	}
	assert.Equal(t, want, evaluated(t, ours.Template.Data, map[string]string{"CodeBucket": "bucket"}))
	assert.NotContains(t, string(ours.Template.Data), "Serverless")
}

func TestWhatIsNotKnownOfSAMIsNotDropped(t *testing.T) {
	for old, added := range map[string]string{
		"      Timeout: 900\n":                   "      Tracing: Active\n",
		"            Schedule: rate(1 minute)\n": "            Input: x\n",
		"      Events:\n":                        "        Queue: {Type: SQS}\n",
		"\nResources:\n":                         "  Table: {Type: AWS::Serverless::SimpleTable}\n",
	} {
		_, err := build(bytes.Replace(installation.Released("template.yml"), []byte(old), []byte(old+added), 1))
		assert.ErrorContains(t, err, "has no plain form yet", added)
	}
}

// unpacked returns the archive's file, the folder that it unpacks to, and what was packed.
func unpacked(t *testing.T) (packed, folder string, c *archive.Contents) {
	t.Helper()
	sam, err := os.ReadFile("../../../template.yml")
	require.NoError(t, err)
	c, err = build(sam)
	require.NoError(t, err)
	data, err := c.Pack("Acme", archive.File{Name: archive.CommandPrefix + "linux-amd64", Mode: 0o755})
	require.NoError(t, err)
	files, err := archive.Unzip(data)
	require.NoError(t, err)
	dir := t.TempDir()
	for _, file := range append(files, archive.File{Name: "a.zip", Mode: 0o644, Data: data}) {
		require.NoFileExists(t, filepath.Join(dir, file.Name), "unzip would ask whether to replace it")
		require.NoError(t, file.Write(dir))
	}
	return filepath.Join(dir, "a.zip"), filepath.Join(dir, archive.Folder), c
}

func rewrite(t *testing.T, name string, edit func(string) string) {
	t.Helper()
	data, err := os.ReadFile(name)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(name, []byte(edit(string(data))), 0o644))
}

func TestAnArchiveGivesAnyNamespaceWhatABuildForItWould(t *testing.T) {
	packed, folder, built := unpacked(t)
	want, err := built.In("Beta", "Gamma")
	require.NoError(t, err)
	require.NoError(t, os.Remove(filepath.Join(folder, archive.CommandPrefix+"linux-amd64")))
	rewrite(t, filepath.Join(folder, "SHA256SUMS"), func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") })
	for _, name := range []string{packed, folder, filepath.Dir(folder)} {
		c, err := archive.Open(name)
		require.NoError(t, err)
		assert.Equal(t, "v1", c.Version)
		assert.Equal(t, []archive.Org{"Acme"}, c.Orgs)
		got, err := c.In("Beta", "Gamma")
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestAFileThatTheChecksumsDoNotVouchForIsRefused(t *testing.T) {
	_, _, c := unpacked(t)
	deployable, err := c.In("Acme")
	require.NoError(t, err)
	for _, file := range append(deployable.Files(), archive.File{Name: "VERSION"}) {
		for cause, damage := range map[string]func(folder string){
			file.Name + " does not match its checksum": func(folder string) {
				rewrite(t, filepath.Join(folder, file.Name), func(text string) string { return text[:len(text)-1] })
			},
			"cannot read " + file.Name: func(folder string) { require.NoError(t, os.Remove(filepath.Join(folder, file.Name))) },
			"has no checksum of " + file.Name: func(folder string) {
				rewrite(t, filepath.Join(folder, "SHA256SUMS"), func(text string) string { return strings.Replace(text, "  "+file.Name, "", 1) })
			},
		} {
			_, folder, _ := unpacked(t)
			damage(folder)
			_, err := archive.Open(folder)
			assert.ErrorContains(t, err, cause)
		}
	}
}

func TestWhatIsNoArchiveIsNamedAsSuch(t *testing.T) {
	packed, _, _ := unpacked(t)
	rewrite(t, packed, func(text string) string { return text[:len(text)/2] })
	for _, name := range []string{packed, t.TempDir(), "archive.go"} {
		_, err := archive.Open(name)
		assert.ErrorIs(t, err, archive.ErrNoArchive, name)
	}
}

func TestNamespacesThatTheRegistryRefusesAreRefusedFirst(t *testing.T) {
	for _, name := range []string{"", "A", "My-Org", "Org::ECS", "aws", "Custom"} {
		_, err := archive.ParseOrg(name)
		assert.ErrorContains(t, err, `"`+name+`"`)
	}
}

package project

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const manifestName = "manifest.json"

// The kinds of artifact that bear on a deployment, as the CDK writes them.
const (
	stackArtifact    = "aws:cloudformation:stack"
	assetsArtifact   = "cdk:asset-manifest"
	assemblyArtifact = "cdk:cloud-assembly"
)

// manifest is an assembly's manifest.json.
type manifest struct {
	Artifacts map[string]artifact
	// Missing lists the look-ups that the CDK has not made.
	Missing []struct{ Key string }
}

type artifact struct {
	Type         string
	Dependencies []string
	Properties   struct {
		TemplateFile, StackName           string
		Parameters, Tags                  map[string]string
		RequiresBootstrapStackVersion     json.Number
		BootstrapStackVersionSsmParameter string
		// File is an asset manifest's, and DirectoryName a nested assembly's.
		File, DirectoryName string
	}
}

// assetManifest says which files the CDK uploads, and under which keys.
type assetManifest struct {
	Files map[string]struct {
		Source       struct{ Path string }
		Destinations map[string]struct{ ObjectKey string }
	}
}

// manifestAt returns the manifest of the assembly that a path names, or "" if it names none.
func manifestAt(path string) string {
	if file, err := existing(filepath.Join(path, manifestName)); err == nil {
		return file
	}
	if filepath.Base(path) == manifestName && !hasResources(path) {
		return path
	}
	return ""
}

// hasResources is false only for JSON that is sure to have none.
func hasResources(file string) bool {
	var body struct{ Resources map[string]json.RawMessage }
	return readJSON(file, &body) != nil || len(body.Resources) > 0
}

func readJSON(file string, into any) error {
	if _, err := existing(file); err != nil {
		return err
	}
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	switch {
	case err != nil:
		return err
	case len(data) > maxBytes:
		return fmt.Errorf("the file is larger than %d MB", maxBytes>>20)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("this is not the JSON that the CDK writes: %w", err)
	}
	return nil
}

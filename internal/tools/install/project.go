// Package install packages the project and installs it in an account. It is what make dist, make submit and
// make uninstall run, from the top of the checkout, with cfn and aws on the PATH.
package install

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// RegistryBinary is where make build puts the function behind the registry types.
const RegistryBinary = "bin/registry/bootstrap"

// Org is the first part of the types' names.
type Org string

// reserved is from the CloudFormation API Reference, RegisterType.
var reserved = regexp.MustCompile(`(?i)^(Alexa|AMZN|Amazon|AWS|Custom|Dev)$`)

// ParseOrg refuses a namespace that the registry would refuse.
func ParseOrg(name string) (Org, error) {
	if !regexp.MustCompile(`^[A-Za-z0-9]{2,64}$`).MatchString(name) {
		return "", fmt.Errorf("ORG=%s: a namespace is 2 to 64 letters and digits", name)
	}
	if reserved.MatchString(name) {
		return "", fmt.Errorf("ORG=%s: CloudFormation reserves this namespace", name)
	}
	return Org(name), nil
}

// Type is one resource type in a namespace.
type Type struct {
	Org    Org
	Schema *schema.Schema
}

// Types returns every type, by name.
func (o Org) Types() []Type {
	var types []Type
	for _, name := range schema.Names() {
		s, _ := schema.For(name)
		types = append(types, Type{o, s})
	}
	return types
}

// Name is the type's name in a template.
func (t Type) Name() string { return string(t.Org) + "::ECS::" + t.Schema.Name }

// Folder is the name of the type's folders.
func (t Type) Folder() string { return strings.ToLower(t.Schema.Name) }

// stem is how the CloudFormation CLI names the type's files.
func (t Type) stem() string { return stemOf(t.Name()) }

func stemOf(typeName string) string { return strings.ToLower(strings.ReplaceAll(typeName, "::", "-")) }

// WriteSchema writes the type's schema, in its namespace, into dir.
func (t Type) WriteSchema(dir string) error {
	document := bytes.ReplaceAll(t.Schema.JSON, []byte("Org::ECS::"), []byte(t.Org+"::ECS::"))
	return writeFile(filepath.Join(dir, t.stem()+".json"), document, 0o644)
}

// Stage replaces dir with a project of this one type, since the CloudFormation CLI knows one type a folder.
func (t Type) Stage(dir string) error {
	var settings map[string]any
	root, err := os.ReadFile(".rpdk-config")
	if err == nil {
		err = json.Unmarshal(root, &settings)
	}
	if err != nil {
		return fmt.Errorf("read .rpdk-config: %w", err)
	}
	settings["typeName"] = t.Name()
	staged, err := json.MarshalIndent(settings, "", "    ")
	return errors.Join(err, os.RemoveAll(dir), writeFile(filepath.Join(dir, ".rpdk-config"), staged, 0o644), t.WriteSchema(dir))
}

// stageForSubmit adds what cfn submit packs, and returns the folder.
func (t Type) stageForSubmit() (string, error) {
	dir := filepath.Join("_build", t.Folder())
	binary, err := os.ReadFile(RegistryBinary)
	if err != nil {
		return "", fmt.Errorf("%w: run make build", err)
	}
	const makefile = "# The Go plugin packs a Makefile. bin/bootstrap comes from make build at the top of the project.\n"
	return dir, errors.Join(
		t.Stage(dir),
		writeFile(filepath.Join(dir, "bin", "bootstrap"), binary, 0o755),
		writeFile(filepath.Join(dir, "Makefile"), []byte(makefile), 0o644),
	)
}

// writeFile sets the mode whatever the umask: Lambda runs the binary as another user.
func writeFile(path string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, data, mode), os.Chmod(path, mode))
}

// runTool runs a program in dir, and shows its output only if it fails.
func runTool(ctx context.Context, dir, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s %s: %w\n%s", program, strings.Join(args, " "), err, output)
	}
	return nil
}

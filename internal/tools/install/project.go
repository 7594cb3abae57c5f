// Package install is the part of packaging and installing that needs the checkout: it is what make dist and make submit
// run, from the top of it and with cfn on the PATH. The work in the account is internal/install's.
package install

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"cfn-ecs-capacity/internal/install/archive"
)

// RegistryBinary is where make build puts the function behind the registry types.
const RegistryBinary = "bin/registry/bootstrap"

// WriteSchema writes the type's schema, in its namespace, into dir.
func WriteSchema(t archive.Type, dir string) error {
	return writeFile(filepath.Join(dir, t.Stem()+".json"), t.Document(), 0o644)
}

// Stage replaces dir with a project of this one type, since the CloudFormation CLI knows one type a folder.
func Stage(t archive.Type, dir string) error {
	settings, err := os.ReadFile(".rpdk-config")
	if err == nil {
		settings, err = t.Settings(settings)
	}
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(dir), writeFile(filepath.Join(dir, ".rpdk-config"), settings, 0o644), WriteSchema(t, dir))
}

// stageForSubmit adds what cfn submit packs, and returns the folder.
func stageForSubmit(t archive.Type, binary []byte) (string, error) {
	dir := filepath.Join("_build", t.Folder())
	const makefile = "# The Go plugin packs a Makefile. bin/bootstrap comes from make build at the top of the project.\n"
	return dir, errors.Join(
		Stage(t, dir),
		writeFile(filepath.Join(dir, "bin", "bootstrap"), binary, 0o755),
		writeFile(filepath.Join(dir, "Makefile"), []byte(makefile), 0o644),
	)
}

func built(path string) ([]byte, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("%w: run make build", err)
	}
	return binary, nil
}

// functions packs each function once, by its folder.
type functions map[string][]byte

func (f functions) code(dir string) ([]byte, error) {
	if dir = filepath.Clean(dir); f[dir] != nil {
		return f[dir], nil
	}
	binary, err := built(filepath.Join(dir, "bootstrap"))
	if err == nil {
		f[dir], err = archive.Zip(zip.Deflate, archive.File{Name: "bootstrap", Mode: 0o755, Data: binary})
	}
	return f[dir], err
}

func (f functions) contents(version string, typePackage []archive.File) (*archive.Contents, error) {
	sam, err := os.ReadFile(templateFile)
	if err != nil {
		return nil, err
	}
	return archive.New(version, sam, f.code, typePackage)
}

func writeFile(path string, data []byte, mode os.FileMode) error {
	return archive.File{Name: path, Mode: mode, Data: data}.Write("")
}

// runCFN runs the CloudFormation CLI in dir, and shows its output only if it fails.
func runCFN(ctx context.Context, dir string, args ...string) error {
	cmd := exec.CommandContext(ctx, "cfn", args...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("cfn %s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return nil
}

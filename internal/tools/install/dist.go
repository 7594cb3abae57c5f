package install

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	_ "embed" // For the StackSet's bucket.
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/install/archive"
)

// cdkPackages is where cdk/scripts/pack.js leaves its packages.
const cdkPackages = "_build/cdk/packages"

//go:embed buckets.yml
var bucketsTemplate []byte

// dist collects the files of dist/.
type dist struct {
	functions
	files []archive.File
}

// Dist replaces dist/ with the packages of this version and their checksums. A platform is written as linux/amd64.
func Dist(ctx context.Context, org archive.Org, version string, platforms []string, out io.Writer) error {
	d := dist{functions: functions{}}
	license, err := os.ReadFile("LICENSE")
	if err != nil {
		return err
	}
	licenseFile := archive.File{Name: "LICENSE", Mode: 0o644, Data: license}
	others, err := d.addCommands(platforms, licenseFile)
	if err != nil {
		return err
	}
	others = append(others, licenseFile, archive.File{Name: "buckets.yml", Mode: 0o644, Data: bucketsTemplate})
	if err := errors.Join(d.addInstallation(ctx, org, version, others), d.addCDK()); err != nil {
		return err
	}
	d.add("VERSION", []byte(version+"\n"))
	sums := archive.Sums(d.files)
	err = os.RemoveAll("dist")
	for _, file := range append(d.files, sums) {
		err = errors.Join(err, file.Write("dist"))
	}
	fmt.Fprintf(out, "%s", sums.Data)
	return err
}

func (d *dist) add(name string, data []byte) {
	d.files = append(d.files, archive.File{Name: name, Mode: 0o644, Data: data})
}

// addCommands packs ecscap by itself for each platform, and returns the binaries.
func (d *dist) addCommands(platforms []string, license archive.File) ([]archive.File, error) {
	var commands []archive.File
	for _, platform := range slices.Compact(slices.Sorted(slices.Values(platforms))) {
		path := filepath.Join("bin", platform, "ecscap")
		if platform == runtime.GOOS+"/"+runtime.GOARCH {
			path = "bin/ecscap"
		}
		binary, err := built(path)
		if err != nil {
			return nil, err
		}
		packed, err := tarball(archive.File{Name: "ecscap", Mode: 0o755, Data: binary}, license)
		if err != nil {
			return nil, err
		}
		name := archive.CommandPrefix + strings.ReplaceAll(platform, "/", "-")
		d.add(name+".tar.gz", packed)
		commands = append(commands, archive.File{Name: name, Mode: 0o755, Data: binary})
	}
	return commands, nil
}

// addInstallation adds the release archive, and its packages by themselves.
func (d *dist) addInstallation(ctx context.Context, org archive.Org, version string, others []archive.File) error {
	types := archive.Types(org)
	typePackage, err := d.typePackage(ctx, types[0])
	if err != nil {
		return err
	}
	contents, err := d.contents(version, typePackage)
	if err != nil {
		return err
	}
	packed, err := contents.Pack(org, others...)
	if err != nil {
		return err
	}
	d.add(archive.Folder+".zip", packed)
	for _, t := range types {
		data, err := t.Package(typePackage)
		if err != nil {
			return err
		}
		d.add(t.Stem()+".zip", data)
	}
	d.add("custom.zip", d.functions["bin/custom"])
	d.add("steward.zip", d.functions["bin/steward"])
	return nil
}

// typePackage returns the files that cfn submit would upload. The CLI packs an empty function, since it would neither
// compress the real one nor leave the time out of it.
func (d *dist) typePackage(ctx context.Context, t archive.Type) ([]archive.File, error) {
	dir, err := stageForSubmit(t, nil)
	if err == nil {
		err = runCFN(ctx, dir, "submit", "--dry-run")
	}
	if err != nil {
		return nil, err
	}
	packed, err := os.ReadFile(filepath.Join(dir, t.Stem()+".zip"))
	if err != nil {
		return nil, err
	}
	files, err := archive.Unzip(packed)
	i := slices.IndexFunc(files, func(f archive.File) bool { return f.Name == "handler.zip" })
	if i < 0 {
		return nil, errors.Join(err, errors.New("cfn submit --dry-run has packed no handler.zip"))
	}
	files[i].Data, err = d.code(filepath.Dir(RegistryBinary))
	return files, err
}

func (d *dist) addCDK() error {
	library, err := os.ReadDir(cdkPackages)
	if err != nil {
		return fmt.Errorf("the CDK library's packages, which make dist builds: %w", err)
	}
	for _, file := range library {
		data, err := os.ReadFile(filepath.Join(cdkPackages, file.Name()))
		if err != nil {
			return err
		}
		d.add(file.Name(), data)
	}
	return nil
}

func tarball(files ...archive.File) ([]byte, error) {
	var packed bytes.Buffer
	compressor, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	if err != nil {
		return nil, err
	}
	writer := tar.NewWriter(compressor)
	for _, file := range files {
		header := &tar.Header{Name: file.Name, Mode: int64(file.Mode), Size: int64(len(file.Data)), ModTime: archive.Epoch}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err = errors.Join(writer.Close(), compressor.Close())
	return packed.Bytes(), err
}

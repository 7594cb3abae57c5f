package install

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// epoch is the time on every archived file, so that equal sources give equal archives.
var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// zipVersion is 2.0, the version of the format that a reader needs.
const zipVersion = 20

// cdkPackages is where cdk/scripts/pack.js leaves its packages.
const cdkPackages = "_build/cdk/packages"

type entry struct {
	name string
	mode fs.FileMode
	data []byte
}

// Dist replaces dist/ with the packages of this version and their checksums.
func Dist(ctx context.Context, org Org, version string, out io.Writer) error {
	if err := os.RemoveAll("dist"); err != nil {
		return err
	}
	var sums bytes.Buffer
	add := func(name string, build func() ([]byte, error)) error {
		data, err := build()
		if err != nil {
			return fmt.Errorf("package %s: %w", name, err)
		}
		fmt.Fprintf(io.MultiWriter(&sums, out), "%x  %s\n", sha256.Sum256(data), name)
		return writeFile(filepath.Join("dist", name), data, 0o644)
	}
	for _, t := range org.Types() {
		if err := add(t.stem()+".zip", func() ([]byte, error) { return t.pack(ctx) }); err != nil {
			return err
		}
	}
	if err := errors.Join(
		add("custom.zip", func() ([]byte, error) { return packFunction("bin/custom/bootstrap") }),
		add("steward.zip", func() ([]byte, error) { return packFunction("bin/steward/bootstrap") }),
		add("ecscap-"+runtime.GOOS+"-"+runtime.GOARCH+".tar.gz", packCommand),
		add("VERSION", func() ([]byte, error) { return []byte(version + "\n"), nil }),
	); err != nil {
		return err
	}
	library, err := os.ReadDir(cdkPackages)
	if err != nil {
		return fmt.Errorf("the CDK library's packages, which make dist builds: %w", err)
	}
	for _, file := range library {
		if err := add(file.Name(), func() ([]byte, error) { return os.ReadFile(filepath.Join(cdkPackages, file.Name())) }); err != nil {
			return err
		}
	}
	return writeFile("dist/SHA256SUMS", sums.Bytes(), 0o644)
}

// pack returns what cfn submit would upload.
func (t Type) pack(ctx context.Context) ([]byte, error) {
	dir, err := t.stageForSubmit()
	if err != nil {
		return nil, err
	}
	if err := runTool(ctx, dir, "cfn", "submit", "--dry-run"); err != nil {
		return nil, err
	}
	archive, err := os.ReadFile(filepath.Join(dir, t.stem()+".zip"))
	if err != nil {
		return nil, err
	}
	return undated(archive)
}

// undated returns a zip archive with the same entries and no trace of when it was made, nested archives included.
func undated(archive []byte) ([]byte, error) {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return nil, err
	}
	entries := make([]entry, len(reader.File))
	for i, file := range reader.File {
		data, err := fs.ReadFile(reader, file.Name)
		if err == nil && filepath.Ext(file.Name) == ".zip" {
			data, err = undated(data)
		}
		if err != nil {
			return nil, err
		}
		entries[i] = entry{file.Name, file.Mode(), data}
	}
	return zipOf(zip.Store, entries...)
}

func packFunction(path string) ([]byte, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return zipOf(zip.Deflate, entry{"bootstrap", 0o755, binary})
}

// zipOf gives each entry's size ahead of its data, as the CLI does: a streaming reader cannot find the end of a
// stored entry otherwise.
func zipOf(method uint16, entries ...entry) ([]byte, error) {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: method}
		header.SetMode(e.mode)
		header.SetModTime(epoch) //nolint:staticcheck // CreateRaw reads only the fields that this sets.
		create := writer.CreateHeader
		if method == zip.Store {
			size := uint64(len(e.data))
			header.CRC32, header.CompressedSize64, header.UncompressedSize64 = crc32.ChecksumIEEE(e.data), size, size
			header.ReaderVersion, create = zipVersion, writer.CreateRaw
		}
		file, err := create(header)
		if err != nil {
			return nil, err
		}
		if _, err := file.Write(e.data); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return archive.Bytes(), err
}

func packCommand() ([]byte, error) {
	var archive bytes.Buffer
	compressor := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressor)
	for _, e := range []entry{{name: "bin/ecscap", mode: 0o755}, {name: "LICENSE", mode: 0o644}} {
		data, err := os.ReadFile(e.name)
		if err != nil {
			return nil, err
		}
		header := &tar.Header{Name: filepath.Base(e.name), Mode: int64(e.mode), Size: int64(len(data)), ModTime: epoch}
		if err := writer.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := writer.Write(data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(writer.Close(), compressor.Close())
	return archive.Bytes(), err
}

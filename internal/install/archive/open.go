package archive

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

// ErrNoArchive is the error for a folder or a file that is not the release archive.
var ErrNoArchive = errors.New("it is neither " + Folder + ".zip nor the folder that comes out of that")

// Open reads the archive, packed or unpacked. It uses no file that the checksums do not vouch for.
func Open(name string) (*Contents, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	root := os.DirFS(name)
	if !info.IsDir() {
		packed, err := zip.OpenReader(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w (%w)", name, ErrNoArchive, err)
		}
		defer packed.Close()
		root = packed
	}
	c, err := read(root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

func read(root fs.FS) (*Contents, error) {
	root, err := top(root)
	if err != nil {
		return nil, err
	}
	files, err := verified(root)
	if err != nil {
		return nil, err
	}
	needs := func(name string) ([]byte, error) {
		if data, listed := files[name]; listed {
			return data, nil
		}
		return nil, fmt.Errorf("%s has no checksum of %s: %s", sumsFile, name, downloadAgain)
	}
	version, versionErr := needs(versionFile)
	text, templateErr := needs(templateFile)
	if err := errors.Join(versionErr, templateErr); err != nil {
		return nil, err
	}
	c := &Contents{Version: strings.TrimSpace(string(version)), template: text}
	keys, registrations, err := packagesOf(text)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		data, err := needs(key)
		if err != nil {
			return nil, err
		}
		c.addFunction(File{key, 0o644, data})
	}
	for _, r := range registrations {
		data, err := needs(r.key)
		if err == nil && c.typePackage == nil {
			c.typePackage, err = Unzip(data)
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(c.Orgs, r.Org) {
			c.Orgs = append(c.Orgs, r.Org)
		}
	}
	if c.typePackage == nil {
		return nil, ErrNoArchive
	}
	return c, nil
}

// top returns the folder that has the template, which is the root or the one that unpacking makes.
func top(root fs.FS) (fs.FS, error) {
	for _, dir := range []string{".", Folder} {
		if _, err := fs.Stat(root, path.Join(dir, functionsFolder)); err == nil {
			return fs.Sub(root, dir)
		}
	}
	return nil, ErrNoArchive
}

const downloadAgain = "download and unpack the archive again"

var sumLine = regexp.MustCompile(`(?m)([[:xdigit:]]{64}) [ *](\S+)`)

// verified returns the files that the checksums list, but for the commands, which a user may have moved.
func verified(root fs.FS) (map[string][]byte, error) {
	sums, err := fs.ReadFile(root, sumsFile)
	if err != nil {
		return nil, fmt.Errorf("%w: %s", err, downloadAgain)
	}
	files := map[string][]byte{}
	for _, line := range sumLine.FindAllStringSubmatch(string(sums), -1) {
		sum, name := line[1], line[2]
		if strings.HasPrefix(name, CommandPrefix) {
			continue
		}
		if files[name], err = fs.ReadFile(root, name); err != nil {
			return nil, fmt.Errorf("cannot read %s (%w): %s", name, err, downloadAgain)
		}
		if !strings.EqualFold(sum, fmt.Sprintf("%x", sha256.Sum256(files[name]))) {
			return nil, fmt.Errorf("%s does not match its checksum in %s: %s", name, sumsFile, downloadAgain)
		}
	}
	return files, nil
}

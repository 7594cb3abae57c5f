// Package archive is the release archive: what it holds, the template in it, and reading it back with its checksums
// verified. It calls no AWS API.
package archive

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
)

// The names in the archive.
const (
	// Folder holds everything else.
	Folder = "ecs-capacity"
	// CommandPrefix is followed by a platform, as in ecscap-linux-amd64.
	CommandPrefix = "ecscap-"

	templateFile    = "template.yml"
	versionFile     = "VERSION"
	sumsFile        = "SHA256SUMS"
	functionsFolder = "functions"
	typesFolder     = "types"
)

// Contents is one version of the project, in no namespace yet.
type Contents struct {
	Version string
	// Orgs are the namespaces that the archive's own template registers.
	Orgs []Org

	template  []byte
	functions []File
	// typePackage is the files of one type's package, from which each other's is made.
	typePackage []File
}

// New makes the contents from the project's SAM template. code returns the package of the function with this CodeUri.
// typePackage may be nil if no type is to be registered from these contents.
func New(version string, sam []byte, code func(uri string) ([]byte, error), typePackage []File) (*Contents, error) {
	c := &Contents{Version: version, typePackage: typePackage}
	var err error
	c.template, err = plain(sam, version, func(uri string) (string, error) {
		data, err := code(uri)
		file := keyed(functionsFolder, path.Base(uri), data)
		c.addFunction(file)
		return file.Name, err
	})
	return c, err
}

// addFunction keeps a package once, however many functions run it. At a name that it meets twice, unzip stops to ask.
func (c *Contents) addFunction(code File) {
	if !slices.ContainsFunc(c.functions, func(f File) bool { return f.Name == code.Name }) {
		c.functions = append(c.functions, code)
	}
}

// keyed names a package after its content. A new package is then a change to the template, and none is overwritten
// that the rollback of an upgrade would read.
func keyed(folder, stem string, data []byte) File {
	sum := sha256.Sum256(data)
	return File{fmt.Sprintf("%s/%s-%x.zip", folder, stem, sum[:8]), 0o644, data}
}

// Deployable is a template with the packages that it reads from a bucket, each under its name.
type Deployable struct {
	Template File
	Packages []File
}

// Files returns the template and the packages.
func (d Deployable) Files() []File { return append([]File{d.Template}, d.Packages...) }

// In returns what installs the contents, with the types in these namespaces. With none, it registers no type.
func (c *Contents) In(orgs ...Org) (Deployable, error) {
	packages := slices.Clone(c.functions)
	var registrations []registration
	for _, t := range Types(orgs...) {
		data, err := t.Package(c.typePackage)
		if err != nil {
			return Deployable{}, fmt.Errorf("package %s: %w", t.Name(), err)
		}
		file := keyed(typesFolder, t.Stem(), data)
		packages, registrations = append(packages, file), append(registrations, registration{t, file.Name})
	}
	text, err := registering(c.template, registrations)
	return Deployable{File{templateFile, 0o644, text}, packages}, err
}

// Pack returns the archive, whose template registers the types in this namespace.
func (c *Contents) Pack(org Org, others ...File) ([]byte, error) {
	deployable, err := c.In(org)
	if err != nil {
		return nil, err
	}
	files := slices.Concat(deployable.Files(), others, []File{{versionFile, 0o644, []byte(c.Version + "\n")}})
	files = append(files, Sums(files))
	for i := range files {
		files[i].Name = path.Join(Folder, files[i].Name)
	}
	return Zip(zip.Deflate, files...)
}

// Sums returns the file that sha256sum -c checks.
func Sums(files []File) File {
	var sums bytes.Buffer
	for _, file := range files {
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(file.Data), file.Name)
	}
	return File{sumsFile, 0o644, sums.Bytes()}
}

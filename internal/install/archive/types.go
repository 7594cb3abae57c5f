package archive

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/schema"
)

// Org is the first part of the types' names.
type Org string

var (
	namespace = regexp.MustCompile(`^[A-Za-z0-9]{2,64}$`)
	// reserved is from the CloudFormation API Reference, RegisterType.
	reserved = regexp.MustCompile(`(?i)^(Alexa|AMZN|Amazon|AWS|Custom|Dev)$`)
)

// ParseOrg refuses a namespace that the registry would refuse.
func ParseOrg(name string) (Org, error) {
	if !namespace.MatchString(name) {
		return "", fmt.Errorf("%q is no namespace: write 2 to 64 letters and digits, such as Acme for Acme::ECS::*", name)
	}
	if reserved.MatchString(name) {
		return "", fmt.Errorf("CloudFormation reserves the namespace %q", name)
	}
	return Org(name), nil
}

// Distinct returns the namespaces in order, each once. It refuses two that differ only in letter case, which is a slip,
// and whose log groups would have one name.
func Distinct(orgs []Org) ([]Org, error) {
	orgs = slices.Compact(slices.Sorted(slices.Values(orgs)))
	seen := map[string]Org{}
	for _, org := range orgs {
		folded := strings.ToLower(string(org))
		if other, taken := seen[folded]; taken {
			return nil, fmt.Errorf("the namespaces %s and %s differ only in letter case: write the one that your templates use", other, org)
		}
		seen[folded] = org
	}
	return orgs, nil
}

// Type is one resource type in a namespace.
type Type struct {
	Org    Org
	Schema *schema.Schema
}

// Types returns every type in these namespaces, by namespace and name.
func Types(orgs ...Org) []Type {
	var types []Type
	for _, org := range orgs {
		for _, name := range schema.Names() {
			s, _ := schema.For(name)
			types = append(types, Type{org, s})
		}
	}
	return types
}

// TypeNamed returns false for a name that none of the types has in any namespace.
func TypeNamed(name string) (Type, bool) {
	org, _, _ := strings.Cut(name, "::")
	s, known := schema.For(name)
	t := Type{Org(org), s}
	return t, known && t.Name() == name
}

// Name is the type's name in a template.
func (t Type) Name() string { return string(t.Org) + "::ECS::" + t.Schema.Name }

// Folder is the name of the type's folders.
func (t Type) Folder() string { return strings.ToLower(t.Schema.Name) }

// Stem is how the CloudFormation CLI names the type's files.
func (t Type) Stem() string { return strings.ToLower(strings.ReplaceAll(t.Name(), "::", "-")) }

// Document is the type's schema, in its namespace.
func (t Type) Document() []byte {
	return bytes.ReplaceAll(t.Schema.JSON, []byte("Org::ECS::"), []byte(t.Org+"::ECS::"))
}

// Settings returns the text of a .rpdk-config with this type's name in it.
func (t Type) Settings(other []byte) ([]byte, error) {
	settings := map[string]json.RawMessage{}
	if err := json.Unmarshal(other, &settings); err != nil {
		return nil, fmt.Errorf("read .rpdk-config: %w", err)
	}
	settings["typeName"] = json.RawMessage(`"` + t.Name() + `"`)
	return json.MarshalIndent(settings, "", "    ")
}

// Package makes the type's package out of any other type's. They differ only in the schema and the name, since one
// function serves them all.
func (t Type) Package(other []File) ([]byte, error) {
	files := make([]File, len(other))
	for i, file := range other {
		var err error
		switch file.Name {
		case "schema.json":
			file.Data = t.Document()
		case ".rpdk-config":
			file.Data, err = t.Settings(file.Data)
		}
		if files[i] = file; err != nil {
			return nil, err
		}
	}
	return Zip(zip.Store, files...)
}

package project

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"cfn-ecs-capacity/internal/cfn/template"
)

// assembler reads a cloud assembly and those of its stages.
type assembler struct {
	*Project
	problems template.Problems
	assets   map[string]string
	// found has the stacks in the order of their artifacts' ids.
	found              []*assembled
	stacks, assemblies int
}

type assembled struct {
	*Root
	id           string
	dependencies []string
	// entered and placed mark the progress of the sorting.
	entered, placed bool
}

func openAssembly(given, manifest string) (*Project, template.Problems) {
	a := &assembler{Project: &Project{Path: given, Assembly: true, Store: map[string]string{}}, assets: map[string]string{}}
	err := a.read(manifest, 0)
	for _, s := range a.found {
		if err == nil {
			err = a.place(s)
		}
	}
	if err == nil && len(a.found)+len(a.problems) == 0 {
		err = errors.New("the assembly has no stack with resources")
	}
	if err != nil {
		a.refuse(manifest, err)
	}
	if len(a.problems) > 0 {
		return nil, Distinct(a.problems)
	}
	return a.Project, nil
}

func (a *assembler) refuse(file string, err error) {
	a.problems = append(a.problems, template.ProblemsOf(file, err)...)
}

// read returns an error only for a limit, which ends the reading.
func (a *assembler) read(file string, depth int) error {
	if a.assemblies++; depth > MaxDepth || a.assemblies > MaxStacks {
		return fmt.Errorf("the assembly has more than %d stages, or nests them more than %d levels deep", MaxStacks, MaxDepth)
	}
	var m manifest
	if err := readJSON(file, &m); err != nil {
		a.refuse(file, err)
		return nil
	}
	for _, missing := range m.Missing {
		a.Notes = append(a.Notes, "The CDK has not looked up "+missing.Key+", so the templates have its dummy values.")
	}
	folder := filepath.Dir(file)
	for _, id := range slices.Sorted(maps.Keys(m.Artifacts)) {
		var err error
		switch one := m.Artifacts[id]; one.Type {
		case stackArtifact:
			err = a.addStack(folder, id, one)
		case assetsArtifact:
			a.addAssets(beside(folder, one.Properties.File))
		case assemblyArtifact:
			err = a.read(filepath.Join(folder, one.Properties.DirectoryName, manifestName), depth+1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *assembler) addStack(folder, id string, one artifact) error {
	if a.stacks++; a.stacks > MaxStacks {
		return fmt.Errorf("the assembly has more than %d stacks", MaxStacks)
	}
	p := one.Properties
	name, file := cmp.Or(p.StackName, id), beside(folder, p.TemplateFile)
	_, err := existing(file)
	var t *template.Template
	if err == nil {
		t, err = template.Load(file)
	}
	switch {
	case err != nil && !hasResources(file):
		a.Notes = append(a.Notes, "The stack "+name+" has no resources, and is left out.")
	case err != nil:
		a.refuse(file, err)
	default:
		root := &Root{Template: t, Name: name, Parameters: p.Parameters, Tags: p.Tags, assets: a.assets}
		a.found = append(a.found, &assembled{Root: root, id: id, dependencies: one.Dependencies})
	}
	if p.BootstrapStackVersionSsmParameter != "" {
		a.Store[p.BootstrapStackVersionSsmParameter] = p.RequiresBootstrapStackVersion.String()
	}
	return nil
}

func (a *assembler) addAssets(file string) {
	var m assetManifest
	if err := readJSON(file, &m); err != nil {
		a.refuse(file, err)
	}
	for _, asset := range m.Files {
		for _, destination := range asset.Destinations {
			a.assets[path.Base(destination.ObjectKey)] = beside(filepath.Dir(file), asset.Source.Path)
		}
	}
}

// place adds a stack to the roots, after those that it depends on.
func (a *assembler) place(s *assembled) error {
	switch {
	case s.placed:
		return nil
	case s.entered:
		return fmt.Errorf("the stack %s depends on itself, by way of its dependencies", s.Name)
	}
	s.entered = true
	for _, other := range a.found {
		if !slices.Contains(s.dependencies, other.id) {
			continue
		}
		if err := a.place(other); err != nil {
			return err
		}
		s.Needs = append(s.Needs, other.Name)
	}
	s.placed, a.Roots = true, append(a.Roots, s.Root)
	return nil
}

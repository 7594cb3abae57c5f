// Package schema reads the embedded resource schemas, and converts and validates properties against them.
//
// It validates by itself because a general JSON Schema validator compiles its meta-schemas at every cold start. It
// refuses to load a keyword that it does not implement, and the tests compare its verdicts with a general validator's.
package schema

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"cfn-ecs-capacity/schemas"
)

// Schema is one type's resource schema. It is shared: callers must not change it.
type Schema struct {
	// Name is the last part of the type's name.
	Name string
	// Identifier, CreateOnly and ReadOnly hold top-level property names.
	Identifier, CreateOnly, ReadOnly []string
	// CreateOnlyPaths holds every create-only property, nested ones included.
	CreateOnlyPaths [][]string
	// Taggable says whether the type takes stack tags.
	Taggable bool
	// Root describes the type's properties.
	Root *Node
	// JSON is the document as published.
	JSON []byte

	handlers map[string]handler
}

// document is a schema file.
type document struct {
	Node
	TypeName             string
	PrimaryIdentifier    []string
	CreateOnlyProperties []string
	ReadOnlyProperties   []string
	Tagging              map[string]any
	PropertyTransform    map[string]string
	Handlers             map[string]handler
	Definitions          map[string]*Node
}

type handler struct {
	Permissions      []string
	TimeoutInMinutes int
}

// loaders parses a schema on first use, so that a cold start pays only for the type it serves.
var loaders = func() map[string]func() *Schema {
	all := map[string]func() *Schema{}
	files, err := schemas.FS.ReadDir(".")
	must(err)
	for _, file := range files {
		all[strings.TrimSuffix(file.Name(), ".json")] = sync.OnceValue(func() *Schema { return load(file.Name()) })
	}
	return all
}()

// Names returns the last part of every type's name, sorted.
func Names() []string {
	names := make([]string, 0, len(loaders))
	for _, load := range loaders {
		names = append(names, load().Name)
	}
	slices.Sort(names)
	return names
}

// For returns the schema of a type in any namespace: Org::ECS::CapacityProvider, Custom::CapacityProvider and
// CapacityProvider are the same.
func For(typeName string) (*Schema, bool) {
	name := lastPart(typeName)
	load, ok := loaders[strings.ToLower(name)]
	if !ok || load().Name != name {
		return nil, false
	}
	return load(), true
}

// Permissions returns the IAM actions that the handler of a verb, such as CREATE, may use.
func (s *Schema) Permissions(action string) []string {
	return slices.Clone(s.handlers[strings.ToLower(action)].Permissions)
}

// Timeout returns how long CloudFormation lets an operation of a verb run.
func (s *Schema) Timeout(action string) time.Duration {
	const byDefault = 120
	return time.Duration(cmp.Or(s.handlers[strings.ToLower(action)].TimeoutInMinutes, byDefault)) * time.Minute
}

// At returns the node at a path of property names, or nil. Arrays on the way are looked through, without indexes.
func (s *Schema) At(path []string) *Node {
	node := s.Root
	for _, name := range path {
		node = node.Element().Property(name)
	}
	return node
}

// Unordered reports whether order means nothing in the array at a path of property names.
func (s *Schema) Unordered(path []string) bool {
	node := s.At(path)
	return node != nil && node.InsertionOrder != nil && !*node.InsertionOrder
}

// Replaces reports whether an update from before to after changes a create-only property, at any depth.
// Like CloudFormation it compares what the template says, so a change from a name to its ARN counts.
func (s *Schema) Replaces(before, after map[string]any) bool {
	before, after = s.Typed(before), s.Typed(after)
	return slices.ContainsFunc(s.CreateOnlyPaths, func(path []string) bool {
		return !reflect.DeepEqual(valueAt(before, path), valueAt(after, path))
	})
}

func valueAt(value any, path []string) any {
	for _, name := range path {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

func load(file string) *Schema {
	data, err := schemas.FS.ReadFile(file)
	must(err)
	var doc document
	must(strictDecoder(data).Decode(&doc))
	doc.Type = "object"
	must(doc.link(doc.Definitions))
	return &Schema{
		Name:            lastPart(doc.TypeName),
		Identifier:      topLevel(doc.PrimaryIdentifier),
		CreateOnly:      topLevel(doc.CreateOnlyProperties),
		ReadOnly:        topLevel(doc.ReadOnlyProperties),
		CreateOnlyPaths: paths(doc.CreateOnlyProperties),
		Taggable:        doc.Tagging["taggable"] == true,
		Root:            &doc.Node,
		JSON:            data,
		handlers:        doc.Handlers,
	}
}

func lastPart(typeName string) string {
	return typeName[strings.LastIndexByte(typeName, ':')+1:]
}

func paths(pointers []string) [][]string {
	var all [][]string
	for _, pointer := range pointers {
		all = append(all, strings.Split(strings.TrimPrefix(pointer, "/properties/"), "/"))
	}
	return all
}

func topLevel(pointers []string) []string {
	var names []string
	for _, path := range paths(pointers) {
		if len(path) == 1 {
			names = append(names, path[0])
		}
	}
	return names
}

// must is for faults in the embedded files, which no input can cause and the tests load in full.
func must(err error) {
	if err != nil {
		panic(fmt.Errorf("embedded schema: %w", err))
	}
}

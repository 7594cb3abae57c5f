package convert

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/convert/source"
	"cfn-ecs-capacity/internal/cfn/template"
)

// file is a template under edit.
type file struct {
	*conversion
	*File
	doc *source.Doc
	// written is the template before any edit.
	written source.Node
	// uses are the deployed stacks that have it, and nested the files of the stacks that it nests.
	uses   []*use
	nested map[string]*file

	// leaving has the logical ids that step 2 no longer has, in the order of the file, and kinds says what each is.
	leaving []string
	kinds   map[string]kind
	// origin maps a new logical id to the one that it was made from. made has every new name.
	origin map[string]string
	made   map[string]bool
	// conditions names the conditions that have been added, by what they test.
	conditions map[string]string
}

// use is a deployed stack, with its place in its parent.
type use struct {
	*Stack
	file   *file
	parent *use
	id     string
}

func (c *conversion) open(s *Stack, parent *use, id string) error {
	at := slices.IndexFunc(c.files, func(f *file) bool { return f.File == s.File })
	if at < 0 {
		doc, err := source.Parse(s.File.Text)
		if err != nil {
			return template.Problems{{File: s.File.Path, Cause: "cannot be edited: " + err.Error()}}
		}
		at, c.files = len(c.files), append(c.files, &file{
			conversion: c, File: s.File, doc: doc, written: doc.Root(), nested: map[string]*file{}, kinds: map[string]kind{},
			origin: map[string]string{}, made: map[string]bool{}, conditions: map[string]string{},
		})
	}
	u := &use{s, c.files[at], parent, id}
	if s.Resources != nil {
		u.file.uses = append(u.file.uses, u)
	}
	if parent != nil {
		if other := parent.file.nested[id]; other != nil && other != u.file {
			parent.file.refuse(parent.file.resource(id), "has another template in each stack that uses this one: give each its own")
		}
		parent.file.nested[id] = u.file
	}
	for _, name := range slices.Sorted(maps.Keys(s.Nested)) {
		if err := c.open(s.Nested[name], u, name); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) resources() source.Node { return f.doc.Root().Get("Resources") }

func (f *file) resource(id string) source.Node { return f.resources().Get(id) }

func (f *file) properties(id string) source.Node { return f.resource(id).Get("Properties") }

func (f *file) typeOf(id string) string { return f.written.Get("Resources", id, "Type").Text() }

func (f *file) conditionOf(id string) string {
	return f.written.Get("Resources", id, "Condition").Text()
}

// path keeps nested templates in a folder, so that each step has one file at the top.
func (f *file) path(step string) string {
	name := f.Name + ".yml"
	if f.doc.IsJSON() {
		name = f.Name + ".json"
	}
	if f == f.files[0] {
		return step + "-" + name
	}
	return step + "-nested/" + name
}

// relocate points nested stacks at the files of the same step.
func (f *file) relocate(step string) {
	for _, id := range slices.Sorted(maps.Keys(f.nested)) {
		location := f.nested[id].path(step)
		if f != f.files[0] {
			location = path.Base(location)
		}
		property := f.properties(id).Get((&template.Resource{Type: f.typeOf(id)}).LocationProperty())
		if property.Text() != location {
			property.Set(location)
		}
	}
}

func (f *file) problem(path []string, cause string) template.Problem {
	return template.Problem{File: f.Path, Line: f.written.LineOf(path), Path: strings.Join(path, "."), Cause: cause}
}

func (f *file) refuseAt(path []string, cause string) {
	if p := f.problem(path, cause); !slices.Contains(f.problems, p) {
		f.problems = append(f.problems, p)
	}
}

func (f *file) refuse(n source.Node, format string, args ...any) {
	f.refuseAt(n.Path, fmt.Sprintf(format, args...))
}

func (f *file) note(format string, args ...any) {
	addOnce(&f.plan.Notes, f.prefix()+fmt.Sprintf(format, args...))
}

func (f *file) changed(id, outcome string) { addOnce(&f.plan.Changes, f.prefix()+id+" "+outcome) }

func (f *file) prefix() string {
	if len(f.files) == 1 {
		return ""
	}
	return f.Name + ": "
}

// fresh returns a name that nothing in the template has.
func (f *file) fresh(stem string) string {
	for n, name := 2, stem; ; n, name = n+1, stem+strconv.Itoa(n) {
		taken := slices.ContainsFunc([]string{"Resources", "Parameters", "Conditions"}, func(section string) bool {
			return f.written.Get(section, name).Exists()
		})
		if !taken && !f.made[name] {
			f.made[name] = true
			return name
		}
	}
}

// pin returns a live value: as text where every use of the template has the same, and else as a parameter that the
// parents pass.
func (f *file) pin(stem string, valueOf func(*use) string) any {
	if value, same := f.common(valueOf); same {
		return value
	}
	name := f.fresh(stem)
	f.parameter(name, valueOf)
	return ref(name)
}

func (f *file) common(valueOf func(*use) string) (value string, same bool) {
	value = valueOf(f.uses[0])
	return value, !slices.ContainsFunc(f.uses, func(u *use) bool { return valueOf(u) != value })
}

// parameter declares a parameter, and gives it its value in each use.
func (f *file) parameter(name string, valueOf func(*use) string) {
	declaration := source.Map{source.P("Type", "String")}
	value, same := f.common(valueOf)
	if same {
		declaration = append(declaration, source.P("Default", value))
	}
	f.doc.Root().Get("Parameters", name).Set(declaration)
	for i, u := range f.uses {
		if !same && !slices.ContainsFunc(f.uses[:i], func(other *use) bool { return other.parent.file == u.parent.file && other.id == u.id }) {
			parent := u.parent.file
			parent.properties(u.id).Get("Parameters", name).Set(parent.pin(u.id+name, func(above *use) string {
				if at := slices.IndexFunc(f.uses, func(other *use) bool { return other.parent == above && other.id == u.id }); at >= 0 {
					return valueOf(f.uses[at])
				}
				return "" // A condition leaves the stack out there.
			}))
		}
	}
}

func physical(id string) func(*use) string {
	return func(u *use) string { return u.Resources[id].PhysicalID }
}

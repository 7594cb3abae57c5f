package convert

import (
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/convert/source"
)

// functionExport is the export that the installation makes for the Custom:: resources.
const functionExport = "ecs-capacity-service-token"

// adoption is step 2 of one file.
type adoption struct {
	*file
	// renamed has the new logical id of what is edited in place. Its Ref and its attributes mean what they did.
	renamed map[string]string
	// standIns go before that, by the name of a Ref or a GetAtt.
	standIns map[string]standIn
	// successors has, for all that leaves, what to wait for in its place.
	successors map[string][]string
	members    []*member
}

// adopt writes step 2. Text moves only once the references in it have been rewritten, and logical ids change last.
func (f *file) adopt() {
	f.takeBack()
	a := &adoption{file: f, renamed: map[string]string{}, standIns: map[string]standIn{}, successors: map[string][]string{}}
	for _, id := range f.leaving {
		a.successors[id] = nil
	}
	for _, id := range f.all(group) {
		a.rename(id)
	}
	a.planMembers()
	a.planScaling()
	a.redirect()
	for _, r := range f.resources().Children() {
		if f.kinds[r.Name()] == 0 {
			setWaits(r, a.waitsOf(r.Name(), r.Name()))
		}
	}
	write := map[kind]func(string){
		group: a.writeGroup, provider: a.writeProvider, associations: a.writeMembers, cluster: a.writeCluster, target: a.writeTarget,
		forceDelete: func(id string) {
			f.changed(id, "is dropped without being run. Its function and its role stay, and can go later.")
		},
	}
	for _, id := range f.leaving {
		if do := write[f.kinds[id]]; do != nil && len(f.problems) == 0 {
			do(id)
		}
	}
	for _, id := range f.leaving {
		if name := a.renamed[id]; name != "" {
			f.resource(id).Rename(name)
		} else {
			f.resource(id).Delete()
		}
	}
}

func (a *adoption) rename(id string) string {
	name := a.fresh("Adopted" + id)
	a.renamed[id], a.origin[name], a.successors[id] = name, id, []string{name}
	return name
}

// retype makes a resource one of ours, in place. parts are the other resources that go into it.
func (a *adoption) retype(id, name string, first source.Map, parts ...string) {
	r, typeName := a.resource(id), a.typeName(name)
	a.changed(id, "becomes "+a.renamed[id]+", of the type "+typeName+".")
	if written := r.Get("Type"); written.Borrowed() {
		written.Set(typeName)
	} else {
		a.doc.Edit(func(b source.Batch) {
			b.Respell(written, func(text string) string { return strings.Replace(text, written.Text(), typeName, 1) })
		})
	}
	// A rollback has to reach the handler, which then gives up its claim and leaves AWS alone.
	if r.Get("DeletionPolicy").Text() == "Retain" {
		r.Get("DeletionPolicy").Set("RetainExceptOnCreate")
	}
	setWaits(r, a.waitsOf(a.renamed[id], append([]string{id}, parts...)...))
	r.Get("Properties").Prepend(a.adopting(first)...)
}

// adopting adds what every adopted resource has to the properties that say which it is.
func (a *adoption) adopting(identity source.Map) source.Map {
	if a.Custom {
		identity = slices.Insert(identity, 0, source.P("ServiceToken", source.Call{Name: "Fn::ImportValue", Argument: functionExport}))
	}
	return append(identity, source.P("AdoptExisting", true), source.P("OnDelete", "DELETE"))
}

// naming returns the property that names a resource, unless the template has it. A function that may give no value does
// not count.
func (a *adoption) naming(id, property string) source.Map {
	written := a.properties(id).Get(property)
	switch {
	case !written.Exists():
		written.Delete()
		return source.Map{source.P(property, a.pin(id+"Name", physical(id)))}
	case slices.Contains(targetsIn(written), "AWS::NoValue"):
		written.Set(a.pin(id+"Name", physical(id)))
	}
	return nil
}

// except copies the pairs of a mapping, but for some.
func except(n source.Node, names ...string) source.Map {
	pairs := source.Map{}
	for _, c := range n.Children() {
		if !slices.Contains(names, c.Name()) {
			pairs = append(pairs, c.Pair())
		}
	}
	return pairs
}

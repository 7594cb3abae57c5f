package convert

import (
	"fmt"
	"regexp"
	"slices"

	"cfn-ecs-capacity/internal/cfn"
	"cfn-ecs-capacity/internal/cfn/convert/source"
	"cfn-ecs-capacity/internal/cfn/template"
)

var (
	deletesGroup  = regexp.MustCompile(`(?i)delete[-_]?auto[-_]?scaling[-_]?group`)
	namedToDelete = regexp.MustCompile(`(?i)(asg|group)\w*(destroy|delet)|(destroy|delet)\w*(asg|group)|force-?delet`)
)

// chooseCustom finds the custom resources that delete a group: by their name, or by the call in their function or its
// policy. Any other that names a group could do so too, and an adoption accepts it only if it is retained.
func (f *file) chooseCustom() {
	for _, r := range f.resources().Children() {
		id, typeName := r.Name(), r.Get("Type").Text()
		_, ours := template.SchemaOf(typeName)
		if ours || !template.IsCustom(typeName) && typeName != "AWS::CloudFormation::CustomResource" || !f.deployed(id) {
			continue
		}
		deletes, named := namedToDelete.MatchString(id+" "+typeName), f.groupsNamedBy(r)
		for _, helper := range f.helpersOf(id) {
			if deletesGroup.MatchString(fmt.Sprint(f.resource(helper).Plain())) {
				deletes, named = true, append(named, f.groupsNamedBy(f.resource(helper))...)
			}
		}
		converted := slices.ContainsFunc(named, func(other string) bool { return f.kinds[other] == group })
		switch {
		case deletes && converted && slices.ContainsFunc(f.groupsNamedBy(r), func(other string) bool { return f.kinds[other] != group }):
			f.refuse(r, "deletes a group that is adopted and one that stays native: give each its own resource")
		case deletes && (converted || len(named) == 0 && f.passedGroup(r)):
			f.kinds[id] = forceDelete
		case converted && !cfn.Retains(r.Get("DeletionPolicy").Text()):
			f.refuse(r, "is a custom resource that names a group, and may delete it. Give it DeletionPolicy: Retain, "+
				"and deploy that first")
		}
	}
}

// helpersOf returns the functions, roles and policies that a custom resource runs with.
func (f *file) helpersOf(id string) []string {
	return f.reach(id, func(other string) bool {
		return slices.Contains([]string{"AWS::Lambda::Function", "AWS::Serverless::Function", "AWS::IAM::Role", "AWS::IAM::Policy"}, f.typeOf(other))
	})
}

// groupsNamedBy goes by references, and by names that are written out.
func (f *file) groupsNamedBy(r source.Node) []string {
	var ids []string
	named := targetsIn(r.Get("Properties"))
	r.Get("Properties").Walk(func(n source.Node) { named = append(named, n.Text()) })
	for _, other := range f.resources().Children() {
		if id := other.Name(); f.typeOf(id) == groupType && f.deployed(id) && (slices.Contains(named, id) ||
			slices.ContainsFunc(f.uses, func(u *use) bool { return physical(id)(u) != "" && slices.Contains(named, physical(id)(u)) })) {
			ids = append(ids, id)
		}
	}
	return ids
}

var aboutGroups = regexp.MustCompile(`(?i)asg|auto-?scaling`)

// passedGroup reports whether a resource is about a group that another template has.
func (f *file) passedGroup(r source.Node) bool {
	return aboutGroups.MatchString(r.Name() + fmt.Sprint(r.Plain()))
}

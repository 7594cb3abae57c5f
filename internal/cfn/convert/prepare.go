package convert

import (
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/awsapi/tags"
	"cfn-ecs-capacity/internal/cfn"
	"cfn-ecs-capacity/internal/cfn/convert/source"
)

// asideKey is where in a resource's Metadata step 1 keeps what it has set aside, so that step 2 can be made from step 1.
const asideKey = "ecs-capacity:set-aside"

// prepare writes step 1.
func (f *file) prepare() {
	for _, id := range f.leaving {
		prepared := marked(f.resource(id))
		f.retain(f.resource(id))
		if f.kinds[id] == group && !prepared {
			f.setPolicyAside(id)
		}
	}
	for _, id := range f.all(group) {
		f.refuseInit(id)
		if !f.TagOutside {
			f.tag(id)
		}
	}
	f.listUntagged()
	for _, r := range f.resources().Children() {
		if image := imageOf(r); f.deployed(r.Name()) && f.resolvesAnew(image) {
			f.holdImage(r.Name(), image)
		}
	}
}

func marked(r source.Node) bool {
	return r.Get("DeletionPolicy").Text() == "Retain" && strings.EqualFold(r.Get("Metadata", cfn.RetainedKey).Text(), "true")
}

// keptPolicy returns the DeletionPolicy that the owner has chosen, before any step 1.
func keptPolicy(r source.Node) source.Node {
	if marked(r) {
		return r.Get("Metadata", asideKey, "DeletionPolicy")
	}
	return r.Get("DeletionPolicy")
}

func (f *file) retain(r source.Node) {
	if marked(r) {
		return
	}
	f.plan.Prepared = false
	own := r.Get("DeletionPolicy")
	own.SetAfter("Type", "Retain")
	if !r.Get("Metadata").Exists() {
		r.Get("Metadata").SetAfter("DeletionPolicy", source.Map{source.P(cfn.RetainedKey, true)})
	} else {
		r.Get("Metadata", cfn.RetainedKey).Set(true)
	}
	if own.Exists() {
		r.Get("Metadata", asideKey, own.Name()).Set(own.Copy())
	}
}

// setPolicyAside keeps step 1 from replacing hosts if any value that CloudFormation reads again, as from SSM, has changed.
func (f *file) setPolicyAside(id string) {
	policy := f.resource(id).Get("UpdatePolicy")
	if !policy.Exists() {
		return
	}
	if sizes := policy.Get("AutoScalingScheduledAction"); sizes.Exists() {
		policy.Set(source.Map{sizes.Pair()})
	} else {
		policy.Delete()
	}
	f.resource(id).Get("Metadata", asideKey, policy.Name()).Set(policy.Copy())
}

// tag opens a group to the roles. That updates the native group, which would set a declared DesiredCapacity over
// whatever scaling has made of it.
func (f *file) tag(id string) {
	list := f.properties(id).Get("Tags")
	if slices.ContainsFunc(list.Children(), func(n source.Node) bool { return n.Get("Key").Text() == tags.Manage }) {
		return
	}
	f.plan.Prepared = false
	tag := source.Map{source.P("Key", tags.Manage), source.P("Value", "true"), source.P("PropagateAtLaunch", false)}
	if list.Exists() {
		list.InsertAfter("", tag)
	} else {
		list.Set(source.List{tag})
	}
	if desired := f.properties(id).Get("DesiredCapacity"); desired.Exists() {
		desired.Delete()
		f.resource(id).Get("Metadata", asideKey, desired.Name()).Set(desired.Copy())
	}
}

func (f *file) listUntagged() {
	for _, u := range f.uses {
		for _, id := range f.leaving {
			name := physical(id)(u)
			switch backing := f.live.Providers[name].Group; {
			case f.kinds[id] == group && f.TagOutside:
				addOnce(&f.plan.Untagged, name)
			case f.kinds[id] == provider && !f.adopts(backing):
				addOnce(&f.plan.Untagged, backing)
			}
		}
	}
}

func (c *conversion) adopts(groupName string) bool {
	return slices.ContainsFunc(c.files, func(f *file) bool {
		return slices.ContainsFunc(f.all(group), func(id string) bool {
			return slices.ContainsFunc(f.uses, func(u *use) bool { return physical(id)(u) == groupName })
		})
	})
}

// refuseInit refuses a group whose hosts may read its Metadata. They ask by its logical id, which cannot outlive its type.
func (f *file) refuseInit(id string) {
	if init := f.written.Get("Resources", id, "Metadata", "AWS::CloudFormation::Init"); init.Exists() {
		f.refuse(init, "new hosts would not find this once the group has another logical id, and other user data would be a new "+
			"launch template version: first move it to the launch template's Metadata, name that in cfn-init's --resource, and deploy that")
	}
}

func imageOf(r source.Node) source.Node {
	switch r.Get("Type").Text() {
	case "AWS::EC2::LaunchTemplate":
		return r.Get("Properties", "LaunchTemplateData", "ImageId")
	case "AWS::AutoScaling::LaunchConfiguration":
		return r.Get("Properties", "ImageId")
	}
	return source.Node{}
}

// resolvesAnew reports whether a value may come from SSM, here or through a parent, and so change with any update.
func (f *file) resolvesAnew(value source.Node) bool {
	if !value.Exists() || heldImage(value).Exists() {
		return false
	}
	dynamic := false
	value.Walk(func(n source.Node) { dynamic = dynamic || strings.Contains(n.Text(), "{{resolve:") })
	return dynamic || slices.ContainsFunc(targetsIn(value), func(name string) bool {
		return strings.HasPrefix(f.written.Get("Parameters", name, "Type").Text(), "AWS::SSM::Parameter::Value") ||
			slices.ContainsFunc(f.uses, func(u *use) bool {
				return u.parent != nil && u.parent.file.resolvesAnew(u.parent.file.written.Get("Resources", u.id, "Properties", "Parameters", name))
			})
	})
}

// holdImage keeps step 1 at the deployed image: under a native UpdatePolicy, a newer one would replace every host.
func (f *file) holdImage(id string, image source.Node) {
	live := func(u *use) string { return f.live.Images[physical(id)(u)] }
	if slices.ContainsFunc(f.uses, func(u *use) bool { return !strings.HasPrefix(live(u), "ami-") }) {
		f.refuse(image, "comes from SSM and may have changed, and the deployed image is not known: write the image's id, and deploy that first")
		return
	}
	held := fn("Select", 0, source.List{f.pin(id+"Image", live), image.Copy()})
	f.doc.Edit(func(b source.Batch) { b.Replace(image.Now(), held) })
}

// heldImage returns what holdImage has set aside.
func heldImage(image source.Node) source.Node {
	name, argument := image.Call()
	if name != "Fn::Select" || argument.Get("0").Text() != "0" || len(argument.Get("1").Children()) != 2 {
		return source.Node{}
	}
	if held := argument.Get("1", "0"); !strings.HasPrefix(held.Text(), "ami-") && !strings.HasSuffix(refOf(held), "Image") {
		return source.Node{}
	}
	return argument.Get("1", "1")
}

// takeBack undoes a step 1 that the source has, but for the tag.
func (f *file) takeBack() {
	for _, id := range f.leaving {
		r := f.resource(id)
		if !marked(r) {
			continue
		}
		if desired := r.Get("Metadata", asideKey, "DesiredCapacity"); desired.Exists() {
			r.Get("Properties", desired.Name()).SetAfter("MaxSize", desired.Copy())
		}
		if policy := r.Get("Metadata", asideKey, "UpdatePolicy"); policy.Exists() {
			r.Get(policy.Name()).Set(policy.Copy())
		}
		if own := keptPolicy(r); own.Exists() {
			r.Get("DeletionPolicy").Set(own.Copy())
		} else {
			r.Get("DeletionPolicy").Delete()
		}
		r.Get("Metadata", asideKey).Delete()
		r.Get("Metadata", cfn.RetainedKey).Delete()
	}
	for _, r := range f.resources().Children() {
		image := imageOf(r)
		if own := heldImage(image); f.resolvesAnew(own) {
			f.doc.Edit(func(b source.Batch) { b.Replace(image.Now(), own.Copy()) })
			image = own
		}
		if f.resolvesAnew(image) {
			f.note("The image of %s comes from SSM. Step 1 holds it at the deployed one. Step 2 reads SSM again. If the image has "+
				"changed, an adopted group gives it to new hosts only, until its next update rolls the others.", r.Name())
		}
	}
}

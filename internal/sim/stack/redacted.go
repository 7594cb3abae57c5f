package stack

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/inventory/redact"
	"cfn-ecs-capacity/internal/sim/native"
)

// Keep completes the input for an update of a snapshot's stack: the parameters and the tags that it leaves out keep their
// deployed values. Any other stack's input stays as it is.
func (r *Runner) Keep(name string, in Input) Input {
	s := r.stacks[name]
	if s == nil || s.deployed == nil {
		return in
	}
	given := in.Parameters
	in.Parameters = map[string]string{}
	maps.Copy(in.Parameters, given)
	for _, p := range s.deployed.Parameters {
		value, isGiven := given[p.Key]
		switch {
		case !in.Template.HasParameter(p.Key):
		case !isGiven:
			in.Parameters[p.Key] = p.Value
		case p.Value == redact.Hidden && value != p.Value:
			r.note(fmt.Sprintf("The deployed value of the NoEcho parameter %s is not known, so the one given counts as unchanged. --then %[1]s=VALUE rehearses a change.", p.Key))
		}
	}
	if len(in.Tags) == 0 {
		in.Tags = s.current.tags
	}
	in = r.spelledOut(in)
	r.noteKept(s.deployed, in)
	return in
}

func (r *Runner) noteKept(d *deployed, in Input) {
	for _, p := range d.Parameters {
		value := in.Parameters[p.Key]
		if !in.Template.HasParameter(p.Key) || d.plan == nil || !r.from.Same(p.Value, value) {
			continue
		}
		was, _ := d.plan.template.Default(p.Key)
		if is, has := in.Template.Default(p.Key); has && !r.from.Same(was, is) && is != value {
			r.note(fmt.Sprintf("The parameter %s has a new default, but keeps its deployed value. -p %[1]s=VALUE changes it.", p.Key))
		}
	}
}

// spelledOut turns the digests among the parameters back into text, where the template or the snapshot has that text:
// a condition or a mapping compares them with it. A digest that is left equals none of those texts.
func (r *Runner) spelledOut(in Input) Input {
	plain := map[string]string{}
	learn := func(text string) {
		for _, one := range append(strings.Split(text, ","), text) {
			one = strings.TrimSpace(one)
			plain[r.from.Salt.Text(one)] = one
		}
	}
	for _, text := range in.Template.Texts() {
		learn(text)
	}
	for _, c := range r.from.Clusters {
		learn(c.Name)
	}
	var digests []string
	for name, value := range in.Parameters {
		items := strings.Split(value, ",")
		for i, item := range items {
			if text, known := plain[item]; known {
				items[i] = text
			}
		}
		if in.Parameters[name] = strings.Join(items, ","); redact.Has(in.Parameters[name]) {
			digests = append(digests, name)
		}
	}
	in.Template = in.Template.Unconstrained(digests)
	return in
}

// keepPassed gives a snapshot's nested stack the deployed value of each parameter that its parent passes as before. What
// the parent works out may be a stand-in for it.
func (r *Runner) keepPassed(j job, in Input) Input {
	if r.from == nil {
		return in
	}
	if j.previous == nil || j.resource.nested.deployed == nil {
		return r.spelledOut(in)
	}
	before, _ := j.previous.Properties["Parameters"].(map[string]any)
	after, _ := j.resource.Properties["Parameters"].(map[string]any)
	for _, p := range j.resource.nested.current.parameters {
		if value, passed := after[p.Name]; passed && !p.NoEcho && reflect.DeepEqual(before[p.Name], value) &&
			(!r.from.Same(p.Value, in.Parameters[p.Name]) || !redact.Has(p.Value)) {
			in.Parameters[p.Name] = p.Value
		}
	}
	return r.spelledOut(in)
}

// storeFor adds what a snapshot's stack last read from SSM to what the user has given.
func (r *Runner) storeFor(s *Stack, in Input) map[string]string {
	if s.deployed == nil {
		return r.options.Store
	}
	store := map[string]string{}
	for _, p := range s.deployed.Parameters {
		name, given := in.Parameters[p.Key]
		if !given {
			name, _ = in.Template.Default(p.Key)
		}
		if _, set := r.options.Store[name]; !set && p.Resolved != "" && r.from.Same(p.Value, name) {
			store[name] = p.Resolved
			r.note(fmt.Sprintf("The parameter %s keeps what its SSM parameter held at the last deployment. AWS reads it again in every update: "+
				"--value %s=VALUE rehearses a newer one.", p.Key, name))
		}
	}
	maps.Copy(store, r.options.Store)
	return store
}

// reveal rewrites what an update leaves unchanged in a resource as the update has it, so that from here on a digest and
// its text differ for nobody.
func (r *Runner) reveal(old, next *Resource) {
	if old == nil || !old.redacted {
		return
	}
	same := r.from.Same
	if old.Properties == nil { // An inert resource that could not be worked out from digests.
		old.Properties = next.Properties
	}
	old.Properties, _ = revealed(old.Properties, next.Properties, same).(map[string]any)
	if maps.EqualFunc(old.tags, next.tags, func(a, b string) bool { return same(a, b) }) {
		old.tags = next.tags
	}
}

// launchable returns a resource's properties with user data that a host can boot from, which digests are not.
func (r *Runner) launchable(resource *Resource) map[string]any {
	if !resource.redacted {
		return resource.Properties
	}
	return native.WithHeldUserData(r.from, &native.Resource{Type: resource.Type, ID: resource.PhysicalID, Properties: resource.Properties, Attributes: resource.attributes})
}

func revealed(held, given any, same func(held, given any) bool) any {
	if same(held, given) {
		return given
	}
	switch held := held.(type) {
	case map[string]any:
		given, _ := given.(map[string]any)
		members := make(map[string]any, len(held))
		for name, member := range held {
			members[name] = revealed(member, given[name], same)
		}
		return members
	case []any:
		given, _ := given.([]any)
		items := slices.Clone(held)
		for i, item := range held {
			if at := slices.IndexFunc(given, func(other any) bool { return same(item, other) }); at >= 0 {
				items[i] = given[at]
			} else if i < len(given) {
				items[i] = revealed(item, given[i], same)
			}
		}
		return items
	}
	return held
}

// keepOutputs gives a snapshot's stack the real value of each output that it works out as before.
func (r *Runner) keepOutputs(s *Stack, outputs []template.Output) {
	if s.deployed == nil {
		return
	}
	for _, held := range s.deployed.Outputs {
		for i, o := range outputs {
			asBefore := slices.ContainsFunc(s.deployed.evaluated, func(e template.Output) bool { return e.Name == held.Key && r.from.Same(e.Value, o.Value) })
			exported := o.Export != "" && r.from.Same(held.ExportName, o.Export)
			if exported {
				outputs[i].Export = held.ExportName
			}
			if (exported || o.Name == held.Key) && (asBefore || r.from.Same(held.Value, o.Value)) {
				outputs[i].Value = held.Value
			}
		}
	}
}

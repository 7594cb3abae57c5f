// Package tags works out which tags a resource should have, and which of those it has are its own.
package tags

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/schema"
)

const (
	// Mark holds the token of the create that made a group or provider.
	Mark = "ecs-capacity:created-by"
	// Manage lets the roles change a group that they did not create, when its value is "true". Only its owner sets it.
	Manage = "ecs-capacity:manage"
	// Move keeps a service from being moved, when its value is "never".
	Move = "ecs-capacity:move"
	// ECSManaged lets ECS act on a group and count its instances (ECS Developer Guide, "Automatically manage Amazon ECS
	// capacity with cluster auto scaling").
	ECSManaged = "AmazonECSManaged"
)

// Tag is a tag as templates give it. Only a group's tags propagate.
type Tag struct {
	Key               string
	Value             string
	PropagateAtLaunch *bool `json:",omitempty"`
}

// Set is tags by key.
type Set map[string]Tag

// setOf returns the set of the given tags. Of two with one key, the later counts.
func setOf(list []Tag) Set {
	set := Set{}
	for _, tag := range list {
		set[tag.Key] = tag
	}
	return set
}

// Wanted returns the stack's tags overlaid with the resource's own.
func Wanted(stack map[string]string, declared []Tag) Set {
	set := Set{}
	for key, value := range stack {
		if !reserved(key) {
			set[key] = Tag{Key: key, Value: value}
		}
	}
	maps.Copy(set, setOf(declared))
	return set
}

// List returns the tags in order of key.
func (s Set) List() []Tag {
	return slices.SortedFunc(maps.Values(s), func(a, b Tag) int { return strings.Compare(a.Key, b.Key) })
}

// Diff returns the tags to write and the keys to remove. Only keys that we once wanted are removed: any other tag is
// someone else's. Manage stays too, since without it neither the operation nor its rollback could go on.
func Diff(live, wanted, earlier Set) (write []Tag, remove []string) {
	for _, tag := range wanted.List() {
		has, ok := live[tag.Key]
		if !ok || has.Value != tag.Value || has.Propagates() != tag.Propagates() {
			write = append(write, tag)
		}
	}
	for _, tag := range earlier.List() {
		_, kept := wanted[tag.Key]
		if _, has := live[tag.Key]; has && !kept && tag.Key != Manage {
			remove = append(remove, tag.Key)
		}
	}
	return write, remove
}

// Propagates reports whether new instances get the tag. They do unless it says otherwise.
func (t Tag) Propagates() bool { return t.PropagateAtLaunch == nil || *t.PropagateAtLaunch }

// Reported returns the live tags that belong in a model: not those that AWS, the stack or the handlers put there,
// nor Manage, unless the template declares them too.
func Reported(live Set, stack map[string]string, declared []Tag) []Tag {
	own := setOf(declared)
	return slices.DeleteFunc(live.List(), func(tag Tag) bool {
		_, isOwn := own[tag.Key]
		_, isStacks := stack[tag.Key]
		return !isOwn && (isStacks || reserved(tag.Key) || tag.Key == ECSManaged || tag.Key == Manage)
	})
}

func reserved(key string) bool { return key == Mark || strings.HasPrefix(strings.ToLower(key), "aws:") }

// Check returns what is wrong with the declared tags at path.
func Check(declared []Tag, path ...string) []schema.Problem {
	var problems []schema.Problem
	for i, tag := range declared {
		at := append(slices.Clone(path), strconv.Itoa(i), "Key")
		if reserved(tag.Key) {
			problems = append(problems, schema.Problem{Path: at, Cause: "is reserved: choose another key"})
		} else if _, twice := setOf(declared[:i])[tag.Key]; twice {
			problems = append(problems, schema.Problem{Path: at, Cause: "is given twice"})
		}
	}
	return problems
}

package verdict

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// usualDrain is the default of Drain.TimeoutMinutes.
const usualDrain = 45 * time.Minute

// thing is a group or a capacity provider.
type thing struct{ kind, name string }

const (
	aGroup    = "group"
	aProvider = "capacity provider"
)

// declaration is what a template says of a group or a provider.
type declaration struct {
	thing
	// root is the stack that its own is nested in, or else its own.
	stack, root string
	ours        bool
	properties  map[string]any
	// held is false once the resource has left its stack.
	held bool
}

// kindOf returns aGroup, aProvider or "", and whether the type is one of this project's.
func kindOf(typeName string) (kind string, ours bool) {
	if s, isOurs := template.SchemaOf(typeName); isOurs {
		typeName, ours = s.Name, true
	}
	switch typeName {
	case "AutoScalingGroup", "AWS::AutoScaling::AutoScalingGroup":
		return aGroup, ours
	case "CapacityProvider", "AWS::ECS::CapacityProvider":
		return aProvider, ours
	}
	return "", ours
}

func (d declaration) at(path ...string) any {
	var node any = d.properties
	for _, name := range path {
		object, _ := node.(map[string]any)
		node = object[name]
	}
	return node
}

// text returns "" for a property that is absent.
func (d declaration) text(path ...string) string {
	text, _ := d.at(path...).(string)
	return text
}

// word returns a value of an enumeration, or a boolean, which a template may write in any letter case.
func (d declaration) word(path ...string) string { return strings.ToUpper(d.text(path...)) }

func (d declaration) number(path ...string) (int, bool) {
	n, err := strconv.ParseFloat(d.text(path...), 64)
	return int(n), err == nil
}

// group is the group that the resource is, or is backed by.
func (d declaration) group() string {
	if d.kind == aGroup {
		return d.name
	}
	return groupName(d.text("AutoScalingGroupProvider", "AutoScalingGroupName") + d.text("AutoScalingGroupProvider", "AutoScalingGroupArn"))
}

// groupName takes a group's name or its ARN.
func groupName(ref string) string {
	if _, name, isARN := strings.Cut(ref, ":autoScalingGroupName/"); isARN {
		return name
	}
	return ref
}

// covers reports whether the resource stands for a thing that is, or is backed by, this group.
func (d declaration) covers(t thing, group string) bool {
	return d.thing == t || d.kind == aGroup && d.name == group && d.at("CapacityProvider") != nil
}

// templates follows what the stacks declare, and with that the waivers.
type templates struct {
	runner *stack.Runner
	// declared has each resource that a stack holds, and the last word on those that have left.
	declared []declaration
	// asleep holds the groups that a scheduled action has set to zero, until they grow again.
	asleep map[string]bool
}

func newTemplates(runner *stack.Runner) *templates {
	return &templates{runner: runner, asleep: map[string]bool{}}
}

func (t *templates) onEvent(e stack.Event) {
	if kind, _ := kindOf(e.Type); kind == "" && e.LogicalID != "" {
		return
	}
	t.read(e.Stack)
	if e.LogicalID != "" || e.Status.Busy() {
		return
	}
	// A nested stack has no event when a cleanup gives it up.
	nested := map[string]bool{}
	for _, d := range slices.Clone(t.declared) {
		if d.held && d.root == e.Stack && d.stack != d.root && !nested[d.stack] {
			nested[d.stack] = true
			t.read(d.stack)
		}
	}
}

// read takes in what a stack holds now.
func (t *templates) read(name string) {
	var held []declaration
	if s := t.runner.Stack(name); s != nil {
		for _, r := range s.Held() {
			if kind, ours := kindOf(r.Type); kind != "" {
				held = append(held, declaration{thing{kind, r.PhysicalID}, s.Name, s.RootName(), ours, r.Properties, true})
			}
		}
	}
	for i := range t.declared {
		if t.declared[i].stack == name {
			t.declared[i].held = false
		}
	}
	t.declared = append(slices.DeleteFunc(t.declared, func(old declaration) bool {
		return !old.held && slices.ContainsFunc(held, func(d declaration) bool { return d.thing == old.thing && d.ours == old.ours })
	}), held...)
}

func (t *templates) onResize(r compute.Resize) {
	t.asleep[r.Group] = r.To.Desired == 0 && (r.By.Name == compute.Schedule || t.asleep[r.Group])
}

// about returns what is said of a group and of the providers that it backs.
func (t *templates) about(group string) []declaration {
	var found []declaration
	for _, d := range t.declared {
		if d.group() == group {
			found = append(found, d)
		}
	}
	return found
}

// groupsOf returns the groups that a stack or one nested in it holds, or holds a provider of.
func (t *templates) groupsOf(stackName string) []string {
	var groups []string
	for _, d := range t.declared {
		if d.held && (d.stack == stackName || d.root == stackName) {
			groups = append(groups, d.group())
		}
	}
	return groups
}

// terminates reports whether OnTimeout: TERMINATE covers a host of the group. It covers only one that we had drained.
func (t *templates) terminates(group string, drainedBy compute.Actor) bool {
	return drainedBy.Product && slices.ContainsFunc(t.about(group), func(d declaration) bool {
		return d.word("Drain", "OnTimeout") == "TERMINATE" || d.word("ScaleIn", "OnTimeout") == "TERMINATE" && drainedBy.Name == steward
	})
}

func (t *templates) stopsStandaloneTasks(group string) bool {
	return slices.ContainsFunc(t.about(group), func(d declaration) bool { return d.word("Drain", "StandaloneTasks") == "STOP" })
}

// drainTimeout is the longest that a template lets a drain of the group take.
func (t *templates) drainTimeout(group string) time.Duration {
	longest := usualDrain
	for _, d := range t.about(group) {
		minutes, _ := d.number("Drain", "TimeoutMinutes")
		longest = max(longest, time.Duration(minutes)*time.Minute)
	}
	return longest
}

package verdict

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
)

// leaks finds what a stack has made and no stack holds. It goes by the calls, so it also finds what a failed create
// never reported.
type leaks struct {
	world     *compute.World
	templates *templates
	// made holds what stacks have made, and no template has let go.
	made []creation
}

// creation is a thing with the group that it is, or is backed by.
type creation struct {
	thing
	group string
}

func newLeaks(world *compute.World, t *templates) *leaks { return &leaks{world: world, templates: t} }

func (l *leaks) onWrite(c *cloud.Call) {
	var created creation
	switch in := c.Input.(type) {
	case *autoscaling.CreateAutoScalingGroupInput:
		created = creation{thing{aGroup, *in.AutoScalingGroupName}, *in.AutoScalingGroupName}
	case *ecs.CreateCapacityProviderInput:
		created.thing = thing{aProvider, aws.ToString(in.Name)}
		if backing := in.AutoScalingGroupProvider; backing != nil {
			created.group = groupName(aws.ToString(backing.AutoScalingGroupArn))
		}
	default:
		return
	}
	l.made = slices.DeleteFunc(l.made, func(m creation) bool { return m.thing == created.thing })
	if c.Principal.Product || c.Principal.Name == cloudFormation {
		l.made = append(l.made, created)
	}
}

// onEvent applies the waivers: a policy of Retain, by which CloudFormation skips the delete, and OnDelete: RELEASE.
func (l *leaks) onEvent(e stack.Event) {
	if e.Status != stack.DeleteSkipped && e.Status != stack.DeleteComplete {
		return
	}
	kind, _ := kindOf(e.Type)
	for _, d := range l.templates.declared {
		if d.stack == e.Stack && d.thing == (thing{kind, e.PhysicalID}) && (e.Status == stack.DeleteSkipped || d.word("OnDelete") == "RELEASE") {
			l.made = slices.DeleteFunc(l.made, func(m creation) bool { return d.covers(m.thing, m.group) })
		}
	}
}

func (l *leaks) findings() []finding {
	var found []finding
	for _, t := range l.made {
		if slices.ContainsFunc(l.templates.declared, func(d declaration) bool { return d.held && d.covers(t.thing, t.group) }) {
			continue
		}
		harm := Harm{Kind: Leaked, Subject: t.name, Group: t.group, Detail: "the " + t.kind + " has left its stack and is still there"}
		var exists bool
		if t.kind == aGroup {
			_, exists = l.world.Group(t.name)
			harm.Detail += ", with " + count(len(l.world.Hosts(t.name)), "host")
		} else {
			_, exists = l.world.Provider(t.name)
		}
		if exists {
			found = append(found, finding{Harm: harm, key: t.kind + " " + t.name})
		}
	}
	return found
}

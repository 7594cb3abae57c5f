package verdict

import (
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/native"
	"cfn-ecs-capacity/internal/sim/stack"
)

// Some settings of a group, as Harm.Setting names them.
const (
	MinSize          = "MinSize"
	MaxSize          = "MaxSize"
	DesiredCapacity  = "DesiredCapacity"
	protectsNew      = "NewInstancesProtectedFromScaleIn"
	providerSettings = "provider"
	// resumed, before a process, is the setting that it has been resumed.
	resumed = "resumed "
)

// settings remembers who wrote each setting of each group, so that what an operation has left can be told from what a
// person, a schedule or ECS has set.
type settings struct {
	world     *compute.World
	now       func() time.Time
	templates *templates
	groups    map[string]*written
}

// written is what has been written to one group.
type written struct {
	// by has the last writer of each setting, process and host's protection.
	by map[string]compute.Actor
	// theirs has each bound as it was before we changed it.
	theirs map[string]int
	// protected has the protection last written to each host, since the account settled or the group lost a provider.
	protected map[string]bool
	// stewardAt is when the steward last wrote.
	stewardAt time.Time
	// start is set from the beginning of an operation until the account has settled.
	start *start
}

// start is a group as an operation found it.
type start struct {
	at time.Time
	// size is raised to any desired capacity that others have set since.
	size       int
	types      []string
	protected  map[string]bool
	rolledBack bool
	// abandoned is when the operation ended in a failed rollback or delete, or its cleanup did, which the steward may yet undo.
	abandoned time.Time
}

func newSettings(world *compute.World, now func() time.Time, t *templates) *settings {
	return &settings{world: world, now: now, templates: t, groups: map[string]*written{}}
}

func (s *settings) of(group string) *written {
	if s.groups[group] == nil {
		s.groups[group] = &written{by: map[string]compute.Actor{}, theirs: map[string]int{}, protected: map[string]bool{}}
	}
	return s.groups[group]
}

func (s *settings) begin(groups []string) {
	for _, name := range groups {
		size, types := s.measure(name)
		began := &start{at: s.now(), size: size, types: types, protected: map[string]bool{}}
		for _, h := range s.world.Hosts(name) {
			began.protected[h.InstanceID] = h.Protected
		}
		s.of(name).start = began
	}
}

func (s *settings) end(groups []string, status stack.Status) {
	for _, name := range groups {
		if began := s.of(name).start; began != nil {
			began.rolledBack = status == stack.UpdateRollbackComplete
			if strings.HasSuffix(string(status), "_FAILED") {
				began.abandoned = s.now()
			}
		}
	}
}

func (s *settings) settled() {
	for _, w := range s.groups {
		w.start = nil
		clear(w.protected)
	}
}

// measure returns how many hosts a group has or wants, whichever is more, and their instance types.
func (s *settings) measure(group string) (size int, types []string) {
	for _, h := range s.world.Hosts(group) {
		if slices.Contains([]string{inService, "Pending", "Pending:Wait", "Pending:Proceed"}, h.Lifecycle) {
			types = append(types, h.Type)
		}
	}
	live, _ := s.world.Sizes(group)
	size = max(len(types), live.Desired)
	slices.Sort(types)
	return size, slices.Compact(types)
}

func (s *settings) onResize(r compute.Resize) {
	w := s.of(r.Group)
	for bound, change := range map[string][2]int{MinSize: {r.From.Min, r.To.Min}, MaxSize: {r.From.Max, r.To.Max}} {
		if change[0] == change[1] {
			continue
		}
		if !forItself(w.by[bound]) {
			w.theirs[bound] = change[0]
		}
		s.note(r.Group, bound, r.By)
	}
	switch {
	case r.From.Desired == r.To.Desired:
	case forItself(r.By):
		s.note(r.Group, DesiredCapacity, r.By)
	case w.start != nil:
		w.start.size = max(w.start.size, r.To.Desired)
	}
}

// forItself reports whether an actor writes for an operation's own purposes, and not what a template or a person asks.
func forItself(by compute.Actor) bool { return by.Product || by.Name == native.RollingUpdate }

func (s *settings) note(group, setting string, by compute.Actor) {
	w := s.of(group)
	if w.by[setting] = by; by.Name == steward {
		w.stewardAt = s.now()
	}
}

func (s *settings) onWrite(c *cloud.Call) {
	by := actorOf(c)
	switch in := c.Input.(type) {
	case *autoscaling.CreateAutoScalingGroupInput:
		delete(s.groups, aws.ToString(in.AutoScalingGroupName))
	case *autoscaling.UpdateAutoScalingGroupInput:
		if in.NewInstancesProtectedFromScaleIn != nil {
			s.note(*in.AutoScalingGroupName, protectsNew, by)
		}
	case *autoscaling.SuspendProcessesInput:
		s.onSuspend(*in.AutoScalingGroupName, in.ScalingProcesses, by)
	case *autoscaling.ResumeProcessesInput:
		s.onResume(*in.AutoScalingGroupName, by)
	case *autoscaling.SetInstanceProtectionInput:
		for _, id := range in.InstanceIds {
			s.note(*in.AutoScalingGroupName, id, by)
			s.of(*in.AutoScalingGroupName).protected[id] = aws.ToBool(in.ProtectedFromScaleIn)
		}
	case *ecs.UpdateCapacityProviderInput:
		p, _ := s.world.Provider(aws.ToString(in.Name))
		s.note(p.Group, providerSettings, by)
	case *ecs.DeleteCapacityProviderInput:
		// A provider that goes lifts the protection that ECS would never lift again.
		p, _ := s.world.Provider(aws.ToString(in.CapacityProvider))
		clear(s.of(p.Group).protected)
	case *ecs.UpdateContainerInstancesStateInput:
		s.onDrain(aws.ToString(in.Cluster), in.ContainerInstances, by)
	}
}

// Suspension is the setting that a process is suspended.
func Suspension(process string) string { return "suspended " + process }

// onSuspend leaves a process that was suspended already to whoever did that, unless a person now takes it over.
func (s *settings) onSuspend(group string, processes []string, by compute.Actor) {
	if len(processes) == 0 {
		live, _ := s.world.Group(group)
		processes = live.Suspended
	}
	for _, process := range processes {
		if _, taken := s.of(group).by[Suspension(process)]; !taken || !by.Product {
			s.note(group, Suspension(process), by)
		}
	}
}

func (s *settings) onResume(group string, by compute.Actor) {
	live, _ := s.world.Group(group)
	for setting := range s.of(group).by {
		if process, is := strings.CutPrefix(setting, Suspension("")); is && !slices.Contains(live.Suspended, process) {
			delete(s.of(group).by, setting)
			s.note(group, resumed+process, by)
		}
	}
}

func (s *settings) onDrain(cluster string, arns []string, by compute.Actor) {
	if by.Name != steward {
		return
	}
	for _, arn := range arns {
		if h, found := s.world.Host(cluster, arn); found {
			s.of(h.Group).stewardAt = s.now()
		}
	}
}

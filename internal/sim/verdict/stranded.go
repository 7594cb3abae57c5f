package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

const (
	inService = "InService"
	enabled   = "ENABLED"
	disabled  = "DISABLED"
)

// inspection is one look at one group.
type inspection struct {
	*settings
	*written
	name string
	live compute.Group
	// declared is what the templates of this project's types say of the group and its provider.
	declared []declaration
	found    []finding
}

// findings returns what looks stranded now.
func (s *settings) findings() []finding {
	var found []finding
	for _, name := range s.world.Groups() {
		live, _ := s.world.Group(name)
		if live.Deleting || s.templates.asleep[name] {
			continue
		}
		i := &inspection{settings: s, written: s.of(name), name: name, live: live}
		i.declared = slices.DeleteFunc(s.templates.about(name), func(d declaration) bool { return !d.ours })
		i.bound(MinSize, live.Min, min(i.theirs[MinSize], live.Max))
		i.bound(MaxSize, live.Max, i.theirs[MaxSize])
		i.size()
		i.flags()
		i.processes()
		for _, h := range s.world.Hosts(name) {
			i.draining(h)
			i.protection(h)
		}
		found = append(found, i.found...)
	}
	return found
}

func (i *inspection) add(setting, subject, detail string, by compute.Actor) *finding {
	f := finding{key: i.name + " " + setting, Harm: Harm{Kind: Stranded, Subject: subject, Detail: detail, Group: i.name, By: by, Setting: setting}}
	// The steward has a drain's time for its own work, and waits as long before it undoes an abandoned operation's.
	var from time.Time
	if i.start != nil {
		f.Since, from = i.start.at, i.start.abandoned
	}
	if (by.Name == steward || setting == DesiredCapacity) && i.stewardAt.After(from) {
		from = i.stewardAt
	}
	if !from.IsZero() {
		f.notBefore = from.Add(i.templates.drainTimeout(i.name))
	}
	f.certain = by.Product && from.IsZero()
	i.found = append(i.found, f)
	return &i.found[len(i.found)-1]
}

// ifOurs adds a finding if this project or a rolling update was the last to write the setting.
func (i *inspection) ifOurs(setting, subject, detail string) {
	if by := i.by[setting]; forItself(by) {
		i.add(setting, subject, detail, by)
	}
}

// says returns the values that the templates give a number of the group.
func (i *inspection) says(property string) []int {
	var values []int
	for _, d := range i.declared {
		if n, given := d.number(property); given && d.kind == aGroup {
			values = append(values, n)
		}
	}
	return values
}

// bound accepts the template's value, and the one from before we changed it as far as the other bound lets it stand.
func (i *inspection) bound(name string, live, earlier int) {
	if allowed := append(i.says(name), earlier); !slices.Contains(allowed, live) {
		i.ifOurs(name, i.name, fmt.Sprintf("%s is left at %d, and should be %d", name, live, allowed[0]))
	}
}

// processes finds one that we have suspended and the template does not, and one that the template suspends and we have resumed.
func (i *inspection) processes() {
	declared := map[string]bool{}
	for _, d := range i.declared {
		items, _ := d.at("SuspendedProcesses").([]any)
		for _, item := range items {
			declared[strings.ToUpper(fmt.Sprint(item))] = true
		}
	}
	for _, process := range i.live.Suspended {
		if !declared[strings.ToUpper(process)] {
			i.ifOurs(Suspension(process), i.name, "the process "+process+" is left suspended")
		}
	}
	for _, setting := range slices.Sorted(maps.Keys(i.by)) {
		if process, is := strings.CutPrefix(setting, resumed); is && declared[strings.ToUpper(process)] && !slices.Contains(i.live.Suspended, process) {
			i.ifOurs(setting, i.name, "the process "+process+" is left running, and the template suspends it")
		}
	}
}

// size finds a surge that was not taken back. A group that has moved to other instance types may need more hosts.
func (i *inspection) size() {
	if i.start == nil {
		return
	}
	size, types := i.measure(i.name)
	if slices.ContainsFunc(i.world.Hosts(i.name), func(h compute.Host) bool { return h.Rebalancing }) {
		size = max(size-1, i.live.Desired) // That host is Auto Scaling's own surge.
	}
	most := slices.Max(slices.Concat([]int{i.start.size, i.live.Min}, i.says(DesiredCapacity)))
	if size > most && (i.start.rolledBack || slices.Equal(types, i.start.types)) {
		i.ifOurs(DesiredCapacity, i.name, fmt.Sprintf("the group is left with %s, and nobody asked for more than %d", count(size, "host"), most))
	}
}

// flags compares the switches of the group and its provider with the templates, where those leave no doubt.
func (i *inspection) flags() {
	state := func(on bool) string {
		if on {
			return enabled
		}
		return disabled
	}
	i.flag(protectsNew, protectsNew, strings.ToUpper(strconv.FormatBool(i.live.ProtectsNew)), declaration.protectsNew)
	p := i.live.Provider
	for _, f := range []struct {
		path []string
		on   bool
	}{{[]string{"ManagedScaling", "Status"}, p.Scales}, {[]string{"ManagedTerminationProtection"}, p.Protects}, {[]string{"ManagedDraining"}, p.Drains}} {
		i.flag(providerSettings, f.path[0], state(f.on), func(d declaration) string {
			if !d.covers(thing{aProvider, p.Name}, p.Group) {
				return ""
			}
			return d.managed(f.path...)
		})
	}
}

func (i *inspection) flag(setting, name, live string, declared func(declaration) string) {
	var allowed []string
	for _, d := range i.declared {
		if value := declared(d); value != "" {
			allowed = append(allowed, value)
		}
	}
	if by := i.by[setting]; by.Product && len(allowed) > 0 && !slices.Contains(allowed, live) {
		i.add(name, i.name, fmt.Sprintf("%s is left %s, and should be %s", name, live, allowed[0]), by)
	}
}

// managed returns a switch of the provider. A group's own has each on by default, as long as it scales.
func (d declaration) managed(path ...string) string {
	if d.kind == aProvider {
		return d.word(append([]string{"AutoScalingGroupProvider"}, path...)...)
	}
	value := d.word(append([]string{"CapacityProvider"}, path...)...)
	if d.word("CapacityProvider", "ManagedScaling", "Status") == disabled {
		return value
	}
	return cmp.Or(value, enabled)
}

func (d declaration) protectsNew() string {
	if d.kind == aGroup && d.managed("ManagedTerminationProtection") == enabled {
		return cmp.Or(d.word(protectsNew), "TRUE")
	}
	return d.word(protectsNew)
}

// draining passes over a host that a person drained, and an empty one that is on its way out.
func (i *inspection) draining(h compute.Host) {
	leaving := h.Tasks == 0 && strings.HasPrefix(h.Lifecycle, "Terminating")
	if h.Status == "DRAINING" && h.Running && !leaving && h.DrainedBy.Name != cloud.Admin().Name {
		f := i.add("draining "+h.InstanceID, h.InstanceID, fmt.Sprintf("the host of %s is left DRAINING, with %s", i.name, count(h.Tasks, "task")), h.DrainedBy)
		// One that ECS drains on its way out may still get there.
		f.certain = f.certain && h.Lifecycle == inService
	}
}

// protection finds a host that differs from its group's new ones by our write. Where ECS manages protection, only a busy
// host must have it. One that is as the operation found it is right either way.
func (i *inspection) protection(h compute.Host) {
	wrote, known := i.protected[h.InstanceID]
	wrong := h.Protected != i.live.ProtectsNew
	if i.live.Provider.Protects {
		wrong = !h.Protected && h.Tasks > 0
	}
	if i.start != nil {
		was, existed := i.start.protected[h.InstanceID]
		wrong = wrong && (!existed || was != h.Protected)
	}
	if known && wrote == h.Protected && wrong && h.Lifecycle == inService {
		state := "unprotected"
		if h.Protected {
			state = "protected"
		}
		i.ifOurs(h.InstanceID, h.InstanceID, "the host of "+i.name+" is left "+state+" from scale-in")
	}
}

package compute

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
)

// Scaling processes that change behaviour here.
const (
	processLaunch      = "Launch"
	processTerminate   = "Terminate"
	processAlarm       = "AlarmNotification"
	processSchedule    = "ScheduledActions"
	processRebalance   = "AZRebalance"
	processHealthCheck = "HealthCheck"
	processReplace     = "ReplaceUnhealthy"
)

// group is an Auto Scaling group.
type group struct {
	tracked[groupState]
	rest
	w         *World
	name, arn string
	// provider is the last capacity provider that the group backed.
	provider *provider

	// members are the instances in the group or its warm pool, in any state; everyone includes those that have gone.
	members, everyone []*instance
	activities        []*activity
	// quietAt is when the last activity stops getting in the way of a delete.
	quietAt   time.Time
	schedules []*scheduledAction
	refreshes []*refresh

	pass alarm
	// shrunkBy last made instances surplus.
	shrunkBy actor
	// rebalancing is the extra instance that was launched to even out the zones.
	rebalancing *instance
	// blockedAt is the desired capacity, plus one, that protection was last reported to block.
	blockedAt int
	failures  launchFailures
}

type groupState struct {
	// spec is the group as reads show it, without its instances.
	spec          astypes.AutoScalingGroup
	hooks         []astypes.LifecycleHook
	notifications []astypes.NotificationConfiguration
	gone          bool
}

func (s *groupState) desired() int      { return int(*s.spec.DesiredCapacity) }
func (s *groupState) minSize() int      { return int(*s.spec.MinSize) }
func (s *groupState) maxSize() int      { return int(*s.spec.MaxSize) }
func (s *groupState) protectsNew() bool { return *s.spec.NewInstancesProtectedFromScaleIn }

func (s *groupState) sizes() Sizes { return Sizes{s.minSize(), s.maxSize(), s.desired()} }

func (s *groupState) suspends(process string) bool {
	return slices.ContainsFunc(s.spec.SuspendedProcesses, func(p astypes.SuspendedProcess) bool { return *p.ProcessName == process })
}

func (s *groupState) hasTag(key string) bool {
	return slices.ContainsFunc(s.spec.Tags, func(t astypes.TagDescription) bool { return *t.Key == key })
}

func (g *group) deleting() bool { return g.cur.spec.Status != nil }

// change returns the group's settings for changing, and has the group look at them.
func (g *group) change() *astypes.AutoScalingGroup {
	g.wake()
	return &g.edit(g.w).spec
}

func (g *group) setDesired(desired int, by actor) {
	spec := g.cur.spec
	spec.DesiredCapacity = new(int32(desired))
	g.setSpec(spec, by)
}

// setSpec is the one way in which a group's sizes change.
func (g *group) setSpec(spec astypes.AutoScalingGroup, by actor) {
	from := g.cur.sizes()
	*g.change() = spec
	if g.cur.desired() < from.Desired {
		g.shrunkBy = by
	}
	for _, watcher := range g.w.watchers {
		watcher.Resized(Resize{Group: g.name, From: from, To: g.cur.sizes(), By: by.exported()})
	}
}

func groupTagKey(t astypes.TagDescription) string { return *t.Key }

// tagsWith returns the group's tags with more written over them.
func (g *group) tagsWith(more []astypes.Tag) []astypes.TagDescription {
	tags := g.cur.spec.Tags
	for _, t := range more {
		tags = upsert(tags, astypes.TagDescription{
			Key: new(str(t.Key)), Value: new(str(t.Value)), PropagateAtLaunch: new(valueOr(t.PropagateAtLaunch, false)),
			ResourceId: &g.name, ResourceType: new("auto-scaling-group"),
		}, groupTagKey)
	}
	return tags
}

func (g *group) setTags(more []astypes.Tag) { g.change().Tags = g.tagsWith(more) }

func (g *group) removeTag(key string) {
	g.change().Tags = filtered(g.cur.spec.Tags, func(t astypes.TagDescription) bool { return *t.Key != key })
}

func (w *World) groupNamed(name string) *group {
	if g := w.groups.byName[name]; g != nil && !g.cur.gone {
		return g
	}
	return nil
}

// groupByNameOrARN does not take the ARN of an earlier group of the same name: its UUID differs.
func (w *World) groupByNameOrARN(ref string) *group {
	_, name, isARN := strings.Cut(ref, ":autoScalingGroupName/")
	if g := w.groupNamed(cmp.Or(name, ref)); g != nil && (!isARN || g.arn == ref) {
		return g
	}
	return nil
}

func (w *World) findGroup(name *string) (*group, error) {
	if g := w.groupNamed(str(name)); g != nil {
		return g, nil
	}
	return nil, validationError("AutoScalingGroup name not found - AutoScalingGroup '%s' not found", str(name))
}

// changeableGroup refuses a group that is being deleted. The wording is assumed.
func (w *World) changeableGroup(name *string) (*group, error) {
	g, err := w.findGroup(name)
	if err == nil && g.deleting() {
		return nil, validationError("AutoScalingGroup %s is pending delete.", g.name)
	}
	return g, err
}

// place is where an instance can be launched. The subnet is empty in a group that names only zones.
type place struct{ zone, subnet string }

// zoneOf maps any subnet to one of three zones, so that ids that differ by
// one in their last character, such as subnet-a and subnet-b, get different zones.
func (w *World) zoneOf(subnet string) string {
	if zone, known := w.facts.zones[subnet]; known {
		return zone
	}
	sum := 0
	for _, b := range []byte(subnet) {
		sum += int(b)
	}
	return w.gw.Region + []string{"a", "b", "c"}[sum%3]
}

var directions = strings.NewReplacer("north", "n", "south", "s", "east", "e", "west", "w", "central", "c")

// zoneID remembers its answers, since each read of a group has one for every instance.
func (w *World) zoneID(zone string) string {
	if w.zoneIDs[zone] == "" {
		w.zoneIDs[zone] = zoneID(zone)
	}
	return w.zoneIDs[zone]
}

// zoneID gives us-east-1a the id use1-az1. In AWS each account has its own pairing.
func zoneID(zone string) string {
	parts := strings.Split(zone, "-")
	last := parts[len(parts)-1]
	if len(parts) < 3 || len(last) < 2 {
		return zone
	}
	direction := directions.Replace(strings.Join(parts[1:len(parts)-1], ""))
	return fmt.Sprintf("%s%s%s-az%d", parts[0], direction, last[:len(last)-1], last[len(last)-1]-'a'+1)
}

func (w *World) zonesWithIDs(ids []string) ([]string, error) {
	all := mapped(strings.Fields("a b c d e f"), func(letter string) string { return w.gw.Region + letter })
	if unknown := filtered(ids, func(id string) bool { return !slices.Contains(mapped(all, zoneID), id) }); len(unknown) > 0 {
		return nil, validationError("The Availability Zone ID '%s' is not valid.", unknown[0])
	}
	return filtered(all, func(zone string) bool { return slices.Contains(ids, zoneID(zone)) }), nil
}

func (w *World) placesOf(spec *astypes.AutoScalingGroup) []place {
	if subnets := str(spec.VPCZoneIdentifier); subnets != "" {
		return mapped(strings.Split(subnets, ","), func(subnet string) place {
			subnet = strings.TrimSpace(subnet)
			return place{w.zoneOf(subnet), subnet}
		})
	}
	return mapped(spec.AvailabilityZones, func(zone string) place { return place{zone: zone} })
}

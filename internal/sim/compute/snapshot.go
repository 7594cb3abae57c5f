package compute

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// Snapshot describes everything that exists, one line a thing, under keys such as "cluster/NAME" and "group/NAME".
// It holds no generated id, no time and nothing INACTIVE, so that end states can be compared. Hosts and tasks are counted by
// kind: which task runs on which host, and the protection that ECS manages by itself, are left out.
func (w *World) Snapshot() map[string]string {
	lines := map[string]string{}
	for _, cl := range w.clusters.all {
		if cl.cur.status == statusActive {
			cl.snapshot(lines)
		}
	}
	for _, p := range w.providers.all {
		if !p.inactive() && p.launchType() != ecstypes.LaunchTypeFargate {
			lines["provider/"+p.name] = p.summary()
		}
	}
	for _, revisions := range w.definitions {
		for _, d := range revisions {
			if d.spec.Status == ecstypes.TaskDefinitionStatusActive {
				lines["task-definition/"+shortName(d.arn)] = statusActive
			}
		}
	}
	for _, g := range w.groups.all {
		if !g.cur.gone {
			lines["group/"+g.name], lines["hosts/"+g.name] = g.summary(), g.hostSummary()
		}
	}
	w.snapshotLaunchSources(lines)
	for name, app := range w.applications {
		lines["application/"+name] = fmt.Sprint(slices.Sorted(maps.Keys(app.groups)))
	}
	return lines
}

func (w *World) snapshotLaunchSources(lines map[string]string) {
	for _, t := range w.templates.all {
		if !t.deleted {
			lines["launch-template/"+t.name] = fmt.Sprintf("versions=%d", len(t.versions))
		}
	}
	for name, r := range w.configurations {
		lines["launch-configuration/"+name] = r.image + " " + r.machine.name
	}
}

// tally lists the distinct descriptions of items, sorted, each with its count if above one.
func tally[T any](items []T, describe func(T) string) string {
	counts := map[string]int{}
	for _, item := range items {
		counts[describe(item)]++
	}
	return "[" + strings.Join(mapped(slices.Sorted(maps.Keys(counts)), func(kind string) string {
		if counts[kind] == 1 {
			return kind
		}
		return fmt.Sprintf("%d x %s", counts[kind], kind)
	}), "; ") + "]"
}

func ecsTagSummary(tags []ecstypes.Tag) string {
	return tally(tags, func(t ecstypes.Tag) string { return str(t.Key) + "=" + str(t.Value) })
}

func (cl *cluster) snapshot(lines map[string]string) {
	hosts := tally(filtered(cl.hosts.all, (*host).registered), func(h *host) string {
		return fmt.Sprintf("%s %s connected=%t", h.instance.group.name, h.cur.status, h.cur.connected)
	})
	lines["cluster/"+cl.name] = fmt.Sprintf("providers=%v default=%s hosts=%s tags=%s",
		cl.w.Providers(cl.name), cl.cur.strategy, hosts, ecsTagSummary(cl.cur.tags))
	if tasks := cl.w.Tasks(cl.name, ""); len(tasks) > 0 {
		lines["tasks/"+cl.name] = tally(tasks, func(t Task) string {
			return fmt.Sprintf("%s %s on %s %s/%s", cmp.Or(t.Service, "standalone"), t.Definition, cmp.Or(t.Provider, "a launch type"), t.LastStatus, t.DesiredStatus)
		})
	}
	for _, s := range cl.services.all {
		if s.cur.status != statusInactive {
			lines["service/"+s.key] = s.summary()
		}
	}
}

func (s *service) summary() string {
	deployments := tally(s.cur.deployments, func(d *deployment) string {
		return fmt.Sprintf("%s %s %s %s", d.cur.status, shortName(d.definition.arn), d.capacity, d.cur.rollout)
	})
	return fmt.Sprintf("%s %s capacity=%s desired=%d placement=%s rebalancing=%s deployments=%s tags=%s", s.cur.status, s.controller, s.cur.capacity,
		s.cur.desired, compact(s.cur.rules.strategies), s.cur.rebalancing, deployments, ecsTagSummary(s.cur.tags))
}

func (p *provider) summary() string {
	if p.group == nil {
		return fmt.Sprintf("%s %s tags=%s", p.cur.status, p.kind, ecsTagSummary(p.cur.tags))
	}
	return fmt.Sprintf("%s group=%s scaling=%s protection=%s draining=%s tags=%s",
		p.cur.status, p.group.name, compact(p.cur.scaling), p.cur.protection, p.cur.draining, ecsTagSummary(p.cur.tags))
}

func (g *group) summary() string {
	spec := g.cur.spec
	lists := fmt.Sprintf("subnets=%s suspended=%s tags=%s metrics=%s targets=%s hooks=%s notifications=%s schedules=%s",
		tally(g.w.placesOf(&spec), func(p place) string { return cmp.Or(p.subnet, p.zone) }),
		tally(spec.SuspendedProcesses, func(p astypes.SuspendedProcess) string { return *p.ProcessName }),
		tally(spec.Tags, func(t astypes.TagDescription) string {
			return fmt.Sprintf("%s=%s propagate=%t", *t.Key, *t.Value, *t.PropagateAtLaunch)
		}),
		tally(spec.EnabledMetrics, func(m astypes.EnabledMetric) string { return *m.Metric }),
		tally(spec.TrafficSources, sourceKey),
		tally(g.cur.hooks, func(h astypes.LifecycleHook) string { return compact(h) }),
		tally(g.cur.notifications, func(n astypes.NotificationConfiguration) string { return str(n.TopicARN) + " " + *n.NotificationType }),
		tally(g.schedules, func(a *scheduledAction) string { return *a.spec.ScheduledActionName }))
	spec.AutoScalingGroupARN, spec.AutoScalingGroupName, spec.CreatedTime, spec.VPCZoneIdentifier = nil, nil, nil, nil
	spec.AvailabilityZones, spec.SuspendedProcesses, spec.Tags, spec.EnabledMetrics, spec.TrafficSources = nil, nil, nil, nil, nil
	return compact(spec) + " " + lists
}

func (g *group) hostSummary() string {
	p := g.liveProvider()
	ecsProtects := p.scalingCluster() != nil && p.cur.protects()
	return tally(g.w.Hosts(g.name), func(h Host) string {
		_, tagged := h.Tags[managedTag]
		line := fmt.Sprintf("%s %s %s managed=%t", h.Source, h.Image, h.Lifecycle, tagged)
		if !ecsProtects {
			line += fmt.Sprintf(" protected=%t", h.Protected)
		}
		return line
	})
}

// compact prints an SDK value without its empty members and its launch template ids.
func compact(value any) string {
	var tree any
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, &tree)
	}
	if err != nil {
		return err.Error()
	}
	return strings.ReplaceAll(fmt.Sprint(prune(tree)), "map[", "[")
}

func prune(tree any) any {
	switch node := tree.(type) {
	case map[string]any:
		for key, child := range node {
			if node[key] = prune(child); child == nil || child == "" || key == "LaunchTemplateId" {
				delete(node, key)
			}
		}
	case []any:
		return mapped(node, prune)
	}
	return tree
}

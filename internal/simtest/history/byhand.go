package history

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
)

const (
	// handTag is the key of the tags that people add, and fargate the provider that they attach.
	handTag = "by-hand"
	fargate = "FARGATE"
)

// marks is what people have done that the handlers must leave as it is.
type marks struct {
	// tagged and suspended hold the ARNs of groups, and drained the ids of instances.
	tagged, suspended, drained []string
	// cutOff holds the hosts that have lost their agent at some time, and terminated the ids of those that we ended.
	cutOff     []compute.Host
	terminated []string
	// listEdited is when a person last changed a cluster's providers.
	listEdited time.Time
	// visitors holds the services that people have made, by cluster and name.
	visitors [][2]string
}

func handEdits() []verb {
	return []verb{
		{"hand-attach", 3, (*world).toggleFargate},
		{"hand-size", 3, (*world).setDesired},
		{"hand-bounds", 2, (*world).setBounds},
		{"hand-standby", 2, (*world).enterStandby},
		{"hand-warm-pool", 1, (*world).addWarmPool},
		{"hand-task", 3, (*world).runTask},
		{"hand-protect", 1, (*world).protectTask},
		{"hand-service", 2, (*world).addVisitor},
		{"hand-tag", 1, (*world).tagGroup},
		{"hand-suspend", 1, func(w *world, t *team, _ dice) { w.atRest(t, w.suspendRebalancing) }},
		{"hand-drain", 1, func(w *world, t *team, d dice) { w.atRest(t, func(n *design) { w.drainHost(t, n, d) }) }},
	}
}

// byHand makes a call as a person at the console would, and reports whether AWS accepted it.
func byHand[Out, In any](w *world, in *In) bool {
	_, err := cloud.Do[Out](w.Gateway, cloud.Admin(), in)
	return err == nil
}

// atRest makes an edit between the team's operations, and lets it show in reads. Nothing could tell a person's
// suspension or drain from the same one made by a handler at the same moment.
func (w *world) atRest(t *team, edit func(*design)) {
	w.queue(t, func() {
		if w.stable(t) && t.deployed.hasOurGroup() && w.unfinished(t.deployed.Group()) == "" {
			edit(t.deployed)
			w.pass(w.Compute.Latencies().StaleSettings)
		}
	})
}

func (w *world) describeGroup(name string) *astypes.AutoScalingGroup {
	in := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}}
	groups := must(cloud.Do[autoscaling.DescribeAutoScalingGroupsOutput](w.Gateway, cloud.Admin(), in)).AutoScalingGroups
	if len(groups) == 0 {
		return nil
	}
	return &groups[0]
}

// toggleFargate attaches or detaches FARGATE, and keeps the rest of the list as it is at this instant.
func (w *world) toggleFargate(*team, dice) {
	providers := w.Compute.Providers(shop)
	if at := slices.Index(providers, fargate); at >= 0 {
		providers = slices.Delete(providers, at, at+1)
	} else {
		providers = append(providers, fargate)
	}
	in := &ecs.PutClusterCapacityProvidersInput{Cluster: new(shop), CapacityProviders: providers}
	defaults := w.Compute.DefaultStrategy(shop)
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		in.DefaultCapacityProviderStrategy = append(in.DefaultCapacityProviderStrategy, ecstypes.CapacityProviderStrategyItem{
			CapacityProvider: &name, Weight: int32(defaults[name].Weight), Base: int32(defaults[name].Base),
		})
	}
	if byHand[ecs.PutClusterCapacityProvidersOutput](w, in) {
		w.marks.listEdited = w.Loop.Now()
	}
}

func (w *world) setDesired(t *team, d dice) {
	if n := t.deployed; n != nil && n.Protected && n.hasOurGroup() {
		w.noteLostHosts(t, time.Minute)
		byHand[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{
			AutoScalingGroupName: new(n.Group()), DesiredCapacity: new(roll[int32](&d, 0, 1, 1, 2, 4)),
		})
	}
}

// setBounds does what a scheduled action would, at any moment.
func (w *world) setBounds(t *team, d dice) {
	if n := t.deployed; n != nil && n.hasOurGroup() {
		t.edited = true
		w.noteLostHosts(t, time.Minute)
		byHand[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{
			AutoScalingGroupName: new(n.Group()), MinSize: new(roll[int32](&d, 0, 3)), MaxSize: new(roll[int32](&d, 3, 9)),
		})
	}
}

func (w *world) enterStandby(t *team, d dice) {
	if hosts := w.hostsOf(t); len(hosts) > 0 && t.last.hasOurGroup() {
		h := roll(&d, hosts...)
		t.lostHosts = true
		byHand[autoscaling.EnterStandbyOutput](w, &autoscaling.EnterStandbyInput{
			AutoScalingGroupName: &h.Group, InstanceIds: []string{h.InstanceID}, ShouldDecrementDesiredCapacity: new(roll(&d, true, false)),
		})
	}
}

func (w *world) addWarmPool(t *team, _ dice) {
	w.atRest(t, func(n *design) {
		byHand[autoscaling.PutWarmPoolOutput](w, &autoscaling.PutWarmPoolInput{
			AutoScalingGroupName: new(n.Group()), MinSize: new(int32(1)), MaxGroupPreparedCapacity: new(int32(1)),
		})
	})
}

// runTask starts a task of no service, which ends by itself after jobLength.
func (w *world) runTask(t *team, d dice) {
	n := t.deployed
	if n == nil || n.Layout == guest {
		return
	}
	in := &ecs.RunTaskInput{Cluster: &n.Cluster, TaskDefinition: new("job"), LaunchType: ecstypes.LaunchTypeEc2}
	if roll(&d, false, true) {
		in.LaunchType, in.CapacityProviderStrategy = "", strategyOn(n.Provider())
	}
	byHand[ecs.RunTaskOutput](w, in)
	w.noteLostClusterRoom(n.Cluster, time.Minute)()
	w.obstruct(nil, 2*jobLength) // It may wait for room first, on any team's host.
}

func (w *world) stopJobs() {
	for _, cluster := range []string{shop, lab} {
		for _, task := range w.Compute.Tasks(cluster, "") {
			if task.Service == "" {
				byHand[ecs.StopTaskOutput](w, &ecs.StopTaskInput{Cluster: &cluster, Task: &task.ARN})
			}
		}
	}
}

func strategyOn(provider string) []ecstypes.CapacityProviderStrategyItem {
	return []ecstypes.CapacityProviderStrategyItem{{CapacityProvider: &provider, Weight: 1}}
}

func (w *world) protectTask(t *team, d dice) {
	if t.deployed == nil {
		return
	}
	if tasks := w.Compute.Tasks(t.deployed.Cluster, t.name); len(tasks) > 0 {
		w.obstruct(nil, 25*time.Minute)
		byHand[ecs.UpdateTaskProtectionOutput](w, &ecs.UpdateTaskProtectionInput{
			Cluster: &t.deployed.Cluster, Tasks: []string{roll(&d, tasks...).ARN},
			ProtectionEnabled: true, ExpiresInMinutes: new(roll[int32](&d, 5, 25)),
		})
	}
}

// addVisitor makes a service of no stack that names the team's provider.
func (w *world) addVisitor(t *team, d dice) {
	n := t.deployed
	if n == nil || n.Layout == guest {
		return
	}
	name := "visitor-of-" + t.name
	if byHand[ecs.CreateServiceOutput](w, &ecs.CreateServiceInput{
		Cluster: &n.Cluster, ServiceName: &name, TaskDefinition: new("visitor"), DesiredCount: new(roll[int32](&d, 2, 0)),
		CapacityProviderStrategy: strategyOn(n.Provider()),
	}) {
		w.marks.visitors = append(w.marks.visitors, [2]string{n.Cluster, name})
		w.obstruct(t, forever)
		w.noteLostRoom(t, time.Minute)()
	}
}

// visitorWaits reports whether a person's service has tasks for which the team's group has no room.
func (w *world) visitorWaits(t *team) bool {
	name := "visitor-of-" + t.name
	s, exists := w.Compute.Service(t.last.Cluster, name)
	return exists && s.Running < s.Desired
}

func (w *world) removeVisitors() {
	for _, v := range w.marks.visitors {
		byHand[ecs.DeleteServiceOutput](w, &ecs.DeleteServiceInput{Cluster: &v[0], Service: &v[1], Force: new(true)})
	}
}

func (w *world) tagGroup(t *team, _ dice) {
	if t.deployed == nil || !t.deployed.hasOurGroup() {
		return
	}
	g := w.describeGroup(t.deployed.Group())
	if g != nil && byHand[autoscaling.CreateOrUpdateTagsOutput](w, &autoscaling.CreateOrUpdateTagsInput{Tags: []astypes.Tag{{
		ResourceId: g.AutoScalingGroupName, ResourceType: new("auto-scaling-group"), Key: new(handTag), Value: new("1"), PropagateAtLaunch: new(false),
	}}}) {
		w.marks.tagged = append(w.marks.tagged, *g.AutoScalingGroupARN)
	}
}

func (w *world) suspendRebalancing(n *design) {
	g := w.describeGroup(n.Group())
	if g != nil && len(g.SuspendedProcesses) == 0 && byHand[autoscaling.SuspendProcessesOutput](w, &autoscaling.SuspendProcessesInput{
		AutoScalingGroupName: g.AutoScalingGroupName, ScalingProcesses: []string{group.Rebalance},
	}) {
		w.marks.suspended = append(w.marks.suspended, *g.AutoScalingGroupARN)
	}
}

// noteTakenOver forgets a person's suspension once a template has declared it too. It is then the template's to end.
func (w *world) noteTakenOver(n *design) {
	if n.hasOurGroup() && slices.Contains(strings.Split(n.Suspends, ","), group.Rebalance) {
		w.marks.suspended = slices.DeleteFunc(w.marks.suspended, func(arn string) bool { return strings.HasSuffix(arn, "/"+n.Group()) })
	}
}

// drainHost keeps off the groups on which the steward may be starting a drain.
func (w *world) drainHost(t *team, n *design, d dice) {
	hosts := w.hostsOf(t)
	if len(hosts) < 2 || n.Tended {
		return
	}
	h := roll(&d, hosts...)
	if h.Status == "ACTIVE" && byHand[ecs.UpdateContainerInstancesStateOutput](w, &ecs.UpdateContainerInstancesStateInput{
		Cluster: &h.Cluster, ContainerInstances: []string{h.ARN}, Status: ecstypes.ContainerInstanceStatusDraining,
	}) {
		w.marks.drained = append(w.marks.drained, h.InstanceID)
		w.noteLostClusterRoom(h.Cluster, forever)()
	}
}

// forceOut deletes a group of AWS's type, hosts and all.
func (w *world) forceOut(name string) {
	byHand[autoscaling.DeleteAutoScalingGroupOutput](w, &autoscaling.DeleteAutoScalingGroupInput{
		AutoScalingGroupName: &name, ForceDelete: new(true),
	})
}

// deregisterGhosts clears up after the hosts that went without an agent, which ECS keeps registered (ECS API Reference,
// DeregisterContainerInstance). Those that we terminated are ours to deregister.
func (w *world) deregisterGhosts() {
	for _, h := range w.marks.cutOff {
		if !slices.Contains(w.marks.terminated, h.InstanceID) {
			byHand[ecs.DeregisterContainerInstanceOutput](w, &ecs.DeregisterContainerInstanceInput{
				Cluster: &h.Cluster, ContainerInstance: &h.ARN, Force: new(true),
			})
		}
	}
}

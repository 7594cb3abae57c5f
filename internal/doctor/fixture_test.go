package doctor_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/doctor"
	"cfn-ecs-capacity/internal/inventory"
)

const (
	groupARN      = "arn:aws:autoscaling:eu-west-1:111122223333:autoScalingGroup:1:autoScalingGroupName/blue"
	definitionARN = "arn:aws:ecs:eu-west-1:111122223333:task-definition/web:1"
	stackID       = "arn:aws:cloudformation:eu-west-1:111122223333:stack/platform/1"
	policyARN     = "arn:aws:autoscaling:eu-west-1:111122223333:scalingPolicy:1:resource/ecs/service/shop/web:policyName/cpu"
)

var (
	now     = time.Date(2027, 1, 5, 12, 0, 0, 0, time.UTC)
	longAgo = now.Add(-72 * time.Hour)
)

// world is the cluster shop, with the group and provider blue and the service web, which has one task on each host.
type world struct {
	*inventory.Inventory
	cluster  *inventory.Cluster
	group    *inventory.Group
	provider *inventory.GroupProvider
	service  *inventory.Service
}

func healthy(hosts int) *world {
	strategy := func() []inventory.StrategyItem { return []inventory.StrategyItem{{Provider: "blue", Weight: 1}} }
	launch := inventory.Launch{ImageID: "ami-1", InstanceType: "m6i.large", UserData: inventory.UserData{Cluster: "shop"}}
	inv := &inventory.Inventory{
		TakenAt: now, Region: "eu-west-1", Account: "111122223333", Salt: "salt",
		Clusters: []inventory.Cluster{{Name: "shop", Providers: []string{"blue"}, DefaultStrategy: strategy(), Services: []inventory.Service{{
			Name: "web", Status: "ACTIVE", CreatedAt: longAgo, DesiredCount: int32(hosts), RunningCount: int32(hosts),
			Revision: inventory.Revision{TaskDefinition: definitionARN, Strategy: strategy()},
		}}}},
		Providers: []inventory.Provider{{Name: "blue", Group: &inventory.GroupProvider{
			ARN: groupARN, ManagedScaling: inventory.ManagedScaling{Status: "ENABLED", TargetCapacity: 100},
			ManagedTerminationProtection: "ENABLED", ManagedDraining: "ENABLED",
		}}},
		Groups: []inventory.Group{{
			Name: "blue", ARN: groupARN, MinSize: 1, MaxSize: int32(2 * hosts), DesiredCapacity: int32(hosts), NewInstancesProtected: true,
			LaunchTemplate: &inventory.TemplateRef{ID: "lt-1", Version: "1"}, Tags: inventory.Tags{{Key: "AmazonECSManaged"}},
			Hooks: []inventory.Hook{{Name: "ecs-managed-draining-termination-hook", Transition: "autoscaling:EC2_INSTANCE_TERMINATING"}},
		}},
		LaunchTemplates: []inventory.LaunchTemplate{{
			ID: "lt-1", DefaultVersion: 1, LatestVersion: 1, Versions: []inventory.LaunchTemplateVersion{{Number: 1, Launch: launch}},
		}},
		InstanceTypes:   []inventory.InstanceType{{Name: "m6i.large", NetworkInterfaces: 3}},
		TaskDefinitions: []inventory.TaskDefinition{{ARN: definitionARN, Containers: []inventory.Container{{CPU: 512, Memory: 2000}}}},
	}
	w := &world{inv, &inv.Clusters[0], &inv.Groups[0], inv.Providers[0].Group, &inv.Clusters[0].Services[0]}
	for i := range hosts {
		id := fmt.Sprint("i-", i)
		w.group.Instances = append(w.group.Instances, inventory.Instance{
			ID: id, LifecycleState: "InService", Protected: true, State: "running", ECSManaged: true, LaunchedAt: longAgo,
			LaunchTemplate: &inventory.TemplateRef{ID: "lt-1", Version: "1"},
		})
		w.cluster.ContainerInstances = append(w.cluster.ContainerInstances, inventory.ContainerInstance{
			ID: "c" + id, InstanceID: id, Provider: "blue", Status: "ACTIVE", AgentConnected: true, RegisteredAt: longAgo,
			Registered: inventory.Resources{CPU: 2048, Memory: 7000}, Remaining: inventory.Resources{CPU: 1536, Memory: 5000},
			Attributes: map[string]string{"ecs.instance-type": "m6i.large"},
		})
		w.cluster.Tasks = append(w.cluster.Tasks, inventory.Task{Definition: "web:1", Group: "service:web", Host: "c" + id, LastStatus: "RUNNING"})
	}
	return w
}

func (w *world) examine() doctor.Report { return doctor.Examine(w.Inventory, doctor.Options{}) }

func (w *world) instances(change func(*inventory.Instance)) { forAll(w.group.Instances, change) }

func (w *world) hosts(change func(*inventory.ContainerInstance)) {
	forAll(w.cluster.ContainerInstances, change)
}

func (w *world) unprotected() {
	w.provider.ManagedTerminationProtection = "DISABLED"
	w.instances(func(i *inventory.Instance) { i.Protected = false })
}

func (w *world) undrained() { w.provider.ManagedDraining, w.group.Hooks = "DISABLED", nil }

func (w *world) fixedSize() {
	w.group.MinSize, w.group.MaxSize = w.group.DesiredCapacity, w.group.DesiredCapacity
}

func (w *world) full() { w.hosts(func(h *inventory.ContainerInstance) { h.Remaining.Memory = 1999 }) }

func (w *world) empty() {
	w.group.Instances, w.cluster.ContainerInstances, w.cluster.Tasks = nil, nil, nil
	w.group.MinSize, w.group.DesiredCapacity, w.service.RunningCount = 0, 0, 0
}

func (w *world) onLaunchType() { w.service.Strategy, w.service.LaunchType = nil, "EC2" }

func (w *world) newVersion(image string) {
	t := &w.LaunchTemplates[0]
	next := t.Versions[0]
	next.Number, next.ImageID = 2, image
	t.Versions, t.LatestVersion, w.group.LaunchTemplate.Version = append(t.Versions, next), 2, "$Latest"
}

// hold adds a resource, given as YAML, to the stack platform, or replaces it there.
func (w *world) hold(logicalID, physicalID, body string) {
	if w.Stacks == nil {
		w.Stacks = []inventory.Stack{{Name: "platform", ID: stackID, Status: "CREATE_COMPLETE", Template: []byte(`{"Resources": {}}`)}}
	}
	s := &w.Stacks[0]
	var sections struct{ Resources map[string]map[string]any }
	must(json.Unmarshal(s.Template, &sections))
	added, err := template.ToJSON([]byte(fmt.Sprintf("Resources: {%s: {%s}}", logicalID, body)))
	must(err)
	must(json.Unmarshal(added, &sections))
	s.Template, err = json.Marshal(sections)
	must(err)
	s.Resources = append(slices.DeleteFunc(s.Resources, func(r inventory.Resource) bool { return r.LogicalID == logicalID }), inventory.Resource{
		LogicalID: logicalID, PhysicalID: physicalID, Type: sections.Resources[logicalID]["Type"].(string), Status: "CREATE_COMPLETE",
	})
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

const (
	nativeGroup  = "Type: AWS::AutoScaling::AutoScalingGroup"
	associations = "Type: AWS::ECS::ClusterCapacityProviderAssociations, Properties: {CapacityProviders: [blue]}"
)

func (w *world) native() { w.hold("Hosts", "blue", nativeGroup) }

func (w *world) updating() {
	if w.Stacks == nil {
		w.native()
	}
	w.Stacks[0].Status = "UPDATE_IN_PROGRESS"
}

// record makes something a resource of this project's, whose last operation has succeeded.
func (w *world) record(typeName, id, data string) *inventory.ResourceRecord {
	r := &inventory.ResourceRecord{Type: typeName, StackID: stackID, LogicalID: "Ours", Stage: "live", Action: "UPDATE", Ended: true}
	w.Ledger = &inventory.Ledger{Records: []inventory.Record{{Partition: "resource#" + typeName, Name: id, Data: []byte(data), Resource: r}}}
	return r
}

func (w *world) ours() *inventory.ResourceRecord {
	w.hold("Hosts", "blue", "Type: Org::ECS::AutoScalingGroup")
	return w.record("AutoScalingGroup", "blue", `{"model": {"Cluster": "shop"}, "memo": {"provider": "blue"}}`)
}

func (w *world) operation() *inventory.ResourceRecord { return w.Ledger.Records[0].Resource }

func (w *world) stewardAtWork() {
	w.Ledger.Records = append(w.Ledger.Records, inventory.Record{Partition: "steward", Name: "AutoScalingGroup#blue", Data: []byte(`{"work": {}}`)})
}

func (w *world) target(policies ...inventory.ScalingPolicy) {
	w.ScalableTargets = []inventory.ScalableTarget{{ResourceID: "service/shop/web", CreatedAt: longAgo, MinCapacity: 1, MaxCapacity: 9, Policies: policies}}
}

// denials take away what a refused call would have read.
var denials = map[inventory.Part]func(*world){
	inventory.PartClusters:           func(w *world) { w.Clusters = nil },
	inventory.PartProviders:          func(w *world) { w.Providers = nil },
	inventory.PartContainerInstances: func(w *world) { w.cluster.ContainerInstances = nil },
	inventory.PartServices:           func(w *world) { w.cluster.Services = nil },
	inventory.PartTasks:              func(w *world) { w.cluster.Tasks = nil },
	inventory.PartTaskDefinitions:    func(w *world) { w.TaskDefinitions = nil },
	inventory.PartGroups:             func(w *world) { w.Groups = nil },
	inventory.PartHooks:              func(w *world) { w.group.Hooks = nil },
	inventory.PartWarmPool:           func(w *world) { w.group.WarmInstances = nil },
	inventory.PartSchedules:          func(w *world) { w.group.Schedules = nil },
	inventory.PartGroupPolicies:      func(w *world) { w.group.Policies = nil },
	inventory.PartLaunchTemplates:    func(w *world) { w.LaunchTemplates = nil },
	inventory.PartInstanceTypes:      func(w *world) { w.InstanceTypes = nil },
	inventory.PartScalableTargets:    func(w *world) { w.ScalableTargets = nil },
	inventory.PartAlarms:             func(w *world) { w.Alarms = nil },
	inventory.PartStacks:             func(w *world) { w.Stacks = nil },
	inventory.PartExports:            func(w *world) { w.Exports = nil },
	inventory.PartLedger:             func(w *world) { w.Ledger = nil },
	inventory.PartInstances: func(w *world) {
		w.instances(func(i *inventory.Instance) {
			i.State, i.ECSManaged, i.Spot, i.LaunchedAt = "", false, false, time.Time{}
		})
	},
	inventory.PartTargetPolicies:  func(w *world) { forAll(w.ScalableTargets, func(t *inventory.ScalableTarget) { t.Policies = nil }) },
	inventory.PartTargetSchedules: func(w *world) { forAll(w.ScalableTargets, func(t *inventory.ScalableTarget) { t.Schedules = nil }) },
	inventory.PartStackResources:  func(w *world) { forAll(w.Stacks, func(s *inventory.Stack) { s.Resources = nil }) },
	inventory.PartTemplates:       func(w *world) { forAll(w.Stacks, func(s *inventory.Stack) { s.Template = nil }) },
}

func forAll[T any](items []T, change func(*T)) {
	for i := range items {
		change(&items[i])
	}
}

func (w *world) deny(part inventory.Part) {
	denials[part](w)
	w.Unknown = append(w.Unknown, inventory.Unknown{Part: part, Reason: "AccessDenied"})
}

package doctor_test

import (
	"slices"
	"time"

	"cfn-ecs-capacity/internal/inventory"
)

// fault is one way to a rule's finding, with the changes that each make it a false alarm.
type fault struct {
	rule string
	// says is a pattern for the subject, the detail and the commands.
	says   string
	cause  func(*world)
	unless changes
}

// changes are by name. One that begins with "while" is an operation in flight.
type changes map[string]func(*world)

var faults = slices.Concat(stackFaults, groupFaults, serviceFaults)

const destroyer = "Type: Custom::Destroyer, Properties: {Group: {Ref: Hosts}}"

var stackFaults = []fault{
	{"delete-hangs", `^stack platform .*replacing Hosts.* 3 hosts \(i-0, i-1 and i-2\).*ecscap migrate platform --out`, (*world).native, changes{
		"retained":        func(w *world) { w.hold("Hosts", "blue", nativeGroup+", DeletionPolicy: Retain") },
		"unprotected":     (*world).unprotected,
		"force-deleted":   func(w *world) { w.hold("Last", "x", destroyer) },
		"of our type":     func(w *world) { w.ours() },
		"our provider":    func(w *world) { w.hold("Provider", "blue", "Type: Org::ECS::CapacityProvider") },
		"custom provider": func(w *world) { w.record("CapacityProvider", "blue", "{}") },
		"watched":         func(w *world) { w.Providers = nil; w.record("NativeGroup", "blue", "{}") },
		"not ECS's":       func(w *world) { w.Providers, w.cluster.ContainerInstances, w.LaunchTemplates = nil, nil, nil },
	}},
	{"delete-hangs", "^stack platform", func(w *world) { w.native(); w.Stacks[0].Status = "DELETE_IN_PROGRESS" }, nil},
	{"force-delete", `^stack platform .*Last \(Custom::Destroyer\).*the group blue`, func(w *world) { w.native(); w.hold("Last", "x", destroyer) }, changes{
		"retained":            func(w *world) { w.hold("Last", "x", destroyer+", DeletionPolicy: Retain") },
		"deletion protection": func(w *world) { w.group.DeletionProtection = "prevent-force-deletion" },
		"for something else": func(w *world) {
			w.hold("Last", "x", "Type: Custom::Destroyer, DependsOn: Hosts, Properties: {Bucket: logs}")
		},
		"harmless": func(w *world) { w.hold("Last", "x", "Type: Custom::Tagger, Properties: {Group: {Ref: Hosts}}") },
	}},
	{"force-delete", "Custom::AsgDelete", func(w *world) {
		w.hold("Last", "x", "Type: Custom::AsgDelete, Properties: {Group: "+w.Salt.Text("blue")+"}")
	}, nil},
	{"force-delete", "Custom::Step", func(w *world) {
		w.native()
		w.hold("Role", "r", "Type: AWS::IAM::Role, Properties: {Policies: [{Statement: {Action: 'autoscaling:DeleteAutoScalingGroup'}}]}")
		w.hold("Code", "f", "Type: AWS::Lambda::Function, Properties: {Role: {Ref: Role}, Code: {'Fn::Sub': 'end(${Hosts})'}}")
		w.hold("Last", "x", "Type: Custom::Step, Properties: {ServiceToken: {'Fn::GetAtt': Code.Arn}}")
	}, changes{
		"it may not delete": func(w *world) { w.hold("Role", "r", "Type: AWS::IAM::Role") },
	}},
	{"two-writers", "^cluster shop Cluster of the stack platform and List of", func(w *world) {
		w.hold("List", "shop", associations)
		w.hold("Cluster", "shop", "Type: AWS::ECS::Cluster, Properties: {CapacityProviders: [FARGATE]}")
	}, changes{
		"no list on the cluster": func(w *world) {
			w.hold("Cluster", "shop", "Type: AWS::ECS::Cluster, Properties: {CapacityProviders: {Ref: 'AWS::NoValue'}}")
		},
		"while it updates": (*world).updating,
	}},
	{"two-writers", "something else has added green", func(w *world) {
		w.hold("List", "shop", associations)
		w.cluster.Providers = append(w.cluster.Providers, "green")
		w.Providers = append(w.Providers, inventory.Provider{Name: "green", Group: &inventory.GroupProvider{}})
	}, changes{
		"Managed Instances": func(w *world) { w.Providers[1].Group = nil },
		"a hidden value names it": func(w *world) {
			w.hold("List", "shop", "Type: AWS::ECS::ClusterCapacityProviderAssociations, Properties: {CapacityProviders: [blue, redacted-unknown]}")
		},
	}},
	{"two-writers", "has added blue", func(w *world) { w.ours(); w.hold("List", "shop", associations) }, nil},
	{"provider-dropped", `blue \(from Ours of the stack platform\)`, func(w *world) { w.ours(); w.cluster.Providers = nil }, changes{
		"while it is deleted": func(w *world) { w.operation().Action, w.operation().Ended = "DELETE", false },
		"released":            func(w *world) { w.operation().Stage = "gone" },
	}},
	{"provider-dropped", "dropped green", func(w *world) { w.record("ClusterCapacityProvider", "shop|green", "{}") }, nil},
	{"cluster-not-shareable", "fixed name.*List of the stack platform", func(w *world) {
		w.hold("List", "shop", associations)
		w.hold("Cluster", "shop", "Type: AWS::ECS::Cluster, Properties: {ClusterName: shop}")
	}, changes{
		"private to its stack": func(w *world) { w.hold("Cluster", "shop", "Type: AWS::ECS::Cluster") },
		"Fargate only":         func(w *world) { w.cluster.Providers = []string{"FARGATE"} },
	}},
	{"cluster-not-shareable", "it is exported", func(w *world) {
		w.hold("Cluster", "shop", "Type: AWS::ECS::Cluster, Properties: {CapacityProviders: [blue]}")
		w.Exports = []inventory.Export{{Name: "cluster", Value: "shop"}}
	}, nil},
	{"cluster-not-shareable", "made outside", func(w *world) { w.hold("List", "shop", associations) }, nil},
	{"leftovers", `update of Ours of the stack platform is unfinished.*1 host \(i-0\) in DRAINING`, func(w *world) {
		r := w.ours()
		r.Ended, r.Abandoned, w.cluster.ContainerInstances[0].Status = false, true, "DRAINING"
	}, changes{
		"while it is driven":        func(w *world) { w.operation().Abandoned = false },
		"while the steward puts it": (*world).stewardAtWork,
	}},
	{"leftovers", "could not put everything back", func(w *world) { w.ours().Unrestored = true }, changes{"while it rolls back": (*world).updating}},
	{"leftovers", "delete of Ours .* failed", func(w *world) { r := w.ours(); r.Action, r.Failed = "DELETE", true }, changes{
		"imported since":   func(w *world) { w.Ledger.Records[0].Data = []byte(`{"operation": {"dropped": {"keptBy": "other"}}}`) },
		"a refused update": func(w *world) { w.operation().Action = "UPDATE" },
	}},
	{"leftovers", "MaxSize at 6 instead of 4, AZRebalance suspended", func(w *world) {
		w.record("AutoScalingGroup", "blue", `{"memo": {"hold": {"max": {"original": 4}, "suspended": ["AZRebalance"]}}}`)
		w.group.SuspendedProcesses = []inventory.Process{{Name: "AZRebalance"}}
	}, changes{
		"put back by hand": func(w *world) { w.group.MaxSize, w.group.SuspendedProcesses = 4, nil },
	}},
}

func lowered(w *world) {
	w.group.Schedules = []inventory.GroupSchedule{{DesiredCapacity: new(int32(1))}}
}

var groupFaults = []fault{
	{"no-drain", "^group blue .*managed scaling can terminate 3 busy hosts", func(w *world) { w.unprotected(); w.undrained() }, changes{
		"a hook of its own": func(w *world) { w.group.Hooks = []inventory.Hook{{Transition: "autoscaling:EC2_INSTANCE_TERMINATING"}} },
		"daemons only":      func(w *world) { w.service.SchedulingStrategy = "DAEMON" },
		"ours, at one size": func(w *world) { w.ours(); w.fixedSize() },
	}},
	{"no-drain", "AutoScalingRollingUpdate takes protected hosts", func(w *world) {
		w.undrained()
		w.hold("Hosts", "blue", nativeGroup+", UpdatePolicy: {AutoScalingRollingUpdate: {}}")
	}, changes{
		"no such policy": (*world).native,
		"replaced instead": func(w *world) {
			w.hold("Hosts", "blue", nativeGroup+", UpdatePolicy: {AutoScalingRollingUpdate: {}, AutoScalingReplacingUpdate: {WillReplace: true}}")
		},
	}},
	{"no-drain", "1 busy Spot host", func(w *world) { w.undrained(); w.group.Instances[1].Spot = true }, changes{
		"the agent drains": func(w *world) { w.LaunchTemplates[0].Versions[0].UserData.SpotDraining = true },
		"ECS drains":       func(w *world) { w.provider.ManagedDraining = "ENABLED" },
	}},
	{"hosts-unprotected", "--protected-from-scale-in --instance-ids i-0 --region eu-west-1$", func(w *world) { w.group.Instances[0].Protected = false }, changes{
		"idle":            func(w *world) { w.cluster.Tasks = w.cluster.Tasks[1:] },
		"booting":         func(w *world) { w.group.Instances[0].LifecycleState = "Pending:Wait" },
		"draining":        func(w *world) { w.cluster.ContainerInstances[0].Status = "DRAINING" },
		"none expected":   (*world).unprotected,
		"while it rolls":  func(w *world) { w.ours().Ended = false },
		"while stewarded": func(w *world) { w.ours(); w.stewardAtWork() },
	}},
	{"untagged", "missing on 1 host .*--resources i-2 ", func(w *world) { w.group.Instances[2].ECSManaged = false }, changes{
		"EC2 does not show it yet": func(w *world) { w.group.Instances[2].State = "" },
		"no managed scaling":       func(w *world) { w.provider.ManagedScaling.Status = "DISABLED" },
	}},
	{"untagged", "has lost the tag.*create-or-update-tags", func(w *world) { w.group.Tags = nil }, changes{
		"not in the cluster": func(w *world) { w.cluster.Providers = nil },
	}},
	{"protection-never-lifted", "never scale in, although managed scaling", func(w *world) { w.provider.ManagedTerminationProtection = "DISABLED" }, changes{
		"one size":           (*world).fixedSize,
		"nothing shrinks it": func(w *world) { w.provider.ManagedScaling.Status = "DISABLED" },
		"by force": func(w *world) {
			w.ours()
			w.record("AutoScalingGroup", "blue", `{"model": {"ScaleIn": {"Force": "True"}}}`)
		},
	}},
	{"protection-never-lifted", "a scheduled action", func(w *world) { w.cluster.Providers = nil; lowered(w) }, nil},
	{"protection-never-lifted", "stays above its desired capacity of 2", func(w *world) { w.cluster.Providers, w.group.DesiredCapacity = nil, 2 }, nil},
	{"protection-never-lifted", "ECS has not lifted.*--no-protected-from-scale-in --instance-ids i-0 --region", func(w *world) {
		w.cluster.Tasks, w.group.DesiredCapacity = w.cluster.Tasks[1:], 2
	}, changes{
		"no scale-in yet": func(w *world) { w.group.DesiredCapacity = 3 },
		"a new host":      func(w *world) { w.cluster.ContainerInstances[0].RegisteredAt = now.Add(-time.Minute) },
		"a job runs":      func(w *world) { w.cluster.Tasks = append(w.cluster.Tasks, inventory.Task{Host: "ci-0"}) },
	}},
	{"scaling-suspended", "--scaling-processes Launch --region", func(w *world) { w.group.SuspendedProcesses = []inventory.Process{{Name: "Launch"}} }, changes{
		"only rebalancing": func(w *world) { w.group.SuspendedProcesses[0].Name = "AZRebalance" },
		"while it updates": (*world).updating,
	}},
	{"provider-without-group", "provider blue has been deleted", func(w *world) { w.group.ARN += "-again" }, changes{
		"Managed Instances": func(w *world) { w.Providers[0].Group = nil },
	}},
	{"hosts-not-joined", `lacks 1 instance \(i-0\)`, func(w *world) { w.cluster.ContainerInstances = w.cluster.ContainerInstances[1:] }, changes{
		"booting": func(w *world) { w.group.Instances[0].LaunchedAt = now.Add(-20 * time.Minute) },
	}},
	{"unsupported-group", "instance weights", func(w *world) {
		w.group.MixedInstancesPolicy = &inventory.MixedInstances{}
		w.group.MixedInstancesPolicy.LaunchTemplate.Overrides = []inventory.Override{{WeightedCapacity: "4"}}
	}, changes{
		"no weights": func(w *world) { w.group.MixedInstancesPolicy.LaunchTemplate.Overrides[0].WeightedCapacity = "" },
	}},
	{"unsupported-group", "takes hosts back", func(w *world) {
		w.group.WarmPool = inventory.As[*inventory.WarmPool](map[string]any{"instanceReusePolicy": map[string]bool{"reuseOnScaleIn": true}})
	}, nil},
	{"lifetime-defeated", "24 hours.*already passed for 3", func(w *world) { w.group.MaxInstanceLifetime = 86400 }, changes{
		"unprotected": (*world).unprotected,
		"of our type": func(w *world) { w.ours() },
	}},
	{"outdated-hosts", "3 hosts", func(w *world) { w.newVersion("ami-2") }, changes{
		"the same data":           func(w *world) { w.LaunchTemplates[0].Versions[1].ImageID = "ami-1" },
		"the group is not on it":  func(w *world) { w.group.LaunchTemplate.Version = "$Default" },
		"while it updates":        (*world).updating,
		"while hosts come and go": func(w *world) { w.group.Instances[0].LifecycleState = "Terminating:Wait" },
	}},
	{"outdated-hosts", `1 host \(i-1\)`, func(w *world) { w.group.Instances[1].LaunchTemplate = nil }, nil},
	{"outdated-warm-pool", `1 instance \(i-warm\)`, func(w *world) {
		w.newVersion("ami-2")
		w.group.WarmPool = &inventory.WarmPool{}
		w.group.WarmInstances = []inventory.Instance{
			{ID: "i-warm", LifecycleState: "Warmed:Stopped", LaunchTemplate: &inventory.TemplateRef{ID: "lt-1", Version: "1"}},
		}
	}, changes{
		"current": func(w *world) { w.group.WarmInstances[0].LaunchTemplate.Version = "2" },
		"leaving": func(w *world) { w.group.WarmInstances[0].LifecycleState = "Warmed:Terminating" },
	}},
}

func percentages(least, most int32) func(*world) {
	return func(w *world) {
		w.service.DeploymentConfiguration = inventory.DeploymentConfiguration{MinimumHealthyPercent: &least, MaximumPercent: &most}
	}
}

func onFargate(w *world) {
	w.service.Strategy = []inventory.StrategyItem{{Provider: "FARGATE", Weight: 1}}
}

func constrained(w *world, kind, expression string) {
	w.fixedSize()
	w.service.PlacementConstraints = []inventory.Constraint{{Type: kind, Expression: expression}}
}

var cpuPolicy = inventory.ScalingPolicy{Name: "cpu", ARN: policyARN, Type: "StepScaling"}

var serviceFaults = []fault{
	{"cannot-drain", "^service shop/web MinimumHealthyPercent 80 and MaximumPercent 120, at a desired count of 3", percentages(80, 120), changes{
		"it may stop one":  percentages(60, 100),
		"it may start one": percentages(100, 134),
		"on Fargate":       onFargate,
		"a daemon":         func(w *world) { w.service.SchedulingStrategy = "DAEMON" },
		"no tasks":         func(w *world) { w.service.DesiredCount = 0 },
	}},
	{"no-weight", "^cluster shop", func(w *world) { w.cluster.DefaultStrategy[0].Weight = 0 }, changes{
		"no default": func(w *world) { w.cluster.DefaultStrategy = nil },
	}},
	{"no-weight", "^service shop/web", func(w *world) { w.service.Strategy[0].Weight = 0 }, changes{
		"another has one": func(w *world) {
			w.service.Strategy = append(w.service.Strategy, inventory.StrategyItem{Provider: "green", Weight: 1})
		},
	}},
	{"no-capacity", "MaxSize of 0. It runs 0 of 3 tasks", func(w *world) { w.empty(); w.group.MaxSize = 0 }, changes{
		"managed scaling will grow it": func(w *world) { w.group.MaxSize = 4 },
		"a schedule wakes it":          lowered,
		"it has no share": func(w *world) {
			w.service.Strategy = []inventory.StrategyItem{{Provider: "blue"}, {Provider: "managed", Weight: 1}}
			w.cluster.Providers = append(w.cluster.Providers, "managed")
		},
	}},
	{"no-capacity", "no managed scaling", func(w *world) { w.empty(); w.provider.ManagedScaling.Status = "DISABLED" }, changes{
		"hosts are coming":      func(w *world) { w.group.DesiredCapacity = 1 },
		"a policy may add some": func(w *world) { w.group.Policies = []inventory.GroupPolicy{{}} },
	}},
	{"no-capacity", "group has been deleted", func(w *world) { w.Groups = nil }, nil},
	{"no-capacity", "cluster does not have it", func(w *world) { w.cluster.Providers = nil }, nil},
	{"no-capacity", "launch type EC2", func(w *world) { w.empty(); w.onLaunchType() }, changes{
		"spare hosts are kept": func(w *world) { w.provider.ManagedScaling.TargetCapacity = 90 },
	}},
	{"fits-nowhere-else", "^service shop/web If the host i-0 .*2000 MiB.*2 other hosts", func(w *world) { w.full(); w.fixedSize() }, changes{
		"the group can grow": func(w *world) { w.group.MaxSize++ },
		"a host is coming":   func(w *world) { w.group.MaxSize, w.group.DesiredCapacity = 4, 4 },
		"two hosts have room": func(w *world) {
			forAll(w.cluster.ContainerInstances[1:], func(h *inventory.ContainerInstance) { h.Remaining.Memory++ })
		},
		"while it is deployed":   func(w *world) { w.service.Deployments = make([]inventory.Deployment, 2) },
		"while the group is too": (*world).updating,
	}},
	{"fits-nowhere-else", "2000 MiB", func(w *world) { w.full(); w.onLaunchType() }, changes{
		"a policy may add hosts": func(w *world) { w.group.Policies = []inventory.GroupPolicy{{}} },
	}},
	{"fits-nowhere-else", "a host of its own", func(w *world) { constrained(w, "distinctInstance", "") }, changes{
		"one is spare": func(w *world) { w.cluster.Tasks = w.cluster.Tasks[1:] },
	}},
	{"fits-nowhere-else", "constraint attribute:disk == fast", func(w *world) {
		constrained(w, "memberOf", "attribute:disk==fast")
		w.cluster.ContainerInstances[0].Attributes["disk"], w.cluster.Tasks = "fast", w.cluster.Tasks[:1]
	}, changes{
		"another has it": func(w *world) { w.cluster.ContainerInstances[2].Attributes["disk"] = "fast" },
		"not understood": func(w *world) { w.service.PlacementConstraints[0].Expression += " or attribute:ssd exists" },
	}},
	{"fits-nowhere-else", "host port 80", func(w *world) {
		w.fixedSize()
		w.TaskDefinitions[0].Containers[0].PortMappings = []inventory.PortMapping{{HostPort: 80}}
		w.hosts(func(h *inventory.ContainerInstance) { h.Remaining.Ports = []string{"80"} })
	}, nil},
	{"fits-nowhere-else", "1 network interface", func(w *world) {
		w.fixedSize()
		w.TaskDefinitions[0].NetworkMode, w.InstanceTypes[0].NetworkInterfaces = "awsvpc", 2
	}, changes{
		"trunked": func(w *world) {
			w.hosts(func(h *inventory.ContainerInstance) { h.Attributes["ecs.awsvpc-trunk-id"] = "1" })
		},
	}},
	{"scaling-lost", "Target of the stack platform declares scaling", func(w *world) {
		w.hold("Target", "service/shop/web|ecs:service:DesiredCount|ecs", "Type: AWS::ApplicationAutoScaling::ScalableTarget")
	}, changes{
		"only bounds were declared": func(w *world) { w.target() },
		"while it updates":          (*world).updating,
	}},
	{"scaling-lost", "has lost the policy cpu", func(w *world) {
		w.target()
		w.hold("Policy", policyARN, "Type: AWS::ApplicationAutoScaling::ScalingPolicy")
	}, changes{"it is there": func(w *world) { w.target(cpuPolicy) }}},
	{"scaling-lost", "has lost the scheduled action night", func(w *world) {
		w.target()
		w.record("ServiceAutoScaling", "shop|web", `{"model": {"RestoreAfterRecreate": true, "ScheduledActions": [{"ScheduledActionName": "night"}]}}`)
	}, changes{
		"it is there":                  func(w *world) { w.ScalableTargets[0].Schedules = []inventory.TargetSchedule{{Name: "night"}} },
		"the steward will restore all": func(w *world) { w.ScalableTargets, w.service.CreatedAt = nil, now },
	}},
	{"scaling-lost", "the alarm busy", func(w *world) {
		w.target(inventory.ScalingPolicy{Name: "cpu", ARN: "another"})
		w.Alarms = []inventory.Alarm{{Name: "busy", ActionsEnabled: true, AlarmActions: []string{policyARN}}}
	}, changes{"step scaling only": func(w *world) { w.target(cpuPolicy) }}},
	{"scaling-lost", "allows 1 to 9 tasks", func(w *world) { w.target() }, changes{
		"schedules only": func(w *world) { w.ScalableTargets[0].Schedules = []inventory.TargetSchedule{{}} },
		"one count":      func(w *world) { w.ScalableTargets[0].MaxCapacity = 1 },
		"just made":      func(w *world) { w.ScalableTargets[0].CreatedAt = now },
	}},
}

package compute

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) handleHosts() {
	cloud.Handle(w.gw, serviceECS, "ListContainerInstances", w.listHosts, "Cluster", "Filter", "Status", "MaxResults", "NextToken")
	cloud.Handle(w.gw, serviceECS, "DescribeContainerInstances", w.describeHosts, "Cluster", "ContainerInstances")
	cloud.Handle(w.gw, serviceECS, "UpdateContainerInstancesState", w.updateHosts, "Cluster", "ContainerInstances", "Status")
	cloud.Handle(w.gw, serviceECS, "DeregisterContainerInstance", w.deregisterHost, "Cluster", "ContainerInstance", "Force")
	cloud.Handle(w.gw, serviceECS, "PutAttributes", w.putAttributes, "Cluster", "Attributes")
}

func (cl *cluster) missing(kind, ref string) ecstypes.Failure {
	if kind == "task" && cl.w.gw.Quirk(QuirkMissingTasksLoseCluster) {
		return cl.w.missingAnywhere(kind, ref)
	}
	return missing(cl.w.gw.ARN(serviceECS, kind+"/"+cl.name+"/"+shortName(ref)))
}

// missingAnywhere has an ARN without a cluster, whatever the request had (ecs/container_instance_ops_on_missing_cluster_not_found).
func (w *World) missingAnywhere(kind, ref string) ecstypes.Failure {
	return missing(w.gw.ARN(serviceECS, kind+"/"+shortName(ref)))
}

// listHosts leaves out INACTIVE hosts (ECS API Reference, ListContainerInstances).
func (w *World) listHosts(c *cloud.Call, in *ecs.ListContainerInstancesInput) (*ecs.ListContainerInstancesOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err != nil {
		return nil, err
	}
	hosts, matches := cl.hosts.all, func(*host) bool { return true }
	if ids, plain := instanceList(str(in.Filter)); plain {
		hosts = cl.hostsByInstance.find(hosts, func(h *host) string { return h.instance.id }, ids...)
	} else if str(in.Filter) != "" {
		if matches, err = parseExpression(*in.Filter); err != nil {
			return nil, err
		}
	}
	m := w.moment(c, w.lat.StaleTasks)
	found, next, err := page(w, c, paging{in.NextToken, in.MaxResults, 100, 100}, hosts, func(h *host) bool {
		status := h.at(m).status
		return h.known(m) && (status == string(in.Status) || in.Status == "" && status != statusInactive) && matches(h)
	})
	arns := mapped(found, func(h *host) string { return h.arn })
	return &ecs.ListContainerInstancesOutput{ContainerInstanceArns: shuffled(w, c, arns), NextToken: next}, err
}

func (w *World) describeHosts(c *cloud.Call, in *ecs.DescribeContainerInstancesInput) (*ecs.DescribeContainerInstancesOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err := cmp.Or(err, checkBatch(c, "Container instances", len(in.ContainerInstances), 100)); err != nil {
		return nil, err
	}
	m := w.moment(c, w.lat.StaleTasks)
	out := &ecs.DescribeContainerInstancesOutput{ContainerInstances: []ecstypes.ContainerInstance{}, Failures: []ecstypes.Failure{}}
	for _, ref := range in.ContainerInstances {
		if h := cl.hosts.byName[shortName(ref)]; h != nil && h.known(m) {
			out.ContainerInstances = append(out.ContainerInstances, h.describe(m))
		} else {
			out.Failures = append(out.Failures, cl.missing("container-instance", ref))
		}
	}
	shuffled(w, c, out.ContainerInstances)
	return out, nil
}

func (h *host) describe(m moment) ecstypes.ContainerInstance {
	state := h.at(m)
	out := ecstypes.ContainerInstance{
		ContainerInstanceArn: &h.arn, Ec2InstanceId: &h.instance.id, RegisteredAt: &h.born, Version: state.version,
		Status: new(state.status), AgentConnected: state.connected,
		RunningTasksCount: int32(state.running), PendingTasksCount: int32(state.pending),
		RegisteredResources: h.size.remaining(resources{}), RemainingResources: h.size.remaining(state.used),
		Attachments: []ecstypes.Attachment{}, Tags: []ecstypes.Tag{},
	}
	// A host that registered before its provider existed may not show it
	// (ECS Developer Guide, "Amazon ECS capacity providers for EC2 workloads").
	if p := h.instance.group.liveProvider(); p != nil && (p == h.provider || p.w.gw.Quirk(QuirkEarlyHostsNamed)) {
		out.CapacityProviderName = &p.name
	}
	out.Attributes = describeAttributes(state.attributes)
	return out
}

func describeAttributes(attributes map[string]string) (list []ecstypes.Attribute) {
	names, values := slices.AppendSeq(make([]string, 0, len(attributes)), maps.Keys(attributes)), make([]string, len(attributes))
	slices.Sort(names)
	list = slices.Grow(list, len(names))
	for i, name := range names {
		list = append(list, ecstypes.Attribute{Name: &names[i]})
		if values[i] = attributes[name]; values[i] != "" {
			list[i].Value = &values[i]
		}
	}
	return list
}

// updateHosts takes ten hosts and fails each on its own (ECS API Reference,
// UpdateContainerInstancesState). That draining twice changes nothing is assumed.
func (w *World) updateHosts(c *cloud.Call, in *ecs.UpdateContainerInstancesStateInput) (*ecs.UpdateContainerInstancesStateOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err := cmp.Or(err, checkBatch(c, "Container instances", len(in.ContainerInstances), 10)); err != nil {
		return nil, err
	}
	status := string(in.Status)
	if status != statusActive && status != statusDraining {
		return nil, invalidParameter("Container instance status should be one of [ACTIVE,DRAINING]")
	}
	out := &ecs.UpdateContainerInstancesStateOutput{ContainerInstances: []ecstypes.ContainerInstance{}, Failures: []ecstypes.Failure{}}
	for _, ref := range in.ContainerInstances {
		switch h := cl.hosts.byName[shortName(ref)]; {
		case h == nil:
			out.Failures = append(out.Failures, w.missingAnywhere("container-instance", ref))
		case !h.registered(), h.cur.status == statusDraining && status == statusDraining && w.gw.Quirk(QuirkRedrainFails):
			out.Failures = append(out.Failures, ecstypes.Failure{Arn: &h.arn, Reason: new(h.cur.status)})
		default:
			if status == statusDraining {
				h.drain(caller(c))
			} else {
				h.setStatus(status)
			}
			out.ContainerInstances = append(out.ContainerInstances, h.describe(w.present()))
		}
	}
	return out, nil
}

// deregisterHost leaves the EC2 instance running. Tasks that it forces off are lost
// to ECS, and so count as killed (ECS API Reference, DeregisterContainerInstance).
func (w *World) deregisterHost(c *cloud.Call, in *ecs.DeregisterContainerInstanceInput) (*ecs.DeregisterContainerInstanceOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err != nil {
		return nil, err
	}
	h := cl.hosts.byName[shortName(str(in.ContainerInstance))]
	switch {
	case h == nil:
		return nil, invalidParameter("Referenced container instance %s not found.", str(in.ContainerInstance))
	case !h.registered():
		return nil, invalidParameter("Can not deregister an inactive container instance.")
	case h.unstopped > 0 && !valueOr(in.Force, false):
		return nil, invalidParameter("Found running tasks on the instance.")
	}
	h.loseTasks("its container instance was deregistered", caller(c))
	h.setStatus(statusInactive)
	h.change().connected = false
	h.instance.checkManagedDrain()
	return &ecs.DeregisterContainerInstanceOutput{ContainerInstance: new(h.describe(w.present()))}, nil
}

func (w *World) putAttributes(c *cloud.Call, in *ecs.PutAttributesInput) (*ecs.PutAttributesOutput, error) {
	cl, err := w.findCluster(in.Cluster)
	if err := cmp.Or(err, checkBatch(c, "attributes", len(in.Attributes), 10)); err != nil {
		return nil, err
	}
	targets := mapped(in.Attributes, func(a ecstypes.Attribute) *host { return cl.hosts.byName[shortName(str(a.TargetId))] })
	if slices.ContainsFunc(targets, func(h *host) bool { return h == nil || !h.registered() }) {
		return nil, cloud.Errorf("TargetNotFoundException", "The specified target was not found.")
	}
	for i, a := range in.Attributes {
		state := targets[i].change()
		state.attributes = maps.Clone(state.attributes)
		state.attributes[str(a.Name)] = str(a.Value)
	}
	cl.wake()
	return &ecs.PutAttributesOutput{Attributes: in.Attributes}, nil
}

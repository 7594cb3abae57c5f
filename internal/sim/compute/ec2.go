package compute

import (
	"cmp"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (w *World) handleInstances() {
	cloud.Handle(w.gw, serviceEC2, "DescribeInstances", w.describeInstances, "InstanceIds", "Filters", "MaxResults", "NextToken")
	cloud.Handle(w.gw, serviceEC2, "DescribeInstanceTypes", w.describeInstanceTypes, "InstanceTypes", "MaxResults", "NextToken")
	cloud.Handle(w.gw, serviceEC2, "DescribeImages", w.describeImages, "ImageIds")
	cloud.Handle(w.gw, serviceEC2, "CreateTags", w.createTags, "Resources", "Tags")
	cloud.Handle(w.gw, serviceEC2, "TerminateInstances", w.terminateInstances, "InstanceIds")
}

// instancesNamed returns those of the instances that exist, or with no ids all.
func (w *World) instancesNamed(ids []string) []*instance {
	if len(ids) == 0 {
		return w.instances.all
	}
	found := mapped(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) *instance { return w.instances.byName[id] })
	return slices.DeleteFunc(found, func(in *instance) bool { return in == nil })
}

// checkInstanceIDs fails the whole call for one unknown id, which a new
// instance can be (Amazon EC2 Developer Guide, "Eventual consistency in the Amazon EC2 API").
func (w *World) checkInstanceIDs(ids []string, m moment) error {
	for _, id := range ids {
		if in := w.instances.byName[id]; in == nil || !in.known(m) {
			return cloud.Errorf("InvalidInstanceID.NotFound", "The instance ID '%s' does not exist", id)
		}
	}
	return nil
}

// describeInstances shows terminated instances too. A filter, unlike InstanceIds, tolerates unknown ids.
func (w *World) describeInstances(c *cloud.Call, in *ec2.DescribeInstancesInput) (*ec2.DescribeInstancesOutput, error) {
	m := w.moment(c, w.lat.StaleSettings)
	if len(in.InstanceIds) > 0 && in.MaxResults != nil {
		return nil, cloud.Errorf("InvalidParameterCombination", "The parameter instancesSet cannot be used with the parameter maxResults")
	}
	ids := in.InstanceIds
	if err := cmp.Or(w.checkInstanceIDs(ids, m), checkInstanceFilters(in.Filters)); err != nil {
		return nil, err
	}
	if len(ids) == 0 && len(in.Filters) > 0 {
		ids = in.Filters[0].Values
	}
	found, next, err := page(w, c, paging{in.NextToken, in.MaxResults, 1000, 1000}, w.instancesNamed(ids), func(each *instance) bool {
		return each.known(m) && !slices.ContainsFunc(in.Filters, func(f ec2types.Filter) bool { return !slices.Contains(f.Values, each.id) })
	})
	reservations := mapped(found, func(each *instance) ec2types.Reservation {
		return ec2types.Reservation{ReservationId: new("r" + each.id[1:]), OwnerId: &w.gw.AccountID, Instances: []ec2types.Instance{each.describe(m)}}
	})
	return &ec2.DescribeInstancesOutput{Reservations: shuffled(w, c, reservations), NextToken: next}, err
}

func checkInstanceFilters(filters []ec2types.Filter) error {
	values := 0
	for _, f := range filters {
		if name := str(f.Name); name != "instance-id" {
			return cloud.NotModelled("the instance filter %q", name)
		}
		values += len(f.Values)
	}
	if values > 200 {
		return cloud.Errorf("FilterLimitExceeded", "The maximum number of filter values specified on a single call is 200")
	}
	return nil
}

func powerState(power string) *ec2types.InstanceState {
	code := map[string]int32{powerPending: 0, powerRunning: 16, powerShuttingDown: 32, powerTerminated: 48, powerStopped: 80}[power]
	return &ec2types.InstanceState{Name: ec2types.InstanceStateName(power), Code: &code}
}

// describe shows no subnet for a terminated instance, which has given up its network interface.
func (in *instance) describe(m moment) ec2types.Instance {
	state := in.at(m)
	out := ec2types.Instance{
		InstanceId: &in.id, ImageId: optional(in.image), InstanceType: ec2types.InstanceType(in.machine.name), LaunchTime: &in.born,
		Architecture: ec2types.ArchitectureValues(in.machine.architecture), State: powerState(state.power),
		Placement: &ec2types.Placement{AvailabilityZone: &in.zone},
	}
	if state.power != powerTerminated {
		out.SubnetId = optional(in.subnet)
	}
	if in.spot {
		out.InstanceLifecycle = ec2types.InstanceLifecycleTypeSpot
	}
	for _, key := range slices.Sorted(maps.Keys(state.tags)) {
		out.Tags = append(out.Tags, ec2types.Tag{Key: &key, Value: new(state.tags[key])})
	}
	return out
}

func (w *World) describeInstanceTypes(c *cloud.Call, in *ec2.DescribeInstanceTypesInput) (*ec2.DescribeInstanceTypesOutput, error) {
	if err := checkAtMost(c, "InstanceTypes", len(in.InstanceTypes), 100); err != nil {
		return nil, err
	}
	machines := mapped(in.InstanceTypes, func(name ec2types.InstanceType) machine { return w.machineOf(string(name)) })
	for _, m := range machines {
		if m.vcpus == 0 {
			return nil, cloud.Errorf("InvalidInstanceType", "The following supplied instance types do not exist: [%s]", m.name)
		}
	}
	if len(machines) == 0 {
		machines = catalogue()
	}
	found, next, err := page(w, c, paging{in.NextToken, in.MaxResults, 100, 100}, machines, nil)
	return &ec2.DescribeInstanceTypesOutput{InstanceTypes: shuffled(w, c, mapped(found, machine.describe)), NextToken: next}, err
}

// createTags tags instances: no other resource is modelled.
func (w *World) createTags(c *cloud.Call, in *ec2.CreateTagsInput) (*ec2.CreateTagsOutput, error) {
	badTag := cmp.Or(mapped(in.Tags, func(t ec2types.Tag) error { return checkTag(c, str(t.Key), str(t.Value)) })...)
	if err := cmp.Or(checkBatch(c, "Resources", len(in.Resources), 1000), w.checkInstanceIDs(in.Resources, w.present()), badTag); err != nil {
		return nil, err
	}
	for _, each := range w.instancesNamed(in.Resources) {
		state := each.edit(w)
		state.tags = maps.Clone(state.tags)
		for _, t := range in.Tags {
			state.tags[*t.Key] = str(t.Value)
		}
		each.group.wake()
	}
	return &ec2.CreateTagsOutput{}, nil
}

// terminateInstances goes behind the group's back: neither protection nor a hook holds it up.
func (w *World) terminateInstances(c *cloud.Call, in *ec2.TerminateInstancesInput) (*ec2.TerminateInstancesOutput, error) {
	if err := cmp.Or(checkBatch(c, "InstanceIds", len(in.InstanceIds), 1000), w.checkInstanceIDs(in.InstanceIds, w.present())); err != nil {
		return nil, err
	}
	changes := mapped(w.instancesNamed(in.InstanceIds), func(each *instance) ec2types.InstanceStateChange {
		before := each.cur.power
		each.powerOff(termination{"it was terminated through EC2", caller(c)})
		return ec2types.InstanceStateChange{InstanceId: &each.id, PreviousState: powerState(before), CurrentState: powerState(each.cur.power)}
	})
	return &ec2.TerminateInstancesOutput{TerminatingInstances: changes}, nil
}

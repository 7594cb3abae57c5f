package fleet

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/instancetype"
	"cfn-ecs-capacity/internal/fleet/packing"
)

// Launch is the hosts that will be there for the tasks of a drain: the group's own, or those of its replacement.
type Launch struct {
	// Size is how many there will be, and Max how many managed scaling may make of them.
	Size, Max int32
	// Types lists the instance types that new hosts may have. It is empty when they are not known.
	Types []string
	// Like holds hosts that were launched as new ones will be. Mixed says that new ones may yet be of another type.
	Like  []string
	Mixed bool
	// OneImage says that all have the same image, and so the same architecture and system, whatever their types.
	OneImage bool
}

// typeSize is the most that a host of an instance type can offer tasks.
type typeSize struct {
	offers        packing.Amounts
	architectures []ec2types.ArchitectureType
}

// describeTypes returns the instance types that EC2 knows.
func describeTypes(ctx context.Context, api *awsapi.Clients, names []string) (map[string]typeSize, error) {
	found, err := instancetype.Describe(ctx, api, names)
	sizes := map[string]typeSize{}
	for _, info := range found {
		sizes[string(info.InstanceType)] = sizeOfType(info)
	}
	return sizes, err
}

// sizeOfType allows for what the host keeps: one network interface, and some of its memory (ECS Developer Guide,
// "Reserving Amazon ECS Linux container instance memory").
func sizeOfType(info ec2types.InstanceTypeInfo) typeSize {
	m := typeSize{architectures: info.ProcessorInfo.SupportedArchitectures}
	m.offers[packing.CPU] = 1024 * int(aws.ToInt32(info.VCpuInfo.DefaultVCpus))
	m.offers[packing.Memory] = int(aws.ToInt64(info.MemoryInfo.SizeInMiB)) - 1
	m.offers[packing.Interfaces] = int(aws.ToInt32(info.NetworkInfo.MaximumNetworkInterfaces)) - 1
	if info.GpuInfo != nil {
		for _, device := range info.GpuInfo.Gpus {
			m.offers[packing.GPU] += max(int(aws.ToInt32(device.Count)), 1) // A share of a GPU has a count of zero.
		}
	}
	return m
}

// byImage matches a constraint on one attribute that the image alone decides.
var byImage = regexp.MustCompile(`^\s*attribute:ecs\.(cpu-architecture|os-type|os-family)\s*[\w=!~]+\s*([\w.*']+|\[[^\]]*\])\s*$`)

// launchedCapacity returns the hosts that are yet to join.
func (o *capacityEstimate) launchedCapacity(ctx context.Context) (set packing.HostSet, err error) {
	launch := o.change.Launch
	set.Host = packing.Host{Provider: o.provider, Attributes: map[string]bool{}, MemberOf: map[string]bool{}}
	var there int
	var like []*Host
	for _, host := range o.staying {
		if o.ours(host) {
			there++
		}
		if slices.Contains(launch.Like, host.ID) {
			like = append(like, host)
		}
	}
	if int(max(launch.Size, launch.Max)) <= there {
		return set, nil
	}
	if len(like) > 0 && !launch.Mixed {
		err = o.fillFromHosts(ctx, &set.Host, like)
	} else {
		err = o.fillFromTypes(ctx, &set.Host, launch.Types)
	}
	for expression := range o.members {
		if len(like) > 0 && launch.OneImage && byImage.MatchString(expression) {
			set.MemberOf[expression] = slices.ContainsFunc(like, func(host *Host) bool { return o.meets(host, expression) })
		}
	}
	set.Count = max(int(launch.Size)-there, 0)
	set.Count = max(set.Count, min(set.Count+o.scaledOut(), int(launch.Max)-there))
	return set, err
}

// scaledOut returns the most hosts that managed scaling would add. It acts only for tasks that name its provider, and
// unless it keeps spare hosts or has a minimum step, it adds no more than one for each.
func (o *capacityEstimate) scaledOut() (hosts int) {
	for _, d := range o.demand {
		if o.provider != "" && slices.Contains(d.Providers, o.provider) {
			hosts += d.Count
		}
	}
	if hosts > 0 && o.addsSpareHosts {
		return packing.Unlimited
	}
	return hosts
}

// byPlace matches a constraint that hosts of one launch template may meet differently.
var byPlace = regexp.MustCompile(`availability-zone|subnet-id|ec2InstanceId|registeredAt`)

func (o *capacityEstimate) fillFromHosts(ctx context.Context, set *packing.Host, like []*Host) error {
	for _, host := range like {
		seen := packing.NewHost(host.ContainerInstance)
		set.Free = set.Free.Max(seen.Total)
		for name := range seen.Attributes {
			set.Attributes[name] = true
		}
		for expression := range o.members {
			set.MemberOf[expression] = set.MemberOf[expression] || o.meets(host, expression) || byPlace.MatchString(expression)
		}
	}
	if err := o.allowForDaemons(ctx, set, like); err != nil {
		return err
	}
	set.Free[packing.Interfaces] = packing.Unlimited
	if !o.needsInterfaces() || like[0].trunked() {
		return nil
	}
	sizes, err := describeTypes(ctx, o.API, []string{like[0].instanceType()})
	if m, known := sizes[like[0].instanceType()]; known {
		set.Free[packing.Interfaces] = m.offers[packing.Interfaces]
	}
	return err
}

// allowForDaemons leaves a new host no more than the others have free, if the emptiest of them runs daemons alone.
func (o *capacityEstimate) allowForDaemons(ctx context.Context, set *packing.Host, like []*Host) error {
	emptiest := slices.MaxFunc(like, heaviestFirst)
	daemons, err := o.daemonsOf(ctx, emptiest.Cluster)
	if err != nil || emptiest.Load() == 0 || !emptiest.seemsIdle(daemons) {
		return err
	}
	tasks, err := Unstopped(ctx, o.API, []*Host{emptiest})
	if own := tasks[emptiest.ARN]; err != nil || len(own) != emptiest.Load() || len(workAmong(own, daemons)) > 0 {
		return err
	}
	set.Free = packing.Amounts{}
	for _, host := range like {
		set.Free = set.Free.Max(packing.NewHost(host.ContainerInstance).Free)
	}
	return nil
}

// byType matches the constraints that an instance type alone decides.
var byType = regexp.MustCompile(`^\s*attribute:ecs\.(cpu-architecture|instance-type)\s*==\s*([\w.-]+)\s*$`)

func (o *capacityEstimate) fillFromTypes(ctx context.Context, set *packing.Host, names []string) error {
	sizes, err := describeTypes(ctx, o.API, names)
	known := len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { _, has := sizes[name]; return !has })
	values := slices.Clone(names)
	for _, m := range sizes {
		set.Free = set.Free.Max(m.offers)
		for _, architecture := range m.architectures {
			values = append(values, strings.TrimSuffix(string(architecture), "_mac"))
		}
	}
	if !known {
		set.Free = packing.Amounts{packing.Unlimited, packing.Unlimited, packing.Unlimited}
	}
	// Whether a host gets a trunk interface shows only once it has joined.
	set.Free[packing.Interfaces] = packing.Unlimited
	for _, d := range o.demand {
		for _, name := range d.Attributes {
			set.Attributes[name] = true
		}
		for _, expression := range d.MemberOf {
			match := byType.FindStringSubmatch(expression)
			set.MemberOf[expression] = !known || match == nil || slices.Contains(values, match[2])
		}
	}
	return err
}

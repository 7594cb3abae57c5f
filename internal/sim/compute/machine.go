package compute

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/cfn/ami"
)

// machine is an instance type. One with no vCPUs does not exist.
type machine struct {
	name, architecture              string
	vcpus, memory, gpus, interfaces int
	// registers is set where a snapshot has a host of this type.
	registers *resources
}

var machineName = regexp.MustCompile(`^([a-z]+)\d+([a-z-]*)\.(nano|micro|small|medium|large|(\d{0,2})xlarge|metal[\w-]*)$`)

// machineNamed works a type's size out from its name (Amazon EC2 Instance Types guide, "Instance type naming conventions").
// The result is an estimate, modelled on the common sizes of the t3, m5, c5, r5 and g4dn families.
func machineNamed(name string) machine {
	m := machine{name: name, architecture: ami.X86}
	parts := machineName.FindStringSubmatch(name)
	if parts == nil {
		return m
	}
	series, options, size := parts[1], parts[2], parts[3]
	m.vcpus = vcpusOf(size, parts[4])
	perVCPU, known := map[string]int{"c": 2048, "r": 8192, "p": 8192, "i": 8192, "z": 8192, "x": 16384}[series]
	if !known {
		perVCPU = 4096
	}
	m.memory, m.interfaces = m.vcpus*perVCPU, interfacesOf(m.vcpus)
	if small, ok := map[string][2]int{"nano": {512, 2}, "micro": {1024, 2}, "small": {2048, 3}, "medium": {4096, 3}}[size]; ok && series == "t" {
		m.vcpus, m.memory, m.interfaces = 2, small[0], small[1]
	}
	if series == "g" || series == "p" {
		m.gpus = max(1, map[int]int{48: 4, 96: 4, 192: 8}[m.vcpus])
	}
	if strings.HasPrefix(name, "g4dn.") && m.vcpus <= 16 {
		m.interfaces = 3
	}
	if strings.HasPrefix(options, "g") || series == "a" {
		m.architecture = ami.Arm
	}
	return m
}

// IsInstanceType reports whether the simulator can launch an instance type of this name.
func IsInstanceType(name string) bool { return machineNamed(name).vcpus > 0 }

func vcpusOf(size, multiple string) int {
	switch n, _ := strconv.Atoi(multiple); {
	case strings.HasSuffix(size, "xlarge"):
		return 4 * max(n, 1)
	case strings.HasPrefix(size, "metal"):
		return 96
	case size == "large":
		return 2
	}
	return 1
}

func interfacesOf(vcpus int) int {
	switch {
	case vcpus == 1:
		return 2
	case vcpus == 2:
		return 3
	case vcpus <= 8:
		return 4
	case vcpus <= 48:
		return 8
	}
	return 15
}

// catalogue lists the types that are offered when none is named, smallest first.
func catalogue() []machine {
	var machines []machine
	for _, size := range []string{"large", "xlarge", "2xlarge", "4xlarge", "8xlarge", "12xlarge", "16xlarge"} {
		for _, family := range []string{"c6i", "m5", "m6i", "r6i", "g4dn", "g5", "c6g", "m6g", "r6g"} {
			if size != "large" || family[0] != 'g' {
				machines = append(machines, machineNamed(family+"."+size))
			}
		}
	}
	return machines
}

// machineFor picks the smallest type with the vCPUs, memory and accelerators asked for, among the allowed names and for
// the image's architecture. Where that is not known, it is Arm only if nothing else is allowed.
func machineFor(want *astypes.InstanceRequirements, architecture string) machine {
	if architecture == "" && slices.Equal(want.CpuManufacturers, []astypes.CpuManufacturer{astypes.CpuManufacturerAmazonWebServices}) {
		architecture = ami.Arm
	}
	if architecture == "" {
		return cmp.Or(smallestFor(want, ami.X86), smallestFor(want, ami.Arm))
	}
	return smallestFor(want, architecture)
}

func smallestFor(want *astypes.InstanceRequirements, architecture string) machine {
	vcpus, memory := valueOr(want.VCpuCount, astypes.VCpuCountRequest{}), valueOr(want.MemoryMiB, astypes.MemoryMiBRequest{})
	gpus := valueOr(want.AcceleratorCount, astypes.AcceleratorCountRequest{})
	if len(want.AcceleratorTypes)+len(want.AcceleratorManufacturers) > 0 && gpus.Min == nil {
		gpus.Min = new(int32(1))
	}
	inRange := func(n int, least, most *int32) bool {
		return within(int32(n), valueOr(least, 0), valueOr(most, 1<<30))
	}
	for _, m := range catalogue() {
		named := func(pattern string) bool {
			matched, err := path.Match(pattern, m.name)
			return matched && err == nil
		}
		if m.architecture == architecture && inRange(m.vcpus, vcpus.Min, vcpus.Max) && inRange(m.memory, memory.Min, memory.Max) && inRange(m.gpus, gpus.Min, gpus.Max) &&
			(len(want.AllowedInstanceTypes) == 0 || slices.ContainsFunc(want.AllowedInstanceTypes, named)) &&
			!slices.ContainsFunc(want.ExcludedInstanceTypes, named) {
			return m
		}
	}
	return machine{}
}

// offers is what a host of this type registers: less memory than it has (ECS Developer Guide, "Reserving
// Amazon ECS Linux container instance memory"), one network interface fewer, and the agent's reserved ports.
func (m machine) offers() resources {
	if m.registers != nil {
		return *m.registers
	}
	return resources{
		cpu: m.vcpus * 1024, memory: m.memory * 15 / 16, gpus: m.gpus, interfaces: m.interfaces - 1,
		ports: []port{{number: 22}, {number: 2375}, {number: 2376}, {number: 51678}, {number: 51679}},
	}
}

func (m machine) describe() ec2types.InstanceTypeInfo {
	out := ec2types.InstanceTypeInfo{
		InstanceType:  ec2types.InstanceType(m.name),
		VCpuInfo:      &ec2types.VCpuInfo{DefaultVCpus: new(int32(m.vcpus))},
		MemoryInfo:    &ec2types.MemoryInfo{SizeInMiB: new(int64(m.memory))},
		NetworkInfo:   &ec2types.NetworkInfo{MaximumNetworkInterfaces: new(int32(m.interfaces))},
		ProcessorInfo: &ec2types.ProcessorInfo{SupportedArchitectures: []ec2types.ArchitectureType{ec2types.ArchitectureType(m.architecture)}},
	}
	if m.gpus > 0 {
		out.GpuInfo = &ec2types.GpuInfo{Gpus: []ec2types.GpuDeviceInfo{{Count: new(int32(m.gpus)), Manufacturer: new("NVIDIA")}}}
	}
	return out
}

// Package ami tells what kind of machine image a public image's name, or the path of its SSM parameter, stands for.
package ami

import (
	"regexp"
	"strings"
)

// Kind says how an image's ECS agent learns its cluster.
type Kind int

// The kinds. AmazonLinux, Bottlerocket and Windows are the ECS-optimized ones.
const (
	Unknown Kind = iota
	AmazonLinux
	Bottlerocket
	Windows
	NoAgent
)

// The architectures, as EC2 and ECS spell them.
const (
	X86 = "x86_64"
	Arm = "arm64"
)

// Image is what a name tells. The zero value is an image of which nothing is known.
type Image struct {
	Kind         Kind
	Architecture string
	// Family is the attribute ecs.os-family: LINUX, or such as WINDOWS_SERVER_2022_CORE.
	Family string
}

// kinds is in order: the first match counts.
var kinds = []struct {
	name *regexp.Regexp
	kind Kind
}{
	{regexp.MustCompile(`^/aws/service/ecs/optimized-ami/amazon-linux|^(al2023|amzn2?)-ami-(ecs-|.*-ecs-optimized)`), AmazonLinux},
	{regexp.MustCompile(`^(/aws/service/bottlerocket/|bottlerocket-)aws-ecs-`), Bottlerocket},
	{regexp.MustCompile(`^(/aws/service/ami-windows-latest/)?windows_server-.*-ecs_optimized|^/aws/service/ecs/optimized-ami/windows`), Windows},
	{regexp.MustCompile(`^/aws/service/(ami-amazon-linux-latest|ami-windows-latest|bottlerocket|eks|canonical|debian)/`), NoAgent},
	{regexp.MustCompile(`^((al2023|amzn2?)-ami-|bottlerocket-|windows_server-|amazon-eks-|ubuntu/|debian-|rhel-)`), NoAgent},
}

var (
	armName     = regexp.MustCompile(`arm64|aarch64`)
	windowsName = regexp.MustCompile(`windows_server[-/](20\d\d)[-/]\w+[-/](core|full)`)
)

// Named takes a name that is not AWS's or a well-known publisher's to say nothing.
func Named(name string) Image {
	name = strings.ToLower(name)
	for _, k := range kinds {
		if !k.name.MatchString(name) {
			continue
		}
		image := Image{Kind: k.kind, Architecture: X86, Family: "LINUX"}
		if armName.MatchString(name) {
			image.Architecture = Arm
		}
		if match := windowsName.FindStringSubmatch(name); match != nil {
			image.Family = "WINDOWS_SERVER_" + match[1] + "_" + strings.ToUpper(match[2])
		} else if strings.Contains(name, "windows") {
			image.Family = ""
		}
		return image
	}
	return Image{}
}

package standin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/cfn/ami"
)

// publicPrefix begins the id of a stand-in for a public image. Its next two digits pick a name from publicImages, so
// what the image is goes wherever the id does: through outputs, exports and nested stacks.
const publicPrefix = "ami-0a3a5"

var publicImages = func() []string {
	var names []string
	for _, architecture := range []string{ami.X86, ami.Arm} {
		for _, start := range []string{"al2023-ami-ecs-hvm-", "bottlerocket-aws-ecs-2-", "al2023-ami-"} {
			names = append(names, start+architecture)
		}
	}
	for _, year := range []string{"2016", "2019", "2022", "2025"} {
		for _, edition := range []string{"Core-ECS_Optimized", "Full-ECS_Optimized", "Core-Base", "Full-Base"} {
			names = append(names, "Windows_Server-"+year+"-English-"+edition)
		}
	}
	return names
}()

// Image makes up the id of the image that an SSM parameter, a template's parameter or an export of this name holds.
func Image(name string) string {
	image := ami.Named(name)
	like := slices.IndexFunc(publicImages, func(public string) bool { return ami.Named(public) == image })
	if like < 0 || !strings.HasPrefix(name, "/aws/service/") {
		return fmt.Sprintf("ami-0%016x", hash(name))
	}
	return fmt.Sprintf("%s%02d%010x", publicPrefix, like, hash(name)>>24)
}

// ImageName returns the name of a public image like the one that a stand-in is for, or "" for any other id. It also
// takes a launch template's resolve:ssm:PATH.
func ImageName(id string) string {
	if path, is := strings.CutPrefix(id, "resolve:ssm:"); is {
		id = Image(path)
	}
	digits, is := strings.CutPrefix(id, publicPrefix)
	if like, err := strconv.ParseUint(digits[:min(len(digits), 2)], 10, 8); is && err == nil && int(like) < len(publicImages) {
		return publicImages[like]
	}
	return ""
}

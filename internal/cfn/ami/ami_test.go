package ami

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNamed(t *testing.T) {
	for name, want := range map[string]Image{
		"/aws/service/ecs/optimized-ami/amazon-linux-2023/gpu/recommended/image_id":               {AmazonLinux, X86, "LINUX"},
		"/aws/service/ecs/optimized-ami/amazon-linux-2/kernel-5.10/arm64/recommended/image_id":    {AmazonLinux, Arm, "LINUX"},
		"/aws/service/bottlerocket/aws-ecs-2-nvidia/arm64/latest/image_id":                        {Bottlerocket, Arm, "LINUX"},
		"/aws/service/ami-windows-latest/Windows_Server-2022-English-Core-ECS_Optimized/image_id": {Windows, X86, "WINDOWS_SERVER_2022_CORE"},
		"/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-arm64":                    {NoAgent, Arm, "LINUX"},
		"/aws/service/bottlerocket/aws-k8s-1.31/x86_64/latest/image_id":                           {NoAgent, X86, "LINUX"},

		"al2023-ami-ecs-hvm-2023.0.20250101-kernel-6.1-x86_64": {AmazonLinux, X86, "LINUX"},
		"amzn-ami-2018.03.20220209-amazon-ecs-optimized":       {AmazonLinux, X86, "LINUX"},
		"bottlerocket-aws-ecs-2-aarch64-v1.30.0":               {Bottlerocket, Arm, "LINUX"},
		"Windows_Server-2019-English-Full-Base-2025.01.15":     {NoAgent, X86, "WINDOWS_SERVER_2019_FULL"},
		"amzn2-ami-hvm-2.0.20250101.0-x86_64-gp2":              {NoAgent, X86, "LINUX"},
		"/golden/ecs/arm64":                                    {},
		"team-al2023-ami-ecs-hvm":                              {},
	} {
		assert.Equal(t, want, Named(name), name)
	}
}

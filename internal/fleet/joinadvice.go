package fleet

import (
	"context"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/cfn/ami"
)

// joinAdvice says what a host of this kind of image needs in order to join the cluster.
func joinAdvice(kind ami.Kind, cluster string) string {
	const rest = "an instance profile and a route to ECS"
	return fmt.Sprintf(map[ami.Kind]string{
		ami.AmazonLinux:  "on Amazon Linux its user data must be a script that begins with #! and adds ECS_CLUSTER=%s to /etc/ecs/ecs.config, and it needs " + rest,
		ami.Bottlerocket: `on Bottlerocket its user data must be TOML with cluster = "%s" under [settings.ecs], and it needs ` + rest,
		ami.Windows:      "on Windows its user data must run Initialize-ECSAgent -Cluster %s between <powershell> tags, and it needs " + rest,
		ami.NoAgent:      "its image is not ECS-optimized, so choose one that is, or let its user data install the ECS agent and point it at %s",
		ami.Unknown:      "its user data must set ECS_CLUSTER=%s, and it needs an ECS-ready image, " + rest,
	}[kind], cluster)
}

// imageKind only picks advice, so whatever keeps it from being read makes it unknown.
func imageKind(ctx context.Context, api *awsapi.Clients, instance string) ami.Kind {
	found, err := group.EC2Instances(ctx, api, []string{instance})
	if err != nil || found[instance].Image == "" {
		return ami.Unknown
	}
	out, err := api.EC2().DescribeImages(ctx, &ec2.DescribeImagesInput{ImageIds: []string{found[instance].Image}})
	if err != nil || len(out.Images) == 0 {
		return ami.Unknown
	}
	image := out.Images[0]
	kind := ami.Named(aws.ToString(image.Name)).Kind
	if kind == ami.NoAgent && !aws.ToBool(image.Public) { // Its maker may have added the agent and kept the name.
		kind = ami.Unknown
	}
	if kind == ami.Unknown && strings.EqualFold(string(image.Platform), "windows") {
		return ami.Windows
	}
	return kind
}

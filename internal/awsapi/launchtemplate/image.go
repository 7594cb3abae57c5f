package launchtemplate

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
)

// Image returns a version's ImageId as it is written, or "".
func Image(version *types.LaunchTemplateVersion) string {
	if version == nil || version.LaunchTemplateData == nil {
		return ""
	}
	return aws.ToString(version.LaunchTemplateData.ImageId)
}

// Parameter returns the SSM parameter that an ImageId names, or "".
func Parameter(imageID string) string {
	if name, is := strings.CutPrefix(imageID, "resolve:ssm:"); is {
		return name
	}
	return ""
}

// ResolveImage returns the image that the version's parameter holds now (EC2 API Reference,
// DescribeLaunchTemplateVersions, ResolveAlias).
func ResolveImage(ctx context.Context, api *awsapi.Clients, version *types.LaunchTemplateVersion) (string, error) {
	resolved, err := find(ctx, api, refOf(version), aws.Bool(true))
	if err != nil && awsapi.Explain(err).Code.Transient() {
		return "", err
	}
	if image := Image(resolved); image != "" && Parameter(image) == "" {
		return image, nil
	}
	cause := "EC2 gives no image for it"
	if err != nil {
		cause = awsapi.Explain(err).Message
	}
	return "", fault.Invalid("the image parameter %s cannot be read: %s. It must exist and, unless it is public, be among the "+
		"installation's ImageParameterArns", Parameter(Image(version)), strings.TrimSuffix(cause, "."))
}

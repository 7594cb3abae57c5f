// Package launchtemplate finds versions of EC2 launch templates.
package launchtemplate

import (
	"context"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi"
)

// Ref names a version of a launch template. Name counts only where there is no ID.
type Ref struct{ ID, Name, Version string }

// Find returns the version, or nil if EC2 has no such template or no such version of it.
func Find(ctx context.Context, api *awsapi.Clients, ref Ref) (*types.LaunchTemplateVersion, error) {
	return find(ctx, api, ref, nil)
}

func refOf(version *types.LaunchTemplateVersion) Ref {
	return Ref{ID: aws.ToString(version.LaunchTemplateId), Version: strconv.FormatInt(aws.ToInt64(version.VersionNumber), 10)}
}

func find(ctx context.Context, api *awsapi.Clients, ref Ref, resolveAlias *bool) (*types.LaunchTemplateVersion, error) {
	in := &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateId: &ref.ID, Versions: []string{ref.Version}, ResolveAlias: resolveAlias}
	if ref.ID == "" {
		in.LaunchTemplateId, in.LaunchTemplateName = nil, &ref.Name
	}
	out, err := api.EC2().DescribeLaunchTemplateVersions(ctx, in)
	if err != nil && !strings.Contains(awsapi.Explain(err).Message, "InvalidLaunchTemplate") {
		return nil, err
	}
	if err != nil || len(out.LaunchTemplateVersions) == 0 {
		return nil, nil //nolint:nilerr // EC2 says with an error that it has none.
	}
	return &out.LaunchTemplateVersions[0], nil
}

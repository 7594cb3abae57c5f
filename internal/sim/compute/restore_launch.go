package compute

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/inventory"
)

func (l *loader) loadLaunchSources() error {
	return cmp.Or(
		loadEach("launch template", l.inv.LaunchTemplates, func(t inventory.LaunchTemplate) string { return t.ID }, l.loadTemplate),
		loadEach("launch configuration", l.inv.LaunchConfigurations, func(c inventory.LaunchConfiguration) string { return c.Name }, l.loadConfiguration),
	)
}

func userDataOf(launch inventory.Launch) (*string, agentSettings) {
	encoded := optional(base64.StdEncoding.EncodeToString([]byte(launch.UserData.StandIn())))
	agent, _ := parseUserData(encoded)
	return encoded, agent
}

func (l *loader) loadTemplate(held inventory.LaunchTemplate) error {
	t := &template{id: held.ID, name: held.Name, createdAt: l.now(), defaultNumber: held.DefaultVersion}
	for _, v := range held.Versions {
		data := launchData(v.Launch)
		version := &templateVersion{number: v.Number, data: data, createdAt: l.now()}
		data.UserData, version.agent = userDataOf(v.Launch)
		t.versions = append(t.versions, version)
	}
	slices.SortFunc(t.versions, func(a, b *templateVersion) int { return cmp.Compare(a.number, b.number) })
	if held.Version(versionDefault) == nil || t.versions[len(t.versions)-1].number != held.LatestVersion {
		return fmt.Errorf("its versions must include the default, %d, and end with the latest, %d", held.DefaultVersion, held.LatestVersion)
	}
	l.templates.add(t.id, t)
	return nil
}

func launchData(launch inventory.Launch) *ec2types.RequestLaunchTemplateData {
	data := &ec2types.RequestLaunchTemplateData{
		ImageId: optional(launch.ImageID), InstanceType: ec2types.InstanceType(launch.InstanceType),
		InstanceRequirements: inventory.As[*ec2types.InstanceRequirementsRequest](launch.Requirements),
	}
	if launch.Spot {
		data.InstanceMarketOptions = &ec2types.LaunchTemplateInstanceMarketOptionsRequest{MarketType: ec2types.MarketTypeSpot}
	}
	if profile := launch.InstanceProfile; strings.HasPrefix(profile, "arn:") {
		data.IamInstanceProfile = &ec2types.LaunchTemplateIamInstanceProfileSpecificationRequest{Arn: &profile}
	} else if profile != "" {
		data.IamInstanceProfile = &ec2types.LaunchTemplateIamInstanceProfileSpecificationRequest{Name: &profile}
	}
	if len(launch.InstanceTags) > 0 {
		data.TagSpecifications = []ec2types.LaunchTemplateTagSpecificationRequest{
			{ResourceType: ec2types.ResourceTypeInstance, Tags: inventory.As[[]ec2types.Tag](launch.InstanceTags)},
		}
	}
	return data
}

func (l *loader) loadConfiguration(c inventory.LaunchConfiguration) error {
	r := recipe{configuration: c.Name, source: c.Name, image: c.ImageID, machine: l.machineOf(c.InstanceType), spot: c.Spot, profile: optional(c.InstanceProfile)}
	if _, r.agent = userDataOf(c.Launch); c.Spot {
		r.spotPrice = new("1") // The price plays no part.
	}
	l.configurations[c.Name] = r
	return nil
}

package inventory

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/awsapi/instancetype"
	"cfn-ecs-capacity/internal/awsapi/launchtemplate"
)

type templateVersion struct {
	id, name string
	LaunchTemplateVersion
}

// TemplateRefs lists the launch templates that the group launches from now.
func (g *Group) TemplateRefs() []TemplateRef {
	refs := []*TemplateRef{g.LaunchTemplate}
	if policy := g.MixedInstancesPolicy; policy != nil {
		refs = append(mapped(policy.LaunchTemplate.Overrides, func(o Override) *TemplateRef { return o.Template }), policy.LaunchTemplate.Template)
	}
	return mapped(filtered(refs, func(ref *TemplateRef) bool { return ref != nil }), func(ref *TemplateRef) TemplateRef { return *ref })
}

// version returns nil for one that does not exist or cannot be read.
func (r *reader) version(ctx context.Context, ref TemplateRef) *templateVersion {
	key := launchtemplate.Ref{ID: ref.ID, Version: cmp.Or(ref.Version, "$Default")}
	if ref.ID == "" {
		key.Name = ref.Name
	}
	if known, asked := r.versions[key]; asked {
		return known
	}
	r.versions[key] = nil
	if found, err := launchtemplate.Find(ctx, r.api, key); r.got(PartLaunchTemplates, key.ID+key.Name, err) && found != nil {
		r.versions[key] = &templateVersion{
			aws.ToString(found.LaunchTemplateId), aws.ToString(found.LaunchTemplateName),
			LaunchTemplateVersion{aws.ToInt64(found.VersionNumber), r.launchOf(ctx, cmp.Or(found.LaunchTemplateData, &types.ResponseLaunchTemplateData{}))},
		}
	}
	return r.versions[key]
}

func (r *reader) launchOf(ctx context.Context, data *types.ResponseLaunchTemplateData) Launch {
	launch := Launch{
		ImageID: aws.ToString(data.ImageId), InstanceType: string(data.InstanceType), Requirements: As[*InstanceRequirements](data.InstanceRequirements),
		Spot:     data.InstanceMarketOptions != nil && data.InstanceMarketOptions.MarketType == types.MarketTypeSpot,
		UserData: r.userData(ctx, data.UserData),
	}
	if profile := data.IamInstanceProfile; profile != nil {
		launch.InstanceProfile = aws.ToString(cmp.Or(profile.Arn, profile.Name))
	}
	for _, specification := range data.TagSpecifications {
		if specification.ResourceType == types.ResourceTypeInstance {
			launch.InstanceTags = r.tags(As[Tags](specification.Tags))
		}
	}
	return launch
}

// configuration returns nil for one that does not exist or cannot be read.
func (r *reader) configuration(ctx context.Context, name string) *LaunchConfiguration {
	if known, asked := r.configurations[name]; asked || name == "" {
		return known
	}
	r.configurations[name] = nil
	in := &autoscaling.DescribeLaunchConfigurationsInput{LaunchConfigurationNames: []string{name}}
	if out, err := r.api.AutoScaling().DescribeLaunchConfigurations(ctx, in); r.got(PartLaunchConfigurations, name, err) && len(out.LaunchConfigurations) > 0 {
		c := out.LaunchConfigurations[0]
		r.configurations[name] = &LaunchConfiguration{name, Launch{
			ImageID: aws.ToString(c.ImageId), InstanceType: aws.ToString(c.InstanceType), Spot: aws.ToString(c.SpotPrice) != "",
			InstanceProfile: aws.ToString(c.IamInstanceProfile), UserData: r.userData(ctx, c.UserData),
		}}
	}
	return r.configurations[name]
}

func (r *reader) userData(ctx context.Context, encoded *string) UserData {
	data, err := base64.StdEncoding.DecodeString(aws.ToString(encoded))
	if err != nil {
		data = []byte(*encoded)
	}
	return readUserData(r.Salt, data, func(stack, resource string) (metadata map[string]any, known bool) {
		// Only a stack that was listed is asked about, since any other name is text from the user data.
		s := find(r.allStacks, func(s *Stack) bool { return s.Name == stack || s.ID == stack })
		if s == nil {
			return nil, false
		}
		text, err := cfnstack.Metadata(ctx, r.api, s.ID, resource)
		known = r.got(PartMetadata, s.Name, err) && (text == "" || json.Unmarshal([]byte(text), &metadata) == nil)
		return metadata, known
	})
}

func (r *reader) readLaunches(ctx context.Context) {
	r.say("launch templates")
	refs := mapped(r.held("AWS::EC2::LaunchTemplate"), func(id string) TemplateRef { return TemplateRef{ID: id} })
	names := r.held("AWS::AutoScaling::LaunchConfiguration")
	for _, g := range r.Groups {
		refs, names = append(refs, g.TemplateRefs()...), append(names, g.LaunchConfiguration)
		for _, i := range slices.Concat(g.Instances, g.WarmInstances) {
			if names = append(names, i.LaunchConfiguration); i.LaunchTemplate != nil {
				refs = append(refs, *i.LaunchTemplate)
			}
		}
	}
	for _, ref := range refs {
		r.addVersion(ctx, ref)
	}
	r.LaunchTemplates = sortedBy(r.LaunchTemplates, func(t LaunchTemplate) string { return t.ID })
	for _, name := range distinct(names) {
		if c := r.configuration(ctx, name); c != nil {
			r.LaunchConfigurations = append(r.LaunchConfigurations, *c)
		}
	}
	images, instanceTypes := r.launched()
	r.readImages(ctx, images)
	r.readInstanceTypes(ctx, instanceTypes)
}

func (r *reader) addVersion(ctx context.Context, ref TemplateRef) {
	usual, latest := r.version(ctx, TemplateRef{ref.ID, ref.Name, "$Default"}), r.version(ctx, TemplateRef{ref.ID, ref.Name, "$Latest"})
	if usual == nil || latest == nil {
		return
	}
	if r.LaunchTemplate(usual.id) == nil {
		r.LaunchTemplates = append(r.LaunchTemplates, LaunchTemplate{
			usual.id, usual.name, usual.Number, latest.Number, []LaunchTemplateVersion{usual.LaunchTemplateVersion, latest.LaunchTemplateVersion},
		})
	}
	t := r.LaunchTemplate(usual.id)
	if t.Version(ref.Version) == nil {
		if v := r.version(ctx, ref); v != nil {
			t.Versions = append(t.Versions, v.LaunchTemplateVersion)
		}
	}
	t.Versions = sortedBy(t.Versions, func(v LaunchTemplateVersion) int64 { return v.Number })
}

func (r *reader) launched() (images, instanceTypes []string) {
	add := func(image, instanceType string) {
		images, instanceTypes = append(images, image), append(instanceTypes, instanceType)
	}
	for _, t := range r.LaunchTemplates {
		for _, v := range t.Versions {
			add(v.ImageID, v.InstanceType)
		}
	}
	for _, c := range r.LaunchConfigurations {
		add(c.ImageID, c.InstanceType)
	}
	for _, g := range r.Groups {
		for _, i := range slices.Concat(g.Instances, g.WarmInstances) {
			add(i.ImageID, i.Type)
		}
		for _, o := range cmp.Or(g.MixedInstancesPolicy, &MixedInstances{}).LaunchTemplate.Overrides {
			add(o.ImageID, o.InstanceType)
		}
	}
	return distinct(images), distinct(instanceTypes)
}

// readImages asks for each alone, since one that has been deregistered can fail the call (EC2 API Reference, DescribeImages).
func (r *reader) readImages(ctx context.Context, ids []string) {
	for _, id := range filtered(ids, func(id string) bool { return strings.HasPrefix(id, "ami-") }) {
		out, err := r.api.EC2().DescribeImages(ctx, &ec2.DescribeImagesInput{ImageIds: []string{id}})
		if awsapi.Is(err, "InvalidAMIID.NotFound") || awsapi.Is(err, "InvalidAMIID.Unavailable") || !r.got(PartImages, id, err) {
			continue
		}
		for _, found := range out.Images {
			image := As[Image](found)
			if !aws.ToBool(found.Public) {
				image.Name = ""
			}
			r.Images = append(r.Images, image)
		}
	}
}

func (r *reader) readInstanceTypes(ctx context.Context, names []string) {
	found, err := instancetype.Describe(ctx, r.api, names)
	r.got(PartInstanceTypes, "", err)
	r.InstanceTypes = sortedBy(mapped(found, func(info types.InstanceTypeInfo) InstanceType {
		t := InstanceType{
			Name: string(info.InstanceType), Architectures: distinct(As[[]string](info.ProcessorInfo.SupportedArchitectures)),
			VCPUs: aws.ToInt32(info.VCpuInfo.DefaultVCpus), MemoryMiB: aws.ToInt64(info.MemoryInfo.SizeInMiB),
			NetworkInterfaces: aws.ToInt32(info.NetworkInfo.MaximumNetworkInterfaces),
		}
		for _, gpu := range cmp.Or(info.GpuInfo, &types.GpuInfo{}).Gpus {
			t.GPUs += aws.ToInt32(gpu.Count)
		}
		return t
	}), func(t InstanceType) string { return t.Name })
}

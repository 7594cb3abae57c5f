package compute

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// describeTemplates fails the whole call for one unknown id or name.
func (w *World) describeTemplates(c *cloud.Call, in *ec2.DescribeLaunchTemplatesInput) (*ec2.DescribeLaunchTemplatesOutput, error) {
	unknownID := cmp.Or(mapped(in.LaunchTemplateIds, func(id string) error { _, err := w.findTemplate(&id, nil); return err })...)
	unknownName := cmp.Or(mapped(in.LaunchTemplateNames, func(name string) error { _, err := w.findTemplate(nil, &name); return err })...)
	if err := cmp.Or(unknownID, unknownName); err != nil {
		return nil, err
	}
	found, next, err := page(w, c, paging{in.NextToken, in.MaxResults, 200, 200}, w.templates.all, func(t *template) bool {
		return !t.deleted && selects(in.LaunchTemplateIds, t.id) && selects(in.LaunchTemplateNames, t.name)
	})
	return &ec2.DescribeLaunchTemplatesOutput{LaunchTemplates: mapped(found, (*template).describe), NextToken: next}, err
}

func (t *template) versionsNamed(refs []string) ([]*templateVersion, error) {
	var versions []*templateVersion
	for _, ref := range refs {
		v, err := t.version(ref)
		if err != nil {
			return nil, err
		}
		versions = append(versions, v)
	}
	return versions, nil
}

func (w *World) describeTemplateVersions(c *cloud.Call, in *ec2.DescribeLaunchTemplateVersionsInput) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
	t, err := w.requestedTemplate(in.LaunchTemplateId, in.LaunchTemplateName)
	if err != nil {
		return nil, err
	}
	named, err := t.versionsNamed(in.Versions)
	if err != nil {
		return nil, err
	}
	found, next, err := page(w, c, paging{in.NextToken, in.MaxResults, 200, 200}, t.versions, func(v *templateVersion) bool { return selects(named, v) })
	out := &ec2.DescribeLaunchTemplateVersionsOutput{NextToken: next, LaunchTemplateVersions: []ec2types.LaunchTemplateVersion{}}
	for _, v := range slices.Backward(found) {
		described, err := t.describeVersion(v)
		if err != nil {
			return nil, err
		}
		if data := described.LaunchTemplateData; valueOr(in.ResolveAlias, false) && data.ImageId != nil {
			data.ImageId = new(w.resolveImage(*data.ImageId))
		}
		out.LaunchTemplateVersions = append(out.LaunchTemplateVersions, described)
	}
	return out, err
}

func (t *template) describe() ec2types.LaunchTemplate {
	return ec2types.LaunchTemplate{
		LaunchTemplateId: &t.id, LaunchTemplateName: &t.name, CreateTime: &t.createdAt, Tags: t.tags,
		DefaultVersionNumber: &t.defaultNumber, LatestVersionNumber: &t.versions[len(t.versions)-1].number,
	}
}

// describeVersion converts through JSON: the request's and the response's data have the same members in different types.
func (t *template) describeVersion(v *templateVersion) (ec2types.LaunchTemplateVersion, error) {
	out := ec2types.LaunchTemplateVersion{
		LaunchTemplateId: &t.id, LaunchTemplateName: &t.name, VersionNumber: &v.number, VersionDescription: v.description,
		DefaultVersion: new(v.number == t.defaultNumber), CreateTime: &v.createdAt,
	}
	encoded, err := json.Marshal(v.data)
	if err == nil {
		err = json.Unmarshal(encoded, &out.LaunchTemplateData)
	}
	if err != nil {
		return out, cloud.NotModelled("this launch template's data: %v", err)
	}
	return out, nil
}

package compute

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	versionDefault = "$Default"
	versionLatest  = "$Latest"
)

var templateName = regexp.MustCompile(`^[a-zA-Z0-9()./_-]{3,128}$`)

// template is a launch template.
type template struct {
	id, name string
	tags     []ec2types.Tag
	// versions are in order, and never empty.
	versions      []*templateVersion
	defaultNumber int64
	createdAt     time.Time
	deleted       bool
}

type templateVersion struct {
	number      int64
	description *string
	data        *ec2types.RequestLaunchTemplateData
	agent       agentSettings
	createdAt   time.Time
}

func (w *World) handleTemplates() {
	const id, name, token = "LaunchTemplateId", "LaunchTemplateName", "ClientToken"
	cloud.Handle(w.gw, serviceEC2, "CreateLaunchTemplate", w.createTemplate, name, token, "LaunchTemplateData", "VersionDescription", "TagSpecifications")
	cloud.Handle(w.gw, serviceEC2, "CreateLaunchTemplateVersion", w.createTemplateVersion, id, name, token, "LaunchTemplateData", "VersionDescription")
	cloud.Handle(w.gw, serviceEC2, "DeleteLaunchTemplate", w.deleteTemplate, id, name)
	cloud.Handle(w.gw, serviceEC2, "DescribeLaunchTemplates", w.describeTemplates, id+"s", name+"s", "MaxResults", "NextToken")
	cloud.Handle(w.gw, serviceEC2, "DescribeLaunchTemplateVersions", w.describeTemplateVersions, id, name, "Versions", "ResolveAlias", "MaxResults", "NextToken")
}

// findTemplate gives the codes of the EC2 API Reference, "Error codes for the Amazon EC2 API".
func (w *World) findTemplate(id, name *string) (*template, error) {
	if id != nil {
		if t := w.templates.byName[*id]; t != nil && !t.deleted {
			return t, nil
		}
		return nil, cloud.Errorf("InvalidLaunchTemplateId.NotFound", "The specified launch template, with template ID %s, does not exist.", *id)
	}
	for _, t := range w.templates.all {
		if t.name == str(name) && !t.deleted {
			return t, nil
		}
	}
	return nil, cloud.Errorf("InvalidLaunchTemplateName.NotFoundException", "The specified launch template, with template name %s, does not exist.", str(name))
}

// requestedTemplate is findTemplate for a request to EC2, which may not give both id and name.
func (w *World) requestedTemplate(id, name *string) (*template, error) {
	if (id == nil) == (name == nil) {
		return nil, cloud.Errorf("InvalidParameterCombination", "Either provide launch template ID or launch template name, but not both.")
	}
	return w.findTemplate(id, name)
}

func (t *template) version(ref string) (*templateVersion, error) {
	switch ref {
	case versionDefault, "":
		ref = strconv.FormatInt(t.defaultNumber, 10)
	case versionLatest:
		return t.versions[len(t.versions)-1], nil
	}
	for _, v := range t.versions {
		if strconv.FormatInt(v.number, 10) == ref {
			return v, nil
		}
	}
	return nil, cloud.Errorf("InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version %s for template %s.", ref, t.id)
}

func (w *World) resolveTemplate(ref *astypes.LaunchTemplateSpecification) (*template, *templateVersion, error) {
	t, err := w.findTemplate(ref.LaunchTemplateId, ref.LaunchTemplateName)
	if err != nil {
		return nil, nil, err
	}
	version, err := t.version(str(ref.Version))
	return t, version, err
}

func (w *World) addVersion(t *template, data *ec2types.RequestLaunchTemplateData, description *string) (*templateVersion, error) {
	if data == nil {
		return nil, cloud.Errorf("MissingParameter", "The request must contain the parameter LaunchTemplateData.")
	}
	agent, ok := parseUserData(data.UserData)
	if !ok {
		return nil, cloud.Errorf("InvalidUserData.Malformed", "Invalid BASE64 encoding of user data.")
	}
	v := &templateVersion{1, description, data, agent, w.now()}
	if n := len(t.versions); n > 0 {
		v.number += t.versions[n-1].number
	}
	t.versions = append(t.versions, v)
	return v, nil
}

func (w *World) createTemplate(_ *cloud.Call, in *ec2.CreateLaunchTemplateInput) (*ec2.CreateLaunchTemplateOutput, error) {
	if !templateName.MatchString(str(in.LaunchTemplateName)) {
		return nil, cloud.Errorf("InvalidLaunchTemplateName.MalformedException",
			"A launch template name must be between 3 and 128 characters, and may contain letters, numbers, and the following characters: - ( ) . / _.")
	}
	if _, err := w.findTemplate(nil, in.LaunchTemplateName); err == nil {
		return nil, cloud.Errorf("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.")
	}
	t := &template{id: fmt.Sprintf("lt-0%016x", w.serial("launch template")), name: *in.LaunchTemplateName, defaultNumber: 1, createdAt: w.now()}
	for _, specification := range in.TagSpecifications {
		t.tags = append(t.tags, specification.Tags...)
	}
	if _, err := w.addVersion(t, in.LaunchTemplateData, in.VersionDescription); err != nil {
		return nil, err
	}
	w.templates.add(t.id, t)
	return &ec2.CreateLaunchTemplateOutput{LaunchTemplate: new(t.describe())}, nil
}

// createTemplateVersion does not change the default version.
func (w *World) createTemplateVersion(_ *cloud.Call, in *ec2.CreateLaunchTemplateVersionInput) (*ec2.CreateLaunchTemplateVersionOutput, error) {
	t, err := w.requestedTemplate(in.LaunchTemplateId, in.LaunchTemplateName)
	if err != nil {
		return nil, err
	}
	v, err := w.addVersion(t, in.LaunchTemplateData, in.VersionDescription)
	if err != nil {
		return nil, err
	}
	described, err := t.describeVersion(v)
	return &ec2.CreateLaunchTemplateVersionOutput{LaunchTemplateVersion: &described}, err
}

// deleteTemplate does not ask whether a group uses the template. That group's launches then fail.
func (w *World) deleteTemplate(_ *cloud.Call, in *ec2.DeleteLaunchTemplateInput) (*ec2.DeleteLaunchTemplateOutput, error) {
	t, err := w.requestedTemplate(in.LaunchTemplateId, in.LaunchTemplateName)
	if err != nil {
		return nil, err
	}
	t.deleted = true
	return &ec2.DeleteLaunchTemplateOutput{LaunchTemplate: new(t.describe())}, nil
}

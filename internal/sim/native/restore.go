package native

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"cfn-ecs-capacity/internal/inventory"
)

const (
	templateType      = "AWS::EC2::LaunchTemplate"
	configurationType = "AWS::AutoScaling::LaunchConfiguration"
)

// Restore gives a resource of a snapshot's stack, which has its ID, the attributes that its create would have given it.
func (p Provider) Restore(inv *inventory.Inventory, r *Resource) {
	r.Attributes = map[string]any{}
	switch r.Type {
	case "AWS::ECS::Cluster":
		r.Attributes["Arn"] = p.Gateway.ARN("ecs", "cluster/"+r.ID)
	case "AWS::ECS::Service":
		r.Attributes["Name"], r.Attributes["ServiceArn"] = lastPart(r.ID), r.ID
	case "AWS::ECS::TaskDefinition":
		r.Attributes["TaskDefinitionArn"] = r.ID
	case templateType:
		r.Attributes["LaunchTemplateId"] = r.ID
		if t := inv.LaunchTemplate(r.ID); t != nil {
			r.Attributes["LatestVersionNumber"], r.Attributes["DefaultVersionNumber"] = stackVersion(inv, r.Stack, t), strconv.FormatInt(t.DefaultVersion, 10)
		}
	case GroupType:
		if g := inv.Group(r.ID); g != nil {
			r.Attributes["AutoScalingGroupARN"] = g.ARN
		}
	case "AWS::AutoScaling::ScheduledAction":
		r.Attributes["ScheduledActionName"] = r.ID
	case "AWS::ApplicationAutoScaling::ScalableTarget":
		r.Attributes["Id"] = r.ID
	case "AWS::ApplicationAutoScaling::ScalingPolicy":
		r.Attributes["Arn"] = r.ID
	case "AWS::CloudWatch::Alarm":
		r.Attributes["Arn"] = p.Gateway.ARN("cloudwatch", "alarm:"+r.ID)
	case "AWS::CodeDeploy::Application", "AWS::CodeDeploy::DeploymentGroup": // Of these, a snapshot has only the template.
		if err := kinds[r.Type].create(p.session(context.Background(), r, r.Properties)); err != nil {
			p.Note(fmt.Sprintf("%s of stack %s is missing here: %v.", r.LogicalID, r.Stack, err))
		}
	default:
		p.restoreInert(r)
	}
}

func (p Provider) restoreInert(r *Resource) {
	service, noun := typeParts(r.Type)
	name, arn := r.ID[strings.LastIndexAny(r.ID, "/:")+1:], r.ID
	switch known, hasForm := arnForms[r.Type]; {
	case strings.HasPrefix(r.ID, "arn:"):
	case hasForm:
		arn = "arn:aws:" + p.fill(known.form, name, r.ID)
	default:
		arn = p.Gateway.ARN(service, strings.ToLower(noun)+"/"+name)
	}
	r.Attributes["Arn"], r.Attributes["Name"] = arn, name
}

// stackVersion is the version that a stack knows as the latest: the one that its own groups name, if they name one. A
// rollback or a person may have added later ones.
func stackVersion(inv *inventory.Inventory, stack string, t *inventory.LaunchTemplate) string {
	var named []int64
	for _, r := range inv.Stack(stack).Resources {
		g := inv.Group(r.PhysicalID)
		if g == nil {
			continue
		}
		ref := g.LaunchTemplate
		if g.MixedInstancesPolicy != nil {
			ref = g.MixedInstancesPolicy.LaunchTemplate.Template
		}
		if ref != nil && ref.ID == t.ID {
			if number, err := strconv.ParseInt(ref.Version, 10, 64); err == nil {
				named = append(named, number)
			}
		}
	}
	if named == nil {
		named = []int64{t.LatestVersion}
	}
	return strconv.FormatInt(slices.Max(named), 10)
}

// WithHeldUserData returns the properties with what the snapshot knows of their user data in place of its digests, so
// that hosts which a rollback launches from them join their cluster.
func WithHeldUserData(inv *inventory.Inventory, r *Resource) map[string]any {
	encode := func(launch inventory.Launch) string {
		return base64.StdEncoding.EncodeToString([]byte(launch.UserData.StandIn()))
	}
	if c := inv.LaunchConfiguration(r.ID); c != nil && r.Type == configurationType {
		return with(r.Properties, "UserData", encode(c.Launch))
	}
	data, _ := r.Properties["LaunchTemplateData"].(map[string]any)
	if t := inv.LaunchTemplate(r.ID); t != nil && r.Type == templateType {
		if v := t.Version(fmt.Sprint(r.Attributes["LatestVersionNumber"])); v != nil {
			return with(r.Properties, "LaunchTemplateData", with(data, "UserData", encode(v.Launch)))
		}
	}
	return r.Properties
}

// UserData returns the user data among the properties of a launch template or a launch configuration, or nil.
func UserData(properties map[string]any) any {
	if data := at(properties, "LaunchTemplateData.UserData"); data != nil {
		return data
	}
	return properties["UserData"]
}

package compute

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"strings"

	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// recipe is what an instance is launched from.
type recipe struct {
	// template has a numbered version. It is nil for a launch configuration.
	template      *astypes.LaunchTemplateSpecification
	configuration string
	// source names either of those.
	source  string
	image   string
	machine machine
	spot    bool
	agent   agentSettings
	tags    map[string]string
}

// recipe returns what the group would launch now, beside a number of other instances.
func (g *group) recipe(others int) (recipe, error) {
	spec := &g.cur.spec
	switch {
	case spec.MixedInstancesPolicy != nil:
		return g.w.mixedRecipe(spec.MixedInstancesPolicy, others)
	case spec.LaunchTemplate != nil:
		return g.w.templateRecipe(spec.LaunchTemplate)
	}
	return g.w.findConfiguration(spec.LaunchConfigurationName)
}

func (w *World) templateRecipe(ref *astypes.LaunchTemplateSpecification) (recipe, error) {
	t, version, err := w.resolveTemplate(ref)
	if err != nil {
		return recipe{}, err
	}
	number, data := strconv.FormatInt(version.number, 10), version.data
	r := recipe{
		template: &astypes.LaunchTemplateSpecification{LaunchTemplateId: &t.id, LaunchTemplateName: &t.name, Version: &number},
		source:   t.name + ":" + number, image: str(data.ImageId), agent: version.agent, spot: data.InstanceMarketOptions != nil,
		machine: machineNamed(cmp.Or(string(data.InstanceType), "m5.large")),
		tags:    map[string]string{"aws:ec2launchtemplate:id": t.id, "aws:ec2launchtemplate:version": number},
	}
	for _, specification := range data.TagSpecifications {
		for _, tag := range specification.Tags {
			if specification.ResourceType == ec2types.ResourceTypeInstance {
				r.tags[str(tag.Key)] = str(tag.Value)
			}
		}
	}
	return r, nil
}

// mixedRecipe gives On-Demand instances the first override, and Spot instances each override in turn.
func (w *World) mixedRecipe(policy *astypes.MixedInstancesPolicy, others int) (recipe, error) {
	above := others + 1 - int(*policy.InstancesDistribution.OnDemandBaseCapacity)
	percent := int(*policy.InstancesDistribution.OnDemandPercentageAboveBaseCapacity)
	spot := above > 0 && ceilDiv(above*percent, 100) == ceilDiv((above-1)*percent, 100)
	var override astypes.LaunchTemplateOverrides
	if overrides := policy.LaunchTemplate.Overrides; len(overrides) > 0 && spot {
		override = overrides[others%len(overrides)]
	} else if len(overrides) > 0 {
		override = overrides[0]
	}
	r, err := w.templateRecipe(cmp.Or(override.LaunchTemplateSpecification, policy.LaunchTemplate.LaunchTemplateSpecification))
	r.spot, r.image = spot, valueOr(override.ImageId, r.image)
	if override.InstanceType != nil {
		r.machine = machineNamed(*override.InstanceType)
	} else if override.InstanceRequirements != nil {
		r.machine = machineFor(override.InstanceRequirements)
	}
	return r, err
}

// check returns the reason for which a launch fails, in the words of its activity.
//
//nolint:staticcheck,revive // These are AWS's sentences.
func (r recipe) check(w *World) error {
	if reason := w.levers.images[r.image].LaunchError; reason != "" {
		return errors.New(reason)
	}
	if r.machine.vcpus == 0 {
		return errors.New("The requested configuration is currently not supported: no instance type matches it.")
	}
	return nil
}

// agentSettings is what user data tells the ECS agent.
type agentSettings struct {
	cluster, system string
	attributes      map[string]string
	spotDraining    bool
}

// The three ways to name a cluster: Amazon Linux's ecs.config, Bottlerocket's TOML, and Initialize-ECSAgent on Windows.
var (
	clusterSetting    = regexp.MustCompile(`(?m)(?:\bECS_CLUSTER=|^\s*"?cluster"?\s*=\s*|\s-Cluster\s+)["'\\]*([\w:/-]+)`)
	attributesSetting = regexp.MustCompile(`ECS_INSTANCE_ATTRIBUTES=["']?(\{[^}]*\})`)
	spotSetting       = regexp.MustCompile(`ECS_ENABLE_SPOT_INSTANCE_DRAINING=["']?true|enable-spot-instance-draining\s*=\s*true`)
)

// parseUserData reads base64 user data without running it. The last setting of the cluster wins, as in the agent's file.
func parseUserData(encoded *string) (agentSettings, bool) {
	decoded, err := base64.StdEncoding.DecodeString(str(encoded))
	text := string(decoded)
	settings := agentSettings{cluster: defaultCluster, system: "linux", spotDraining: spotSetting.MatchString(text)}
	for _, match := range clusterSetting.FindAllStringSubmatch(text, -1) {
		settings.cluster = shortName(match[1])
	}
	if strings.Contains(text, "<powershell>") {
		settings.system = "windows"
	}
	if match := attributesSetting.FindStringSubmatch(text); match != nil {
		if json.Unmarshal([]byte(strings.ReplaceAll(match[1], `\"`, `"`)), &settings.attributes) != nil {
			settings.attributes = nil
		}
	}
	return settings, err == nil
}

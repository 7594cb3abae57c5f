package compute

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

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
	// spotPrice and profile are those of a launch configuration.
	spotPrice, profile *string
}

// recipe returns what the group would launch now, beside a number of other instances.
func (g *group) recipe(others int) (recipe, error) {
	spec := g.launchSpec()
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
		source:   t.name + ":" + number, image: w.resolveImage(str(data.ImageId)), agent: version.agent, spot: data.InstanceMarketOptions != nil,
		machine: w.machineOf(cmp.Or(string(data.InstanceType), "m5.large")),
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
	choices, err := w.choices(policy.LaunchTemplate)
	if err != nil {
		return recipe{}, err
	}
	r := choices[0]
	if spot {
		r = choices[others%len(choices)]
	}
	r.spot = spot
	return r, nil
}

// choices leaves out the overrides that have no capacity or do not suit their image, unless that is all of them
// (Auto Scaling User Guide, "Allocation strategies for multiple instance types").
func (w *World) choices(source *astypes.LaunchTemplate) ([]recipe, error) {
	overrides := source.Overrides
	if len(overrides) == 0 {
		overrides = []astypes.LaunchTemplateOverrides{{}}
	}
	var all []recipe
	for _, o := range overrides {
		r, err := w.templateRecipe(cmp.Or(o.LaunchTemplateSpecification, source.LaunchTemplateSpecification))
		if err != nil {
			return nil, err
		}
		if r.image = valueOr(o.ImageId, r.image); o.InstanceType != nil {
			r.machine = w.machineOf(*o.InstanceType)
		} else if o.InstanceRequirements != nil {
			r.machine = machineFor(o.InstanceRequirements, w.imageOf(r.image).Architecture)
		}
		all = append(all, r)
	}
	if left := filtered(all, func(r recipe) bool { return !w.levers.exhausted[r.machine.name] && r.checkArchitecture(w) == nil }); len(left) > 0 {
		return left, nil
	}
	return all, nil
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
	if w.levers.exhausted[r.machine.name] {
		return fmt.Errorf("We currently do not have sufficient %s capacity in the Availability Zone you requested.", r.machine.name)
	}
	return r.checkArchitecture(w)
}

package autoscalinggroup

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"cfn-ecs-capacity/internal/attach/providerlist"
	"cfn-ecs-capacity/internal/awsapi/cluster"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/engine/step"
)

// Names implements resource.Lister.
func (h *handler) Names(ctx context.Context) ([]string, error) { return group.Names(ctx, h.API) }

// Adopts implements resource.Adopter. The CapacityProvider block also takes the provider that the group backs, and its
// place in the cluster.
func (h *handler) Adopts(ctx context.Context) ([]resource.Adopted, error) {
	adopted := []resource.Adopted{{Type: "AWS::AutoScaling::AutoScalingGroup", ID: h.name, Forced: true}}
	if h.Model.CapacityProvider == nil {
		return adopted, nil
	}
	g, err := group.Find(ctx, h.API, h.name)
	if err != nil || g == nil {
		return adopted, err
	}
	backed, err := provider.Backed(ctx, h.API, g.ARN)
	if err != nil || backed == nil {
		return adopted, err
	}
	adopted = append(adopted, resource.Adopted{Type: provider.NativeType, ID: backed.Name})
	list, err := providerlist.Find(ctx, h.API, h.Model.Cluster)
	if list.Has(backed.Name) {
		adopted = append(adopted, resource.Adopted{Type: cluster.NativeType, ID: h.Model.Cluster})
	}
	return adopted, err
}

func (h *handler) checkAdoption(ctx context.Context, g *group.Live) (step.Result, error) {
	if err := cmp.Or(h.checkCountsHosts(ctx, g), h.checkAdoptedSize(g)); err != nil {
		return step.Done, err
	}
	if err := h.gate.Check(ctx, g, h.configuration(g)); err != nil {
		return step.Done, err
	}
	if result, err := h.checkPrerequisites(ctx); err != nil || result.Waiting() {
		return result, err
	}
	return step.Done, h.adoptProvider(ctx, g)
}

// checkCountsHosts refuses a group whose sizes are not numbers of hosts, which every drain and roll takes them for.
func (h *handler) checkCountsHosts(ctx context.Context, g *group.Live) error {
	weighs := func(weight *string) bool { return weight != nil && *weight != "1" }
	var cause string
	switch unit := aws.ToString(g.DesiredCapacityType); {
	case unit != "" && unit != units:
		cause = "measures its capacity in " + unit
	case slices.ContainsFunc(settingsOf(g).overrides(), func(o types.LaunchTemplateOverrides) bool { return weighs(o.WeightedCapacity) }),
		slices.ContainsFunc(g.Members(), func(i types.Instance) bool { return weighs(i.WeightedCapacity) }):
		cause = "has instance weights"
	default:
		return nil
	}
	if back, err := h.RollingBack(ctx); err != nil || back {
		if back && h.Record().Operation.Idle { // The refused update wrote nothing, and the template would strip the weights.
			h.LeaveAsIs()
		}
		return err
	}
	return fault.Invalid("the group %s %s, and this type counts hosts: keep it native, or make a new group and move the services to it",
		g.Name, cause)
}

func (h *handler) checkAdoptedSize(g *group.Live) error {
	if size := max(g.Desired, group.Count(g.Serving())); h.Model.MaxSize < size && h.Model.MaxSize < g.Max {
		return fault.Invalid("the group %s has %d hosts, more than MaxSize, and adopting removes none: adopt it with a MaxSize of "+
			"at least %[2]d, and lower that in a later update", g.Name, size)
	}
	return nil
}

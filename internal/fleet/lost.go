package fleet

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"cfn-ecs-capacity/internal/awsapi/containerinstance"
	"cfn-ecs-capacity/internal/awsapi/group"
	"cfn-ecs-capacity/internal/awsapi/provider"
)

// DeregisterLost removes the registrations of instances that were terminated while their agents were cut off, as in a
// zone's outage. ECS keeps those, and they keep the cluster from being deleted (ECS API Reference,
// DeregisterContainerInstance). Only a provider tells which group one came from, so all go but those of another group's.
func (gt *Gate) DeregisterLost(ctx context.Context, g *group.Live) error {
	hosts, err := gt.disconnected(ctx)
	if err != nil {
		return err
	}
	var ids, providerNames []string
	for _, h := range hosts {
		if ids = append(ids, h.ID); h.CapacityProviderName != nil {
			providerNames = append(providerNames, *h.CapacityProviderName)
		}
	}
	machines, err := group.EC2Instances(ctx, gt.API, ids)
	if err != nil {
		return err
	}
	providers, err := provider.Describe(ctx, gt.API, slices.Compact(slices.Sorted(slices.Values(providerNames))))
	if err != nil {
		return err
	}
	for _, h := range hosts {
		foreign := slices.ContainsFunc(providers, func(p *provider.Live) bool {
			return p.Name == aws.ToString(h.CapacityProviderName) && p.Group() != g.Name
		})
		// One that still has a subnet has only been stopped or detached, and may come back.
		if !foreign && machines[h.ID].Subnet == "" {
			if err := gt.Make(ctx, g, deregister{host: h}); err != nil {
				return err
			}
		}
	}
	return nil
}

// disconnected returns the cluster's EC2 hosts that have no agent. It leaves out ECS Anywhere's, which EC2 never knows, and
// those too new for EC2 to be sure to show them.
func (gt *Gate) disconnected(ctx context.Context) ([]*Host, error) {
	const ec2Lag = 5 * time.Minute
	arns, err := containerinstance.Matching(ctx, gt.API, gt.Cluster, "agentConnected == false")
	if err != nil {
		return nil, err
	}
	registered, err := containerinstance.Describe(ctx, gt.API, gt.Cluster, slices.Sorted(maps.Keys(arns)))
	byID := hostsOf(gt.Cluster, registered)
	var hosts []*Host
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		if h := byID[id]; strings.HasPrefix(id, "i-") && !h.AgentConnected && gt.Now().Sub(aws.ToTime(h.RegisteredAt)) > ec2Lag {
			hosts = append(hosts, h)
		}
	}
	return hosts, err
}

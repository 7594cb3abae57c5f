package membership

import (
	"context"
	"regexp"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/resource"
)

var notInProviderNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// NameAfterGroup returns the name of a group's own provider: the group's, where ECS allows it for a provider. Otherwise
// it is made acceptable, with a digest that keeps different groups apart.
func NameAfterGroup(group string) string {
	const longest = 255
	name := resource.Unreserved(notInProviderNames.ReplaceAllString(group, "-"))
	if name == group {
		return name
	}
	suffix := "-" + resource.Digest(group)[:8]
	return name[:min(len(name), longest-len(suffix))] + suffix
}

// ownerOf finishes a sentence about who put a provider in a cluster.
func ownerOf(ctx context.Context, api *awsapi.Clients, clusterName, provider string) (string, error) {
	association, err := resource.AssociationRecord(ctx, api, clusterName, provider)
	if err != nil {
		return "", err
	}
	if association.Owns() {
		return "belongs to " + association.Owner.String(), nil
	}
	groups, err := resource.GroupRecords(ctx, api)
	for _, group := range groups {
		if group.Value.Owns() && group.Value.Model["CapacityProvider"] != nil && NameAfterGroup(group.Name) == provider {
			return "belongs to " + group.Value.Owner.String(), nil
		}
	}
	return "was made outside these resource types", err
}

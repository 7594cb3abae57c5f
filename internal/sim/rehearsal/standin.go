package rehearsal

import (
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// prepare refuses what cannot be tried, and stands in for the clusters that the templates expect. Where one of them
// has a cluster of its own, a name that matches nothing is a mistake that the trial should show. So it is in a snapshot.
func (t *trial) prepare(deployments []Deployment) error {
	resources, err := t.previewAll(deployments)
	if err != nil || t.From != nil || slices.ContainsFunc(resources, func(r simulatedResource) bool { return r.Type == "AWS::ECS::Cluster" }) {
		return err
	}
	exports := map[string]string{}
	for _, d := range deployments {
		if resources, err = d.preview(t.environment(), exports); err != nil {
			return err
		}
		for _, r := range resources {
			if err := t.standInFor(r.cluster()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) standInFor(cluster string) error {
	if cluster == "" || slices.Contains(t.standIns, cluster) {
		return nil
	}
	if _, err := cloud.Do[ecs.CreateClusterOutput](t.Gateway, cloud.Admin(), &ecs.CreateClusterInput{ClusterName: &cluster}); err != nil {
		return fmt.Errorf("no cluster can be named %q: %w", cluster, err)
	}
	t.standIns = append(t.standIns, cluster)
	return nil
}

// cluster returns the name of the cluster that the resource is in, or "".
func (r simulatedResource) cluster() string {
	if r.Type == "AWS::ECS::Service" && r.properties != nil && r.properties["Cluster"] == nil {
		return "default"
	}
	cluster, _ := r.properties["Cluster"].(string)
	return awsapi.Name(cluster)
}

package native

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

const clusterBusy = "UpdateInProgressException"

func findCluster(s *session, name string) (types.Cluster, error) {
	out, err := do[ecs.DescribeClustersOutput](s, &ecs.DescribeClustersInput{
		Clusters: []string{name}, Include: []types.ClusterField{types.ClusterFieldAttachments},
	})
	if err != nil {
		return types.Cluster{}, err
	}
	if len(out.Clusters) == 0 || aws.ToString(out.Clusters[0].Status) == "INACTIVE" {
		return types.Cluster{}, fmt.Errorf("cluster %s: %w", name, ErrNotFound)
	}
	return out.Clusters[0], nil
}

func settleCluster(s *session) error {
	return s.until(settleLimit, func() error {
		cluster, err := findCluster(s, s.ID)
		// The ECS Developer Guide shows both spellings.
		updating := slices.Contains([]string{"UPDATE_IN_PROGRESS", "UPDATING"}, aws.ToString(cluster.AttachmentsStatus))
		if err == nil && (aws.ToString(cluster.Status) != "ACTIVE" || updating) {
			return pending("cluster %s is busy", s.ID)
		}
		return err
	})
}

func createCluster(s *session) error {
	name := s.name("ClusterName")
	// CreateCluster would hand over an existing cluster without complaint.
	if _, err := findCluster(s, name); err == nil {
		return fmt.Errorf("cluster %s already exists", name)
	}
	out, err := call[ecs.CreateClusterOutput, ecs.CreateClusterInput](s,
		with(renamed(s.Properties, "ClusterSettings", "Settings"), "ClusterName", name))
	if err != nil {
		return err
	}
	s.ID, s.Attributes = name, map[string]any{"Arn": aws.ToString(out.Cluster.ClusterArn)}
	return settleCluster(s)
}

// updateCluster writes the whole list whenever the template has one, which drops what others have added (assumed).
func updateCluster(s *session) error {
	if s.Properties["CapacityProviders"] == nil && s.previous["CapacityProviders"] == nil {
		return nil
	}
	return putProviders(s)
}

func deleteCluster(s *session) error {
	const patience = 3 * time.Minute // Assumed.
	err := s.until(patience, func() error {
		_, err := do[ecs.DeleteClusterOutput](s, &ecs.DeleteClusterInput{Cluster: aws.String(s.ID)})
		return absentIf(err, "ClusterNotFoundException")
	}, clusterBusy, "ClusterContainsContainerInstancesException", "ClusterContainsServicesException", "ClusterContainsTasksException")
	if err != nil {
		return err
	}
	return s.untilGone(settleLimit, readCluster)
}

func readCluster(s *session) (map[string]any, error) {
	cluster, err := findCluster(s, s.ID)
	if err != nil {
		return nil, err
	}
	s.Attributes = map[string]any{"Arn": aws.ToString(cluster.ClusterArn)}
	providers := make([]any, len(cluster.CapacityProviders))
	for i, name := range cluster.CapacityProviders {
		providers[i] = name
	}
	return map[string]any{
		"CapacityProviders":               providers,
		"DefaultCapacityProviderStrategy": strategyModel(cluster.DefaultCapacityProviderStrategy),
	}, nil
}

func strategyModel(strategy []types.CapacityProviderStrategyItem) []any {
	items := make([]any, len(strategy))
	for i, item := range strategy {
		items[i] = map[string]any{
			"CapacityProvider": aws.ToString(item.CapacityProvider), "Weight": float64(item.Weight), "Base": float64(item.Base),
		}
	}
	return items
}

// createAssociations refuses a cluster that has any provider (aws/containers-roadmap#631).
func createAssociations(s *session) error {
	cluster, err := findCluster(s, s.text("Cluster"))
	if err != nil {
		return err
	}
	if len(cluster.CapacityProviders) > 0 {
		return errors.New("The cluster already contains capacity provider associations") //nolint:staticcheck // AWS's words.
	}
	s.ID = s.text("Cluster")
	return putProviders(s)
}

// putProviders replaces the list at once, so ECS refuses it while a service names a provider that it drops
// (aws/containers-roadmap#631).
func putProviders(s *session) error {
	properties := map[string]any{"Cluster": s.ID}
	for _, name := range []string{"CapacityProviders", "DefaultCapacityProviderStrategy"} {
		if properties[name] = s.Properties[name]; properties[name] == nil {
			properties[name] = []any{}
		}
	}
	err := s.until(settleLimit, func() error {
		_, err := call[ecs.PutClusterCapacityProvidersOutput, ecs.PutClusterCapacityProvidersInput](s, properties)
		return err
	}, clusterBusy)
	if err != nil {
		return err
	}
	return settleCluster(s)
}

func deleteAssociations(s *session) error {
	if _, err := readAssociations(s); err != nil {
		return err
	}
	s.Properties = nil
	return putProviders(s)
}

func readAssociations(s *session) (map[string]any, error) {
	live, err := readCluster(s)
	s.Attributes = nil
	declared, _ := s.Properties["CapacityProviders"].([]any)
	if providers, _ := live["CapacityProviders"].([]any); err == nil && len(providers) == 0 && len(declared) > 0 {
		return nil, fmt.Errorf("the providers of cluster %s: %w", s.ID, ErrNotFound)
	}
	return live, err
}

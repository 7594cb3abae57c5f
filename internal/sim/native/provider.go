package native

import (
	"errors"
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

func findProvider(s *session) (types.CapacityProvider, error) {
	out, err := do[ecs.DescribeCapacityProvidersOutput](s, &ecs.DescribeCapacityProvidersInput{CapacityProviders: []string{s.ID}})
	if err != nil {
		return types.CapacityProvider{}, err
	}
	if len(out.CapacityProviders) == 0 || out.CapacityProviders[0].Status == types.CapacityProviderStatusInactive {
		return types.CapacityProvider{}, fmt.Errorf("capacity provider %s: %w", s.ID, ErrNotFound)
	}
	return out.CapacityProviders[0], nil
}

// settleProvider waits out the change that was just asked for, and fails with ECS's reason.
func settleProvider(s *session) error {
	return s.until(settleLimit, func() error {
		provider, err := findProvider(s)
		switch update := string(provider.UpdateStatus); {
		case err != nil:
			return err
		case strings.HasSuffix(update, "_FAILED"):
			return errors.New(aws.ToString(provider.UpdateStatusReason))
		case provider.Status != types.CapacityProviderStatusActive || strings.HasSuffix(update, "_IN_PROGRESS"):
			return pending("capacity provider %s is %s %s", s.ID, provider.Status, update)
		}
		return nil
	})
}

func createProvider(s *session) error {
	name := s.name("Name")
	_, err := call[ecs.CreateCapacityProviderOutput, ecs.CreateCapacityProviderInput](s,
		with(renamed(s.Properties, "ClusterName", "Cluster"), "Name", name))
	if err != nil {
		return err
	}
	s.ID = name
	return settleProvider(s)
}

func updateProvider(s *session) error {
	if err := retag(s, s.Gateway.ARN("ecs", "capacity-provider/"+s.ID)); err != nil || !s.changed("AutoScalingGroupProvider") {
		return err
	}
	err := s.until(settleLimit, func() error {
		_, err := call[ecs.UpdateCapacityProviderOutput, ecs.UpdateCapacityProviderInput](s, with(s.Properties, "Name", s.ID))
		return err
	}, clusterBusy)
	if err != nil {
		return err
	}
	return settleProvider(s)
}

// deleteProvider leaves the group's instances protected, and fails while the provider is in a cluster.
func deleteProvider(s *session) error {
	if _, err := findProvider(s); err != nil {
		return err
	}
	_, err := call[ecs.DeleteCapacityProviderOutput, ecs.DeleteCapacityProviderInput](s,
		map[string]any{"CapacityProvider": s.ID, "Cluster": s.Properties["ClusterName"]})
	if err != nil {
		return err
	}
	return settleProvider(s)
}

func readProvider(s *session) (map[string]any, error) {
	_, err := findProvider(s)
	return map[string]any{}, err
}

// retag applies a change of the Tags property to an ECS resource.
func retag(s *session, arn string) error {
	if keys := s.dropped("Tags", "Key"); len(keys) > 0 {
		if _, err := do[ecs.UntagResourceOutput](s, &ecs.UntagResourceInput{ResourceArn: &arn, TagKeys: keys}); err != nil {
			return err
		}
	}
	if !s.changed("Tags") || len(objects(s.Properties["Tags"])) == 0 {
		return nil
	}
	_, err := call[ecs.TagResourceOutput, ecs.TagResourceInput](s, map[string]any{"ResourceArn": arn, "Tags": s.Properties["Tags"]})
	return err
}

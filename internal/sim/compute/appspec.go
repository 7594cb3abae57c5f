package compute

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	cdtypes "github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"go.yaml.in/yaml/v3"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// readRevision returns a revision's AppSpec, and a new location for it that holds no content.
func (w *World) readRevision(app *application, at *cdtypes.RevisionLocation) (string, *cdtypes.RevisionLocation, error) {
	absent := cloud.Errorf("RevisionDoesNotExistException", "The revision does not exist in application %s.", app.name)
	switch {
	case at == nil:
		return "", nil, cloud.Errorf("RevisionRequiredException", "A revision is required.")
	case at.RevisionType == cdtypes.RevisionLocationTypeS3 && at.S3Location != nil:
		content, ok := w.levers.objects[str(at.S3Location.Bucket)+"/"+str(at.S3Location.Key)]
		if !ok {
			return "", nil, absent
		}
		return content, &cdtypes.RevisionLocation{RevisionType: at.RevisionType, S3Location: at.S3Location}, nil
	case at.RevisionType != cdtypes.RevisionLocationTypeAppSpecContent || at.AppSpecContent == nil:
		return "", nil, cloud.Errorf("InvalidRevisionException", "An ECS deployment takes a revision of type S3 or AppSpecContent.")
	}
	content := cmp.Or(str(at.AppSpecContent.Content), app.revisions[str(at.AppSpecContent.Sha256)])
	sum := sha256.Sum256([]byte(content))
	digest := hex.EncodeToString(sum[:])
	if content == "" {
		return "", nil, absent
	}
	if valueOr(at.AppSpecContent.Sha256, digest) != digest {
		return "", nil, cloud.Errorf("InvalidRevisionException", "The SHA-256 hash does not match the revision's content.")
	}
	return content, &cdtypes.RevisionLocation{RevisionType: at.RevisionType, AppSpecContent: &cdtypes.AppSpecContent{Sha256: &digest}}, nil
}

// targetService is the part of an AppSpec that describes a task set (CodeDeploy User Guide, "AppSpec 'resources' section").
// A json.Number takes a number in quotes too.
type targetService struct {
	TaskDefinition   string
	LoadBalancerInfo struct {
		ContainerName string
		ContainerPort json.Number
	}
	PlatformVersion          *string
	NetworkConfiguration     *ecstypes.NetworkConfiguration
	CapacityProviderStrategy []struct {
		CapacityProvider string
		Weight, Base     json.Number
	}
}

func errAppSpec(format string, args ...any) error {
	return cloud.Errorf(string(cdtypes.ErrorCodeInvalidRevision), "The AppSpec file is not valid: %s", fmt.Sprintf(format, args...))
}

// parseAppSpec reads JSON or YAML, with keys in any letter case. Hooks are not run.
func parseAppSpec(content string) (*targetService, error) {
	encoded := []byte(content)
	if !json.Valid(encoded) {
		var tree any
		err := yaml.Unmarshal(encoded, &tree)
		if err == nil {
			encoded, err = json.Marshal(tree)
		}
		if err != nil {
			return nil, errAppSpec("%v", err)
		}
	}
	var spec struct {
		Version   json.RawMessage
		Resources []map[string]struct {
			Type       string
			Properties *targetService
		}
	}
	if err := json.Unmarshal(encoded, &spec); err != nil {
		return nil, errAppSpec("%v", err)
	}
	if spec.Version == nil || len(spec.Resources) != 1 || len(spec.Resources[0]) != 1 {
		return nil, errAppSpec("it needs a version and exactly one resource.")
	}
	for _, resource := range spec.Resources[0] {
		if t := resource.Properties; resource.Type == "AWS::ECS::Service" && t != nil &&
			t.TaskDefinition != "" && t.LoadBalancerInfo.ContainerName != "" && t.LoadBalancerInfo.ContainerPort != "" {
			return t, nil
		}
	}
	return nil, errAppSpec("its resource must be an AWS::ECS::Service with TaskDefinition and LoadBalancerInfo.")
}

func integer(n json.Number) int32 {
	value, err := cmp.Or(n, "0").Int64()
	if err != nil || !within(value, 0, 1<<30) {
		return -1
	}
	return int32(value)
}

// serviceRevision returns the task set that an AppSpec asks for. Without a network configuration it keeps
// the service's, but without a strategy it goes to a launch type (aws/containers-roadmap#1752).
func (t *targetService) serviceRevision(s *service) (serviceRevision, error) {
	def, err := s.cluster.w.activeDefinition(&t.TaskDefinition)
	if err != nil {
		return serviceRevision{}, err
	}
	target := t.LoadBalancerInfo
	if !slices.ContainsFunc(def.spec.ContainerDefinitions, func(c ecstypes.ContainerDefinition) bool { return str(c.Name) == target.ContainerName }) {
		return serviceRevision{}, invalidParameter("The container %s does not exist in the task definition.", target.ContainerName)
	}
	var balancer ecstypes.LoadBalancer
	if len(s.cur.loadBalancers) > 0 {
		balancer = s.cur.loadBalancers[0]
	}
	balancer.ContainerName, balancer.ContainerPort = &target.ContainerName, new(integer(target.ContainerPort))
	b := serviceRevision{definition: def, network: cmp.Or(t.NetworkConfiguration, s.cur.network), loadBalancers: []ecstypes.LoadBalancer{balancer}}
	for _, item := range t.CapacityProviderStrategy {
		b.strategy = append(b.strategy, strategyItem{CapacityProvider: &item.CapacityProvider, Weight: integer(item.Weight), Base: integer(item.Base)})
	}
	if len(b.strategy) == 0 {
		b.launchType = s.cluster.launchTypeOf(s.cur.capacity)
	}
	if b, err = s.resolve(b); err == nil && s.cluster.launchTypeOf(b.capacity) == ecstypes.LaunchTypeFargate {
		b.platformVersion = cmp.Or(t.PlatformVersion, new("LATEST"))
	}
	return b, err
}

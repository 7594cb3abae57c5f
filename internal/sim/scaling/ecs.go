package scaling

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/limit"
)

// linkedRole is who Application Auto Scaling acts as.
func linkedRole() cloud.Principal { return cloud.Principal{Name: "application-autoscaling"} }

// splitID takes "service/<cluster>/<service>" apart. ARNs do not count as names.
func splitID(id string) (cluster, service string, ok bool) {
	parts := strings.Split(id, "/")
	if len(parts) != 3 || parts[0] != "service" || parts[1] == "" || parts[2] == "" {
		return "", "", false
	}
	return parts[1], parts[2], true
}

// ecsService returns the active service with this resource id, or nil.
func (s *Service) ecsService(id string) *ecstypes.Service {
	cluster, name, _ := splitID(id)
	out, err := cloud.Do[ecs.DescribeServicesOutput](s.gateway, linkedRole(),
		&ecs.DescribeServicesInput{Cluster: &cluster, Services: []string{name}})
	if err != nil || len(out.Services) == 0 || aws.ToString(out.Services[0].Status) != "ACTIVE" {
		return nil
	}
	return &out.Services[0]
}

func (s *Service) moveIntoBounds(t *target) {
	if service := s.ecsService(t.id); service != nil {
		s.resize(service, t.clamp(int(service.DesiredCount)))
	}
}

// clamp stops at the most tasks that a service can have, whatever the target's maximum.
func (t *target) clamp(count int) int32 {
	return int32(min(max(count, int(t.least)), int(t.most), limit.ServiceTasks.Most))
}

func (s *Service) resize(service *ecstypes.Service, count int32) {
	if count == service.DesiredCount {
		return
	}
	// On AWS a refusal is only a failed scaling activity. The gateway's observers see it.
	_, _ = cloud.Do[ecs.UpdateServiceOutput](s.gateway, linkedRole(),
		&ecs.UpdateServiceInput{Cluster: service.ClusterArn, Service: service.ServiceName, DesiredCount: &count})
}

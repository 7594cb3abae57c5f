package compute

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// isolation is set in an account that stands in for no other.
type isolation struct{ loadBalancers []string }

// Isolate has the account refuse what lies outside it, as AWS does: another account's cluster, another Region's zone,
// and any target group or Classic Load Balancer but those given, by ARN and by name. Until then it stands in for a
// real account that it cannot see, and takes a template's word for all of these.
//
// The refusals are those of aws/aws-emulator-evaluation-suite, under the names given below.
func (w *World) Isolate(loadBalancers ...string) { w.isolation = &isolation{loadBalancers} }

func (i *isolation) lacks(loadBalancer string) bool {
	return i != nil && !slices.Contains(i.loadBalancers, loadBalancer)
}

// checkAccount follows ecs/cluster_foreign_account_arn_rejected, which deletes. The other calls are assumed to agree.
func (w *World) checkAccount(cluster string) error {
	if w.isolation == nil {
		return nil
	}
	if parsed, err := arn.Parse(cluster); err == nil && parsed.AccountID != w.gw.AccountID {
		return invalidParameter("AccountIDs mismatch")
	}
	return nil
}

// checkZones follows autoscaling/create_asg_invalid_availability_zone_rejected.
func (w *World) checkZones(zones []string) error {
	for _, zone := range zones {
		if w.isolation != nil && !strings.HasPrefix(zone, w.gw.Region) {
			return validationError("You must use a valid fully-formed launch template. Invalid availability zone: [%s]", zone)
		}
	}
	return nil
}

// checkSources follows autoscaling/create_asg_nonexistent_target_group_rejected and attach_load_balancers_nonexistent_rejected.
func (w *World) checkSources(sources []astypes.TrafficSourceIdentifier) error {
	const invalid = "Provided %s may not be valid. Please ensure they exist and try again."
	switch {
	case slices.ContainsFunc(sourceIDs(targetSource, sources), w.isolation.lacks):
		return validationError(invalid, "Target Groups")
	case slices.ContainsFunc(sourceIDs(classicSource, sources), w.isolation.lacks):
		return validationError(invalid, "Load Balancers")
	}
	return nil
}

// checkTargetGroups follows ecs/create_service_load_balancer_missing_target_group_rejected.
func (w *World) checkTargetGroups(balancers []ecstypes.LoadBalancer) error {
	for _, lb := range balancers {
		if lb.TargetGroupArn != nil && w.isolation.lacks(*lb.TargetGroupArn) {
			return invalidParameter("The target group %s does not exist.", *lb.TargetGroupArn)
		}
	}
	return nil
}

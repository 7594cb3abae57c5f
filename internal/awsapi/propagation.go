package awsapi

import (
	"slices"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/awsapi/fault"
)

// IAMDelay is how long a new role or instance profile may stay unknown to the services that use it. Reports say up to
// two minutes.
const IAMDelay = 4 * time.Minute

// unknownToIAM holds what AWS says of a role that is too new. It says the same of one that is wrong.
var unknownToIAM = []string{
	"Service Linked Role does not exist",       // ECS: aws/containers-roadmap#631
	"Unable to assume the service linked role", // ECS
	"ServiceLinkedRoleFailure",                 // Auto Scaling API Reference, CreateAutoScalingGroup
	"Invalid IAM Instance Profile",             // Auto Scaling: hashicorp/terraform-provider-aws#5633
	"Unable to publish test message",           // Auto Scaling, of a lifecycle hook's role
	"Unable to assume IAM role",                // Application Auto Scaling
}

// Propagation returns how long a failure that is not transient may still be due to a change that has not reached IAM.
// It is zero for any other.
func Propagation(failure *fault.Error) time.Duration {
	says := func(part string) bool { return strings.Contains(failure.Message, part) }
	switch {
	case slices.ContainsFunc(unknownToIAM, says):
		return IAMDelay
	case says(groupDenial):
		// The roles know a group by its tags. One that is very new, or has just gone, may have none to IAM.
		return LostAfter
	}
	return 0
}

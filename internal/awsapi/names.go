package awsapi

import (
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// Name returns the short name of a cluster, service, capacity provider, task, group or alarm given by name or by ARN.
func Name(nameOrARN string) string {
	parsed, err := arn.Parse(nameOrARN)
	if err != nil {
		return nameOrARN
	}
	// Names of groups and alarms may hold a slash.
	if _, name, ok := strings.Cut(parsed.Resource, ":autoScalingGroupName/"); ok {
		return name
	}
	if name, ok := strings.CutPrefix(parsed.Resource, "alarm:"); ok {
		return name
	}
	return parsed.Resource[strings.LastIndexByte(parsed.Resource, '/')+1:]
}

// ProviderName is Name for a capacity provider. No other provider's name can start with "fargate", so the two that
// AWS supplies are recognised in any letter case.
func ProviderName(nameOrARN string) string {
	name := Name(nameOrARN)
	if upper := strings.ToUpper(name); upper == "FARGATE" || upper == "FARGATE_SPOT" {
		return upper
	}
	return name
}

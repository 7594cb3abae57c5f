// Package cfn holds the rules of CloudFormation that both the handlers and the template checks go by. The packages
// below it are schemas and templates as data: none of them calls AWS or the simulator.
package cfn

// RetainedKey is the key in a resource's Metadata by which its owner says that it has DeletionPolicy: Retain. An update
// that removes the resource may already show a template without it, while its Metadata is still there to be read.
const RetainedKey = "ecs-capacity:retained"

// Retains reports whether a DeletionPolicy keeps a resource that an update removes.
func Retains(policy string) bool { return policy == "Retain" || policy == "RetainExceptOnCreate" }

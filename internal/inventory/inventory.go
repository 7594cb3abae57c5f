// Package inventory is a typed picture of an account's ECS capacity: read from AWS, saved as a snapshot, and opened again.
//
// The types are the format. They list what may be in a snapshot, so nothing else that AWS says gets in. Their JSON names
// are those of AWS's APIs, and unless a type's comment says otherwise, As converts it to the SDK's type and back. Lists are
// sorted unless their order has a meaning. Names are short ones unless a field is called ARN.
//
// Text that may be secret is replaced by a digest, which Same compares with plain text. Redacting a digest leaves it as it
// is, so an account that was loaded from a snapshot gives that snapshot again.
package inventory

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/inventory/redact"
)

// Format is the version of the saved form. A field may be added within a version, but none may change its meaning.
const Format = 1

// Inventory is one Region of one account at one time.
type Inventory struct {
	Format  int       `json:"format"`
	TakenAt time.Time `json:"takenAt"`
	// Partition is as in an ARN, such as aws.
	Partition string `json:"partition"`
	Account   string `json:"account"`
	Region    string `json:"region"`
	// Salt is the key of the digests. It is empty if the snapshot's owner has taken it out.
	Salt redact.Salt `json:"salt,omitempty"`
	// Only names the clusters that were asked for. It is empty if all were read.
	Only []string `json:"only,omitempty"`
	// Unknown is what could not be read. What it covers is missing from the other fields, but may well exist.
	Unknown []Unknown `json:"unknown,omitempty"`

	Clusters []Cluster `json:"clusters,omitempty"`
	// Providers leaves out FARGATE and FARGATE_SPOT.
	Providers []Provider `json:"capacityProviders,omitempty"`
	// Groups are those that back a provider, whose hosts join one of the clusters, or that one of the stacks holds.
	Groups               []Group               `json:"autoScalingGroups,omitempty"`
	LaunchTemplates      []LaunchTemplate      `json:"launchTemplates,omitempty"`
	LaunchConfigurations []LaunchConfiguration `json:"launchConfigurations,omitempty"`
	Images               []Image               `json:"images,omitempty"`
	InstanceTypes        []InstanceType        `json:"instanceTypes,omitempty"`
	// TaskDefinitions are those that a service, a task or one of the stacks uses.
	TaskDefinitions []TaskDefinition `json:"taskDefinitions,omitempty"`
	ScalableTargets []ScalableTarget `json:"scalableTargets,omitempty"`
	// Alarms are those that run a scaling policy of a target or a group.
	Alarms []Alarm `json:"alarms,omitempty"`
	// Stacks are those that hold any of the above or a resource of this project's types, with all of their nested stacks
	// and parents.
	Stacks []Stack `json:"stacks,omitempty"`
	// Exports are those of the whole Region.
	Exports []Export `json:"exports,omitempty"`
	// Ledger is nil where the types are not installed, or if Unknown says so.
	Ledger *Ledger `json:"ledger,omitempty"`
}

// Part is a kind of thing that is read as a whole.
type Part string

// The parts. The comments say what Unknown.Of holds.
const (
	PartClusters             Part = "clusters" // a cluster
	PartProviders            Part = "capacityProviders"
	PartContainerInstances   Part = "containerInstances" // a cluster
	PartServices             Part = "services"           // a cluster
	PartTasks                Part = "tasks"              // a cluster
	PartTaskProtection       Part = "taskProtection"     // a cluster
	PartTaskDefinitions      Part = "taskDefinitions"    // a definition's ARN
	PartGroups               Part = "autoScalingGroups"
	PartHooks                Part = "lifecycleHooks"       // a group
	PartWarmPool             Part = "warmPool"             // a group
	PartSchedules            Part = "scheduledActions"     // a group
	PartGroupPolicies        Part = "groupPolicies"        // a group
	PartNotifications        Part = "notifications"        // a group
	PartInstances            Part = "instances"            // what EC2 tells: tags, images, subnets and launch times
	PartLaunchTemplates      Part = "launchTemplates"      // a template's id
	PartLaunchConfigurations Part = "launchConfigurations" // a configuration
	PartImages               Part = "images"               // an image
	PartInstanceTypes        Part = "instanceTypes"
	PartScalableTargets      Part = "scalableTargets"
	PartTargetPolicies       Part = "scalingPolicies"
	PartTargetSchedules      Part = "targetSchedules"
	PartTargetTags           Part = "targetTags" // a target's resource id
	PartAlarms               Part = "alarms"
	PartStacks               Part = "stacks"
	PartStackResources       Part = "stackResources" // a stack's name
	PartTemplates            Part = "templates"      // a stack's name
	PartMetadata             Part = "metadata"       // a stack's name: what cfn-init reads
	PartExports              Part = "exports"
	PartImports              Part = "imports" // an export's name
	PartLedger               Part = "ledger"
)

// Unknown is something that could not be read.
type Unknown struct {
	Part Part `json:"part"`
	// Of narrows the part. It is empty if none of the part is known.
	Of string `json:"of,omitempty"`
	// Action is the call as IAM names it, and Reason AWS's error code. AWS's message is left out: it names the caller.
	Action string `json:"action,omitempty"`
	Reason string `json:"reason"`
}

// Knows reports whether a part was read for one subject or, if of is empty, for all.
func (inv *Inventory) Knows(part Part, of string) bool {
	return !slices.ContainsFunc(inv.Unknown, func(u Unknown) bool { return u.Part == part && (of == "" || u.Of == "" || u.Of == of) })
}

// Same reports whether a value that the inventory holds is the one given. Both are text, or evaluated properties: strings,
// []any and map[string]any. Either may have digests in it, also under base64. What AWS never showed, the value of a
// NoEcho parameter, is taken to be unchanged, and so is every digest once the salt is gone.
func (inv *Inventory) Same(held, given any) bool { return inv.Salt.Same(held, given) }

// Tag is a tag. Its value is a digest, unless AWS or this project gives the key a meaning.
type Tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// PropagateAtLaunch is for a group's tags only.
	PropagateAtLaunch bool `json:"propagateAtLaunch,omitempty"`
}

// Tags are sorted by key.
type Tags []Tag

// Get returns the tag with this key.
func (t Tags) Get(key string) (Tag, bool) {
	if found := find(t, func(tag *Tag) bool { return tag.Key == key }); found != nil {
		return *found, true
	}
	return Tag{}, false
}

// As converts between one of these types and the SDK's type of the same shape, in either direction. What only one of
// them has is dropped. It panics if the shapes differ, which no data can cause.
func As[T any](from any) T {
	var to T
	data, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(data, &to)
	}
	if err != nil {
		panic(fmt.Sprintf("inventory: %T does not have the shape of %T: %v", from, to, err))
	}
	return to
}

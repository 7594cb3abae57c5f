package inventory

import (
	"encoding/json"
	"time"
)

// Stack is a stack that has not been deleted.
type Stack struct {
	Name   string `json:"stackName"`
	ID     string `json:"stackId"`
	Status string `json:"stackStatus"`
	// ParentID and RootID are set for a nested stack. Its parent has a resource whose physical id is this stack's id.
	ParentID     string      `json:"parentId,omitempty"`
	RootID       string      `json:"rootId,omitempty"`
	CreatedAt    time.Time   `json:"creationTime,omitzero"`
	UpdatedAt    time.Time   `json:"lastUpdatedTime,omitzero"`
	RoleARN      string      `json:"roleArn,omitempty"`
	Capabilities []string    `json:"capabilities,omitempty"`
	Parameters   []Parameter `json:"parameters,omitempty"`
	Outputs      []Output    `json:"outputs,omitempty"`
	Tags         Tags        `json:"tags,omitempty"`

	// The rest comes from calls of its own.
	Resources []Resource `json:"resources,omitempty"`
	// Template is the deployed template after its transforms, as JSON that template.Parse reads. It has its resources,
	// references and functions, and the values that bear on capacity. All other text is digests, piece by piece, so an
	// evaluated property is a mix of digests and plain text, for Inventory.Same.
	Template json.RawMessage `json:"template,omitempty"`
	// Original is the template as it was deployed, secrets and all. Read sets it, and it is never saved.
	Original string `json:"-"`
}

// Parameter is the value of a stack's parameter. It is a digest unless it bears on capacity, and redact.Hidden for a
// NoEcho parameter. Each item of a list has its own digest.
type Parameter struct {
	Key   string `json:"parameterKey"`
	Value string `json:"parameterValue"`
	// Resolved is what the SSM parameter that Value names held at the last deployment.
	Resolved string `json:"resolvedValue,omitempty"`
}

// Output is an output. Its value is a digest, unless it is an id, an ARN or the name of something in the inventory.
type Output struct {
	Key        string `json:"outputKey"`
	Value      string `json:"outputValue"`
	ExportName string `json:"exportName,omitempty"`
}

// Resource is a resource of a stack. The physical id of a type with no bearing on capacity is kept as an output's value is.
type Resource struct {
	LogicalID  string `json:"logicalResourceId"`
	PhysicalID string `json:"physicalResourceId,omitempty"`
	Type       string `json:"resourceType"`
	Status     string `json:"resourceStatus"`
}

// Export is an exported output. Its value is kept as an output's is.
type Export struct {
	Name    string `json:"name"`
	Value   string `json:"value"`
	StackID string `json:"exportingStackId"`
	// ImportedBy has the names of stacks. It is read only for the exports of the inventory's stacks.
	ImportedBy []string `json:"importedBy,omitempty"`
}

// Ledger is the table in which this project's types keep their records.
type Ledger struct {
	// Records are those of resources, provider lists and the steward. Leases and the requests of custom resources are left out.
	Records []Record `json:"records,omitempty"`
}

// Record is an item of the ledger that has not expired.
type Record struct {
	Partition string    `json:"pk"`
	Name      string    `json:"sk"`
	Revision  int64     `json:"rev"`
	Expires   time.Time `json:"expires,omitzero"`
	// Data is the item's value in the ledger's format 1. Declared properties are redacted as a template's are, and
	// messages are digests.
	Data json.RawMessage `json:"data"`
	// Resource sums up Data, for the record of a resource.
	Resource *ResourceRecord `json:"resource,omitempty"`
}

// ResourceRecord is the state of one of this project's resources. Its identifier is the record's name.
type ResourceRecord struct {
	// Type has no namespace, as in AutoScalingGroup.
	Type      string `json:"type"`
	StackID   string `json:"stackId,omitempty"`
	LogicalID string `json:"logicalId,omitempty"`
	// Stage is claimed, creating, live or gone.
	Stage string `json:"stage"`
	// The rest is about its current or last operation.
	Action  string    `json:"action,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   bool      `json:"ended,omitempty"`
	Failed  bool      `json:"failed,omitempty"`
	// Unrestored says that it failed and could not put everything back.
	Unrestored bool `json:"unrestored,omitempty"`
	// Abandoned says that it is unfinished or unrestored, and that nobody was driving it when the inventory was taken.
	Abandoned bool `json:"abandoned,omitempty"`
}

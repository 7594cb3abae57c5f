package resource

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/cfnstack"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/cfn"
	"cfn-ecs-capacity/internal/cfn/schema"
)

// Adopted is a thing that an adoption takes over, and that a stack may still hold as another resource.
type Adopted struct {
	// Type is its native type, and ID the physical id that such a resource has.
	Type, ID string
	// Is, when set, recognises the physical id in place of a comparison with ID.
	Is func(physicalID string) bool
	// Forced says that stacks are known to delete it with a custom resource (aws/aws-cdk#18179).
	Forced bool
}

// heldBy also knows an imported resource of these types, which the ledger does not.
func (a Adopted) heldBy(r types.StackResourceSummary) bool {
	kind, id := aws.ToString(r.ResourceType), aws.ToString(r.PhysicalResourceId)
	switch {
	case kind != a.Type && !strings.HasSuffix(kind, "::ECS"+a.Type[strings.LastIndex(a.Type, "::"):]):
		return false
	case a.Is != nil:
		return a.Is(id)
	}
	return id == a.ID || strings.HasPrefix(id, "arn:") && awsapi.Name(id) == a.ID
}

func isForeignCustom(kind string) bool {
	_, ours := schema.For(kind)
	return kind == "AWS::CloudFormation::CustomResource" || strings.HasPrefix(kind, "Custom::") && !ours
}

// requireRetained refuses an adoption unless every stack resource that could delete what it takes over is known to be
// retained. It looks in the resource's own stack, and in any other that CloudFormation names.
func (s *Session) requireRetained(ctx context.Context, adopted []Adopted) error {
	stacks := []string{s.Owner.StackID}
	for _, a := range adopted {
		if a.ID == "" {
			continue
		}
		holder, err := cfnstack.Holding(ctx, s.API, a.ID)
		if err != nil {
			return err
		}
		if holder != "" {
			stacks = append(stacks, holder)
		}
	}
	slices.Sort(stacks)
	var unproven []string
	for _, id := range slices.Compact(stacks) {
		found, err := s.unretainedIn(ctx, id, adopted)
		if err != nil {
			return err
		}
		unproven = append(unproven, found...)
	}
	if len(unproven) == 0 {
		return nil
	}
	if more := len(unproven) - mostNamed; more > 0 {
		unproven = append(unproven[:mostNamed], fmt.Sprintf("%d more", more))
	}
	return fault.Invalid("%s is not adopted, because removing %s could then delete it. First give each DeletionPolicy: Retain, "+
		"without a function, and Metadata: {%q: true}, in an update of its own; then adopt", s.ID, strings.Join(unproven, ", "), cfn.RetainedKey)
}

// unretainedIn names the resources of one stack that may delete something adopted.
func (s *Session) unretainedIn(ctx context.Context, stackID string, adopted []Adopted) ([]string, error) {
	resources, err := cfnstack.Resources(ctx, s.API, stackID)
	if err != nil {
		return nil, err
	}
	var suspects, custom []types.StackResourceSummary
	var forced []string // What a custom resource may call the thing that it deletes.
	for _, a := range adopted {
		if a.Forced {
			forced = append(forced, a.ID, s.Owner.LogicalID)
		}
	}
	for _, r := range resources {
		id := aws.ToString(r.LogicalResourceId)
		switch at := slices.IndexFunc(adopted, func(a Adopted) bool { return a.heldBy(r) }); {
		case left(r) || s.Owner.Is(Owner{stackID, id}):
		case at >= 0:
			if suspects = append(suspects, r); adopted[at].Forced {
				forced = append(forced, id)
			}
		case len(forced) > 0 && isForeignCustom(aws.ToString(r.ResourceType)):
			custom = append(custom, r)
		}
	}
	if len(suspects)+len(custom) == 0 {
		return nil, nil
	}
	template, err := readTemplate(ctx, s.API, stackID)
	if err != nil {
		return nil, err
	}
	for _, r := range custom {
		// Of one that the update removes, the template may no longer say what it is for.
		if declared, shown := template[aws.ToString(r.LogicalResourceId)]; !shown || slices.ContainsFunc(forced, declared.Mentions) {
			suspects = append(suspects, r)
		}
	}
	var names []string
	for _, r := range suspects {
		holder := Owner{stackID, aws.ToString(r.LogicalResourceId)}
		retained, err := s.retained(ctx, holder, template)
		if err != nil {
			return nil, err
		}
		if !retained {
			names = append(names, fmt.Sprintf("%s (%s)", holder, aws.ToString(r.ResourceType)))
		}
	}
	return names, nil
}

// left reports whether a listed resource is no longer the stack's.
func left(r types.StackResourceSummary) bool {
	return r.ResourceStatus == types.ResourceStatusDeleteComplete || r.ResourceStatus == types.ResourceStatusDeleteSkipped
}

// retained goes by the template where that settles it, and else by the Metadata. A function may give any policy, so it
// counts as none. A condition may remove the resource in the very update that adds one.
func (s *Session) retained(ctx context.Context, holder Owner, template Template) (bool, error) {
	if declared, shown := template[holder.LogicalID]; shown && (!declared.Retained() || !declared.Conditional) {
		return declared.Retained(), nil
	}
	text, err := cfnstack.Metadata(ctx, s.API, holder.StackID, holder.LogicalID)
	if err != nil {
		return false, err
	}
	var metadata map[string]any
	readable := json.Unmarshal([]byte(text), &metadata) == nil
	return readable && strings.EqualFold(fmt.Sprint(metadata[cfn.RetainedKey]), "true"), nil
}

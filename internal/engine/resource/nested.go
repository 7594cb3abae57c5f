package resource

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/awsapi/cfnstack"
)

// mostStacks keeps the listing within one invocation. What a further stack holds counts as somebody else's.
const mostStacks = 100

// Neighbour is a resource that the same stack operation can reach.
type Neighbour struct {
	types.StackResourceSummary
	Owner Owner
	// StackDeleting is set when its stack is being deleted, or one that this is nested in.
	StackDeleting bool
}

// Neighbours returns the resources of the root stack and of all that are nested in it, and none outside a stack. One
// operation works on all of these at once.
func (s *Session) Neighbours(ctx context.Context) ([]Neighbour, error) {
	if s.neighbours != nil {
		return s.neighbours, nil
	}
	root, err := s.Stack(ctx)
	rootID := s.Owner.StackID
	if err == nil && root.RootId != nil {
		rootID = *root.RootId
		root, err = cfnstack.Find(ctx, s.API, rootID)
	}
	if err != nil {
		return nil, err
	}
	all, deleting := []Neighbour{}, map[string]bool{rootID: root.StackStatus == types.StackStatusDeleteInProgress}
	for queue := []string{rootID}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		resources, err := cfnstack.Resources(ctx, s.API, id)
		if err != nil {
			return nil, err
		}
		for _, r := range resources {
			all = append(all, Neighbour{r, Owner{id, aws.ToString(r.LogicalResourceId)}, deleting[id]})
			nested := aws.ToString(r.PhysicalResourceId)
			if aws.ToString(r.ResourceType) == "AWS::CloudFormation::Stack" && !left(r) && (len(deleting) < mostStacks || nested == s.Owner.StackID) {
				queue, deleting[nested] = append(queue, nested), deleting[id] || r.ResourceStatus == types.ResourceStatusDeleteInProgress
			}
		}
	}
	s.neighbours = all
	return all, nil
}

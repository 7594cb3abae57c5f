package stack

import (
	"maps"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

// changeSet is a stack's last drift-aware change set (CloudFormation User Guide, "Using drift-aware change sets"). That
// the stack goes on naming it after a later, direct update is assumed.
type changeSet struct {
	id        string
	operation *Operation
}

// StartRevertDrift is StartUpdate through a drift-aware change set, which also updates each registry resource of this
// project that has drifted.
func (r *Runner) StartRevertDrift(name string, in Input) *Operation {
	o := r.StartUpdate(name, in)
	if !o.Done() {
		o.stack.changeSet = &changeSet{r.gateway.ARN("cloudformation", "changeSet/revert/"+r.gateway.UUID()), o}
	}
	return o
}

// baseline returns the resource that an update starts from, and whether a change set is to revert its drift.
func (o *Operation) baseline(old *Resource) (*Resource, bool, error) {
	registry, ours := o.runner.provider(old.Type).(registryProvider)
	if set := o.stack.changeSet; !ours || set == nil || set.operation != o {
		return old, false, nil
	}
	read := *old
	live, err := registry.read(o.ctx, job{stack: o.stack, resource: &read})
	if err != nil || len(comparison{registry.schema.Unordered}.compare(nil, "", old.Properties, live)) == 0 {
		return old, false, err
	}
	if o.runner.gateway.Quirk(QuirkPreviousIsLive) {
		read.Properties, _ = stringified(live).(map[string]any)
		maps.DeleteFunc(read.Properties, func(name string, _ any) bool { return old.Properties[name] == nil })
	}
	return &read, true, nil
}

func (r *Runner) describeChangeSet(_ *cloud.Call, in *cloudformation.DescribeChangeSetInput) (*cloudformation.DescribeChangeSetOutput, error) {
	for _, s := range r.Stacks() {
		if set := s.changeSet; set != nil && set.id == aws.ToString(in.ChangeSetName) {
			out := &cloudformation.DescribeChangeSetOutput{
				ChangeSetId: &set.id, DeploymentMode: types.DeploymentModeRevertDrift, ExecutionStatus: types.ExecutionStatusExecuteInProgress,
			}
			if set.operation.Done() {
				out.ExecutionStatus = types.ExecutionStatusExecuteComplete
			}
			return out, nil
		}
	}
	return nil, cloud.Errorf("ChangeSetNotFound", "ChangeSet [%s] does not exist", aws.ToString(in.ChangeSetName))
}

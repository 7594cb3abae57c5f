package history

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// Rule is something that must be true of every history.
type Rule string

// The rules that hold at every moment.
const (
	NoHarm            Rule = "the verdict finds no harm that the history did not do itself"
	DrainedFirst      Rule = "we terminate no busy host before its deadline"
	RollbackSucceeds  Rule = "a rollback with nothing in its way succeeds"
	NothingForeign    Rule = "nothing foreign changes"
	NoAssociationLost Rule = "no association is lost"
	Conduct           Rule = "the handlers keep to their contract and their permissions"
)

// observe sees every call that reaches a service.
func (w *world) observe(c *cloud.Call, _ any, err error) {
	if !c.Write || c.Service == "dynamodb" || w.breach != nil {
		return
	}
	w.logWrite(c, err)
	if err != nil {
		return
	}
	if in, ok := c.Input.(*ecs.UpdateContainerInstancesStateInput); ok && in.Status == "DRAINING" {
		w.noteDrain(in.ContainerInstances)
	}
	if c.Principal.Product {
		w.judgeWrite(c)
	}
	if put, ok := c.Input.(*ecs.PutClusterCapacityProvidersInput); ok {
		w.judgePut(awsapi.Name(*put.Cluster), c.Principal)
	}
}

func (w *world) judgeWrite(c *cloud.Call) {
	w.lastWrite = w.Loop.Now()
	// The steward may begin a drain at any time, and an update rightly calls that off.
	w.stewardWrote = w.stewardWrote || c.Principal.Name == "steward"
	if w.repeating && !w.stewardWrote && c.Principal.Name == directCaller {
		w.broken(RepeatWritesNothing, "it called %s", c.Action())
	}
	switch in := c.Input.(type) {
	case *ecs.PutClusterCapacityProvidersInput:
		return
	case *autoscaling.TerminateInstanceInAutoScalingGroupInput:
		w.judgeTermination(c, in.InstanceIds)
	}
	input := inputOf(c)
	names := func(name string) bool { return strings.Contains(input, name) }
	// A service may be moved onto the foreign provider, as part of the cluster's default strategy.
	if move, ok := c.Input.(*ecs.UpdateServiceInput); ok {
		input = *move.Service
	}
	if names(foreign) || names(spare) || names(`"`+handTag) || slices.ContainsFunc(w.foreignHosts, names) {
		w.broken(NothingForeign, "%s called %s with %s", c.Principal.Name, c.Action(), input)
	}
}

func (w *world) checkConduct() {
	for _, problem := range slices.Concat(w.runner.Violations(), w.Gateway.Refusals()) {
		// Lambda runs a function three times for one event (Lambda Developer Guide, "How Lambda handles errors and retries
		// with asynchronous invocation"). When all three die, nobody is left to answer.
		if !strings.Contains(problem, "no answer within the ServiceTimeout") || w.runner.Stats().Killed < 3 {
			w.broken(Conduct, "%s", problem)
		}
	}
}

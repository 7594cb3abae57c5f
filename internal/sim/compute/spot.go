package compute

import (
	"encoding/json"
	"fmt"
	"time"
)

const capacityRebalance = "CapacityRebalance"

// RecommendRebalance tells an instance's group that the instance is at an elevated risk of interruption.
// Only a group with CapacityRebalance acts on that.
func (w *World) RecommendRebalance(instanceID string) error {
	in := w.instances.byName[instanceID]
	if in == nil || in.cur.power != powerRunning || !in.spot {
		return fmt.Errorf("%s is not a running Spot Instance", instanceID)
	}
	in.atRisk = true
	in.group.wake()
	// EC2 User Guide, "EC2 instance rebalance recommendations".
	event, err := json.Marshal(map[string]any{
		"version": "0", "detail-type": "EC2 Instance Rebalance Recommendation", "source": "aws.ec2", "account": w.gw.AccountID,
		"time": w.now().UTC().Format(time.RFC3339), "resources": []string{w.gw.ARN("ec2", "instance/"+in.id)},
		"detail": map[string]string{"instance-id": in.id},
	})
	if err == nil && w.levers.recommendations != nil {
		w.levers.recommendations(event)
	}
	return err
}

// OnRecommendation stands for an EventBridge rule: target gets the event of each rebalance recommendation.
func (w *World) OnRecommendation(target func(json.RawMessage)) { w.levers.recommendations = target }

func (in *instance) rebalancedAway() bool {
	return in.atRisk && valueOr(in.group.cur.spec.CapacityRebalance, false)
}

// keeps reports whether an instance is part of the desired capacity. One that the group replaces by launching first is not.
func (g *group) keeps(in *instance) bool {
	r := g.activeRefresh()
	return in.counts() && !in.rebalancedAway() && (r == nil || !r.held[in])
}

// rebalanceCapacity terminates the instances at risk once their replacements are in service (Auto Scaling User Guide,
// "Capacity Rebalancing in Auto Scaling to replace at-risk Spot Instances"). A protected one is assumed to stay until it is
// interrupted: "Use instance scale-in protection" does not list this among what protection cannot stop.
func (g *group) rebalanceCapacity() {
	due := filtered(g.members, func(in *instance) bool { return in.counts() && in.rebalancedAway() && !in.cur.protected })
	if len(due) == 0 || g.cur.suspends(processTerminate) {
		return
	}
	if len(filtered(g.members, func(in *instance) bool { return g.keeps(in) && !in.pending() })) < g.cur.desired() {
		return
	}
	for _, in := range due {
		in.terminate(termination{"it had a rebalance recommendation", actor{name: capacityRebalance}})
	}
}

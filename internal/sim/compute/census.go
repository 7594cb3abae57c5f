package compute

import astypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

// Census counts each host once: as draining, or else by whether it was launched before some moment.
type Census struct{ Old, New, Draining int }

// Total is the number of hosts.
func (c Census) Total() int { return c.Old + c.New + c.Draining }

// counted leaves out the empty hosts that are already shutting down.
func (in *instance) counted() bool {
	return in.cur.lifecycle != astypes.LifecycleStateTerminated && (!in.leaving() || in.cur.warm || in.host != nil && in.host.busy > 0)
}

// CountedHosts returns the hosts that a Census counts, oldest first.
func (w *World) CountedHosts() []Host {
	return mapped(filtered(w.instances.all, (*instance).counted), (*instance).inspect)
}

// Census takes what Launched returned at that moment. It is cheap enough to follow every change.
func (w *World) Census(launched int) Census {
	var c Census
	for i, in := range w.instances.all {
		switch h := in.host; {
		case !in.counted():
		case h != nil && h.cur.status == statusDraining:
			c.Draining++
		case i < launched:
			c.Old++
		default:
			c.New++
		}
	}
	return c
}

// ActiveClusters returns the names of the clusters that have not been deleted.
func (w *World) ActiveClusters() []string {
	return mapped(filtered(w.clusters.all, func(cl *cluster) bool { return cl.cur.status == statusActive }), func(cl *cluster) string { return cl.name })
}

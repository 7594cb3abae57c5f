package bench

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/sim/verdict"
	"cfn-ecs-capacity/internal/steward"
)

const (
	// restTime is long enough for a group to count as at rest, and for three looks at whether to consolidate it.
	restTime = 15 * time.Minute
	// scaleInLimit is how long the steward gets to remove a host from every group.
	scaleInLimit = 2 * time.Hour
)

// Steward is the steward's work in an account full of groups, each with two hosts and a service. They are at rest for a
// while, and then all lose a host at the same moment, as to a schedule.
type Steward struct {
	Resources int `json:"resources"`
	// LongestGap is the longest that the steward did not read some group, GapAtRest the same before the scale-in, and
	// LongestRun its longest invocation.
	GapAtRest  float64 `json:"longest_gap_at_rest_s"`
	LongestGap float64 `json:"longest_gap_s"`
	LongestRun float64 `json:"longest_run_s"`
	// ScaleIn is the time until the last surplus host was terminated.
	ScaleIn float64 `json:"scale_in_s"`
	Usage
}

func (s Steward) String() string {
	return fmt.Sprintf("%d resources: each is read every %.0f s at least, or %.0f s in the scale-in; a run takes up to %.1f s, and a host has "+
		"left every group after %.0f s\n%s", s.Resources, s.GapAtRest, s.LongestGap, s.LongestRun, s.ScaleIn, s.Usage)
}

// MeasureSteward is an error if a run of the steward fails, or if it does harm or leaves a surplus host.
func MeasureSteward(resources int, seed uint64) (Steward, error) {
	m := Steward{Resources: resources}
	if resources < 1 {
		return m, errors.New("the steward needs at least one resource")
	}
	var w *world
	w = newWorld(Case{Seed: seed}, sim.Options{}, stack.Options{StewardActions: steward.Permissions(), Steward: func(ctx context.Context, env awsapi.Env) error {
		if w == nil || w.meter == nil {
			return nil
		}
		start := w.Loop.Now()
		err := steward.Run(ctx, env, steward.On)
		m.LongestRun = max(m.LongestRun, w.Loop.Now().Sub(start).Seconds())
		return err
	}})
	if w.addStewarded(resources); w.err == nil {
		m.watch(w)
	}
	if err := w.close(); err != nil {
		return m, fmt.Errorf("the steward with %d resources: %w", resources, err)
	}
	return m, nil
}

// addStewarded gives every cluster one more group at a time, so that no stack waits for another.
func (w *world) addStewarded(groups int) {
	w.define("web", 512, 1024)
	stewarded, clusters := w.template("stewarded.yml", ""), ceilDiv(groups, clusterProviders)
	cluster := func(i int) string { return fmt.Sprintf("cluster-%d", i%clusters) }
	pool := func(i int) string { return fmt.Sprintf("pool-%d", i) }
	for i := range clusters {
		call[ecs.CreateClusterOutput](w, &ecs.CreateClusterInput{ClusterName: new(cluster(i))})
	}
	for first := 0; first < groups && w.err == nil; first += clusters {
		end := min(first+clusters, groups)
		var started []*stack.Operation
		for i := first; i < end; i++ {
			started = append(started, w.runner.StartCreate(pool(i), stack.Input{Template: stewarded, Parameters: map[string]string{"Cluster": cluster(i)}}))
		}
		w.await(started)
		for i := first; i < end; i++ {
			w.addService(cluster(i), pool(i), "web", pool(i), 2)
		}
	}
	w.Loop.Wait(nil, restTime)
}

func (s *Steward) watch(w *world) {
	judge, lastRead := verdict.New(w.Account, w.runner), map[string]time.Time{}
	groups := w.Compute.Groups()
	read := func(group string) {
		if last, ok := lastRead[group]; ok {
			s.LongestGap = max(s.LongestGap, w.Loop.Now().Sub(last).Seconds())
		}
		lastRead[group] = w.Loop.Now()
	}
	readAll := func() {
		for _, group := range groups {
			read(group)
		}
	}
	w.Gateway.Observe(func(c *cloud.Call, reply any, _ error) {
		if out, ok := reply.(*autoscaling.DescribeAutoScalingGroupsOutput); ok && c.Principal.Product && w.meter != nil {
			for _, g := range out.AutoScalingGroups {
				read(*g.AutoScalingGroupName)
			}
		}
	})
	judge.Begin()
	w.startMeter()
	readAll()
	w.Loop.Wait(nil, restTime)
	readAll()
	s.GapAtRest = s.LongestGap
	s.ScaleIn = w.shrinkAll(groups).Seconds()
	readAll()
	if stats := w.runner.Stats(); stats.StewardFailures > 0 {
		w.fail(fmt.Errorf("%d runs failed, the last with: %.300s", stats.StewardFailures, stats.LastStewardFailure))
	}
	s.Usage, w.meter = w.meter.usage(), nil
	w.expectNoHarm(judge)
}

// shrinkAll leaves each group with a busy, protected host too many, and waits for those to go.
func (w *world) shrinkAll(groups []string) time.Duration {
	if gone := w.Compute.Stats().Terminations; gone > 0 {
		w.fail(fmt.Errorf("%d hosts went while their groups were at rest", gone))
	}
	start := w.Loop.Now()
	for _, group := range groups {
		call[autoscaling.UpdateAutoScalingGroupOutput](w, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &group, MaxSize: new(int32(1))})
	}
	w.until("a host has left every group", scaleInLimit, func() bool { return w.Compute.Stats().Terminations >= len(groups) })
	return w.Loop.Now().Sub(start)
}

package cloud_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"

	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/vtime"
)

// fixture is a gateway with a toy service: CreateCluster counts, and ListClusters returns the count.
type fixture struct {
	*cloud.Gateway
	created int
	past    cloud.History[int]
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{Gateway: cloud.New(vtime.New(time.Unix(1e9, 0)), 1)}
	t.Cleanup(f.Loop.Close)
	f.StaleRate = 0
	cloud.Handle(f.Gateway, "ecs", "CreateCluster", func(c *cloud.Call, in *ecs.CreateClusterInput) (*ecs.CreateClusterOutput, error) {
		if in.Tags != nil {
			if err := c.Require("ecs:TagResource"); err != nil {
				return nil, err
			}
		}
		f.created++
		f.past.Set(c.At, f.created)
		return &ecs.CreateClusterOutput{}, nil
	}, "ClusterName", "Tags")
	cloud.Handle(f.Gateway, "ecs", "ListClusters", func(c *cloud.Call, _ *ecs.ListClustersInput) (*ecs.ListClustersOutput, error) {
		return &ecs.ListClustersOutput{ClusterArns: []string{strconv.Itoa(f.past.Ago(c.At, c.Lag()))}}, nil
	})
	return f
}

// bothWays runs a test over the wire and over the shortcut, which must behave alike.
func bothWays(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	for _, way := range []string{"wire", "shortcut"} {
		t.Run(way, func(t *testing.T) {
			f := newFixture(t)
			f.SkipWire = way == "shortcut"
			test(t, f)
		})
	}
}

// once injects a fault into the next call.
func (f *fixture) once(fault cloud.Fault) {
	var remove func()
	remove = f.Intercept(func(*cloud.Call) cloud.Fault {
		remove()
		return fault
	})
}

// create makes one attempt at the toy write.
func create(ctx context.Context, cfg aws.Config) error {
	_, err := ecs.NewFromConfig(cfg).CreateCluster(ctx, nil, func(o *ecs.Options) { o.Retryer = aws.NopRetryer{} })
	return err
}

func list(ctx context.Context, cfg aws.Config) (string, error) {
	out, err := ecs.NewFromConfig(cfg).ListClusters(ctx, nil)
	if err != nil {
		return "", err
	}
	return out.ClusterArns[0], nil
}

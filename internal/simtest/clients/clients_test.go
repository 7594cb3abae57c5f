// These tests of awsapi stand apart from it because they use the simulator, which imports it. Beside its internal
// tests they would have Go compile every package in between a second time.
package clients_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// spoiled is an account in which every call meets one fault.
type spoiled struct {
	*sim.Account
	api   *awsapi.Clients
	calls int
}

func newSpoiled(t *testing.T, f cloud.Fault) *spoiled {
	t.Helper()
	s := &spoiled{Account: sim.New(sim.Options{Calm: true})}
	t.Cleanup(s.Close)
	s.api = awsapi.New(awsapi.Env{Config: s.Gateway.Config(cloud.Admin()), Clock: s.Loop, Log: slog.New(slog.DiscardHandler)})
	s.Gateway.Intercept(func(*cloud.Call) cloud.Fault {
		s.calls++
		return f
	})
	return s
}

// permit is free to take here, since these tests do not import package fleet.
var permit = awsapi.TakePermit()

func (s *spoiled) write(ctx context.Context) error {
	_, err := s.api.ECS().CreateCluster(permit(ctx), &ecs.CreateClusterInput{ClusterName: new("shop")})
	return err
}

func (s *spoiled) written() bool { return s.Snapshot()["cluster/shop"] != "" }

func TestAReadIsRetriedAndAWriteIsNot(t *testing.T) {
	s := newSpoiled(t, cloud.Fault{Kind: cloud.LoseReply})
	assert.True(t, awsapi.MayHaveLanded(s.write(t.Context())))
	assert.Equal(t, 1, s.calls)

	_, err := s.api.ECS().ListClusters(t.Context(), &ecs.ListClustersInput{})
	assert.True(t, awsapi.Means(err, fault.NetworkFailure))
	assert.Equal(t, 1+4, s.calls)
}

func TestTheFenceStopsWritesAndNotReads(t *testing.T) {
	s := newSpoiled(t, cloud.Fault{})
	s.api.Fence = func(context.Context) (time.Time, error) { return time.Time{}, fault.Invalid("overtaken") }
	require.ErrorContains(t, s.write(t.Context()), "overtaken")
	assert.False(t, s.written())

	_, err := s.api.ECS().ListClusters(t.Context(), &ecs.ListClustersInput{})
	assert.NoError(t, err)
}

func TestAWriteIsNotSentAfterTheFencesTime(t *testing.T) {
	for pause, sent := range map[time.Duration]bool{time.Second: true, 3 * time.Second: false} {
		s := newSpoiled(t, cloud.Fault{Kind: cloud.PauseBefore, Delay: pause})
		s.api.Fence = func(context.Context) (time.Time, error) { return s.Loop.Now().Add(2 * time.Second), nil }
		assert.Equal(t, sent, s.write(t.Context()) == nil)
		assert.Equal(t, sent, s.written())
	}
}

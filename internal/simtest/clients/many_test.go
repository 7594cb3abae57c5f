package clients_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/awsapi/clock"
	"cfn-ecs-capacity/internal/awsapi/fault"
	"cfn-ecs-capacity/internal/sim/cloud"
)

func clusters(count int) awsapi.Many {
	return awsapi.Many{Count: count, PerSecond: 20, Write: func(ctx context.Context, api *awsapi.Clients, i int) error {
		_, err := api.ECS().CreateCluster(permit(ctx), &ecs.CreateClusterInput{ClusterName: new(fmt.Sprint("c", i))})
		return err
	}}
}

func TestManyWritesGoTogetherAtTheirRate(t *testing.T) {
	s := newSpoiled(t, cloud.Fault{})
	s.Gateway.Latency = func(string, string) time.Duration { return 50 * time.Millisecond }
	started := s.Loop.Now()
	made, err := s.api.WriteMany(t.Context(), clusters(10))
	require.NoError(t, err)
	assert.Equal(t, 10, made)
	assert.Equal(t, 450*time.Millisecond, s.Loop.Now().Sub(started), "three rounds, a fifth of a second apart")
	assert.NotEmpty(t, s.Snapshot()["cluster/c9"])
}

func TestEachRoundOfWritesPassesTheFence(t *testing.T) {
	s := newSpoiled(t, cloud.Fault{})
	s.api.Fence = func(context.Context) (time.Time, error) {
		if s.calls > 0 {
			return time.Time{}, fault.Invalid("overtaken")
		}
		return s.Loop.Now().Add(time.Second), nil
	}
	made, err := s.api.WriteMany(t.Context(), clusters(10))
	require.ErrorContains(t, err, "overtaken")
	assert.Equal(t, []int{4, 4}, []int{made, s.calls})
}

func TestAWriteAmongManyWhoseReplyIsLostIsUnsure(t *testing.T) {
	s := newSpoiled(t, cloud.Fault{Kind: cloud.LoseReply})
	made, err := s.api.WriteMany(t.Context(), clusters(10))
	assert.True(t, awsapi.MayHaveLanded(err))
	assert.Equal(t, []int{0, 4}, []int{made, s.calls})
	assert.NotZero(t, s.api.UnsureUntil())
}

func TestAPanicBesideOtherWorkReachesItsCaller(t *testing.T) {
	assert.PanicsWithValue(t, 2, func() {
		clock.Wall{}.Together(3, func(i int) {
			if i == 2 {
				panic(i)
			}
		})
	})
}

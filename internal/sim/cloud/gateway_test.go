package cloud_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func TestPermissionsAreCheckedAndRecorded(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		cfg := f.Config(cloud.Principal{Name: "handler", Actions: []string{"ECS:Create*"}, Product: true})
		require.NoError(t, create(t.Context(), cfg))

		_, err := list(t.Context(), cfg)
		var denied *types.AccessDeniedException
		require.ErrorAs(t, err, &denied)
		assert.Contains(t, denied.ErrorMessage(), "not authorized to perform: ecs:ListClusters")
		_, err = ecs.NewFromConfig(cfg).CreateCluster(t.Context(), &ecs.CreateClusterInput{Tags: []types.Tag{}})
		require.ErrorContains(t, err, "not authorized to perform: ecs:TagResource")
		require.Error(t, create(t.Context(), f.Config(cloud.Principal{Name: "nobody", Actions: []string{}})))

		assert.Equal(t, []string{"ecs:CreateCluster", "ecs:ListClusters", "ecs:TagResource"}, f.Used()["handler"])
		assert.Equal(t, map[string]int{"ecs:CreateCluster": 1}, f.ProductWrites())
		assert.Equal(t, cloud.Count{
			Principal: "handler", Service: "ecs", Operation: "CreateCluster", Product: true, Write: true, Calls: 2, Succeeded: 1,
		}, f.Counts()[0])
		assert.Len(t, f.Refusals(), 3)
	})
}

func TestWhatIsNotModelledIsRefused(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		client := ecs.NewFromConfig(f.Config(cloud.Admin()))

		_, err := client.CreateCluster(t.Context(), &ecs.CreateClusterInput{CapacityProviders: []string{"FARGATE"}})
		require.ErrorContains(t, err, "does not model the parameter CapacityProviders of ecs:CreateCluster")
		_, err = client.ListTasks(t.Context(), nil)
		require.ErrorContains(t, err, "does not model the operation ecs:ListTasks")

		assert.Zero(t, f.created)
		assert.Len(t, f.Refusals(), 2)
		assert.Equal(t, []string{"ClusterName", "Tags"}, cloud.Modelled[ecs.CreateClusterInput](f.Gateway))
	})
}

func TestAnEmptyParameterDoesNotCountAsSet(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		_, err := ecs.NewFromConfig(f.Config(cloud.Admin())).CreateCluster(t.Context(), &ecs.CreateClusterInput{
			CapacityProviders: []string{}, ServiceConnectDefaults: &types.ClusterServiceConnectDefaultsRequest{Namespace: new("")},
		})

		require.NoError(t, err)
		assert.Empty(t, f.Refusals())
	})
}

func TestABucketEmptiesAndRefills(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		f.Latency = func(string, string) time.Duration { return 0 }
		for range 20 {
			require.NoError(t, create(t.Context(), f.Config(cloud.Admin())))
		}
		other := f.Config(cloud.Principal{Name: "other"})
		assert.Equal(t, "ThrottlingException", cloud.Code(create(t.Context(), other)), "all callers share a bucket")
		_, err := list(t.Context(), other)
		require.NoError(t, err, "reads have their own")

		f.Loop.Wait(nil, time.Second)
		require.NoError(t, create(t.Context(), other))
		require.Error(t, create(t.Context(), other))
		assert.Equal(t, 21, f.created)
	})
}

func TestACallTakesEffectHalfwayThroughItsLatency(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		var landed time.Duration
		f.Observe(func(*cloud.Call, any, error) { landed = f.Loop.Elapsed() })

		require.NoError(t, create(t.Context(), f.Config(cloud.Admin())))

		assert.Equal(t, cloud.Latency("ecs", "CreateCluster"), f.Loop.Elapsed())
		assert.Equal(t, f.Loop.Elapsed()/2, landed)
	})
}

func TestDirectCallsTakeNoTimeAndNoFaults(t *testing.T) {
	f := newFixture(t)
	f.Intercept(func(*cloud.Call) cloud.Fault { return cloud.Fault{Kind: cloud.FailBefore} })

	for range 30 {
		_, err := cloud.Do[ecs.CreateClusterOutput](f.Gateway, cloud.Admin(), &ecs.CreateClusterInput{ClusterName: aws.String("a")})
		require.NoError(t, err)
	}
	_, err := cloud.Do[ecs.ListTasksOutput](f.Gateway, cloud.Admin(), &ecs.ListTasksInput{})

	assert.Equal(t, cloud.CodeNotModelled, cloud.Code(err))
	assert.Equal(t, 30, f.created)
	assert.Zero(t, f.Loop.Elapsed())
}

func TestSomeReadsAreStaleByDefaultAndTheSeedDecidesWhich(t *testing.T) {
	lags := func(seed uint64) (lags []time.Duration) {
		g := cloud.New(newFixture(t).Loop, seed)
		cloud.Handle(g, "ecs", "ListClusters", func(c *cloud.Call, _ *ecs.ListClustersInput) (*ecs.ListClustersOutput, error) {
			if c.Lag() > 0 {
				lags = append(lags, c.Lag())
				assert.LessOrEqual(t, c.Lag(), g.MaxLag)
			}
			return &ecs.ListClustersOutput{ClusterArns: []string{""}}, nil
		})
		for range 100 {
			_, err := list(t.Context(), g.Config(cloud.Admin()))
			require.NoError(t, err)
		}
		return lags
	}
	assert.InDelta(t, 20, len(lags(1)), 12)
	first := lags(1)
	assert.Equal(t, first, lags(1))
	assert.NotEqual(t, first, lags(2))
}

func TestQuirksMustBeDefined(t *testing.T) {
	f := newFixture(t)
	f.DefineQuirk("odd", "something odd")

	assert.False(t, f.Quirk("odd"))
	require.NoError(t, f.SetQuirk("odd", true))
	assert.Equal(t, []cloud.Quirk{{Name: "odd", Description: "something odd", On: true}}, f.Quirks())
	require.EqualError(t, f.SetQuirk("od", true), `unknown quirk "od"; there are: odd`)
	assert.Panics(t, func() { f.Quirk("od") })
}

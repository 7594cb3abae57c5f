package cloud_test

import (
	"context"
	"net/http"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func TestWhatEachFaultDoesToAWrite(t *testing.T) {
	custom := cloud.Errorf("UpdateInProgressException", "busy")
	for _, c := range []struct {
		fault cloud.Fault
		err   string
		// The effects by the time the call returns, and an hour later.
		now, later int
		killed     bool
	}{
		{cloud.Fault{Kind: cloud.FailBefore}, "ServerException", 0, 0, false},
		{cloud.Fault{Kind: cloud.FailBefore, Err: custom}, "UpdateInProgressException: busy", 0, 0, false},
		{cloud.Fault{Kind: cloud.Throttle}, "ThrottlingException: Rate exceeded", 0, 0, false},
		{cloud.Fault{Kind: cloud.LoseReply}, "connection reset", 1, 1, false},
		{cloud.Fault{Kind: cloud.LoseReply, Err: custom}, "busy", 1, 1, false},
		{cloud.Fault{Kind: cloud.LandLate, Delay: time.Minute}, "connection reset", 0, 1, false},
		{cloud.Fault{Kind: cloud.KillBefore}, "killed", 0, 0, true},
		{cloud.Fault{Kind: cloud.KillAfter}, "killed", 1, 1, true},
		{cloud.Fault{Kind: cloud.PauseBefore, Delay: time.Minute}, "deadline exceeded", 0, 0, false},
		{cloud.Fault{Kind: cloud.PauseAfter, Delay: time.Minute}, "deadline exceeded", 1, 1, false},
	} {
		t.Run(c.fault.Kind.String(), func(t *testing.T) {
			bothWays(t, func(t *testing.T, f *fixture) {
				inv := f.Begin(cloud.Admin())
				ctx, cancel := f.Loop.WithDeadline(t.Context(), f.Loop.Now().Add(10*time.Second))
				defer cancel()
				f.once(c.fault)

				require.ErrorContains(t, create(ctx, inv.Config()), c.err)

				assert.Equal(t, c.now, f.created)
				f.Loop.Wait(nil, time.Hour)
				assert.Equal(t, c.later, f.created)
				assert.Equal(t, c.killed, inv.Killed())
			})
		})
	}
}

func TestTheSDKRetriesInVirtualTimeAndRepeatsALostWrite(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		f.once(cloud.Fault{Kind: cloud.LoseReply})

		_, err := ecs.NewFromConfig(f.Config(cloud.Admin())).CreateCluster(t.Context(), nil)

		require.NoError(t, err)
		assert.Equal(t, 2, f.created)
		assert.Greater(t, f.Loop.Elapsed(), 2*cloud.Latency("ecs", "CreateCluster"))
	})
}

func TestAForcedStaleReadMissesTheLastWrite(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		cfg := f.Config(cloud.Admin())
		require.NoError(t, create(t.Context(), cfg))
		f.Loop.Wait(nil, time.Hour)
		require.NoError(t, create(t.Context(), cfg))
		f.once(cloud.Fault{Kind: cloud.StaleRead})

		for _, want := range []string{"1", "2"} {
			got, err := list(t.Context(), cfg)
			require.NoError(t, err)
			assert.Equal(t, want, got)
		}
	})
}

func TestAKilledInvocationCanDoNothingMore(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		uploads := 0
		f.Mount("PUT /upload", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { uploads++ }))
		inv := f.Begin(cloud.Admin())
		ctx := inv.Context(t.Context())
		detached := context.WithoutCancel(ctx)
		upload := func() error {
			r, err := http.NewRequestWithContext(detached, http.MethodPut, cloud.Endpoint+"/upload", nil)
			require.NoError(t, err)
			response, err := f.Client().Do(r)
			if err != nil {
				return err
			}
			return response.Body.Close()
		}
		require.NoError(t, upload())

		f.Loop.After(time.Millisecond, inv.Kill)
		require.ErrorIs(t, create(t.Context(), inv.Config()), cloud.ErrKilled, "a request still on its way")
		require.ErrorIs(t, create(t.Context(), inv.Config()), cloud.ErrKilled, "by its credentials")
		require.ErrorIs(t, create(detached, f.Config(cloud.Admin())), cloud.ErrKilled, "by its context")
		require.ErrorIs(t, upload(), cloud.ErrKilled)
		require.Error(t, ctx.Err())
		assert.Equal(t, []int{0, 1}, []int{f.created, uploads})

		replay := f.Begin(cloud.Admin())
		require.NoError(t, create(t.Context(), replay.Config()))
		replay.End()
		assert.Equal(t, "UnrecognizedClientException", cloud.Code(create(t.Context(), replay.Config())))
	})
}

func TestOthersRunWhileACallerIsPaused(t *testing.T) {
	bothWays(t, func(t *testing.T, f *fixture) {
		var order []string
		f.Observe(func(c *cloud.Call, _ any, _ error) { order = append(order, c.Principal.Name) })
		f.once(cloud.Fault{Kind: cloud.PauseBefore, Delay: time.Minute})
		for _, name := range []string{"paused", "other"} {
			f.Loop.Go(func() { assert.NoError(t, create(t.Context(), f.Config(cloud.Principal{Name: name}))) })
		}

		f.Loop.Wait(nil, time.Hour)

		assert.Equal(t, []string{"other", "paused"}, order)
	})
}

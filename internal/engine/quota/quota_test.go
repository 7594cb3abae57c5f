package quota_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/awsapi"
	"cfn-ecs-capacity/internal/engine/quota"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
)

// half is what a bucket of ECS's gains in half a minute.
const half = 600

// account counts the reads of operations that share nothing but its ledger.
type account struct {
	*testing.T
	*sim.Account
	reads           []time.Time
	ledger, refused int
}

func newAccount(t *testing.T) *account {
	t.Helper()
	a := &account{T: t, Account: sim.New(sim.Options{Seed: 1, SkipWire: true})}
	t.Cleanup(a.Close)
	_, err := cloud.Do[ecs.CreateClusterOutput](a.Gateway, cloud.Admin(), &ecs.CreateClusterInput{})
	require.NoError(t, err)
	a.Gateway.Observe(func(c *cloud.Call, _ any, err error) {
		if c.Service != "ecs" {
			a.ledger++
		} else if a.reads = append(a.reads, c.At); err != nil {
			a.refused++
		}
	})
	return a
}

func (a *account) clients() *awsapi.Clients {
	return awsapi.New(awsapi.Env{Config: a.Gateway.Config(cloud.Admin()), Clock: a.Loop, Log: slog.New(slog.DiscardHandler)})
}

// job is an operation's work: so many stretches of reads, with a place to stop after each.
type job struct {
	stretches, reads int
	// poll, when set, ends the invocation after each stretch.
	poll time.Duration
	// undo says that it puts things back.
	undo bool
	took time.Duration
}

// work invokes a job as the engine would, until it is done.
func (a *account) work(name string, j *job) {
	api, started, stored := a.clients(), a.Loop.Now(), []byte("{}")
	for left := j.stretches; left > 0; {
		var allowance quota.Allowance
		assert.NoError(a, json.Unmarshal(stored, &allowance))
		pacer, began := quota.New(a.clients(), name, &allowance), a.Loop.Now()
		begin := pacer.Begin
		if j.undo {
			begin = pacer.BeginFirst
		}
		wait := begin(context.Background())
		if api.Pacer = pacer; wait == 0 {
			for left > 0 && read(api, j.reads) == nil {
				if left--; j.poll > 0 || pacer.Exhausted() || a.Loop.Now().Sub(began) >= 10*time.Second {
					break
				}
			}
			pacer.Pause()
		}
		assert.Less(a, a.Loop.Now().Sub(began), 20*time.Second)
		stored, _ = json.Marshal(allowance)
		a.Loop.Wait(nil, max(wait.Truncate(time.Second)+time.Second, j.poll))
	}
	j.took = a.Loop.Now().Sub(started)
}

func read(api *awsapi.Clients, n int) error {
	for range n {
		if _, err := api.ECS().ListTasks(context.Background(), &ecs.ListTasksInput{}); err != nil {
			return err
		}
	}
	return nil
}

func (a *account) run(jobs ...*job) {
	for i, j := range jobs {
		a.Loop.Go(func() { a.work(fmt.Sprint("job", i), j) })
	}
	done := func() bool { return !slices.ContainsFunc(jobs, func(j *job) bool { return j.took == 0 }) }
	a.Loop.Wait(done, time.Hour)
	require.True(a, done())
}

func (a *account) busiestMinute() (most int) {
	first := 0
	for last, at := range a.reads {
		for at.Sub(a.reads[first]) >= time.Minute {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

func copies(n int, j job) (jobs []*job) {
	for range n {
		jobs = append(jobs, new(j))
	}
	return jobs
}

func TestALoneOperationHasAllOfTheHalf(t *testing.T) {
	a, j := newAccount(t), &job{stretches: 1500, reads: 2}
	a.run(j)
	assert.InDelta(t, half-15, a.busiestMinute(), 15)
	assert.Less(t, j.took, 330*time.Second)
	assert.Zero(t, a.refused)
	assert.Less(t, a.ledger, len(a.reads)/10)
}

func TestLongWorkInOneBucketLeavesNoWaitInAnother(t *testing.T) {
	a := newAccount(t)
	a.run(&job{stretches: 600, reads: 2})
	a.Loop.Wait(nil, time.Minute)
	for b := range awsapi.Buckets {
		var allowance quota.Allowance
		allowance.Need[b] = 1
		assert.Zero(t, quota.New(a.clients(), "next", &allowance).Begin(t.Context()), "bucket %d", b)
		a.Loop.Wait(nil, time.Second)
	}
}

func TestTwentyOperationsShareTheHalfEvenly(t *testing.T) {
	a, jobs := newAccount(t), copies(20, job{stretches: 50, reads: 4})
	a.run(jobs...)
	assert.LessOrEqual(t, a.busiestMinute(), half)
	assert.Less(t, a.refused, 20)
	for _, j := range jobs {
		assert.Less(t, j.took, 480*time.Second, "4,000 reads take 400 s")
		assert.Greater(t, j.took, 120*time.Second, "none goes before the others")
	}
}

func TestWorkWithNoPlaceToStopGetsThroughACrowd(t *testing.T) {
	a, long := newAccount(t), &job{stretches: 1, reads: 200}
	a.run(append(copies(10, job{stretches: 100, reads: 4}), long)...)
	assert.LessOrEqual(t, a.busiestMinute(), half)
	assert.Less(t, long.took, 5*time.Minute)
}

func TestPuttingThingsBackGetsThroughFirstWithNoPlaceToStop(t *testing.T) {
	// Finding 5,000 hosts takes that many reads.
	a, undos := newAccount(t), copies(3, job{stretches: 3, reads: 125, undo: true})
	a.run(append(copies(5, job{stretches: 50, reads: 4}), undos...)...)
	assert.LessOrEqual(t, a.busiestMinute(), half)
	for _, j := range undos {
		assert.Less(t, j.took, 4*time.Minute)
	}
}

func TestPollsSeldomTouchTheLedger(t *testing.T) {
	a := newAccount(t)
	a.run(&job{stretches: 150, reads: 3, poll: 2 * time.Second})
	assert.LessOrEqual(t, a.ledger, 24)
}

func TestALostInvocationsReadsLapse(t *testing.T) {
	a := newAccount(t)
	claim := func(name string) time.Duration {
		return quota.New(a.clients(), name, &quota.Allowance{Need: awsapi.Calls{awsapi.TaskReads: 400}}).Begin(t.Context())
	}
	require.Zero(t, claim("lost"))
	assert.Positive(t, claim("lost in the queue"))
	a.Loop.Wait(nil, 80*time.Second)
	assert.Zero(t, claim("next"))
}

func TestAnOperationGoesOnWithoutTheLedger(t *testing.T) {
	a, j := newAccount(t), &job{stretches: 50, reads: 2}
	a.Gateway.Intercept(func(c *cloud.Call) cloud.Fault {
		if c.Service == "dynamodb" {
			return cloud.Fault{Kind: cloud.Throttle}
		}
		return cloud.Fault{}
	})
	a.run(j)
	assert.Len(t, a.reads, 100)
}

func TestTheStewardReadsWithinTheSameHalf(t *testing.T) {
	a, made := newAccount(t), 0
	a.Loop.Go(func() {
		for range 4 {
			api, next := a.clients(), a.Loop.Now().Add(time.Minute)
			pacer := quota.NewSteward(api, false)
			for api.Pacer = pacer; api.ECSReads() < 300 && read(api, 1) == nil; {
				made++
			}
			a.Loop.Wait(nil, next.Sub(a.Loop.Now()))
		}
	})
	a.run(copies(5, job{stretches: 100, reads: 4})...)
	assert.LessOrEqual(t, a.busiestMinute(), half)
	assert.Greater(t, made, 200, "it is not starved")
}

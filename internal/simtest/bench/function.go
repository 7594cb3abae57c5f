package bench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/simtest/lambda"
)

const (
	// drainLimit bounds the real function's delete on the wall clock.
	drainLimit = time.Hour
	// callbackPause stands in for the callback delay, which would only make the run longer.
	callbackPause = time.Second
)

// progress is a function's answer.
type progress struct {
	Status  string          `json:"status"`
	Code    string          `json:"errorCode"`
	Message string          `json:"message"`
	Context json.RawMessage `json:"callbackContext"`
}

// request is a registry event for the group type.
type request struct {
	action, stackID string
	properties      map[string]any
	context         json.RawMessage
}

func (r request) send(ctx context.Context, f *lambda.Function, region string) (answer progress, err error) {
	payload, err := json.Marshal(map[string]any{
		"action": r.action, "resourceType": "Org::ECS::AutoScalingGroup", "bearerToken": "bench", "region": region,
		"stackId": r.stackID, "callbackContext": r.context,
		"requestData": map[string]any{
			"logicalResourceId": "Group", "resourceProperties": r.properties,
			"callerCredentials": map[string]string{"accessKeyId": "simulated", "secretAccessKey": "simulated", "sessionToken": "simulated"},
		},
	})
	if err == nil {
		payload, err = f.Invoke(ctx, payload)
	}
	if err == nil {
		err = json.Unmarshal(payload, &answer)
	}
	return answer, err
}

// Memory is the peak resident memory of the real function.
type Memory struct {
	Size
	PeakRSS float64 `json:"peak_rss_mb"`
	// Took is on the wall clock.
	Took float64 `json:"wall_s"`
}

func (m Memory) String() string {
	return fmt.Sprintf("the real function needed %.0f MB, and %.0f s on the wall clock", m.PeakRSS, m.Took)
}

// MeasureMemory has one process of the real function do a whole delete, over loopback.
func MeasureMemory(ctx context.Context, binary string, size Size) (Memory, error) {
	c := Case{Operation: remove, Size: size.complete(), NoWaits: true}
	if err := c.check(); err != nil {
		return Memory{}, err
	}
	if c.Pools > 1 {
		return Memory{}, errors.New("one function deletes one pool")
	}
	start := time.Now()
	peak, err := peakRSS(ctx, binary, c)
	return Memory{c.Size, float64(peak) / (1 << 20), time.Since(start).Seconds()}, err
}

// peakRSS is in bytes. The function keeps wall time, so the account has short latencies and no rate limits.
func peakRSS(ctx context.Context, binary string, c Case) (peak int64, err error) {
	w := newWorld(c, sim.Options{Start: time.Now().Add(-2 * time.Hour), Latencies: compute.FastLatencies(), Calm: true}, stack.Options{})
	defer func() { err = errors.Join(err, w.close()) }()
	if w.prepareDelete(); w.err != nil {
		return 0, nil
	}
	w.Loop.Wait(nil, time.Since(w.Loop.Now()))
	deletion := request{action: "DELETE", stackID: w.runner.Stack(blue).ID, properties: map[string]any{"AutoScalingGroupName": blue}}
	server, err := w.Gateway.Listen("127.0.0.1:0", 1)
	if err != nil {
		return 0, err
	}
	peak, err = peakOver(ctx, binary, server.URL, w.Gateway.Region, deletion)
	if err = errors.Join(err, server.Close()); err == nil {
		w.expectOnlyGreen()
	}
	return peak, err
}

func peakOver(ctx context.Context, binary, endpoint, region string, r request) (peak int64, err error) {
	// Lambda sets neither, and either would change the figure.
	f, err := lambda.Start(binary, append(lambda.Offline(endpoint, region), "GOGC=100", "GOMEMLIMIT=off"), nil)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	ctx, cancel := context.WithTimeout(ctx, drainLimit)
	defer cancel()
	for ; ; time.Sleep(callbackPause) {
		answer, err := r.send(ctx, f, region)
		switch {
		case err != nil:
			return 0, err
		case answer.Status == "SUCCESS":
			return f.PeakRSS()
		case answer.Status != "IN_PROGRESS":
			return 0, fmt.Errorf("the real function's delete failed: %s", answer.Message)
		}
		r.context = answer.Context
	}
}

// coldStart returns the median time from start to first answer of the real function and of the empty one, which take
// turns to go first. Neither calls AWS: the real function loads the group's schema, validates a create and refuses it.
func coldStart(ctx context.Context, binary, empty string, rounds int) (ours, baseline time.Duration, err error) {
	account := sim.New(sim.Options{Start: time.Now()})
	defer account.Close()
	server, err := account.Gateway.Listen("127.0.0.1:0", 1)
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	binaries, expected := [2]string{binary, empty}, [2]string{"FAILED InvalidRequest", "SUCCESS "}
	var times [2][]time.Duration
	for i := range 2 * rounds {
		which := (i + i/2) % 2
		took, answer, err := firstAnswer(ctx, binaries[which], server.URL, account.Gateway.Region)
		if err != nil {
			return 0, 0, err
		}
		if got := answer.Status + " " + answer.Code; got != expected[which] {
			return 0, 0, fmt.Errorf("%s answered %s: %s", binaries[which], got, answer.Message)
		}
		times[which] = append(times[which], took)
	}
	account.Gateway.Locked(func() {
		if calls := account.Gateway.Counts(); len(calls) > 0 {
			err = fmt.Errorf("a cold start called %s, so the two did unlike work", calls[0].Operation)
		}
	})
	return median(times[0]), median(times[1]), err
}

func firstAnswer(ctx context.Context, binary, endpoint, region string) (time.Duration, progress, error) {
	create := request{action: "CREATE", properties: map[string]any{"AutoScalingGroupName": []string{blue}, "Cluster": clusterName}}
	env, start := lambda.Offline(endpoint, region), time.Now()
	f, err := lambda.Start(binary, env, nil)
	if err != nil {
		return 0, progress{}, err
	}
	answer, err := create.send(ctx, f, region)
	took := time.Since(start)
	return took, answer, errors.Join(err, f.Close())
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

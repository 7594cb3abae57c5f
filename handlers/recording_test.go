package handlers_test

import (
	"encoding/json"
	"os"
	"reflect"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/applicationautoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/engine/ledger"
	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/simtest/stored"
)

// recording is an account in the middle of something. It holds the writes that led there rather than the operations,
// so restoring it runs none of today's handlers.
type recording struct {
	Writes []write       `json:"writes"`
	Now    time.Time     `json:"now"`
	Ledger []stored.Item `json:"ledger"`
	// Request is the next invocation, with its callback context. The steward's work has none.
	Request *resource.Request `json:"request,omitempty"`
}

type write struct {
	At        time.Time       `json:"at"`
	Service   string          `json:"service"`
	Operation string          `json:"operation"`
	Input     json.RawMessage `json:"input"`
}

var nullMember = regexp.MustCompile(`"\w+":null,|,"\w+":null`)

// record plays a story and stores where it has got to.
func (a *account) record(path string, story func(*account) *operation) {
	var r recording
	a.Gateway.Observe(func(c *cloud.Call, _ any, err error) {
		if c.Write && err == nil && c.Service != "dynamodb" {
			input, err := json.Marshal(c.Input)
			require.NoError(a, err)
			r.Writes = append(r.Writes, write{c.At, c.Service, c.Operation, nullMember.ReplaceAll(input, nil)})
		}
	})
	if op := story(a); op != nil {
		r.Request = &op.request
	}
	r.Now = a.Loop.Now()
	for _, item := range a.Dynamo.Items(ledger.Table) {
		r.Ledger = append(r.Ledger, stored.ItemOf(item))
	}
	text, err := json.Marshal(r)
	require.NoError(a, err)
	// One line for each write and each item.
	text = regexp.MustCompile(`(\{"(?:at":"[^"]*","service|pk)"|"now"|"request":\{)`).ReplaceAll(text, []byte("\n$1"))
	require.NoError(a, os.WriteFile(path, append(text, '\n'), 0o644))
}

// restore brings a new account to where a recording ends, and returns its operation, if it has one.
func (a *account) restore(path string) *operation {
	text, err := os.ReadFile(path)
	require.NoError(a, err)
	var r recording
	require.NoError(a, json.Unmarshal(text, &r))
	latency := a.Gateway.Latency
	a.Gateway.Latency = func(string, string) time.Duration { return 0 }
	for _, w := range r.Writes {
		a.pass(w.At.Sub(a.Loop.Now()))
		a.repeat(w)
	}
	a.Gateway.Latency = latency
	a.pass(r.Now.Sub(a.Loop.Now()))
	for _, item := range r.Ledger {
		require.NoError(a, item.Put(a.Gateway))
	}
	if r.Request == nil {
		return nil
	}
	a.tokens = 100 // Past any that the recording has used.
	return &operation{account: a, request: *r.Request}
}

func (a *account) repeat(w write) {
	cfg := a.Gateway.Config(cloud.Admin())
	clients := map[string]any{
		"ecs": ecs.NewFromConfig(cfg), "autoscaling": autoscaling.NewFromConfig(cfg), "ec2": ec2.NewFromConfig(cfg),
		"application-autoscaling": applicationautoscaling.NewFromConfig(cfg),
	}
	method := reflect.ValueOf(clients[w.Service]).MethodByName(w.Operation)
	input := reflect.New(method.Type().In(1).Elem())
	require.NoError(a, json.Unmarshal(w.Input, input.Interface()))
	require.Nil(a, method.Call([]reflect.Value{reflect.ValueOf(a.Context()), input})[1].Interface(), w.Operation)
}

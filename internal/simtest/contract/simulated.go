package contract

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/cfn/template"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/sim/stack"
	"cfn-ecs-capacity/internal/simtest/lambda"
)

// RunSimulated runs the suite in a simulated account of its own. ECSCAP_PYTHON names the Python that has the CLI.
func (s Suite) RunSimulated(ctx context.Context, binary string) (Result, error) {
	launcher, err := filepath.Abs(filepath.Join(inputsFolder, "cfn_offline.py"))
	if err != nil {
		return Result{}, err
	}
	account, err := s.prepare()
	if err != nil {
		return Result{}, err
	}
	defer account.Close()
	g := account.Gateway
	server, err := g.Listen("127.0.0.1:0", 1)
	if err != nil {
		return Result{}, err
	}
	result, err := s.run(ctx, binary, target{
		region:  g.Region,
		env:     lambda.Offline(server.URL, g.Region),
		cfn:     []string{cmp.Or(os.Getenv("ECSCAP_PYTHON"), "python3"), launcher},
		rewrite: func(event []byte) ([]byte, error) { return withLeastPrivilege(g, s.Type.Schema, event) },
	})
	err = errors.Join(err, server.Close())
	// A handler may swallow a denial and still pass.
	if refusals := g.Refusals(); len(refusals) > 0 {
		err = errors.Join(err, fmt.Errorf("the simulator refused calls:\n%s", strings.Join(refusals, "\n")))
	}
	return result, err
}

// withLeastPrivilege gives an event credentials for just what the schema lists under its verb.
func withLeastPrivilege(g *cloud.Gateway, s *schema.Schema, payload []byte) ([]byte, error) {
	var event map[string]any
	if err := json.Unmarshal(payload, &event); err != nil {
		return nil, err
	}
	action, _ := event["action"].(string)
	data, ok := event["requestData"].(map[string]any)
	if !ok {
		return nil, errors.New("the event has no requestData")
	}
	// The list must not be nil, which would allow everything.
	role := cloud.Principal{Name: s.Name + "-" + action, Actions: append([]string{}, s.Permissions(action)...), Product: true}
	g.Locked(func() {
		c := g.Credentials(role)
		data["callerCredentials"] = map[string]string{
			"accessKeyId": c.AccessKeyID, "secretAccessKey": c.SecretAccessKey, "sessionToken": c.SessionToken,
		}
	})
	return json.Marshal(event)
}

// prepare returns an account in which the prerequisites were deployed an hour ago, and whose clock reads now.
func (s Suite) prepare() (*sim.Account, error) {
	prerequisites, err := template.Load(prerequisitesFile)
	if err != nil {
		return nil, err
	}
	account := sim.New(sim.Options{Start: time.Now().Add(-time.Hour), Latencies: compute.FastLatencies()})
	runner := stack.New(account.Gateway, stack.Options{})
	if err := errors.Join(
		runner.Create(prerequisitesStack, stack.Input{Template: prerequisites}).Err(),
		s.export(runner, account.Exports),
		account.Loop.Sleep(context.Background(), time.Since(account.Loop.Now())),
	); err != nil {
		account.Close()
		return nil, fmt.Errorf("deploy %s: %w", prerequisitesFile, err)
	}
	return account, nil
}

var placeholder = regexp.MustCompile(`{{([\w-]+)}}`)

// export copies the exports that the inputs name. For a missing one the CLI would only warn, and test another input.
func (s Suite) export(runner *stack.Runner, exports map[string]string) error {
	for _, kind := range inputKinds {
		input, err := os.ReadFile(s.input(kind))
		if err != nil {
			return err
		}
		for _, match := range placeholder.FindAllStringSubmatch(string(input), -1) {
			var found bool
			if exports[match[1]], found = runner.Export(match[1]); !found {
				return fmt.Errorf("%s names %s, which is not exported", s.input(kind), match[1])
			}
		}
	}
	return nil
}

// Package contract runs AWS's contract tests, the real cfn validate and cfn test, against the real registry binary.
package contract

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"cfn-ecs-capacity/internal/install/archive"
	"cfn-ecs-capacity/internal/simtest/lambda"
	"cfn-ecs-capacity/internal/tools/install"
)

const inputsFolder = "contract-tests"

var inputKinds = []string{"create", "update", "invalid"}

// Suite is one type with one numbered set of inputs.
type Suite struct {
	Type archive.Type
	Set  int
}

// Suites returns every suite whose name contains only.
func Suites(org archive.Org, only string) ([]Suite, error) {
	var suites []Suite
	for _, t := range archive.Types(org) {
		for s := (Suite{t, 1}); ; s.Set++ {
			// The first set is not optional: without it the suite fails.
			if _, err := os.Stat(s.input("create")); err != nil && s.Set > 1 {
				break
			}
			if strings.Contains(s.String(), strings.ToLower(only)) {
				suites = append(suites, s)
			}
		}
	}
	if len(suites) == 0 {
		return nil, fmt.Errorf("no suite has %q in its name: see the folders of %s/", only, inputsFolder)
	}
	return suites, nil
}

func (s Suite) String() string { return fmt.Sprintf("%s-%d", s.Type.Folder(), s.Set) }

// Dir holds the suite's staged project and its logs.
func (s Suite) Dir() string { return filepath.Join("_build", "contract", s.String()) }

func (s Suite) input(kind string) string {
	return filepath.Join(inputsFolder, s.Type.Folder(), fmt.Sprintf("inputs_%d_%s.json", s.Set, kind))
}

// stage makes the suite's inputs the only set, so that suites can run side by side.
func (s Suite) stage() error {
	inputs := filepath.Join(s.Dir(), "inputs")
	if err := errors.Join(install.Stage(s.Type, s.Dir()), os.Mkdir(inputs, 0o755)); err != nil {
		return err
	}
	for _, kind := range inputKinds {
		data, err := os.ReadFile(s.input(kind))
		if err == nil {
			err = os.WriteFile(filepath.Join(inputs, "inputs_1_"+kind+".json"), data, 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// target is the AWS that a suite runs against.
type target struct {
	region string
	// env is for the CLI and the function, and cfn is the command that starts the CLI.
	env, cfn []string
	// rewrite, when set, changes each event on its way to the function.
	rewrite func(event []byte) ([]byte, error)
}

func (s Suite) run(ctx context.Context, binary string, t target) (Result, error) {
	if err := s.stage(); err != nil {
		return Result{}, err
	}
	log, err := os.Create(filepath.Join(s.Dir(), "function.log"))
	if err != nil {
		return Result{}, err
	}
	defer log.Close()
	function, err := lambda.Start(binary, t.env, log)
	if err != nil {
		return Result{}, err
	}
	defer function.Close()
	endpoint := serveInvoke(function, t.rewrite)
	defer endpoint.Close()

	if err := s.cfn(ctx, t, "validate"); err != nil {
		return Result{}, err
	}
	failed := s.cfn(ctx, t, "test", "--endpoint", endpoint.URL, "--region", t.region, "--enforce-timeout", "30",
		"--", "--junitxml=report.xml", "-p", "no:cacheprovider")
	report, err := os.ReadFile(filepath.Join(s.Dir(), "report.xml"))
	if err != nil {
		return Result{}, errors.Join(failed, err)
	}
	result, err := judge(report, s.Type.Schema.Taggable)
	return result, errors.Join(err, failed)
}

func (s Suite) cfn(ctx context.Context, t target, args ...string) error {
	cmd := exec.CommandContext(ctx, t.cfn[0], slices.Concat(t.cfn[1:], args)...)
	cmd.Dir, cmd.Env = s.Dir(), t.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("cfn %s: %w\n%s", args[0], err, output)
	}
	return errors.Join(err, os.WriteFile(filepath.Join(s.Dir(), args[0]+".log"), output, 0o644))
}

// serveInvoke serves the Lambda Invoke API, which is how cfn test calls a function.
func serveInvoke(function *lambda.Function, rewrite func([]byte) ([]byte, error)) *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		payload, err := io.ReadAll(r.Body)
		if err == nil && rewrite != nil {
			payload, err = rewrite(payload)
		}
		if err == nil {
			payload, err = function.Invoke(r.Context(), payload)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(payload) // The CLI has gone, if this fails.
	}))
}

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/simtest/lambda"
)

// The account has no ledger, which fails a run unless it is off.
func TestTheBinaryTakesItsModeFromTheEnvironment(t *testing.T) {
	if testing.Short() {
		t.Skip("builds the binary")
	}
	binary := filepath.Join(t.TempDir(), "bootstrap")
	// These are the Makefile's flags: any others would compile the SDK once more.
	build := exec.CommandContext(t.Context(), "go", "build", "-trimpath", "-buildvcs=false", "-tags", "lambda.norpc", "-o", binary, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	account := sim.New(sim.Options{Start: time.Now(), NoLedger: true})
	defer account.Close()
	server, err := account.Gateway.Listen("127.0.0.1:0", 1)
	require.NoError(t, err)
	defer func() { assert.NoError(t, server.Close()) }()

	invoke := func(mode string) error {
		function, err := lambda.Start(binary, append(lambda.Offline(server.URL, account.Gateway.Region), "STEWARD_MODE="+mode), io.Discard)
		require.NoError(t, err)
		defer function.Close()
		_, err = function.Invoke(t.Context(), []byte(`{"source":"aws.events"}`))
		return err
	}
	require.NoError(t, invoke("OFF"))
	require.ErrorContains(t, invoke("ON"), "ecs-capacity-ledger does not exist")
	require.ErrorContains(t, invoke(""), "exit")
}

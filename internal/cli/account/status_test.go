//go:build unix

package account

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	standin "cfn-ecs-capacity/internal/simtest/installation"
)

const installedStack = `
Resources:
  Ledger: {Type: AWS::DynamoDB::Table, Properties: {TableName: ecs-capacity-ledger}}
Outputs:
  ExecutionRoleArn: {Value: role}
  Version: {Value: v1.2.3}`

// serveInstallation points the AWS configuration at an account on loopback that has v1.2.3.
func serveInstallation(t *testing.T) {
	t.Helper()
	a := standin.New(t)
	_, err := a.Deploy("ecs-capacity", installedStack, nil)
	require.NoError(t, err)
	server, err := a.Gateway.Listen("127.0.0.1:0", 1)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": a.Gateway.Region, "AWS_PROFILE": "",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

func runStatus(t *testing.T, out io.Writer, args ...string) {
	t.Helper()
	cmd := Status()
	cmd.SetArgs(append([]string{}, args...))
	cmd.SetOut(out)
	require.NoError(t, cmd.ExecuteContext(t.Context()))
}

func TestStatusShowsTheInstalledVersion(t *testing.T) {
	serveInstallation(t)
	var text, document strings.Builder
	runStatus(t, &text)
	assert.Equal(t, "The ledger in us-east-1 has no resources.\nInstalled: v1.2.3\n", text.String())
	runStatus(t, &document, "--json")
	assert.JSONEq(t, `{"installation": {"version": "v1.2.3"}, "resources": []}`, document.String())
}

// interrupter sends this process a signal once something has been printed.
type interrupter struct {
	printed strings.Builder
	signal  syscall.Signal
}

func (i *interrupter) Write(text []byte) (int, error) {
	i.printed.Write(text)
	return len(text), syscall.Kill(os.Getpid(), i.signal)
}

func TestASignalEndsWatchWithNoError(t *testing.T) {
	serveInstallation(t)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		out := &interrupter{signal: signal}
		runStatus(t, out, "--watch", "--json")
		assert.JSONEq(t, `{"resources": []}`, out.printed.String())
	}
}

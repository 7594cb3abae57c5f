package cli_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cli"
)

// serve starts the command on a free port. It returns the variables that the command exports, and a function that
// ends it and returns its exit code.
func serve(t *testing.T, args ...string) (env map[string]string, stop func() int) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	code := make(chan int, 1)
	go func() {
		defer writer.Close()
		code <- cli.Main(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), writer, io.Discard)
	}()
	stop = sync.OnceValue(func() int { cancel(); return <-code })
	t.Cleanup(func() { stop() })

	env = map[string]string{}
	for lines := bufio.NewScanner(reader); lines.Scan() && !strings.HasPrefix(lines.Text(), "# Then"); {
		if assignments, ok := strings.CutPrefix(lines.Text(), "export "); ok {
			for _, assignment := range strings.Fields(assignments) {
				name, value, _ := strings.Cut(assignment, "=")
				env[name] = value
			}
		}
	}
	require.Regexp(t, `^http://127\.0\.0\.1:\d+$`, env["AWS_ENDPOINT_URL"])
	return env, stop
}

func TestServeAnswersAtTheAddressThatItPrintsUntilStopped(t *testing.T) {
	env, stop := serve(t)
	client := ecs.New(ecs.Options{
		Region: env["AWS_REGION"], BaseEndpoint: aws.String(env["AWS_ENDPOINT_URL"]), RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(env["AWS_ACCESS_KEY_ID"], env["AWS_SECRET_ACCESS_KEY"], ""),
	})

	created, err := client.CreateCluster(t.Context(), &ecs.CreateClusterInput{ClusterName: aws.String("main")})
	require.NoError(t, err)
	listed, err := client.ListClusters(t.Context(), &ecs.ListClustersInput{})
	require.NoError(t, err)
	assert.Equal(t, []string{*created.Cluster.ClusterArn}, listed.ClusterArns)

	assert.Zero(t, stop())
	again, err := net.Listen("tcp", strings.TrimPrefix(env["AWS_ENDPOINT_URL"], "http://"))
	require.NoError(t, err, "the port is free again")
	assert.NoError(t, again.Close())
}

func TestThePrintedEnvironmentIsAllThatTheAWSCLIAndBoto3Need(t *testing.T) {
	python := os.Getenv("ECSCAP_PYTHON")
	if python == "" {
		t.Skip("ECSCAP_PYTHON does not name a Python with boto3 and awscli; make test sets it")
	}
	env, _ := serve(t)
	client := func(args ...string) string {
		command := exec.CommandContext(t.Context(), python, args...)
		command.Env = []string{"HOME=" + t.TempDir()}
		for name, value := range env {
			command.Env = append(command.Env, name+"="+value)
		}
		output, err := command.CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}

	client("-m", "awscli", "ecs", "create-cluster", "--cluster-name", "main")

	assert.Contains(t, client("-c", `import boto3; print(boto3.client("ecs").list_clusters()["clusterArns"])`), ":cluster/main")
}

func TestServeSaysWhatToDoAboutAPortInUse(t *testing.T) {
	env, _ := serve(t)

	r := run(t, "serve", "--listen", strings.TrimPrefix(env["AWS_ENDPOINT_URL"], "http://"))

	assert.Equal(t, 1, r.code)
	assert.Contains(t, r.err, "choose another port with --listen")
	assert.Empty(t, r.out)
}

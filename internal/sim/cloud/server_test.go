package cloud_test

import (
	"context"
	"io"
	"math"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/cloud"
)

func (f *fixture) listen(t *testing.T, speed float64) string {
	t.Helper()
	server, err := f.Listen("127.0.0.1:0", speed)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server.URL
}

func remote(url string, credentials aws.Credentials) aws.Config {
	return aws.Config{
		Region: "us-east-1", BaseEndpoint: &url,
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return credentials, nil }),
	}
}

func unknownCredentials() aws.Credentials {
	return aws.Credentials{AccessKeyID: "test", SecretAccessKey: "test"}
}

func TestOverASocketUnknownCallersAreAdministratorsAndPrincipalsAreNot(t *testing.T) {
	f := newFixture(t)
	reader := f.Credentials(cloud.Principal{Name: "reader", Actions: []string{"ecs:List*"}})
	url := f.listen(t, 1)

	var clients sync.WaitGroup
	for range 10 {
		clients.Go(func() { assert.NoError(t, create(t.Context(), remote(url, unknownCredentials()))) })
	}
	clients.Wait()

	assert.Equal(t, "AccessDeniedException", cloud.Code(create(t.Context(), remote(url, reader))))
	count, err := list(t.Context(), remote(url, reader))
	require.NoError(t, err)
	assert.Equal(t, "10", count)
}

func TestALostReplyBreaksARealConnection(t *testing.T) {
	f := newFixture(t)
	f.once(cloud.Fault{Kind: cloud.LoseReply})

	err := create(t.Context(), remote(f.listen(t, 1), unknownCredentials()))

	require.Error(t, err)
	assert.Empty(t, cloud.Code(err))
	f.Locked(func() { assert.Equal(t, 1, f.created) })
}

func TestAServersClockFollowsTheWallClock(t *testing.T) {
	f := newFixture(t)
	fired := false
	f.Loop.After(time.Minute, func() { fired = true })
	f.listen(t, cloud.MaxSpeed)

	time.Sleep(2 * time.Minute / cloud.MaxSpeed)

	f.Locked(func() { assert.True(t, fired) })
}

func TestAMountedHandlerMayCallBack(t *testing.T) {
	f := newFixture(t)
	f.Mount("/", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.Locked(func() { assert.NoError(t, f.Authorize(r, "lambda:InvokeFunction")) })
		assert.NoError(t, create(r.Context(), remote("http://"+r.Host, unknownCredentials())))
		w.WriteHeader(http.StatusAccepted)
	}))

	status, _ := post(t, f.listen(t, 1)+"/functions/a", "", "")

	assert.Equal(t, http.StatusAccepted, status)
	f.Locked(func() { assert.Equal(t, []string{"ecs:CreateCluster", "lambda:InvokeFunction"}, f.Used()["admin"]) })
}

func TestBadRequestsGetTheCauseAndLeaveTheServerServing(t *testing.T) {
	const ecsAPI = "AmazonEC2ContainerServiceV20141113."
	f := newFixture(t)
	cloud.Handle(f.Gateway, "ecs", "StopTask", func(*cloud.Call, *ecs.StopTaskInput) (*ecs.StopTaskOutput, error) { panic("no task") })
	url := f.listen(t, 1)

	for _, c := range []struct {
		target, body string
		status       int
		want         string
	}{
		{"", "hello", 400, "not an AWS request"},
		{"", "Action=ListUsers&Version=2010-05-08", 400, "does not model the operation 2010-05-08:ListUsers"},
		{ecsAPI + "CreateCluster", "{", 400, "SerializationException"},
		{ecsAPI + "CreateCluster", `{"colour": "red"}`, 400, "does not model the parameter colour"},
		{ecsAPI + "CreateCluster", strings.Repeat(" ", 4<<20+1), 400, "limit of 4194304 bytes in a request"},
		{ecsAPI + "StopTask", "{}", 500, "the simulator failed: no task"},
		{ecsAPI + "CreateCluster", "", 200, "{}"},
	} {
		status, body := post(t, url, c.target, c.body)
		assert.Equal(t, c.status, status, c.want)
		assert.Contains(t, body, c.want)
	}
}

func post(t *testing.T, url, target, body string) (int, string) {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	require.NoError(t, err)
	r.Header.Set("X-Amz-Target", target)
	response, err := http.DefaultClient.Do(r)
	require.NoError(t, err)
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	return response.StatusCode, string(answer)
}

func TestListenRefusesASpeedThatIsOutOfRange(t *testing.T) {
	for _, speed := range []float64{0, -1, math.NaN(), cloud.MaxSpeed + 1} {
		_, err := newFixture(t).Listen("127.0.0.1:0", speed)
		assert.ErrorContains(t, err, "the speed must be")
	}
}

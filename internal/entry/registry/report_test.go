package registry

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/engine/resource"
	"cfn-ecs-capacity/internal/entry"
)

var withProvider = edited(`"logicalResourceId"`, `"providerLogGroupName": "logs",
	"providerCredentials": {"accessKeyId": "provider-id", "secretAccessKey": "provider-secret"}, "logicalResourceId"`)

// cloudWatch starts with neither log group nor stream.
type cloudWatch struct {
	sync.Mutex
	group, stream  bool
	lines, signers string
	metrics        []string
}

func (c *cloudWatch) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.Lock()
	defer c.Unlock()
	body, _ := io.ReadAll(r.Body)
	c.signers += r.Header.Get("Authorization")
	switch _, operation, _ := strings.Cut(r.Header.Get("X-Amz-Target"), "."); {
	case operation == "":
		form, _ := url.ParseQuery(string(body))
		c.metrics = append(c.metrics, form.Get("MetricData.member.1.MetricName"))
	case operation == "CreateLogGroup":
		c.group = true
	case operation == "CreateLogStream" && c.group:
		c.stream = true
	case operation == "PutLogEvents" && c.stream:
		c.lines += string(body)
	default:
		http.Error(w, `{"__type":"ResourceNotFoundException"}`, http.StatusBadRequest)
	}
}

func functionOn(t *testing.T, service http.Handler, resp resource.Response) Function {
	t.Helper()
	server := httptest.NewServer(service)
	t.Cleanup(server.Close)
	return Function{Base: aws.Config{BaseEndpoint: &server.URL}, Handler: answering(resp)}
}

func TestLogsAndMetricsGoOutWithTheProviderCredentials(t *testing.T) {
	t.Setenv("AWS_SAM_LOCAL", "")
	service := &cloudWatch{}
	invoke(t, functionOn(t, service, entry.Failure("NotFound", "no such provider")), withProvider)

	assert.Contains(t, service.lines, `"logStreamName":"web/Pool"`)
	assert.Contains(t, service.lines, "no such provider")
	assert.Contains(t, service.lines, `\"version\":`)
	assert.NotContains(t, service.lines, "-secret")
	assert.ElementsMatch(t, []string{"HandlerInvocationCount", "HandlerInvocationDuration", "HandlerException"}, service.metrics)
	assert.Contains(t, service.signers, "provider-id")
	assert.NotContains(t, service.signers, "caller-id")
}

func TestNothingIsDeliveredWithoutProviderCredentials(t *testing.T) {
	service := &cloudWatch{}
	invoke(t, functionOn(t, service, resource.Response{Status: resource.Success}), updateEvent)
	assert.Empty(t, service.signers)
}

func TestASilentCloudWatchDoesNotCostTheAnswer(t *testing.T) {
	silent := http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	answer, log := invoke(t, functionOn(t, silent, resource.Response{Status: resource.Success}), withProvider)
	assert.Contains(t, answer, "SUCCESS")
	assert.Contains(t, log, "logs not delivered")
}

func TestAFullBatchKeepsTheLastLines(t *testing.T) {
	var r report
	for _, letter := range []string{"a", "b", "c"} {
		_, err := r.Write([]byte(strings.Repeat(letter, batchBytes/3)))
		require.NoError(t, err)
	}
	require.Len(t, r.lines, 2)
	assert.Equal(t, "c", (*r.lines[1].Message)[:1])
}

package sim_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim"
)

func TestTerraformsCallsCreateAndDestroyACluster(t *testing.T) {
	a := newAccount(t, sim.Options{Calm: true})
	a.Compute.Isolate()
	before := a.Snapshot()
	script, err := os.ReadFile("testdata/terraform.txt")
	require.NoError(t, err)
	identifiers := map[string]*regexp.Regexp{
		"{template}": regexp.MustCompile(`lt-\w{17}`),
		"{group}":    regexp.MustCompile(`arn:aws:autoscaling:[^<]+`),
		"{instance}": regexp.MustCompile(`\bi-\w{17}`),
	}

	var replies, reply string
	for line := range strings.Lines(string(script)) {
		line = strings.TrimSpace(line)
		for name, pattern := range identifiers {
			if strings.Contains(line, name) {
				line = strings.ReplaceAll(line, name, pattern.FindString(replies))
			}
		}
		if want, ok := strings.CutPrefix(line, "< "); ok {
			assert.Contains(t, reply, want)
		} else if line != "" && line[0] != '#' {
			if strings.Contains(line, "Describe") { // Terraform repeats a read until it sees what it waits for.
				a.Loop.Wait(nil, 3*time.Minute)
			}
			reply = send(t, a, line)
			replies += reply
		}
	}

	assert.Empty(t, before.Diff(a.Snapshot()))
	assert.Empty(t, a.Gateway.Refusals())
}

// send takes a query, or an ECS operation and its body, and returns the body of a successful reply.
func send(t *testing.T, a *sim.Account, call string) string {
	t.Helper()
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(call))
	if operation, body, isECS := strings.Cut(call, " "); isECS {
		request = httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(body))
		request.Header.Set("X-Amz-Target", "AmazonEC2ContainerServiceV20141113."+operation)
	}
	response := httptest.NewRecorder()
	a.Gateway.ServeHTTP(response, request)
	require.Equal(t, http.StatusOK, response.Code, "%s\n%s", call, response.Body)
	return response.Body.String()
}

package wire_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/codedeploy"
	cdtypes "github.com/aws/aws-sdk-go-v2/service/codedeploy/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	ecstypes "github.com/aws/aws-sdk-go-v2/service/ecs/types"
	"github.com/aws/smithy-go/encoding/cbor"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/sim/wire"
)

func parse(t *testing.T, header, value, body string) *wire.Request {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
	r.Header.Set(header, value)
	req, err := wire.Parse(r, []byte(body))
	require.NoError(t, err)
	return req
}

func TestRepliesHaveTheirZeroCountsAndFalseFlagsOnce(t *testing.T) {
	for want, output := range map[string]any{
		`{"Count":0,"ScannedCount":0}`: &dynamodb.QueryOutput{},
		`{"taskSet":{"runningCount":2,"scale":{"value":0},"computedDesiredCount":0,"pendingCount":0}}`: &ecs.CreateTaskSetOutput{
			TaskSet: &ecstypes.TaskSet{RunningCount: 2, Scale: &ecstypes.Scale{}},
		},
		`{"protectedTasks":[{"protectionEnabled":true},{"protectionEnabled":false}]}`: &ecs.GetTaskProtectionOutput{
			ProtectedTasks: []ecstypes.ProtectedTask{{ProtectionEnabled: true}, {}},
		},
		`{"application":{"linkedToGitHub":false}}`: &codedeploy.GetApplicationOutput{Application: &cdtypes.ApplicationInfo{}},
	} {
		response, err := parse(t, "X-Amz-Target", "Any.Operation", "").Reply(output, "id")

		require.NoError(t, err)
		assert.Equal(t, want, string(response.Body))
	}

	response, err := parse(t, "Smithy-Protocol", "rpc-v2-cbor", "").Reply(&dynamodb.QueryOutput{Count: 1}, "id")
	require.NoError(t, err)
	document, err := cbor.Decode(response.Body)
	require.NoError(t, err)
	assert.Equal(t, cbor.Map{"Count": cbor.Uint(1), "ScannedCount": cbor.Uint(0)}, document)
}

func TestAParameterThatIsNewerThanTheSDKPassesOnlyWhenEmpty(t *testing.T) {
	decode := func(value string) error {
		return parse(t, "X-Amz-Target", "Any.Operation", `{"colour":`+value+`}`).Decode(&ecs.UpdateServiceInput{})
	}
	for value := range strings.FieldsSeq(`[] {} "" 0 false null`) {
		require.NoError(t, decode(value), value)
	}
	for value := range strings.FieldsSeq(`[0] {"a":1} "0" 0.5 true`) {
		assert.ErrorContains(t, decode(value), "unknown parameter colour", value)
	}
}

func TestAQueryThatNestsTooDeeplyIsRefused(t *testing.T) {
	req := parse(t, "Accept", "text/xml", "Action=Any&Version=1&"+strings.Repeat("a.", 100)+"a=1")

	assert.ErrorContains(t, req.Decode(&ecs.UpdateServiceInput{}), "limit of 100 parts")
}

//go:build install

package install_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"cfn-ecs-capacity/internal/cfn/schema"
	"cfn-ecs-capacity/internal/sim"
	"cfn-ecs-capacity/internal/sim/cloud"
	"cfn-ecs-capacity/internal/sim/compute"
	"cfn-ecs-capacity/internal/simtest/lambda"
)

const (
	association = "Acme::ECS::ClusterCapacityProvider"
	foreignType = "Other::ECS::CapacityProvider"
)

// installation is a copy of the checkout whose AWS is an empty account on loopback.
type installation struct {
	folder
	*cloudFormation
}

func newInstallation(t *testing.T) installation {
	t.Helper()
	moto := os.Getenv("ECSCAP_MOTO_URL")
	require.NotEmpty(t, moto, "run make install-test")
	account := sim.New(sim.Options{Start: time.Now(), Latencies: compute.FastLatencies(), NoLedger: true, Calm: true})
	t.Cleanup(account.Close)
	service := newCloudFormation(account, moto)
	_, err := cloud.Do[ecs.CreateClusterOutput](account.Gateway, cloud.Admin(), &ecs.CreateClusterInput{ClusterName: aws.String("web")})
	require.NoError(t, err)
	server, err := account.Gateway.Listen("127.0.0.1:0", 1)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	env := append(lambda.Offline(server.URL, account.Gateway.Region), "AWS_ENDPOINT_URL_S3="+moto, "AWS_ENDPOINT_URL_CLOUDWATCH_LOGS="+moto)
	return installation{copyOfCheckout(t, env), service}
}

func (in installation) locked(fn func()) { in.account.Gateway.Locked(fn) }

func (in installation) download(url string) []byte {
	in.run("aws", "s3", "cp", "--quiet", url, "download.zip")
	return in.read("download.zip")
}

func (in installation) refuses(cause string, args ...string) {
	in.t.Helper()
	refusal, err := in.try("make", makeArgs(args...)...)
	require.Error(in.t, err)
	assert.Contains(in.t, refusal, cause)
}

// logRetention returns the days of each log group that a type was registered with.
func (in installation) logRetention() (days []string) {
	var groups map[string]bool
	in.locked(func() { groups = maps.Clone(in.logGroups) })
	for line := range strings.Lines(in.run("aws", "logs", "describe-log-groups", "--output", "text",
		"--query", "logGroups[].[logGroupName,retentionInDays]")) {
		if fields := strings.Fields(line); groups[fields[0]] {
			days = append(days, fields[1])
		}
	}
	return days
}

func TestSubmitTwiceThenUninstallAndReinstall(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the uploaded binary runs only on Lambda's platform")
	}
	in := newInstallation(t)
	in.locked(func() {
		in.addVersion(foreignType, "another role", "")
		in.stacks["ecs-capacity"] = &fakeStack{status: types.StackStatusRollbackComplete}
	})
	in.refuses("PARAMETERS='PassableRoleArns=arn:aws:iam::123456789012:role/", "submit", "YES=1")
	in.refuses("add YES=1", "submit", "PARAMETERS=PassableRoleArns=*")
	in.locked(func() { assert.Len(t, in.stacks, 1) })
	assert.Contains(t, in.run("make", makeArgs("submit", "YES=1", "PARAMETERS=StewardMode=OBSERVE PassableRoleArns=*")...),
		"In account 123456789012, Region us-east-1")
	assert.Equal(t, slices.Repeat([]string{"90"}, len(schema.Names())), in.logRetention())
	var inUse, oldest *typeVersion
	in.locked(func() {
		inUse, oldest = in.defaultVersion(association), in.addVersion(association, "", "")
		for len(in.types[association]) < 50 {
			in.addVersion(association, "", "")
		}
	})

	in.run("make", makeArgs("submit", "YES=1", "PARAMETERS=LogRetentionDays=7 AutoScalingGroupArns=")...)
	assert.Equal(t, slices.Repeat([]string{"7"}, len(schema.Names())), in.logRetention())
	var uploaded, template string
	in.locked(func() {
		for _, name := range schema.Names() {
			versions := in.types["Acme::ECS::"+name]
			require.GreaterOrEqual(t, len(versions), 2, name)
			assert.True(t, versions[len(versions)-1].isDefault, name)
			assert.Contains(t, versions[len(versions)-1].role, "ExecutionRoleArn")
		}
		assert.Contains(t, in.types[association], inUse)
		assert.NotContains(t, in.types[association], oldest)
		stack := in.stacks["ecs-capacity"]
		assert.Equal(t, map[string]string{
			"LedgerTable": "CREATE", "StewardMode": "OBSERVE", "PassableRoleArns": "*", "AutoScalingGroupArns": "", "LogRetentionDays": "7",
		}, stack.parameters)
		uploaded, template = in.defaultVersion(association).url, stack.template
	})
	functions := regexp.MustCompile(`CodeUri: (s3://\S+)`).FindAllStringSubmatch(template, -1)
	require.Len(t, functions, 3)
	unzip(t, in.download(functions[0][1]), "bootstrap")

	function := in.start(in.download(uploaded))
	in.operate(function, "CREATE")
	in.refuses("ClusterCapacityProvider web|FARGATE (Fargate of stack app)", "uninstall", "YES=1")
	in.operate(function, "DELETE")

	in.refuses("add YES=1", "uninstall")
	in.run("make", makeArgs("uninstall", "YES=1")...)
	in.run("make", makeArgs("uninstall", "YES=1")...)
	in.locked(func() {
		assert.Equal(t, []string{foreignType}, slices.Collect(maps.Keys(in.types)))
		assert.Equal(t, []string{"CloudFormationManagedUploadInfrastructure"}, slices.Collect(maps.Keys(in.stacks)))
	})

	in.run("make", makeArgs("submit", "YES=1", "PARAMETERS=PassableRoleArns=*")...)
	in.locked(func() { assert.Equal(t, "EXISTING", in.stacks["ecs-capacity"].parameters["LedgerTable"]) })
}

// start runs the binary inside a type's package.
func (in installation) start(archive []byte) *lambda.Function {
	handler, _ := unzip(in.t, archive, "handler.zip")
	path := filepath.Join(in.t.TempDir(), "bootstrap")
	require.NoError(in.t, os.WriteFile(path, bootstrapIn(in.t, handler), 0o755))
	function, err := lambda.Start(path, in.env, nil)
	require.NoError(in.t, err)
	in.t.Cleanup(func() { assert.NoError(in.t, function.Close()) })
	return function
}

// operate attaches or detaches a provider as the registry would, and requires success.
func (in installation) operate(function *lambda.Function, action string) {
	var answer struct {
		Status, Message      string
		CallbackContext      json.RawMessage
		CallbackDelaySeconds int
	}
	for range 60 {
		event, err := json.Marshal(map[string]any{
			"action": action, "resourceType": association, "bearerToken": action, "region": in.account.Gateway.Region,
			"stackId": in.account.Gateway.ARN("cloudformation", "stack/app/1"), "callbackContext": answer.CallbackContext,
			"requestData": map[string]any{
				"callerCredentials":  map[string]string{"accessKeyId": "simulated", "secretAccessKey": "simulated"},
				"logicalResourceId":  "Fargate",
				"resourceProperties": map[string]string{"Cluster": "web", "CapacityProvider": "FARGATE"},
			},
		})
		require.NoError(in.t, err)
		reply, err := function.Invoke(in.t.Context(), event)
		require.NoError(in.t, err)
		require.NoError(in.t, json.Unmarshal(reply, &answer))
		if answer.Status != "IN_PROGRESS" {
			break
		}
		time.Sleep(time.Duration(answer.CallbackDelaySeconds) * time.Second)
	}
	require.Equal(in.t, "SUCCESS", answer.Status, answer.Message)
}
